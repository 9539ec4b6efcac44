"""Gives a vendor's labels to the samples that were sent, and scores them on the known ones."""

from collections.abc import Sequence
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.corrections import READS, Offer, Outcome
from agenticvision.curation.ingest.delivery_record import Sender
from agenticvision.curation.ingest.earlier_work import ReturnCorrector, on_top_of, work_mark
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ingest.label_edits import Standardizations
from agenticvision.curation.ingest.readers.attribute_types import AttributeTypes
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import class_name
from agenticvision.curation.ingest.readers.to_labels import schema_for, to_labels
from agenticvision.curation.ingest.vendor_answers import Answer, Answers, boxes_of
from agenticvision.curation.ingest.vendor_report import VendorReport
from agenticvision.curation.ingest.waiting_labels import LabelGroup
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.reports import Skipped, counted
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.label_state_fields import DEFAULT_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import (
    REJECTED,
    TAKEN_PREFIX,
    LabelFields,
    boxes_in,
    labels_in,
    names_in,
    tags_of,
)
from agenticvision.storage.sample_state import SampleState, fingerprint
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.targets import has_size, is_region
from agenticvision.storage.vendor_packages import Package
from agenticvision.vision.detection.findings import LabelledBox


def take_returned(intake: Intake, deliveries: Sequence[Delivery], field: str) -> None:
    """Deals with the sent images, and leaves all else in the deliveries for the usual intake."""
    packages = {package.id: package for delivery in deliveries for package in delivery.packages}
    if not packages:
        return

    intake.report.vendor = report = VendorReport(intake.dataset)
    for package in packages.values():
        target = package.field if field == DEFAULT_FIELD else field
        _ReturnIntake(intake, package, Answers(package, deliveries), target, report).run()


class _SentPicture(NamedTuple):
    width: int
    height: int
    orientation: int = 1  # It was turned upright for the package.


class _Received(NamedTuple):
    sample_id: ObjectId
    outcome: Outcome
    names: list[str]


