"""The image formats that FiftyOne's own exporters write."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import fiftyone as fo

from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.curation.export.images import Names, Picture, Thing
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.schema import UNSPLIT

_FLAGS = ("difficult", "truncated", "occluded")
_KITTI_NAMES = {"truncation": "truncated", "occlusion": "occluded"}
_KITTI = ("alpha", "dimensions", "location", "rotation_y")


def _in_xml(text: str) -> str:
    """FiftyOne's templates escape nothing."""
    return escape(re.sub(r"[\x00-\x1f]", " ", text), {'"': "&quot;"})


@dataclass(frozen=True)
class Format:
    """
    Attributes:
        takes: The type of field that it writes.
        spell: Turns a class into something that the format can hold; None for a folder's name.
        lists_classes: Whether its exporter wants the class list.
    """

    dataset_type: str
    takes: type | None = fo.Detections
    spell: Callable[[str], str] | None = str
    lists_classes: bool = False


FORMATS = {
    "voc": Format("VOCDetectionDataset", spell=_in_xml),
    "cvat": Format("CVATImageDataset", spell=_in_xml),
    "kitti": Format("KITTIDetectionDataset", spell=lambda name: re.sub(r'[\s"]', "_", name)),
    "darknet": Format("YOLOv4Dataset", spell=lambda n: " ".join(n.split()), lists_classes=True),
    "class_folders": Format("ImageClassificationDirectoryTree", fo.Classification, None),
    "unlabelled": Format("ImageDirectory", None),
    "bdd": Format(FIFTYONE_TYPES["bdd"]),
    "fiftyone_detection": Format(FIFTYONE_TYPES["fiftyone_detection"], lists_classes=True),
    "fiftyone_classification": Format(
        FIFTYONE_TYPES["fiftyone_classification"], fo.Classification, lists_classes=True
    ),
    "tf_detection": Format(FIFTYONE_TYPES["tf_detection"], lists_classes=True),
    "tf_classification": Format(FIFTYONE_TYPES["tf_classification"], fo.Classification),
}


class ForeignWriter(Writer):
    """Hands FiftyOne a scratch dataset for each split, of the prepared images."""

    def __init__(self, root: Path, classes: dict[str, int], name: str) -> None:
        super().__init__(root, classes)
        self._name, self._format = name, FORMATS[name]
        self._spell = cache(self._format.spell or Names().new)
        self._samples: dict[str, list[fo.Sample]] = defaultdict(list)

    def folder(self, split: str) -> Path:
        return self.root / ".staged"

    def add(self, picture: Picture) -> int:
        metadata = fo.ImageMetadata(width=picture.width, height=picture.height, num_channels=3)
        sample = fo.Sample(filepath=str(picture.path), metadata=metadata)
        if picture.labels and self._format.takes == fo.Detections:
            boxes = [self._detection(thing, picture) for thing in picture.things]
            sample["labels"] = fo.Detections(detections=boxes)
        elif (
            self._format.takes is not None
            and (name := (picture.labels or {}).get("label")) is not None
        ):
            sample["labels"] = fo.Classification(label=self._spell(name))
        self._samples[picture.split].append(sample)
        return len(picture.things) if self._format.takes is fo.Detections else 0

    def finish(self) -> None:
        options: dict[str, Any] = {"label_field": "labels"} if self._format.takes else {}
        if self._format.lists_classes:
            options["classes"] = list(map(self._spell, self.classes))
        if not self._name.startswith("tf_"):  # TFRecords hold their images inside.
            options["export_media"] = "move"
        # FiftyOne warns of a folder that exists, so a set without splits is moved up afterwards.
        only = self.root / ".whole" if [*self._samples] == [UNSPLIT] else None
        for split, samples in self._samples.items():
            scratch = fo.Dataset()
            try:
                if self._format.takes:
                    scratch.add_sample_field("labels", fo.EmbeddedDocumentField, self._format.takes)
                scratch.add_samples(samples, progress=False)
                if self._name == "cvat":  # Its exporter looks for the class list here.
                    scratch.info["task_labels"] = self._cvat_labels()
                    scratch.save()
                folder = only or self.root / split
                export_with_fiftyone(
                    scratch, folder, self._name, self._format.dataset_type, options
                )
            finally:
                scratch.delete()
        shutil.rmtree(self.folder(UNSPLIT))
        if only:
            for written in only.iterdir():
                written.rename(self.root / written.name)
            only.rmdir()

    def _cvat_labels(self) -> list[dict[str, Any]]:
        flags = [{"name": name, "categories": ["0", "1"]} for name in ("difficult", "truncated")]
        return [{"name": self._spell(name), "attributes": flags} for name in self.classes]

    def _detection(self, thing: Thing, picture: Picture) -> fo.Detection:
        left, top, width, height = box = thing.box
        if self._name == "voc":  # FiftyOne cuts the fractions off; this makes that round.
            box = (left + 0.5 / picture.width, top + 0.5 / picture.height, width, height)
        stored = {name: value for name, value in thing.stored.items() if value is not None}
        kept: dict[str, Any] = {name: int(stored[name] == 1) for name in _FLAGS if name in stored}
        if self._name == "kitti":
            kept |= {new: stored[old] for old, new in _KITTI_NAMES.items() if old in stored}
            kept |= {name: stored[name] for name in _KITTI if name in stored}
        return fo.Detection(label=self._spell(thing.label), bounding_box=list(box), **kept)


def export_with_fiftyone(
    samples: Any, folder: Path, name: str, dataset_type: str, options: dict[str, Any]
) -> None:
    try:
        samples.export(str(folder), getattr(fo.types, dataset_type), progress=False, **options)
    except Exception as error:  # Each exporter fails in its own way.
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise AgenticVisionError(f"FiftyOne cannot write these as {name} ({cause}).") from error
