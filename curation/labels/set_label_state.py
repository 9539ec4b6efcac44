"""Lets users say how far images are labelled."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.label_state_display import is_up_to_date
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, NO_VALUE, own_label_fields
from agenticvision.storage.label_states import LabelState, LabelStates, counts_in_words
from agenticvision.storage.sample_state import STATE_SCHEMA, SampleState
from agenticvision.storage.samples import SampleUpdate, in_chunks, read_samples
from agenticvision.storage.schema import NAMED_LABELS, embedded, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import image_view, require_samples, sample_ids

StateChoice = Literal["labelled", "partly_labelled", "unlabelled", "auto"]


@dataclass
class LabelStateReport(Report):
    """What `set_label_state` did. `processed` counts the images whose mark it set or took off.

    Attributes:
        states: How many of the images are now in each state.
        empty: How many had no value in the field, and are now checked and empty.

    Example:
        report = agv.set_label_state(dataset.limit(1), "labelled")
        print(report.states)
    """

    states: dict[str, int] = field(default_factory=dict)
    empty: int = 0

    def summary(self) -> list[str]:
        lines = [f"{self.dataset.name}: these images are now {counts_in_words(self.states)}."]
        if self.empty:
            lines.append(
                f"{counted(self.empty, 'image')} had no labels, and will be taught as background. "
                "Predictions count only after accept_labels."
            )
        if self.saved_version:
            lines.append(f"The earlier state is version {self.saved_version}.")
        return lines


@step("Set label state", effects=Effect.CHANGES_DATA)
def set_label_state(
    samples: SampleCollection,
    state: Annotated[
        StateChoice | None,
        Field(description="auto takes a mark off. With none, only the sidebar is updated"),
    ] = None,
    field: Annotated[str, Field(description="The field with your own labels")] = DEFAULT_FIELD,
) -> LabelStateReport:
    """Marks images as labelled, partly labelled or unlabelled. Only labelled ones are trained on.

    A mark holds whatever a model finds later. An image with no labels that is marked as labelled
    is checked and empty. No label is removed. The sidebar shows the states in `<field>_state`.

    Args:
        samples: The images to mark.

    Returns:
        How many of them are now in each state.

    Raises:
        NotFoundError: If `field` is no field of labels.
        InvalidInputError: If `field` holds a model's results, or the view is empty.

    Example:
        print(agv.set_label_state(dataset.limit(1), "labelled"))
    """
    images = image_view(samples)
    require_samples(images)
    edit = edit_of(samples)
    states = _own_states(edit.dataset, field)
    edit.record(state=state, field=field)

    report = LabelStateReport(edit.dataset)
    ids = sample_ids(images)
    if state:
        marker = _Marker(edit, states.fields.labels, None if state == "auto" else LabelState(state))
        for chunk in in_chunks(ids):
            marker.mark(chunk, report)
    if report.processed or not is_up_to_date(edit.dataset, states.fields.labels):
        edit.show_label_states(states.fields.labels)

    counts = LabelStates(edit.dataset, field).counts(select_ids(edit.dataset, ids))
    report.states = {name.value: count for name, count in counts.items()}
    return report


def _own_states(dataset: fo.Dataset, field: str) -> LabelStates:
    if field == DEFAULT_FIELD and not dataset.has_field(field):
        return LabelStates(dataset, field)

    require_field(dataset, field, *NAMED_LABELS)
    states = LabelStates(dataset, field)
    if states.fields.labels not in own_label_fields(dataset):
        raise InvalidInputError(f"{field} holds a step's results; name a field of your own labels.")
    return states


class _Marker:
    """Sets one mark on images, or takes theirs off if it is None."""

    def __init__(self, edit: Edit, field: str, state: LabelState | None) -> None:
        self._edit = edit
        self._field = field
        self._state = state
        self._states = LabelStates(edit.dataset, field)

        label_type = getattr(edit.dataset.get_field(field), "document_type", fo.Detections)
        self._empty_value: Document | None = None
        if state is LabelState.LABELLED and label_type is not fo.Classification:
            self._empty_value = dict(label_type().to_dict())
            edit.declare({field: embedded(label_type, "Accepted labels")}, Role.LABELS)
        edit.declare(STATE_SCHEMA, Role.RECORD)

    def mark(self, ids: list[ObjectId], report: LabelStateReport) -> None:
        samples = read_samples(self._edit.dataset, ids, self._states.reads)
        updates = [self._update_of(sample) for sample in samples]
        if any(update.values for update in updates):
            self._edit.begin()  # Our record alone would not count as a change.

        result = self._edit.write(updates)
        report.count(result)
        emptied_ids = {update.id for update in updates if self._field in update.values}
        report.empty += len(emptied_ids.intersection(result.changed))

    def _update_of(self, sample: Document) -> SampleUpdate:
        values: Document = {}
        size = self._states.size_of(sample)
        if size == NO_VALUE and self._empty_value:
            values[self._field] = self._empty_value
            size = 0

        record = self._states.record_of(sample)
        mark = self._state.value if self._state else None
        if values or record.mark != mark:
            # What a user had entered in the visible field is overruled, so it counts as ours.
            visible = self._states.fields.visible
            shown = (sample.get(visible) or None) if visible else None

            state = SampleState.of(sample)
            marked_size = size if mark else None
            state.labels[self._field] = replace(
                record, mark=mark, marked_size=marked_size, shown=shown
            )
            values |= state.as_update(sample)
        return SampleUpdate.of(sample, values)
