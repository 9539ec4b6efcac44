"""Gives delivered labels to a sample that the dataset holds, unless that would undo work.

A delivery replaces only its own labels, and only while nobody has edited them. Otherwise its labels
wait beside the present ones.
"""

from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.ingest.delivery_record import (
    DeliveryRecord,
    Sender,
    Stamp,
    mark_key_of,
    state_in,
)
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ingest.label_edits import Fates, Standardizations, say_the_same
from agenticvision.curation.ingest.readers.format_1 import former_fingerprints
from agenticvision.curation.ingest.readers.shapes import Annotation
from agenticvision.curation.ingest.waiting_labels import LabelGroup, Labels, joined, renamed
from agenticvision.storage.conflicts import SENDER, in_conflict
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.sample_state import STATE_FIELD, LabelRecord, SampleState
from agenticvision.storage.samples import value_at
from agenticvision.storage.snapshots import means_the_same
from agenticvision.storage.views import count_samples

READS = ("batch", "metadata", "created_at", "last_modified_at")
"""What `Corrector.receive` needs of a sample besides its group's fields."""

_SLACK_IN_PIXELS = 1.01  # Formats round, and count pixels from 0 or from 1.
_MOST_SLACK = 0.002  # A share of the image, for one that is tiny or of unknown size.


class Offer(NamedTuple):
    """The labels that a delivery brings for one sample, and their fingerprint.

    Attributes:
        annotation: What the labels were made from, if one of our readers gave them.
    """

    sender: Sender
    mark: str
    labels: Labels
    has_unread_shapes: bool = False
    annotation: Annotation | None = None

    @property
    def stamps(self) -> list[Stamp]:
        return sorted(map(Stamp.of, joined(self.labels)))


class Outcome(Enum):
    """What became of an offer."""

    UNCHANGED = auto()
    FIRST = auto()
    """The sample had no labels, and has these now."""
    REPLACED = auto()
    WAITING = auto()

    @property
    def is_taken(self) -> bool:
        return self in (Outcome.FIRST, Outcome.REPLACED)


