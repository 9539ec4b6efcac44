"""Runs a detector with the calibration that lies beside its weights."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, ValidationError

from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.weights import unavailable
from agenticvision.vision.detection.found import Detector, FoundObject, is_light, one_per_object
from agenticvision.vision.learning.calibration import EVEN_CHANCE, Calibration
from agenticvision.vision.learning.scoring import LOWEST_CONFIDENCE
from agenticvision.vision.pixels import Pixels

_FILE_NAME = "calibration.json"


class _Stored(BaseModel):
    format: int = FORMAT
    calibration: Calibration


class CalibratedDetector:
    """A `Detector` whose confidences are chances of being right."""

    usual_confidence = EVEN_CHANCE
    takes_prompts = False
    gives_outlines = False

    def __init__(self, detector: Detector, calibration: Calibration) -> None:
        self._detector = detector
        self._calibration = calibration
        self.classes = detector.classes
        self.is_light = is_light(detector)
        self.sure_from = calibration.sure_from

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        found = one_per_object(self._detector.detect(pixels, min(confidence, LOWEST_CONFIDENCE)))
        return [each for each in self._calibration.applied(found) if each.confidence >= confidence]


def save_calibration(weights: str, calibration: Calibration) -> None:
    """Replaces that of a model."""
    stored = _Stored(calibration=calibration).model_dump_json(indent=2)
    write_atomically(Path(weights).with_name(_FILE_NAME), stored.encode())


def calibration_of(model: str) -> Calibration | None:
    """Returns what `teach` has stored for these weights, if anything."""
    weights = Path(model).expanduser()
    if weights.suffix != ".safetensors" or not (path := weights.with_name(_FILE_NAME)).is_file():
        return None

    try:
        stored = _Stored.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise unavailable(str(path), error, "teach again, or delete the file") from error
    require_readable(stored.format, str(path))
    return stored.calibration


def calibration_recipe(model: str | None) -> dict[str, object]:
    """Returns what a result depends on, besides the weights. It is empty for most models."""
    calibration = calibration_of(model) if model else None
    return {"calibration": asdict(calibration)} if calibration else {}
