"""A label field's classes: their order, and the ids that their sources gave them."""

import re
from collections.abc import Iterable, Mapping
from itertools import count

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable

_INFO_KEY = "agenticvision_class_ids"


def merge(dataset: fo.Dataset, field: str, delivered: Mapping[str, int | None]) -> dict[str, str]:
    """Adds a delivery's classes. Returns those that the dataset has in another spelling."""
    known = list(dataset.classes.get(field, []))
    by_letters = {_letters(name): name for name in reversed(known) if name not in delivered}
    spellings = {
        name: by_letters[_letters(name)]
        for name in delivered
        if name not in known and _letters(name) in by_letters
    }
    ids = _stored_ids(dataset, field)
    for name, number in delivered.items():
        name = spellings.get(name, name)
        known += [] if name in known else [name]
        if number is not None and name not in ids and number not in ids.values():
            ids[name] = number
    dataset.classes[field] = known
    if ids:
        # As pairs, since a class may have a name that a database key may not.
        others = dataset.info.get(_INFO_KEY, {}).get("fields", {})
        fields = {**others, field: [list(pair) for pair in ids.items()]}
        dataset.info[_INFO_KEY] = {"format": FORMAT, "fields": fields}
    dataset.save()
    return spellings


def in_order(dataset: fo.Dataset, field: str, present: Iterable[str]) -> list[str]:
    """The declared classes, and after them any others that are `present`."""
    declared = dataset.classes.get(field) or dataset.default_classes or []
    return list(dict.fromkeys([*declared, *sorted(present)]))


def numbered(dataset: fo.Dataset, field: str, names: Iterable[str]) -> dict[str, int]:
    """A source's id where it gave one that was free, and otherwise the next after them all."""
    ids = _stored_ids(dataset, field)
    free = count(max(ids.values(), default=0) + 1)
    return {name: ids[name] if name in ids else next(free) for name in names}


def _stored_ids(dataset: fo.Dataset, field: str) -> dict[str, int]:
    stored = dataset.info.get(_INFO_KEY, {})
    require_readable(stored.get("format", FORMAT), f"The class list of {dataset.name}")
    return dict(stored.get("fields", {}).get(field, []))


def _letters(name: str) -> str:
    """The same for "Cargo ship" and "cargo_ship", but not for "-7.2" and "7.2"."""
    return re.sub(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])", "", name.casefold())
