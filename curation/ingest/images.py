"""Adds a delivery's images, and corrects the labels of those that the dataset holds."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.curation.ingest.corrections import Correction, Corrector
from agenticvision.curation.ingest.holdings import HeldFile, Mark
from agenticvision.curation.ingest.intake import Intake, require_storable
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.to_labels import schema_for, to_labels
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.batching import write_batches
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.threads import in_threads
from agenticvision.storage import schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD, Role
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.media import save_preview
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import FileRecord, SampleState, file_status, fingerprint
from agenticvision.vision.images import LoadedImage, load_image, pixel_count

_PREVIEWED_SUFFIXES = (".heic", ".heif", ".tif", ".tiff")


class _ReadImage(NamedTuple):
    """A delivered image as a new sample, which also carries the labels for a held one."""

    path: Path
    sample: fo.Sample
    marks: dict[str, str]


class ImageIntake:
    """Takes one delivery's images into the dataset."""

    def __init__(self, intake: Intake, delivery: Delivery, field: str) -> None:
        self._intake = intake
        self._delivery = delivery
        self._report = intake.report
        self._field = _field_for(intake.dataset, delivery, field)
        self._mark = Mark(f"delivery:{self._field}", self._field)
        self._schema = self._label_schema()
        self._spellings: dict[str, str] = {}
        self._ids_to_correct: dict[Path, ObjectId] = {}

    def run(self) -> None:
        dataset = self._intake.dataset
        schema.check_fields(dataset, self._schema)

        held = self._intake.holdings.find(self._delivery.images, self._mark)
        for path, file in held.items():
            self._sort_out(path, file)
        corrector = Corrector(self._intake, self._label_fields(), self._ids_to_correct.values())
        self._intake.follow_moves(held)

        new_paths = [path for path in self._delivery.images if path not in held]
        _require_space_for_previews(new_paths)
        if self._schema:
            self._spellings = class_lists.respellings(dataset, self._field, self._delivery.classes)

        images = self._read(sorted([*new_paths, *self._ids_to_correct]))
        for number, batch in enumerate(write_batches(images)):
            if number == 0:
                self._declare_labels()
            self._write(batch, corrector)

    def _label_schema(self) -> dict[str, fo.Field]:
        fields = schema_for(LabelFields(self._field), self._delivery.annotations.values())
        if self._delivery.folder_classes:
            fields[self._field] = schema.embedded(fo.Classification, "The image's folder")
        return fields

    def _label_fields(self) -> list[str]:
        """A correction also clears the polygons and keypoints of the boxes that it replaces."""
        return [
            name
            for name in LabelFields(self._field).all
            if name in self._schema or self._intake.dataset.has_field(name)
        ]

    def _sort_out(self, path: Path, file: HeldFile) -> None:
        """Notes a held image for correction if its labels differ from those delivered before."""
        delivered_mark = self._fingerprint_of(path)
        was_delivered = delivered_mark or not self._delivery.is_labels_only
        if delivered_mark and delivered_mark != file.mark:
            self._ids_to_correct[path] = file.sample_id
        elif was_delivered and not file.moved_from:
            self._report.unchanged += 1

    def _fingerprint_of(self, path: Path) -> str | None:
        if annotation := self._delivery.annotations.get(path):
            return annotation.fingerprint()
        if folder_class := self._delivery.folder_classes.get(path):
            return fingerprint(folder_class)
        return None

    def _read(self, paths: Sequence[Path]) -> Iterator[_ReadImage]:
        outcomes = in_threads(self._try_to_read, paths, pixel_count)
        with progress_bar("Reading images", len(paths)) as advance:
            for path, outcome in zip(paths, outcomes, strict=True):
                advance()
                if isinstance(outcome, SampleError):
                    self._intake.skip(path, outcome, self._ids_to_correct.get(path))
                else:
                    yield outcome

    def _try_to_read(self, path: Path) -> _ReadImage | SampleError:
        status = file_status(str(path))  # Taken first: a write meanwhile then shows next time.
        try:
            require_storable(path)
            image = load_image(path)
            values = self._labels_of(path, image)
        except SampleError as error:
            return error

        if image.needs_preview and path not in self._ids_to_correct:
            values[PREVIEW_FIELD] = save_preview(image)
        delivered_mark = self._fingerprint_of(path)
        marks = {self._mark.key: delivered_mark} if delivered_mark else {}
        sample = self._intake.new_sample(
            path,
            self._delivery.splits.get(path),
            SampleState(FileRecord.of(image, status), marks),
            media_type="image",
            metadata=schema.metadata_of(image),
            camera=image.camera,
            captured_at=image.captured_at,
            **values,
        )
        return _ReadImage(path, sample, marks)

    def _labels_of(self, path: Path, image: LoadedImage) -> Document:
        if name := self._delivery.folder_classes.get(path):
            return {self._field: fo.Classification(label=self._spellings.get(name, name))}

        annotation = self._delivery.annotations.get(path)
        if annotation is None:
            return {}
        try:
            return to_labels(annotation, image, LabelFields(self._field), self._spellings)
        except ValueError as error:
            reason = f"its labels in {annotation.source} are damaged ({error})"
            raise SampleError(reason) from error

    def _declare_labels(self) -> None:
        """It waits for the first image that can be read, so that a failed run changes nothing."""
        if self._schema:
            self._intake.edit.declare(self._schema, Role.LABELS)
            dataset, classes = self._intake.dataset, self._delivery.classes
            self._report.kept_apart |= class_lists.kept_apart(dataset, self._field, classes)
            class_lists.merge(dataset, self._field, classes)
            self._report.respelled |= self._spellings

    def _write(self, images: list[_ReadImage], corrector: Corrector) -> None:
        new_samples = []
        corrected: dict[ObjectId, _ReadImage] = {}
        for image in images:
            if image.path in self._ids_to_correct:
                corrected[self._ids_to_correct[image.path]] = image
            else:
                new_samples.append(image.sample)

        written = self._intake.add_batch(new_samples)
        corrections = {key: self._correction(image) for key, image in corrected.items()}
        written += [corrected[key].sample for key in corrector.write(corrections)]

        for sample in written:
            labels = sample[self._field] if sample.has_field(self._field) else None
            if isinstance(labels, fo.Detections):
                self._report.boxes += len(labels.detections)
            elif self._schema and labels is None:
                self._report.unlabelled += 1

    def _correction(self, image: _ReadImage) -> Correction:
        delivered = image.sample.to_mongo_dict()
        values = {name: delivered.get(name) for name in self._label_fields()}
        return Correction(values, image.marks, self._delivery.splits.get(image.path))


def _field_for(dataset: fo.Dataset, delivery: Delivery, field: str) -> str:
    """The names of folders go to a field of their own if `field` holds boxes."""
    label_type = getattr(dataset.get_field(field), "document_type", fo.Classification)
    is_taken = delivery.folder_classes and label_type is not fo.Classification
    return f"{field}_class" if is_taken else field


def _require_space_for_previews(paths: Sequence[Path]) -> None:
    previewed = (path for path in paths if path.suffix.lower() in _PREVIEWED_SUFFIXES)
    current_project().require_space(sum(path.stat().st_size for path in previewed if path.exists()))
