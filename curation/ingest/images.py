"""Adds a delivery's images, and offers its labels to those that the dataset holds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.capture.record import Reading
from agenticvision.curation.ingest.corrections import READS, Corrector, Offer, Outcome
from agenticvision.curation.ingest.delivery_record import Sender
from agenticvision.curation.ingest.held_captures import correct_captures
from agenticvision.curation.ingest.holdings import HeldFile
from agenticvision.curation.ingest.intake import Intake, require_storable
from agenticvision.curation.ingest.readers.attribute_types import AttributeTypes
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.to_labels import schema_for, skeletons_in, to_labels
from agenticvision.curation.ingest.replaced_files import reread_replaced
from agenticvision.curation.ingest.waiting_labels import LabelGroup
from agenticvision.curation.ontology import class_lists, skeletons
from agenticvision.engine.batching import write_batches
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.threads import in_threads
from agenticvision.storage import schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BATCH_FIELD, PREVIEW_FIELD, Role
from agenticvision.storage.labels import LabelFields, boxes_in, names_in, tags_of
from agenticvision.storage.media import save_preview
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import (
    STATE_FIELD,
    FileRecord,
    SampleState,
    file_status,
    fingerprint,
)
from agenticvision.storage.samples import read_samples
from agenticvision.storage.splits import splits_in
from agenticvision.vision.images import LoadedImage, load_image, pixel_count

_PREVIEWED_SUFFIXES = (".heic", ".heif", ".tif", ".tiff")


class _ReadImage(NamedTuple):
    """A delivered image as a new sample, and its labels as an offer to a held one."""

    path: Path
    sample: fo.Sample
    offer: Offer | None


class _Received(NamedTuple):
    """What became of an offer, with the classes and the number of boxes that are in the field."""

    sample_id: ObjectId
    outcome: Outcome
    names: list[str]
    boxes: int


class ImageIntake:
    """Takes one delivery's images into the dataset."""

    def __init__(self, intake: Intake, delivery: Delivery, field: str) -> None:
        self._intake = intake
        self._dataset = intake.dataset
        self._delivery = delivery
        self._report = intake.report
        self._field = _field_for(intake.dataset, delivery, field)
        self._schema = self._label_schema()
        self._group = LabelGroup(self._field, self._schema | self._dataset.get_field_schema())
        self._corrector = Corrector(intake, self._group)
        self._spellings: dict[str, str] = {}
        self._attribute_types: AttributeTypes | None = None
        self._held: Mapping[Path, HeldFile] = {}
        self._has_listed_classes = False

        # The user may have a field of this name for something else.
        origin_field = intake.dataset.get_field("origin")
        self._takes_origins = origin_field is None or isinstance(origin_field, fo.StringField)

    def run(self) -> None:
        schema.check_fields(self._dataset, self._schema)
        delivery = self._delivery
        paths = list(delivery.annotations) if delivery.is_labels_only else delivery.images
        known = self._intake.find(paths)
        self._held = known.held

        new_paths = known.new_among(paths)
        _require_space_for_previews(new_paths)
        due_paths = self._sort_out(resized=reread_replaced(self._intake, known.held))
        if self._schema:
            self._spellings = class_lists.respellings(self._dataset, self._field, delivery.classes)
            self._attribute_types = AttributeTypes(
                self._dataset, LabelFields(self._field), delivery.annotations.values()
            )

        for batch in write_batches(self._read(sorted([*new_paths, *due_paths]))):
            # This waits for the first image that can be read, so that a failed run changes nothing.
            self._intake.edit.declare(self._schema, Role.LABELS)
            self._add([image for image in batch if image.path not in known.held])
            self._correct([image for image in batch if image.path in known.held])

        self._intake.follow_moves(known.held)
        if not delivery.is_labels_only:
            files = {file.sample_id: path for path, file in known.held.items()}
            correct_captures(self._intake, files)
        self._intake.count_known(known)
        if self._schema:
            self._corrector.finish()

    def _label_schema(self) -> dict[str, fo.Field]:
        fields = schema_for(LabelFields(self._field), self._delivery.annotations.values())
        if self._delivery.folder_classes:
            fields[self._field] = schema.embedded(fo.Classification, "The image's folder")
        return fields

    def _sort_out(self, resized: Collection[ObjectId]) -> list[Path]:
        """Returns the held images that must be offered their labels, and updates others' records.

        Labels in pixels lie elsewhere on an image that has been `resized`.
        """
        paths = {file.sample_id: path for path, file in self._held.items() if self._labels(path)}
        reads = ["filepath", BATCH_FIELD, STATE_FIELD, f"{self._field}._cls"]

        due_paths = []
        stale_ids = []
        for sample in read_samples(self._dataset, paths, reads):
            path = paths[sample["_id"]]
            offer = self._bare_offer(path)
            if sample["_id"] in resized or self._corrector.is_due(sample, offer):
                due_paths.append(path)
            elif self._corrector.renew_record(sample, offer):
                stale_ids.append(sample["_id"])

        def renew(sample: Document) -> None:
            self._corrector.renew_record(sample, self._bare_offer(paths[sample["_id"]]))

        self._intake.edit.update(stale_ids, [STATE_FIELD], renew, reads=[BATCH_FIELD])
        return due_paths

    def _labels(self, path: Path) -> bool:
        """Whether the delivery labels this image."""
        return path in self._delivery.annotations or path in self._delivery.folder_classes

    def _bare_offer(self, path: Path) -> Offer:
        """Returns an offer without its labels, which cannot be placed before the image is read."""
        annotation = self._delivery.annotations.get(path)
        if annotation:
            mark = annotation.fingerprint()
        else:
            mark = fingerprint(self._delivery.folder_classes[path])

        place = self._delivery.lasting_path(annotation.source if annotation else None)
        is_partial = path in self._delivery.partly_read
        return Offer(self._sender(path, place), mark, {}, is_partial, annotation)

    def _sender(self, path: Path, place: Path) -> Sender:
        if self._delivery.is_labels_only:
            return self._intake.sender_at(place, has_image=False)
        return self._intake.sender_of(self._held.get(path), place)

    def _read(self, paths: Sequence[Path]) -> Iterator[_ReadImage]:
        outcomes = in_threads(self._try_to_read, paths, pixel_count)
        with progress_bar("Reading images", len(paths)) as advance:
            for path, outcome in zip(paths, outcomes, strict=True):
                advance()
                if isinstance(outcome, SampleError):
                    held = self._held.get(path)
                    self._intake.skip(path, outcome, held.sample_id if held else None)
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

        state = SampleState(FileRecord.of(image, status))
        offer = None
        if values:
            stored = {name: value.to_dict() for name, value in values.items() if value is not None}
            offer = self._bare_offer(path)._replace(labels=self._group.present(stored))
        elif path in self._delivery.partly_read:
            state.note_delivery(self._field, has_unread_shapes=True)

        capture = None
        if path not in self._held:
            capture = self._intake.captures.of(path, Reading(image.camera, image.captured_at))
            values[PREVIEW_FIELD] = save_preview(image) if image.needs_preview else None
        sample = self._intake.new_sample(
            path,
            self._delivery.splits.get(path),
            self._corrector.first_state(path, state, offer) if offer else state.to_document(),
            capture,
            media_type="image",
            metadata=schema.metadata_of(image),
            licence=self._delivery.licences.get(path),
            origin=self._delivery.origins.get(path) if self._takes_origins else None,
            **values,
        )
        return _ReadImage(path, sample, offer)

    def _labels_of(self, path: Path, image: LoadedImage) -> Document:
        if name := self._delivery.folder_classes.get(path):
            return {self._field: fo.Classification(label=self._spellings.get(name, name))}

        annotation = self._delivery.annotations.get(path)
        if annotation is None:
            return {}
        try:
            fields = LabelFields(self._field)
            return to_labels(annotation, image, fields, self._spellings, self._attribute_types)
        except ValueError as error:
            reason = f"its labels in {annotation.source} are damaged ({problem_in(error)})"
            raise SampleError(reason) from error

    def _add(self, images: Sequence[_ReadImage]) -> None:
        if not images:
            return
        self._list_classes()

        for sample in self._intake.add_batch([image.sample for image in images]):
            labels = sample[self._field] if sample.has_field(self._field) else None
            if isinstance(labels, fo.Detections):
                self._report.boxes += len(labels.detections)
            elif self._schema and labels is None:
                self._report.unlabelled += 1

    def _correct(self, images: Sequence[_ReadImage]) -> None:
        by_id = {self._held[image.path].sample_id: image for image in images}
        received: list[_Received] = []
        result = self._intake.edit.update(
            by_id,
            [*self._group.fields, "tags"],
            partial(self._receive, by_id),
            reads=READS,
            on_done=received.append,
        )
        self._report.skipped += result.skipped

        for sample_id, outcome, _, boxes in received:
            self._corrector.count(sample_id, outcome)
            self._report.boxes += boxes if outcome.is_taken else 0
        self._list_classes_of(received)

    def _receive(self, images: Mapping[ObjectId, _ReadImage], sample: Document) -> _Received:
        path, _, offer = images[sample["_id"]]
        assert offer is not None
        outcome = self._corrector.receive(sample, offer)

        split = self._delivery.splits.get(path)
        if outcome.is_taken and split and not splits_in(sample):
            sample["tags"] = [split, *tags_of(sample)]
        value = sample.get(self._field)
        return _Received(sample["_id"], outcome, names_in(value), len(boxes_in(value)))

    def _list_classes_of(self, received: Sequence[_Received]) -> None:
        """A correction lists only what it uses, since its other classes may have been merged."""
        outcomes = {entry.outcome for entry in received}
        if Outcome.FIRST in outcomes:
            self._list_classes()
        if Outcome.WAITING in outcomes:
            class_lists.declare(self._dataset, self._field, self._delivery.classes)

        used = {name for entry in received if entry.outcome.is_taken for name in entry.names}
        unlisted = sorted(used.difference(self._dataset.classes.get(self._field, ())))
        if unlisted:
            ids = {name: self._delivery.classes.get(name) for name in unlisted}
            class_lists.merge(self._dataset, self._field, ids)
        if outcomes - {Outcome.UNCHANGED}:
            self._report.respelled |= self._spellings

    def _list_classes(self) -> None:
        if self._has_listed_classes or not self._schema:
            return
        classes = self._delivery.classes
        self._report.kept_apart |= class_lists.kept_apart(self._dataset, self._field, classes)
        class_lists.merge(self._dataset, self._field, classes)
        self._report.respelled |= self._spellings
        self._name_keypoints()
        self._has_listed_classes = True

    def _name_keypoints(self) -> None:
        """By the points' names, a flip knows which of them to swap."""
        field = LabelFields(self._field).keypoints
        if field in self._schema:
            delivered = skeletons_in(self._delivery.annotations.values(), self._spellings)
            skeletons.merge(self._dataset, field, delivered)


def _field_for(dataset: fo.Dataset, delivery: Delivery, field: str) -> str:
    """The names of folders go to a field of their own if `field` holds boxes."""
    label_type = getattr(dataset.get_field(field), "document_type", fo.Classification)
    is_taken = delivery.folder_classes and label_type is not fo.Classification
    return f"{field}_class" if is_taken else field


def _require_space_for_previews(paths: Sequence[Path]) -> None:
    previewed = (path for path in paths if path.suffix.lower() in _PREVIEWED_SUFFIXES)
    current_project().require_space(sum(path.stat().st_size for path in previewed if path.exists()))
