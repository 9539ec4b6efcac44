"""The lists of classes that deliveries came with. Names on one list are different classes.

The functions that change them join the running step's edit.
"""

from collections.abc import Iterable, Mapping, Sequence

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.engine.edit import editing

_INFO_KEY = "agenticvision_declared_classes"


def declared_lists(dataset: fo.Dataset, field: str) -> list[list[str]]:
    """Returns the lists that came with a field's labels, as the dataset now spells the names."""
    return [list(names) for names in _stored(dataset).get(field, ())]


def listed_in_fiftyone(dataset: fo.Dataset, field: str) -> list[str]:
    """Returns the classes that FiftyOne's importers or the user have listed for a field."""
    listed = dataset.classes.get(field) or dataset.default_classes or dataset.info.get("classes")
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []


def declare(dataset: fo.Dataset, field: str, names: Iterable[str]) -> None:
    """Adds a delivery's list, unless an earlier one has all of its names."""
    _store(dataset, field, [*declared_lists(dataset, field), names])


def rename(dataset: fo.Dataset, field: str, successors: Mapping[str, Sequence[str]]) -> None:
    """Puts the successors of each name in its place."""
    lists = [
        [new for old in names for new in successors.get(old, [old])]
        for names in declared_lists(dataset, field)
    ]
    _store(dataset, field, lists)


def _stored(dataset: fo.Dataset) -> dict[str, list[list[str]]]:
    stored = dataset.info.get(_INFO_KEY, {})
    require_readable(stored.get("format", FORMAT), f"The declared classes of {dataset.name}")
    return dict(stored.get("fields", {}))


def _store(dataset: fo.Dataset, field: str, lists: Iterable[Iterable[str]]) -> None:
    """A list says nothing if it has one name, or lies within another."""
    kept: list[set[str]] = []
    for names in sorted(map(set, lists), key=len, reverse=True):
        if len(names) > 1 and not any(names <= longer for longer in kept):
            kept.append(names)

    telling = sorted(sorted(names) for names in kept)
    if telling != declared_lists(dataset, field):
        fields = _stored(dataset) | {field: telling}
        with editing(dataset) as edit:
            edit.set_info(_INFO_KEY, {"format": FORMAT, "fields": fields})
