"""Whether an image is unlabelled, partly labelled or labelled, in one field.

People edit labels without our steps, so the state is worked out from a sample's labels each time
that it is used. The sample's `LabelRecord` adds the few facts that the labels do not tell. The
field `<field>_state` only shows the result, until a user changes it: that sets the state.

`label_state_queries.py` has the same rules for the database, and a test holds the two together.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.aggregations import group_counts
from agenticvision.storage.database import Document
from agenticvision.storage.label_state_fields import (
    NO_VALUE,
    SPELLINGS,
    LabelState,
    StateFields,
    own_label_fields,
)
from agenticvision.storage.label_state_queries import StateExpressions
from agenticvision.storage.labels import (
    ACCEPTED,
    MODEL_LABELLED,
    REJECTED,
    TAKEN_PREFIX,
    labels_in,
    tags_of,
)
from agenticvision.storage.sample_state import STATE_FIELD, LabelRecord, Origin, SampleState
from agenticvision.storage.samples import value_at
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import aggregate, has_samples, shows_whole_samples

__all__ = ["CopiedStates", "LabelState", "LabelStates", "counts_in_words", "image_ids"]


class LabelStates:
    """The states of a dataset's samples in one field of labels, which need not exist yet.

    The polygons and keypoints of a field share its state. In a field of predictions, an image is
    labelled once the model has been over it.

    Attributes:
        reads: The fields that `of` needs, as they are stored and not as a view filters them.
    """

    def __init__(self, dataset: fo.Dataset, field: str) -> None:
        self.dataset = dataset
        self.fields = StateFields.of(dataset, field)
        self.reads = ["filepath", STATE_FIELD, *self.fields.names]
        self._expression = StateExpressions(self.fields).state

    def of(self, sample: Document) -> LabelState:
        """Returns the state of a stored sample."""
        record = self.record_of(sample)
        if record.mark:
            return LabelState(record.mark)

        predictions = _labels_of(sample, self.fields.predictions)
        waiting = list(filter(_is_waiting, predictions))
        fixes = list(filter(_is_waiting, _labels_of(sample, self.fields.fixes)))

        # A model's doubts leave people's labels alone. What a reviewer has confirmed does not.
        is_confirmed = any(ACCEPTED in tags_of(label) for label in waiting + fixes)
        if is_confirmed or record.has_unread_shapes or self._is_in_conflict(sample):
            return LabelState.PARTLY_LABELLED

        if self.size_of(sample) == NO_VALUE:
            return self._state_without_value(predictions, waiting)
        if record.origin == "people" or not (waiting or fixes):
            return LabelState.LABELLED

        # Somebody has labelled it by hand or by script, unless they began to review the model's.
        own = labels_in(sample.get(self.fields.labels))
        is_in_review = any(map(_is_model_labelled, own)) or len(waiting) < len(predictions)
        return LabelState.PARTLY_LABELLED if is_in_review else LabelState.LABELLED

    def record_of(self, sample: Document) -> LabelRecord:
        """Returns the sample's record as it holds now, with what users have done since."""
        record = SampleState.of(sample).labels.get(self.fields.labels, LabelRecord())
        record = replace(record, origin=record.origin or self._likely_origin(sample))
        size = self.size_of(sample)

        visible = sample.get(self.fields.visible) if self.fields.visible else None
        entered = SPELLINGS.get((visible or "").lower())
        if entered and visible != record.shown:
            return replace(record, mark=entered.value, marked_size=size)

        is_cleared = not visible and record.shown is not None
        if is_cleared or _has_lapsed(record, size):
            return replace(record, mark=None, marked_size=None)
        return record

    def size_of(self, sample: Document) -> int:
        """Counts a sample's labels, or returns `NO_VALUE` if the field is None."""
        values = [sample.get(name) for name in self.fields.values]
        return next((len(labels_in(value)) for value in values if value is not None), NO_VALUE)

    def condition(self, *states: LabelState) -> Document:
        """Returns the expression for these states. It needs whole samples; `view` takes any."""
        return {"$in": [self._expression, [state.value for state in states]]}

    def view(self, samples: SampleCollection, *states: LabelState) -> SampleCollection:
        """Returns those of the samples, or of the patches, whose image has one of these states."""
        if shows_whole_samples(samples):
            return samples.match({"$expr": self.condition(*states)})

        unfinished = self.unfinished()
        ids = [
            item_id
            for item_id, image_id in image_ids(samples)
            if unfinished.get(image_id, LabelState.LABELLED) in states
        ]
        return select_ids(samples, ids)

    def counts(self, samples: SampleCollection) -> dict[LabelState, int]:
        """Counts the images in each of the three states."""
        counts = dict.fromkeys(LabelState, 0)
        if shows_whole_samples(samples):
            for row in group_counts(samples, {"state": self._expression}):
                counts[LabelState(row["state"])] = row["count"]
            return counts

        unfinished = self.unfinished()
        for image_id in {image_id for _, image_id in image_ids(samples)}:
            counts[unfinished.get(image_id, LabelState.LABELLED)] += 1
        return counts

    def unfinished(self) -> dict[ObjectId, LabelState]:
        """Returns the state of each of the dataset's samples that is not labelled."""
        stages: list[Document] = [
            {"$project": {"state": self._expression}},
            {"$match": {"state": {"$ne": LabelState.LABELLED.value}}},
        ]
        return {row["_id"]: LabelState(row["state"]) for row in aggregate(self.dataset, stages)}

    def has_labels(self) -> bool:
        """Whether any sample of the dataset has a value in the field, be it an empty one."""
        return any(has_samples(self.dataset.exists(name)) for name in self.fields.values)

    def _is_in_conflict(self, sample: Document) -> bool:
        return any(sample.get(name) is not None for name in self.fields.conflicts)

    def _state_without_value(
        self, predictions: list[Document], waiting: list[Document]
    ) -> LabelState:
        if waiting:
            return LabelState.PARTLY_LABELLED
        are_all_rejected = bool(predictions) and not any(map(_is_taken, predictions))
        if are_all_rejected and self.fields.rejection_empties:
            return LabelState.LABELLED
        return LabelState.UNLABELLED

    def _likely_origin(self, sample: Document) -> Origin:
        """Judges labels that no step has seen yet, and those of 0.1.0."""
        own = labels_in(sample.get(self.fields.labels))
        was_delivered = value_at(sample, self.fields.delivery_path) is not None
        if own and all(map(_is_model_labelled, own)) and not was_delivered:
            return "model"
        return "people"