class Corrector:
    """Decides on the offers for one group of fields."""

    def __init__(self, intake: Intake, group: LabelGroup) -> None:
        self.group = group
        self._intake = intake
        self._renames = Standardizations(intake.dataset, group.name)
        self._declared: set[str] = set()

    def is_due(self, sample: Document, offer: Offer) -> bool:
        """Whether the offer could change the sample's labels. A cleared field is filled again."""
        if not sample.get(self.group.name):
            return True
        if self._intake.options.replace_labels:
            return not self._holds(sample, offer)

        record = self._record_of(sample)
        return record.is_news(offer.sender, offer.mark) and not _came_in_format_1(record, offer)

    def renew_record(self, sample: Document, offer: Offer) -> bool:
        """Notes what is new about labels that are not due. Returns whether anything is.

        They may have moved, or a line that could not be read may have been taken out of them.
        """
        record = self._record_of(sample)
        has_moved = offer.sender.has_moved and record.follow_move(offer.sender, offer.mark)
        if has_moved:
            self.group.store(sample, record)

        state = SampleState.of(sample)
        facts = state.labels.get(self.group.name, LabelRecord())
        is_stale = facts.has_unread_shapes != offer.has_unread_shapes and self._holds(sample, offer)
        if is_stale:
            state.labels[self.group.name] = replace(
                facts, has_unread_shapes=offer.has_unread_shapes
            )
            state_in(sample).update(state.to_document())
        return has_moved or is_stale

    def first_state(self, path: Path, state: SampleState, offer: Offer) -> Document:
        """Returns the `agv_state` of a new sample that comes with these labels."""
        sample = {"filepath": str(path), STATE_FIELD: state.to_document()}
        self.record_first(sample, offer)
        return state_in(sample)

    def record_first(self, sample: Document, offer: Offer) -> None:
        """Notes on a new sample's document that it came with these labels."""
        record = DeliveryRecord()
        receipt = record.sign_for(offer.sender, offer.mark, offer.has_unread_shapes)
        record.owner = receipt.batch
        record.stamps = offer.stamps
        self.group.store(sample, record)
        self.group.note_delivery(sample, receipt)

    def receive(self, sample: Document, offer: Offer) -> Outcome:
        """Alters the sample's document in place."""
        record = self.group.record_of(sample)
        receipt = record.sign_for(offer.sender, offer.mark, offer.has_unread_shapes)
        batch = receipt.batch
        if batch in record.waiting:
            self.group.drop_waiting(sample, record, batch)

        outcome, labels = self._decide(sample, record, batch, offer)
        if outcome is Outcome.WAITING:
            self._declare_waiting(labels)
            self.group.add_waiting(sample, batch, labels)
            record.waiting[batch] = offer.stamps
        elif outcome is not Outcome.UNCHANGED:
            self.group.put(sample, labels)
            is_whole = len(joined(labels)) == len(joined(offer.labels))
            self.group.note_delivery(sample, receipt, is_whole)

        is_confirmed = outcome is Outcome.UNCHANGED and record.owner in (batch, None)
        if outcome.is_taken or is_confirmed:
            record.owner = batch
            record.stamps = offer.stamps
            state_in(sample)["done"][mark_key_of(self.group.name)] = offer.mark
        self.group.store(sample, record)
        return outcome

    def count(self, sample_id: ObjectId, outcome: Outcome) -> None:
        """Counts an outcome that has been written."""
        if outcome.is_taken:
            self._intake.count_changed([sample_id])
        elif outcome is Outcome.WAITING:
            self._intake.count_processed([sample_id])

    def finish(self) -> None:
        """Reports the conflicts that stand, also from earlier calls."""
        name = self.group.name
        count = count_samples(in_conflict(self._intake.dataset, name))
        if count:
            self._intake.report.conflicts_by_field[name] = count
        if self._declared and count:
            self._intake.edit.declare_attributes(
                self.group.conflicts_field, {SENDER: fo.StringField}
            )

    def _record_of(self, sample: Document) -> DeliveryRecord:
        return DeliveryRecord.of(sample, self.group.name, mark_key_of(self.group.name))

    def _holds(self, sample: Document, offer: Offer) -> bool:
        """Whether these are the labels that the field was last given."""
        return SampleState.of(sample).done.get(mark_key_of(self.group.name)) == offer.mark

    def _decide(
        self, sample: Document, record: DeliveryRecord, batch: str, offer: Offer
    ) -> tuple[Outcome, Labels]:
        """Returns the outcome, and the offer's labels under the names that they are to get."""
        present = self.group.comparable(sample)
        is_blank = not (joined(present) or record.owner)
        if is_blank or not sample.get(self.group.name):
            return Outcome.FIRST, offer.labels

        if record.stamps is None:
            fates = Fates()
            is_unedited = _was_never_saved(sample)
        else:
            fates = Fates.of(record.stamps, joined(present), self._renames)
            is_unedited = not fates.has_edits
        standardized = renamed(
            offer.labels, lambda label: fates.standard_name(Stamp.of(label), self._renames)
        )

        is_own = batch == record.owner
        if is_own and offer.stamps == record.stamps:
            return Outcome.UNCHANGED, standardized
        if is_own and is_unedited:
            return Outcome.REPLACED, standardized
        if any(_agree(sample, present, labels) for labels in (offer.labels, standardized)):
            return Outcome.UNCHANGED, standardized

        # A class's name may mean something else to another vendor.
        labels = standardized if is_own else offer.labels
        if self._intake.options.replace_labels and (is_unedited or self._is_in_version(sample)):
            return Outcome.REPLACED, labels
        return Outcome.WAITING, labels

    def _is_in_version(self, sample: Document) -> bool:
        """An edit that was made after the version was saved would be lost for good."""
        saved = self._intake.as_saved(sample["_id"])
        return all(means_the_same(saved.get(name), sample.get(name)) for name in self.group.kinds)

    def _declare_waiting(self, labels: Labels) -> None:
        fields = self.group.waiting_schema(labels)
        if fields.keys() - self._declared:
            self._intake.edit.declare(fields, Role.CONFLICTS)
            self._declared.update(fields)


def end_agreed_conflicts(group: LabelGroup, sample: Document) -> bool:
    """Drops waiting labels that say what the field does. Returns whether the conflict ended."""
    if not sample.get(group.conflicts_field):
        return False

    record = group.record_of(sample)
    for batch in list(record.waiting) or group.batches_named_in(sample):
        if not _agree(sample, group.comparable(sample), group.waiting(sample, batch)):
            continue
        if batch == record.owner and batch in record.waiting:
            record.stamps = record.waiting[batch]
            state_in(sample)["done"][mark_key_of(group.name)] = record.last_receipt(batch).mark
        group.drop_waiting(sample, record, batch)
        group.store(sample, record)
    return not sample.get(group.conflicts_field)


def _came_in_format_1(record: DeliveryRecord, offer: Offer) -> bool:
    """Whether these very labels came before, when the readers kept less of them."""
    marks = {receipt.mark for receipt in record.receipts if receipt.place is None}
    if not marks or offer.annotation is None:
        return False
    return not marks.isdisjoint(former_fingerprints(offer.annotation))


def _was_never_saved(sample: Document) -> bool:
    """Without a record of its labels, only a sample that nothing has touched surely has no edit."""
    created_at = sample.get("created_at")
    return created_at is not None and created_at == sample.get("last_modified_at")


def _agree(sample: Document, present: Labels, delivered: Labels) -> bool:
    sides = (value_at(sample, f"metadata.{side}") or 0 for side in ("width", "height"))
    slack = min(_SLACK_IN_PIXELS / max(*sides, 1), _MOST_SLACK)
    return all(say_the_same(present[name], delivered.get(name, []), slack) for name in present)
