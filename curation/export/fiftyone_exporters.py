"""The image formats that FiftyOne's own exporters write, from images that we have prepared."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import StepFailedError, first_line
from agenticvision.curation.export.images import ExportedImage, LabelledObject
from agenticvision.curation.export.names import UniqueNames
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.database import Document
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.splits import UNSPLIT

_LABELS_FIELD = "labels"
_SAMPLES_PER_WRITE = 500
_FLAGS = ("difficult", "truncated", "occluded")
_KITTI_ATTRIBUTES = {
    "truncation": "truncated",
    "occlusion": "occluded",
    "alpha": "alpha",
    "rotation_y": "rotation_y",
}
_KITTI_REGION = "DontCare"
_KITTI_VECTORS = ("dimensions", "location")


def _for_xml(name: str) -> str:
    """FiftyOne's templates escape nothing."""
    return escape(re.sub(r"[\x00-\x1f]", " ", name), {'"': "&quot;"})


def _as_one_word(name: str) -> str:
    return re.sub(r'[\s"]', "_", name)


def _as_one_line(name: str) -> str:
    return " ".join(name.split())


@dataclass(frozen=True)
class Format:
    """How one of FiftyOne's exporters is used.

    Attributes:
        dataset_type: Its name in `fiftyone.types`.
        label_type: The type of field that it writes, or None if it writes images alone.
        spell: Turns a class into something that the format can hold. None makes a folder's name.
        lists_classes: Whether the exporter takes the class list.
    """

    dataset_type: str
    label_type: type | None = fo.Detections
    spell: Callable[[str], str] | None = str
    lists_classes: bool = False

    @property
    def holds_boxes(self) -> bool:
        return self.label_type is fo.Detections


FORMATS = {
    "voc": Format("VOCDetectionDataset", spell=_for_xml),
    "cvat": Format("CVATImageDataset", spell=_for_xml),
    "kitti": Format("KITTIDetectionDataset", spell=_as_one_word),
    "darknet": Format("YOLOv4Dataset", spell=_as_one_line, lists_classes=True),
    "class_folders": Format("ImageClassificationDirectoryTree", fo.Classification, spell=None),
    "unlabelled": Format("ImageDirectory", label_type=None),
    "bdd": Format(FIFTYONE_TYPES["bdd"]),
    "fiftyone_detection": Format(FIFTYONE_TYPES["fiftyone_detection"], lists_classes=True),
    "fiftyone_classification": Format(
        FIFTYONE_TYPES["fiftyone_classification"], fo.Classification, lists_classes=True
    ),
    "tf_detection": Format(FIFTYONE_TYPES["tf_detection"], lists_classes=True),
    "tf_classification": Format(FIFTYONE_TYPES["tf_classification"], fo.Classification),
}


class _VectorAttribute(fo.Attribute):
    """An attribute that is still an array when it has been read back from the database."""

    value = fo.VectorField()


