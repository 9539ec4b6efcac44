"""Each class's skeleton. FiftyOne itself keeps only one for a whole field of keypoints."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.engine.edit import editing
from agenticvision.storage.database import reload_if_stale
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.shapes import Skeleton

_INFO_KEY = "agenticvision_skeletons"


class Skeletons:
    """The skeletons of one field of keypoints, such as `ground_truth_keypoints`."""

    def __init__(self, dataset: fo.Dataset, field: str) -> None:
        self._by_class = _stored(dataset, field)
        shown = (dataset.skeletons.get(field), dataset.default_skeleton)
        self._of_any_class = [_from_fiftyone(skeleton) for skeleton in shown if skeleton]

    def of(self, label: str | None, count: int) -> Skeleton | None:
        """Returns the skeleton of so many points: the class's own, or else the field's."""
        candidates = (self._by_class.get(label or ""), *self._of_any_class)
        return next((found for found in candidates if found and len(found.names) == count), None)


def merge(dataset: fo.Dataset, field: str, delivered: Mapping[str, Skeleton]) -> None:
    """Gives classes that have no skeleton a delivery's. If all share one, the App draws it."""
    if not delivered:
        return
    reload_if_stale(dataset)
    by_class = {**delivered, **_stored(dataset, field)}
    _store(dataset, field, by_class)

    first, *others = set(by_class.values())
    if not others and dataset.get_skeleton(field) is None:
        with editing(dataset) as edit:
            edit.set_skeleton(field, first.names, first.edges)


def rename(dataset: fo.Dataset, boxes_field: str, successors: Mapping[str, Sequence[str]]) -> None:
    """Hands a class's skeleton on to the classes that take its place."""
    field = LabelFields(boxes_field).keypoints
    by_class = _stored(dataset, field)
    kept = {name: skeleton for name, skeleton in by_class.items() if name not in successors}
    handed_on = {new: by_class[old] for old in by_class for new in successors.get(old, ())}
    _store(dataset, field, handed_on | kept)


def copy(source: fo.Dataset, target: fo.Dataset) -> None:
    """Gives `target` the skeletons of every field of `source`."""
    for field in source.info.get(_INFO_KEY, {}).get("fields", {}):
        _store(target, field, _stored(source, field))


def _from_fiftyone(skeleton: fo.KeypointSkeleton) -> Skeleton:
    """FiftyOne's edges are chains of any length."""
    edges = tuple(pair for chain in skeleton.edges or () for pair in pairwise(chain))
    return Skeleton(tuple(skeleton.labels or ()), edges)


def _stored(dataset: fo.Dataset, field: str) -> dict[str, Skeleton]:
    stored = dataset.info.get(_INFO_KEY, {})
    require_readable(stored.get("format", FORMAT), f"The skeletons of {dataset.name}")
    return {
        label: Skeleton(tuple(names), tuple((start, end) for start, end in edges))
        for label, names, edges in stored.get("fields", {}).get(field, [])
    }


def _store(dataset: fo.Dataset, field: str, by_class: Mapping[str, Skeleton]) -> None:
    if by_class == _stored(dataset, field):
        return

    # They are kept as lists, since a class may have a name that a database key may not.
    entries = [
        [label, list(skeleton.names), list(map(list, skeleton.edges))]
        for label, skeleton in by_class.items()
    ]
    other_fields = dataset.info.get(_INFO_KEY, {}).get("fields", {})
    with editing(dataset) as edit:
        edit.set_info(_INFO_KEY, {"format": FORMAT, "fields": {**other_fields, field: entries}})
