"""Moves a sample's labels between a field and the place where conflicting ones wait."""

from collections.abc import Callable, Mapping, Sequence

import fiftyone as fo

from agenticvision.curation.ingest.delivery_record import (
    DeliveryRecord,
    Receipt,
    mark_key_of,
    state_in,
)
from agenticvision.storage.boxed_objects import without_model_shapes
from agenticvision.storage.conflicts import SENDER
from agenticvision.storage.database import Document
from agenticvision.storage.label_state_fields import LabelState
from agenticvision.storage.labels import BOX_ID, LabelFields, labels_in, stored_labels
from agenticvision.storage.placed_boxes import note_places
from agenticvision.storage.sample_state import STATE_FIELD, LabelRecord, SampleState
from agenticvision.storage.schema import NAMED_LABELS, embedded
from agenticvision.storage.shapes import KEYFRAME

Labels = dict[str, list[Document]]
"""One set of a sample's labels, by the field that they belong in."""


class LabelGroup:
    """A field of labels with its outlines, keypoints and classes, and where each one's rivals wait.

    Attributes:
        name: The field that the user named.
        kinds: The kind of label in each of the group's fields.
    """

    def __init__(self, name: str, schema: Mapping[str, fo.Field]) -> None:
        self.name = name
        self.kinds: dict[str, type] = {}
        self._waiting_names: dict[str, str] = {}

        own = LabelFields(name)
        for field, waiting in zip(own.all, LabelFields(own.conflicts).all, strict=True):
            kind = getattr(schema.get(field), "document_type", None)
            if kind in NAMED_LABELS:
                self.kinds[field] = kind
                self._waiting_names[field] = waiting

    @property
    def fields(self) -> list[str]:
        """All that an update of the group may write."""
        return [*self.kinds, *self._waiting_names.values(), STATE_FIELD]

    @property
    def conflicts_field(self) -> str:
        return self._waiting_names[self.name]

    def waiting_schema(self, labels: Labels) -> dict[str, fo.Field]:
        """Returns the fields that these labels need in order to wait."""
        description = "Delivered labels that wait to be settled"
        return {
            waiting: embedded(self._list_kind(field), description)
            for field, waiting in self._waiting_names.items()
            if labels.get(field) or field == self.name
        }

    def record_of(self, sample: Document) -> DeliveryRecord:
        """Somebody who clears the waiting labels by hand has settled the conflict."""
        record = DeliveryRecord.of(sample, self.name, mark_key_of(self.name))
        if not sample.get(self.conflicts_field):
            record.waiting.clear()
        return record

    def present(self, sample: Document) -> Labels:
        return {field: labels_in(sample.get(field)) for field in self.kinds}

    def comparable(self, sample: Document) -> Labels:
        """Returns the present labels without the masks of `segment`, which are nobody's edit."""
        labels = self.present(sample)
        polygons = LabelFields(self.name).polygons
        if polygons in labels:
            bare = without_model_shapes(labels[self.name], labels[polygons])
            labels[self.name], labels[polygons] = bare
        return labels

    def waiting(self, sample: Document, batch: str) -> Labels:
        """Returns one delivery's waiting labels, without the attribute that names it."""
        return {
            field: [
                {key: value for key, value in label.items() if key != SENDER}
                for label in labels_in(sample.get(waiting))
                if label.get(SENDER) in (batch, None)
            ]
            for field, waiting in self._waiting_names.items()
        }

    def batches_named_in(self, sample: Document) -> list[str]:
        """Returns the deliveries that the waiting labels name, or one without a name."""
        names = (label.get(SENDER) for label in labels_in(sample.get(self.conflicts_field)))
        return list(dict.fromkeys(filter(None, names))) or [""]

    def put(self, sample: Document, labels: Labels) -> None:
        """Makes these the sample's labels."""
        for field, kind in self.kinds.items():
            listed = labels.get(field, [])
            if listed == labels_in(sample.get(field)) and sample.get(field):
                continue
            is_needed = listed or field == self.name
            sample[field] = stored_labels(kind, listed) if is_needed else None

            # Boxes that have an outline must not follow a correction, and leave that behind.
            are_plain_tracks = any(KEYFRAME in box for box in listed) and not any(
                others for name, others in labels.items() if name != field
            )
            if field == self.name and are_plain_tracks:
                note_places(sample[field])

    def add_waiting(self, sample: Document, batch: str, labels: Labels) -> None:
        for field, waiting in self._waiting_names.items():
            named = [label | {SENDER: batch} for label in labels.get(field, ())]
            if named or field == self.name:
                listed = [*labels_in(sample.get(waiting)), *named]
                sample[waiting] = stored_labels(self._list_kind(field), listed)

    def drop_waiting(self, sample: Document, record: DeliveryRecord, batch: str) -> None:
        """Drops one delivery's waiting labels. The conflict ends with the last delivery's."""
        record.waiting.pop(batch, None)
        is_over = not record.waiting and set(self.batches_named_in(sample)) <= {batch, ""}
        for field, waiting in self._waiting_names.items():
            listed = labels_in(sample.get(waiting))
            others = [label for label in listed if label.get(SENDER) not in (batch, None)]
            if is_over:
                sample[waiting] = None
            elif others != listed:
                sample[waiting] = stored_labels(self._list_kind(field), others)

    def store(self, sample: Document, record: DeliveryRecord) -> None:
        record.store(state_in(sample), self.name)

    def note_delivery(self, sample: Document, receipt: Receipt, is_whole: bool = True) -> None:
        """Notes that the field now holds what this receipt is for, which decides its state.

        Without `is_whole`, a class that was removed earlier has been left out of these labels too.
        An image that was marked as partly labelled then stays so.
        """
        state = SampleState.of(sample)
        state.done[mark_key_of(self.name)] = receipt.mark

        earlier = state.labels.get(self.name, LabelRecord())
        if is_whole or earlier.mark != LabelState.PARTLY_LABELLED:
            state.note_delivery(self.name, receipt.has_unread_shapes)
        state_in(sample).update(state.to_document())

    def _list_kind(self, field: str) -> type:
        """Several deliveries may each give an image its one class."""
        kind = self.kinds[field]
        return fo.Classifications if kind is fo.Classification else kind


def joined(labels: Labels) -> list[Document]:
    return [label for listed in labels.values() for label in listed]


def renamed(labels: Labels, name_of: Callable[[Document], str | None]) -> Labels:
    """Gives each label another class. None removes it, and an outline follows its box."""
    names = {str(label["_id"]): name_of(label) for label in joined(labels)}

    def followed(listed: Sequence[Document]) -> list[Document]:
        kept = []
        for label in listed:
            name = names.get(label.get(BOX_ID, ""), names[str(label["_id"])])
            if name is not None:
                kept.append(label | {"label": name} if name else label)
        return kept

    return {field: followed(listed) for field, listed in labels.items()}
