"""Runs the detectors that we trained."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from agenticvision.core.weights import unavailable
from agenticvision.vision.detection.found import FoundObject, at_input_size, objects_from
from agenticvision.vision.learning.files import INPUT, METADATA_KEY, Description
from agenticvision.vision.pixels import Floats, Pixels, halve_towards, shrink_to, size_of
from agenticvision.vision.sessions import open_session

_MOST_DETECTIONS = 300
_LONGEST_FREE_SIDE = 1333
_SAME_OBJECT = 0.6
_METADATA_BYTES = 2**20


class TrainedDetector(ABC):
    """A `Detector` whose network gives boxes, each with a score for each class."""

    takes_prompts = False
    gives_outlines = False
    is_light = False

    def __init__(self, description: Description) -> None:
        self.description = description
        self.classes = description.classes

    @property
    def usual_confidence(self) -> float:
        return self.description.usual_confidence

    @usual_confidence.setter
    def usual_confidence(self, confidence: float) -> None:
        self.description = self.description.model_copy(update={"usual_confidence": confidence})

    @property
    def sure_from(self) -> dict[str, float]:
        return self.description.sure_from

    @sure_from.setter
    def sure_from(self, confidences: dict[str, float]) -> None:
        self.description = self.description.model_copy(update={"sure_from": confidences})

    @abstractmethod
    def outputs_for(self, pixels: Pixels) -> tuple[Floats, Floats]:
        """Returns the scores, shaped (N, classes), and the corners as shares of the image."""

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        return self.objects_in(*self.outputs_for(pixels), confidence)

    def objects_in(self, scores: Floats, corners: Floats, confidence: float) -> list[FoundObject]:
        """Gives each box its best class, and keeps the best of those that show one object."""
        best_scores = scores.max(axis=1)
        corners = corners.clip(0, 1)
        sizes = corners[:, 2:] - corners[:, :2]
        rows = np.flatnonzero((best_scores > confidence) & (sizes > 0).all(axis=1))

        indices = scores[rows].argmax(axis=1)
        boxes = np.hstack([corners[rows, :2], sizes[rows]]).astype(np.float64)
        ranked = cv2.dnn.NMSBoxesBatched(
            boxes.tolist(), best_scores[rows].tolist(), indices.tolist(), 0, _SAME_OBJECT
        )
        kept = np.array(ranked, np.int64)[:_MOST_DETECTIONS]

        labels = [self.classes[index] for index in indices[kept]]
        return objects_from(labels, best_scores[rows[kept]], corners[rows[kept]])


class OnnxDetector(TrainedDetector):
    """Runs one of our ONNX files on the CPU."""

    is_light = True

    def __init__(self, path: Path) -> None:
        try:
            self._session = open_session(path)
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise unavailable(str(path), error, "copy the file again") from error
        super().__init__(Description.read(self._session.get_modelmeta().custom_metadata_map, path))

    def outputs_for(self, pixels: Pixels) -> tuple[Floats, Floats]:
        if size := self.description.size:
            pixels = stretched(pixels, size)
        else:
            pixels = shrink_to(at_input_size(pixels), _LONGEST_FREE_SIDE)
        scores, corners = self._session.run(None, {INPUT: pixels[None]})
        return scores, corners


def is_our_onnx(path: Path) -> bool:
    """Whether `train` made an ONNX file without ultralytics. Its metadata comes last."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _METADATA_BYTES, 0))
        return METADATA_KEY.encode() + b"\x12" in file.read()  # The key, and the mark of a value.


def stretched(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Resizes quickly, and in the same way for training as for detecting."""
    if size_of(pixels) == size:
        return pixels
    return np.asarray(cv2.resize(halve_towards(pixels, *size), size), np.uint8)
