"""The image formats that FiftyOne's own exporters write, from images that we have prepared."""

import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import StepFailedError, first_line
from agenticvision.curation.export.attributes import CONFIDENCE, Attributes
from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import ALL_ATTRIBUTES, Feature
from agenticvision.curation.export.names import Spellings, safe_name
from agenticvision.curation.export.text import as_one_line
from agenticvision.curation.export.writer import SplitFolderWriter
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.shapes import GIVEN_PREFIX

_LABELS_FIELD = "labels"
_SAMPLES_PER_WRITE = 500


class FiftyOneWriter(SplitFolderWriter):
    """Fills a scratch dataset for each split, and has FiftyOne export those.

    Attributes:
        name: Ours for the format.
        dataset_type: Its name in `fiftyone.types`.
        label_type: The type of field that it writes, or None if it writes images alone.
        spell: Turns a class into something that the format can hold.
        lists_classes: Whether the exporter takes the class list.
    """

    name: ClassVar[str]
    dataset_type: ClassVar[str]
    label_type: ClassVar[type | None] = fo.Detections
    spell: ClassVar[Callable[[str], str]] = str
    lists_classes = False

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._spellings = Spellings(type(self).spell, classes)
        self._datasets: dict[str, fo.Dataset] = defaultdict(self._new_dataset)
        self._unsaved: dict[str, list[fo.Sample]] = defaultdict(list)
        self._staging = root / ".staged"

    def folder(self, split: str) -> Path:
        return self._staging

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        metadata = fo.ImageMetadata(width=image.width, height=image.height, num_channels=3)
        sample = fo.Sample(filepath=str(image.path), metadata=metadata)
        if self.label_type:
            sample[_LABELS_FIELD] = None if labels is None else self._value(image, labels)

        self._unsaved[image.split].append(sample)
        if len(self._unsaved[image.split]) == _SAMPLES_PER_WRITE:
            self._save(image.split)

    def finish(self) -> None:
        for split in list(self._unsaved):
            self._save(split)
        for split, dataset in self._datasets.items():
            self._export(dataset, self.root / split)

        shutil.rmtree(self._staging)
        self.notes += self._spellings.notes()
        super().finish()

    def _new_dataset(self) -> fo.Dataset:
        dataset = fo.Dataset()
        self.resources.callback(dataset.delete)
        if self.label_type:
            dataset.add_sample_field(_LABELS_FIELD, fo.EmbeddedDocumentField, self.label_type)
        return dataset

    def _save(self, split: str) -> None:
        self._datasets[split].add_samples(self._unsaved.pop(split), progress=False)

    def _export(self, dataset: fo.Dataset, folder: Path) -> None:
        options: dict[str, Any] = {}
        if self.label_type:
            options["label_field"] = _LABELS_FIELD
        if self.lists_classes:
            options["classes"] = list(map(self._spellings.of, self.classes))
        if not self.name.startswith("tf_"):  # TFRecords hold their images inside.
            options["export_media"] = "move"
        export_with_fiftyone(dataset, folder, self.name, self.dataset_type, options)

    def _value(self, image: ExportedImage, labels: ImageLabels) -> fo.Label | None:
        """Returns what the scratch dataset's field holds for an image."""
        return fo.Detections(detections=[self._detection(each, image) for each in labels.objects])

    def _detection(self, labelled: LabelledObject, image: ExportedImage) -> fo.Detection:
        return fo.Detection(
            label=self._spellings.of(labelled.label),
            bounding_box=np.divide(labelled.box, image.size * 2).tolist(),
            **self._attributes(labelled.attributes),
        )

    def _attributes(self, attributes: Attributes) -> dict[str, Any]:
        if Feature.ATTRIBUTES not in self.holds:
            return {}
        others = {
            f"{GIVEN_PREFIX}{name}" if hasattr(fo.Detection, name) else name: value
            for name, value in attributes.by_name(without=[CONFIDENCE]).items()
        }
        return others | {CONFIDENCE: attributes.confidence}


class DarknetWriter(FiftyOneWriter):
    name = "darknet"
    dataset_type = "YOLOv4Dataset"
    spell = as_one_line
    lists_classes = True


class DetectionWriter(FiftyOneWriter):
    name = "fiftyone_detection"
    dataset_type = FIFTYONE_TYPES[name]
    holds = (Feature.BOXES, *ALL_ATTRIBUTES)
    lists_classes = True


class TfDetectionWriter(FiftyOneWriter):
    name = "tf_detection"
    dataset_type = FIFTYONE_TYPES[name]
    lists_classes = True


class UnlabelledWriter(FiftyOneWriter):
    name = "unlabelled"
    dataset_type = "ImageDirectory"
    label_type = None
    holds = ()


class OneClassWriter(FiftyOneWriter):
    """For the formats that give each image one class."""

    label_type: ClassVar[type | None] = fo.Classification
    holds = (Feature.IMAGE_CLASSES,)

    def _value(self, image: ExportedImage, labels: ImageLabels) -> fo.Label | None:
        if not labels.classes:
            return None
        first, *others = labels.classes
        self.remarks.add("Left out {} beyond an image's first.", "class", len(others))
        return fo.Classification(label=self._spellings.of(first.label))


class ClassFoldersWriter(OneClassWriter):
    name = "class_folders"
    dataset_type = "ImageClassificationDirectoryTree"
    spell = safe_name


class ClassificationWriter(OneClassWriter):
    name = "fiftyone_classification"
    dataset_type = FIFTYONE_TYPES[name]
    lists_classes = True


class SeveralClassesWriter(ClassificationWriter):
    """The same format, with a list of classes for each image."""

    label_type = fo.Classifications

    def _value(self, image: ExportedImage, labels: ImageLabels) -> fo.Label | None:
        names = (self._spellings.of(image_class.label) for image_class in labels.classes)
        return fo.Classifications(classifications=[fo.Classification(label=name) for name in names])


class TfClassificationWriter(OneClassWriter):
    name = "tf_classification"
    dataset_type = FIFTYONE_TYPES[name]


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
