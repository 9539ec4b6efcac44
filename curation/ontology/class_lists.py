"""A label field's classes: their order, and the ids that their sources gave them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.curation.ontology.names import letters
from agenticvision.curation.ontology.ontology import Ontology

_INFO_KEY = "agenticvision_class_ids"


def merge(dataset: fo.Dataset, field: str, delivered: Mapping[str, int | None]) -> dict[str, str]:
    """Adds a delivery's classes. Returns those that the ontology or the dataset has renamed."""
    known = list(dataset.classes.get(field, []))
    spellings = respellings(dataset, field, delivered)
    ids = _stored_ids(dataset, field)
    for name, number in delivered.items():
        name = spellings.get(name, name)
        known += [] if name in known else [name]
        if number is not None and name not in ids and number not in ids.values():
            ids[name] = number
    _store(dataset, field, known, ids)
    return spellings


def respellings(dataset: fo.Dataset, field: str, names: Collection[str]) -> dict[str, str]:
    known = dataset.classes.get(field, [])
    by_letters = {letters(name): name for name in reversed(known) if name not in names}
    new = (name for name in names if name not in known and letters(name) in by_letters)
    return {name: by_letters[letters(name)] for name in new} | Ontology.load().renamings(names)


def copy(source: fo.Dataset, target: fo.Dataset) -> None:
    for field, names in source.classes.items():
        _store(target, field, list(names), _stored_ids(source, field))


def rename(dataset: fo.Dataset, field: str, successors: Mapping[str, Sequence[str]]) -> None:
    """Each class gives its place to its successors, and its id to the first if that has none."""
    known, ids = dataset.classes.get(field) or dataset.default_classes, _stored_ids(dataset, field)
    names = [new for old in known or () for new in successors.get(old, [old])]
    kept = {
        name: number for name, number in ids.items() if name in names and name not in successors
    }
    for old, number in ids.items():
        if successors.get(old):
            kept.setdefault(successors[old][0], number)
    if known:
        _store(dataset, field, list(dict.fromkeys(names)), kept)


def _store(dataset: fo.Dataset, field: str, names: list[str], ids: Mapping[str, int]) -> None:
    dataset.classes[field] = names
    if ids or _stored_ids(dataset, field):
        # As pairs, since a class may have a name that a database key may not.
        others = dataset.info.get(_INFO_KEY, {}).get("fields", {})
        fields = {**others, field: [list(pair) for pair in ids.items()]}
        dataset.info[_INFO_KEY] = {"format": FORMAT, "fields": fields}
    dataset.save()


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