class FiftyOneWriter(Writer):
    """Fills a scratch dataset for each split, and has FiftyOne export those."""

    def __init__(self, root: Path, classes: dict[str, int], format_name: str) -> None:
        super().__init__(root, classes)
        self._name = format_name
        self._format = FORMATS[format_name]
        self._spell = cache(self._format.spell or UniqueNames().new)
        self._datasets: dict[str, fo.Dataset] = defaultdict(self._new_dataset)
        self._unsaved: dict[str, list[fo.Sample]] = defaultdict(list)

    def folder(self, split: str) -> Path:
        return self.root / ".staged"

    def as_region(self, labelled: LabelledObject) -> LabelledObject | None:
        return replace(labelled, label=_KITTI_REGION) if self._name == "kitti" else None

    def add(self, image: ExportedImage) -> int:
        metadata = fo.ImageMetadata(width=image.width, height=image.height, num_channels=3)
        sample = fo.Sample(filepath=str(image.path), metadata=metadata)
        if self._format.label_type:
            sample[_LABELS_FIELD] = self._labels(image)

        self._unsaved[image.split].append(sample)
        if len(self._unsaved[image.split]) == _SAMPLES_PER_WRITE:
            self._save(image.split)
        return len(image.objects) if self._format.holds_boxes else 0

    def finish(self) -> None:
        for split in list(self._unsaved):
            self._save(split)
        for split, dataset in self._datasets.items():
            self._export(dataset, self.root / split)
        shutil.rmtree(self.folder(UNSPLIT))

        # FiftyOne warns of a folder that exists, so a set without splits is moved up afterwards.
        if list(self._datasets) == [UNSPLIT]:
            only_folder = (self.root / UNSPLIT).rename(self.root / ".whole")
            for written in only_folder.iterdir():
                written.rename(self.root / written.name)
            only_folder.rmdir()

    def _new_dataset(self) -> fo.Dataset:
        dataset = fo.Dataset()
        self.resources.callback(dataset.delete)
        if self._format.label_type:
            dataset.add_sample_field(
                _LABELS_FIELD, fo.EmbeddedDocumentField, self._format.label_type
            )
        return dataset

    def _save(self, split: str) -> None:
        self._datasets[split].add_samples(self._unsaved.pop(split), progress=False)

    def _export(self, dataset: fo.Dataset, folder: Path) -> None:
        options: dict[str, Any] = {}
        if self._format.label_type:
            options["label_field"] = _LABELS_FIELD
        if self._format.lists_classes:
            options["classes"] = list(map(self._spell, self.classes))
        if not self._name.startswith("tf_"):  # TFRecords hold their images inside.
            options["export_media"] = "move"

        if self._name == "cvat":  # Its exporter looks for the class list here.
            dataset.info["task_labels"] = self._cvat_labels()
            dataset.save()
        export_with_fiftyone(dataset, folder, self._name, self._format.dataset_type, options)

    def _cvat_labels(self) -> list[dict[str, Any]]:
        flags = [{"name": name, "categories": ["0", "1"]} for name in ("difficult", "truncated")]
        return [{"name": self._spell(name), "attributes": flags} for name in self.classes]

    def _labels(self, image: ExportedImage) -> fo.Label | None:
        if image.labels is None:
            return None
        if self._format.holds_boxes:
            detections = [self._detection(labelled, image) for labelled in image.objects]
            return fo.Detections(detections=detections)

        name = image.labels.get("label")
        return None if name is None else fo.Classification(label=self._spell(name))

    def _detection(self, labelled: LabelledObject, image: ExportedImage) -> fo.Detection:
        left, top, width, height = labelled.box
        if self._name == "voc":  # FiftyOne cuts the fractions off. Half a pixel makes that round.
            left += 0.5 / image.width
            top += 0.5 / image.height

        stored = {name: value for name, value in labelled.stored.items() if value is not None}
        attributes: dict[str, Any] = {
            name: int(stored[name] == 1) for name in _FLAGS if name in stored
        }
        if self._name == "kitti":
            attributes |= _kitti_attributes(stored)

        label = self._spell(labelled.label)
        return fo.Detection(label=label, bounding_box=[left, top, width, height], **attributes)


def _kitti_attributes(stored: Document) -> Document:
    """FiftyOne's exporter takes the 3D values only as arrays, and a stored attribute is a list."""
    attributes = {
        theirs: stored[ours] for ours, theirs in _KITTI_ATTRIBUTES.items() if ours in stored
    }
    attributes["attributes"] = {
        name: _VectorAttribute(value=np.array(stored[name]))
        for name in _KITTI_VECTORS
        if isinstance(stored.get(name), list)
    }
    return attributes


def export_with_fiftyone(
    samples: SampleCollection,
    folder: Path,
    format_name: str,
    dataset_type: str,
    options: dict[str, Any],
) -> None:
    """Runs one of FiftyOne's exporters, and words its failure."""
    try:
        samples.export(str(folder), getattr(fo.types, dataset_type), progress=False, **options)
    except Exception as error:  # Each exporter fails in its own way.
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise StepFailedError(f"FiftyOne cannot write these as {format_name} ({cause}).") from error
