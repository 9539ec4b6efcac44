"""Joins what was edited on a copy itself with the fresh labels of its sources."""

from typing import Any, NamedTuple

from agenticvision.curation.augmentation.inheritance import essence
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, boxes_in, labels_in
from agenticvision.storage.merging import merged
from agenticvision.storage.snapshots import means_the_same
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT = 0.5  # The overlap from which two boxes of one class are taken for one object.
_SAME_BOX = 0.8  # The same, for boxes of different classes.
_DECIMALS = 4


class Joined(NamedTuple):
    """A field's new value, and whether an edit on the copy had to give way to the source's."""

    value: Document | None
    overrules: bool


def joined(inherited: Document | None, present: Document | None, fresh: Document | None) -> Joined:
    """Returns the `fresh` labels with the edits that led from `inherited` to `present`.

    Where both changed one thing the source wins, since that is where labels are looked after.
    """
    if is_same(inherited, present):
        return Joined(fresh, overrules=False)

    deleted_ids = _ids_in(inherited) - _ids_in(present)
    twin_ids = _drawn_on_both(inherited, present, fresh)
    inherited = _without(inherited, deleted_ids)
    fresh = _without(fresh, deleted_ids)
    present = _without(present, twin_ids)

    source_first = merged(inherited, fresh, present)
    copy_first = merged(inherited, present, fresh)
    return Joined(source_first, bool(twin_ids) or not is_same(source_first, copy_first))


def is_same(first: Document | None, second: Document | None) -> bool:
    """Whether two values of a field hold the same labels, in any order."""
    if (first is None) != (second is None):
        return False
    return means_the_same(_by_id(first), _by_id(second))


def looks_the_same(first: Document | None, second: Document | None) -> bool:
    """Whether two values of a field differ only in their ids, and by rounding."""
    return means_the_same(_appearance(essence(first)), _appearance(essence(second)))


def shares_labels(first: Document | None, second: Document | None) -> bool:
    return not _ids_in(first).isdisjoint(_ids_in(second))


def _drawn_on_both(
    inherited: Document | None, present: Document | None, fresh: Document | None
) -> set[Any]:
    """Returns the boxes drawn on the copy for an object that its source has now got too."""
    known_ids = _ids_in(inherited)
    shared_ids = _ids_in(present) & _ids_in(fresh)
    drawn, new = (
        [box for box in boxes_in(value) if box["_id"] not in known_ids | shared_ids]
        for value in (present, fresh)
    )

    scores = overlaps([box["bounding_box"] for box in drawn], [box["bounding_box"] for box in new])
    return {
        drawn[row]["_id"]
        for row, column in zip(*(scores >= _SAME_OBJECT).nonzero(), strict=True)
        if drawn[row].get("label") == new[column].get("label") or scores[row, column] >= _SAME_BOX
    }


def _without(value: Document | None, ids: set[Any]) -> Document | None:
    if value is None or not ids:
        return value
    if "_id" in value:  # The field holds a single label.
        return None if value["_id"] in ids else value

    labels = labels_in(value)
    kept = [label for label in labels if label["_id"] not in ids]
    return {key: kept if item is labels else item for key, item in value.items()}


def _ids_in(value: Document | None) -> set[Any]:
    return {label["_id"] for label in labels_in(value)}


def _by_id(value: Document | None) -> Document:
    return {label["_id"]: essence(label) for label in labels_in(value)}


def _appearance(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _appearance(item) for key, item in value.items() if key not in ("_id", BOX_ID)}
    if isinstance(value, list):
        return [_appearance(item) for item in value]
    return round(value, _DECIMALS) if isinstance(value, float) else value
