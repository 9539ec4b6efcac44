"""How far a dataset is on its way to a training set, worked out from what it holds now."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import fiftyone as fo

from agenticvision.engine.reports import counted
from agenticvision.storage.aggregations import (
    NO_SPLIT,
    SPLIT,
    equals,
    group_counts,
    one_if,
    value_of,
)
from agenticvision.storage.database import Document, change_mark, load_dataset
from agenticvision.storage.exports import export_notes
from agenticvision.storage.fields import (
    DEGRADATIONS_FIELD,
    LEAK_FIELD,
    PARENT_FIELD,
    RESTORED_FIELD,
    Role,
)
from agenticvision.storage.history import History
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.splits import GAP_TAG, HELD_OUT

StageName = Literal["added", "checked", "labelled", "split", "exported"]


@dataclass(frozen=True)
class Action:
    """A step that moves a dataset on.

    Attributes:
        text: What its button says.
        condition: A MongoDB expression for the samples to give it, if not all.
    """

    text: str
    step: str
    params: dict[str, Any] = field(default_factory=dict)
    condition: Document | None = None


@dataclass(frozen=True)
class Stage:
    """One part of the way. `detail` says what has been reached, or else what is missing."""

    name: StageName
    is_done: bool
    detail: str
    action: Action


@dataclass(frozen=True)
class _Counts:
    """Numbers of images. Those from `unsplit` on are of the labelled ones."""

    images: int = 0
    unrated: int = 0
    uncompared: int = 0
    leaking: int = 0
    labelled: int = 0
    partly_labelled: int = 0
    unsplit: int = 0
    training: int = 0
    held_out: int = 0


_ADD = Action("Add data", "ingest")
_RATE = Action("Check quality", "tag_degradations")
_COMPARE = Action("Find duplicates", "find_duplicates")


def standing(dataset: fo.Dataset, field: str | None = None) -> list[Stage]:
    """Returns the five stages of a dataset of images. The first that is not done is the next.

    Args:
        dataset: The whole dataset.
        field: The labels to go by. A model's field does not stand in for the user's own.
    """
    own_fields = own_label_fields(dataset)
    candidates = (name for name in (field, DEFAULT_FIELD, *own_fields) if name in own_fields)
    states = LabelStates(dataset, next(filter(None, candidates), DEFAULT_FIELD))

    counts = _count(dataset, states)
    params = {"field": states.fields.labels}
    return [
        Stage("added", counts.images > 0, counted(counts.images, "image"), _ADD),
        _checked(counts),
        _labelled(counts, states),
        _split(counts, Action("Split", "split", params)),
        _exported(dataset, counts, Action("Export", "export", params)),
    ]


def _count(dataset: fo.Dataset, states: LabelStates) -> _Counts:
    """An augmented copy is made of a checked image, and gets no split if that is held out."""
    is_original = equals(value_of(PARENT_FIELD), None)
    is_labelled = states.condition(LabelState.LABELLED)
    is_gap = {"$in": [GAP_TAG, {"$ifNull": ["$tags", []]}]}
    conditions = {
        "unrated": [is_original, equals(value_of(f"{DEGRADATIONS_FIELD}._cls"), None)],
        "uncompared": [is_original, equals(value_of(LEAK_FIELD), None)],
        "leaking": [equals(value_of(LEAK_FIELD), True)],
        "labelled": [is_labelled],
        "partly_labelled": [states.condition(LabelState.PARTLY_LABELLED)],
        "unsplit": [equals(SPLIT, NO_SPLIT), is_original, {"$not": is_gap}, is_labelled],
        "training": [equals(SPLIT, "train"), is_labelled],
        "held_out": [{"$in": [SPLIT, list(HELD_OUT)]}, is_labelled],
    }

    sums = {name: one_if({"$and": parts}) for name, parts in conditions.items()}
    for row in group_counts(dataset, {}, sums):
        return _Counts(images=row.pop("count"), **row)
    return _Counts()


def _checked(counts: _Counts) -> Stage:
    if counts.unrated:
        detail = f"{counted(counts.unrated, 'image')} not checked for degradations"
        return Stage("checked", False, detail, _RATE)
    if counts.uncompared:
        detail = f"{counted(counts.uncompared, 'image')} not checked for duplicates"
        return Stage("checked", False, detail, _COMPARE)
    return Stage("checked", counts.images > 0, "Checked for degradations and duplicates", _COMPARE)


def _labelled(counts: _Counts, states: LabelStates) -> Stage:
    detail = f"{counts.labelled:,} of {counted(counts.images, 'image')} labelled"
    params = {"field": states.fields.labels}
    unfinished = states.condition(LabelState.PARTLY_LABELLED)

    if counts.labelled + counts.partly_labelled < counts.images:
        action = Action("Label", "auto_label", condition=states.condition(LabelState.UNLABELLED))
    elif not counts.partly_labelled:
        action = Action("Find label issues", "find_label_issues", params)
    elif states.fields.predictions:
        action = Action("Review labels", "accept_labels", params, unfinished)
    else:
        action = Action("Finish labels", "set_label_state", params, unfinished)
    return Stage("labelled", 0 < counts.labelled == counts.images, detail, action)


def _split(counts: _Counts, action: Action) -> Stage:
    if counts.unsplit:
        return Stage("split", False, f"{counted(counts.unsplit, 'image')} in no split", action)
    if not (counts.training and counts.held_out):
        return Stage(
            "split", False, "It needs labelled images in train, and in val or test", action
        )
    if counts.leaking:
        detail = f"{counted(counts.leaking, 'image')} leaking between splits"
        return Stage("split", False, detail, action)
    detail = f"{counts.training:,} to train on, and {counts.held_out:,} held out"
    return Stage("split", True, detail, action)


def _exported(dataset: fo.Dataset, counts: _Counts, action: Action) -> Stage:
    notes = export_notes(dataset)
    if not notes:
        return Stage("exported", False, "Not exported yet", action)

    mark = change_mark(dataset)
    current = [note for note in notes if _holds_present_data(dataset.name, note.version, mark)]
    if not current:
        detail = f"Changed since version {notes[0].version} was exported"
        return Stage("exported", False, detail, action)

    fullest = max(current, key=lambda note: (note.is_whole, note.images))
    exported = counted(fullest.images, "image")
    if fullest.is_whole or fullest.images >= (counts.labelled or counts.images):
        return Stage("exported", True, f"Exported as it is now, with {exported}", action)
    return Stage("exported", False, f"Only a view of {exported} was exported", action)


@lru_cache(maxsize=64)
def _holds_present_data(dataset_name: str, version: int, _change_mark: object) -> bool:
    """New scores and marks change no export. Comparing reads every sample, hence the cache."""
    dataset = load_dataset(dataset_name)
    findings = fields_with_role(dataset, Role.FINDING).keys() - {RESTORED_FIELD}
    return History(dataset).holds_present_samples(version, ignoring={*findings, "metadata"})