class _ReturnIntake:
    """Takes the answers to one package into one field."""

    def __init__(
        self, intake: Intake, package: Package, answers: Answers, field: str, report: VendorReport
    ) -> None:
        self._intake = intake
        self._package = package
        self._answers = answers
        self._field = field
        self._report = report
        self._keys = {ObjectId(package.images[key].sample_id): key for key in answers.by_key}
        self._offers: dict[ObjectId, Offer] = {}

        dataset = intake.dataset
        self._schema = schema_for(LabelFields(field), answers.done())
        self._types = AttributeTypes(dataset, LabelFields(field), answers.done())
        names = (name for annotation in answers.done() for name in annotation.listed_classes)
        self._names = self._present_names(set(map(class_name, names)))

        self._group = LabelGroup(field, self._schema | dataset.get_field_schema())
        self._states = LabelStates(dataset, package.field)
        self._corrector = ReturnCorrector(intake, self._group, self._is_as_sent)

        self._predictions = _predictions_behind(package, dataset)
        self._reads = [*READS, *self._states.reads, *filter(None, [package.prelabels_field])]

    def run(self) -> None:
        self._report.absent += len(self._package.images) - len(self._keys)
        if self._answers.superseded:
            self._intake.report.notes.append(
                f"Several files label {counted(self._answers.superseded, 'image')} differently. "
                "The newest file was taken."
            )

        for chunk in in_chunks(self._keys):
            fields = [*self._reads, *self._group.fields]
            samples = list(read_samples(self._intake.dataset, chunk, dict.fromkeys(fields)))
            self._intake.report.stayed_out += len(chunk) - len(samples)

            self._offers = {}
            for sample in samples:
                self._sort(sample)
            self._write()
        if self._schema:
            self._corrector.finish()

    def _present_names(self, returned: set[str]) -> dict[str, str]:
        """Returns the dataset's name for each class of the tool, as it is after any renaming."""
        dataset = self._intake.dataset
        renames = Standardizations(dataset, self._field)
        ours = dict(zip(returned, returned, strict=True)) | self._package.classes
        ours = {theirs: renames.successor_of(name) or name for theirs, name in ours.items()}

        spellings = class_lists.respellings(dataset, self._field, set(ours.values()))
        return {theirs: spellings.get(name, name) for theirs, name in ours.items()}

    def _sort(self, sample: Document) -> None:
        """Scores a check, and makes an offer of any other answer that is news."""
        key = self._keys[sample["_id"]]
        image = self._package.images[key]
        answer = self._answers.by_key[key]
        is_labelled = self._states.of(sample) is LabelState.LABELLED

        if not answer.is_done:
            if is_labelled:
                self._report.absent += 1
            else:
                self._report.unconfirmed_ids.append(image.sample_id)
            return

        file = SampleState.of(sample).file
        if file and image.file_hash not in (None, file.hash):
            self._skip(sample, "the file has held another picture since it was sent")
            return

        self._report.done += 1
        self._report.add_changes(answer.changes)
        if image.is_check and is_labelled:
            drawn = boxes_of(self._answers.annotations[answer.place], image, self._names)
            self._report.add_check(self._truth_of(sample), drawn)
            if self._field == self._package.field:
                self._intake.report.unchanged += 1
                return

        try:
            self._offer(sample, answer, _SentPicture(*image.size))
        except ValueError as error:
            self._skip(sample, f"its labels in {answer.source} are damaged ({problem_in(error)})")

    def _truth_of(self, sample: Document) -> list[LabelledBox]:
        """The vendor answers only for the classes that they were asked for."""
        asked_for = {self._names[name] for name in self._package.classes}
        return [
            LabelledBox(box["label"], tuple(box["bounding_box"]), is_region(box))
            for box in boxes_in(sample.get(self._package.field))
            if box.get("label") in asked_for or (box.get("label") and is_region(box))
            if has_size(box) and REJECTED not in tags_of(box)
        ]

    def _offer(self, sample: Document, answer: Answer, picture: _SentPicture) -> None:
        """A package's parts and editions have one sender, whatever their files are called."""
        annotation = self._answers.annotations[answer.place]
        options = self._intake.options
        place = fingerprint("package", self._package.id)
        sender = Sender(place, options.batch, options.is_named, has_image=False)
        mark = fingerprint(annotation.fingerprint(), answer.is_partial)

        if not options.replace_labels and self._group.record_of(sample).was_replaced(sender, mark):
            self._report.outdated += 1
            return

        offer = Offer(sender, mark, {}, answer.is_partial)
        if not self._corrector.is_due(sample, offer):
            self._intake.report.unchanged += 1
            return

        values = to_labels(annotation, picture, LabelFields(self._field), self._names, self._types)
        stored = {name: value.to_dict() for name, value in values.items() if value is not None}
        self._offers[sample["_id"]] = offer._replace(labels=self._group.present(stored))

    def _write(self) -> None:
        if not self._offers:
            return
        edit = self._intake.edit
        edit.declare(self._schema, Role.LABELS)

        received: list[_Received] = []
        fields = [*self._group.fields, *self._predictions]
        result = edit.update(
            self._offers, fields, self._receive, reads=self._reads, on_done=received.append
        )
        self._intake.report.skipped += result.skipped

        used: set[str] = set()
        for sample_id, outcome, names in received:
            self._corrector.count(sample_id, outcome)
            self._intake.report.unchanged += outcome is Outcome.UNCHANGED
            if outcome.is_taken:
                self._intake.report.boxes += len(names)
                used.update(names)

        listed = edit.dataset.classes.get(self._field, ())
        if used.difference(listed):
            asked_for = [self._names[name] for name in self._package.classes]
            class_lists.merge(edit.dataset, self._field, dict.fromkeys([*asked_for, *sorted(used)]))

    def _receive(self, sample: Document) -> _Received:
        offer = self._offers[sample["_id"]]
        size = self._package.images[self._keys[sample["_id"]]].size
        labels = on_top_of(self._group.present(sample), offer.labels, self._field, size)

        outcome = self._corrector.receive(sample, offer._replace(labels=labels))
        if outcome.is_taken:
            for name in self._predictions:
                _close_review(labels_in(sample.get(name)), self._field)
        return _Received(sample["_id"], outcome, names_in(sample.get(self._field)))

    def _is_as_sent(self, sample: Document) -> bool:
        """Whether nobody here has worked on an image, or called it done, since it went out."""
        if self._field != self._package.field:
            return sample.get(self._field) is None

        image = self._package.images[self._keys[sample["_id"]]]
        mark = work_mark(sample, self._group, self._package.prelabels_field)
        return mark == image.work_mark and self._states.of(sample) is not LabelState.LABELLED

    def _skip(self, sample: Document, reason: str) -> None:
        skipped = Skipped(sample["filepath"], reason, sample_id=sample["_id"])
        self._intake.report.skipped.append(skipped)


def _predictions_behind(package: Package, dataset: fo.Dataset) -> list[str]:
    """Returns the field of the pre-labels, unless it is gone or holds people's labels."""
    name = package.prelabels_field
    if name is None or not dataset.has_field(name):
        return []
    is_of_model = name == AUTO_LABELS_FIELD or role_of(dataset.get_field(name)) is Role.PREDICTIONS
    return [name] if is_of_model else []


def _close_review(predictions: list[Document], field: str) -> None:
    """Or `accept_labels` would bring back the boxes that the vendor has deleted."""
    taken = f"{TAKEN_PREFIX}{field}"
    for prediction in predictions:
        if {REJECTED, taken}.isdisjoint(tags_of(prediction)):
            prediction["tags"] = [*tags_of(prediction), taken]