class CopiedStates:
    """Hands the states of all fields on from an image to a changed copy of it.

    Give `records_for(original)` to `note_labels` of the copy's `SampleState`.

    Attributes:
        reads: The fields that `records_for` needs.
    """

    def __init__(self, dataset: fo.Dataset) -> None:
        self._states = {name: LabelStates(dataset, name) for name in own_label_fields(dataset)}
        names = (name for states in self._states.values() for name in states.reads)
        self.reads = list(dict.fromkeys(names))

    def records_for(self, original: Document) -> dict[str, LabelRecord]:
        records = {}
        for name, states in self._states.items():
            record = states.record_of(original)
            is_labelled = states.of(original) is LabelState.LABELLED
            records[name] = replace(record, origin="people" if is_labelled else "model", shown=None)
        return records


def counts_in_words(counts: Mapping[str, int]) -> str:
    """Writes counts by state, such as "12 labelled, 3 partly labelled"."""
    parts = [f"{count:,} {LabelState(state).words}" for state, count in counts.items() if count]
    return ", ".join(parts)


def image_ids(samples: SampleCollection) -> Iterator[tuple[ObjectId, ObjectId]]:
    """Yields the id of each sample or patch, with that of its image."""
    for row in aggregate(samples, [{"$project": {"_sample_id": True}}]):
        yield row["_id"], row.get("_sample_id") or row["_id"]


def _has_lapsed(record: LabelRecord, size: int) -> bool:
    """An unlabelled image has got labels, or another has had its field cleared."""
    if record.marked_size is None:
        return False
    if record.mark == LabelState.UNLABELLED:
        return size > record.marked_size
    return size == NO_VALUE and record.marked_size != NO_VALUE


def _labels_of(sample: Document, fields: Iterable[str]) -> list[Document]:
    return [label for name in fields for label in labels_in(sample.get(name))]


def _is_waiting(label: Document) -> bool:
    return REJECTED not in tags_of(label) and not _is_taken(label)


def _is_taken(label: Document) -> bool:
    return any(tag.startswith(TAKEN_PREFIX) for tag in tags_of(label))


def _is_model_labelled(label: Document) -> bool:
    return MODEL_LABELLED in tags_of(label)
