"""A label field's classes: their order, and the ids that their sources gave them.

The functions that change a list join the running step's edit, and write only what differs.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count

import fiftyone as fo

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.curation.ontology import declarations, skeletons
from agenticvision.curation.ontology.names import by_spelling, forms, letters
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.engine.edit import editing
from agenticvision.storage.database import reload_if_stale

_INFO_KEY = "agenticvision_class_ids"


def in_order(dataset: fo.Dataset, field: str, present: Iterable[str]) -> list[str]:
    """Returns the declared classes, and after them any others that are `present`."""
    return list(dict.fromkeys([*_declared(dataset, field), *sorted(present)]))


def numbered(dataset: fo.Dataset, field: str, names: Iterable[str]) -> dict[str, int]:
    """Gives each class the id that its source gave it, or else the next one after all of those."""
    ids = _stored_ids(dataset, field)
    free_ids = count(max(ids.values(), default=0) + 1)
    return {name: ids[name] if name in ids else next(free_ids) for name in names}


def respellings(dataset: fo.Dataset, field: str, names: Collection[str]) -> dict[str, str]:
    """Returns those of a delivery's `names` that the dataset or the ontology spells otherwise.

    An alias that would merge two classes which were used side by side is left out.
    """
    known = dataset.classes.get(field, [])
    by_letters = {letters(name): name for name in reversed(known) if name not in names}
    spellings = {
        name: by_letters[letters(name)]
        for name in names
        if name not in known and letters(name) in by_letters
    }
    apart = kept_apart(dataset, field, names)
    renamings = Ontology.load().renamings(names)
    return spellings | {old: new for old, new in renamings.items() if old not in apart}


def kept_apart(dataset: fo.Dataset, field: str, names: Collection[str]) -> dict[str, str]:
    """Returns the aliases among a delivery's `names` that do not hold, each with its class."""
    ontology = Ontology.load()
    renamings = ontology.renamings(names)
    aliases = {old: new for old, new in renamings.items() if not forms(old) & forms(new)}
    if not aliases:
        return {}

    clashing: set[str] = set()
    for declared in (names, *declarations.declared_lists(dataset, field)):
        names_by_class = defaultdict(list)
        for name, known in ontology.find_all(declared).items():
            names_by_class[known.name].append(name)
        for same_class in names_by_class.values():
            if len(set(by_spelling(same_class).values())) > 1:
                clashing.update(map(letters, same_class))

    firm = ontology.firm_among(aliases)
    return {
        old: new for old, new in aliases.items() if letters(old) in clashing and old not in firm
    }


def merge(dataset: fo.Dataset, field: str, delivered: Mapping[str, int | None]) -> dict[str, str]:
    """Adds a delivery's classes, with their ids if those are free. Returns their `respellings`."""
    reload_if_stale(dataset)
    spellings = respellings(dataset, field, delivered)
    names = dict.fromkeys(dataset.classes.get(field, []))
    ids = _stored_ids(dataset, field)

    for delivered_name, class_id in delivered.items():
        name = spellings.get(delivered_name, delivered_name)
        names.setdefault(name)
        if class_id is not None and name not in ids and class_id not in ids.values():
            ids[name] = class_id

    _store(dataset, field, list(names), ids)
    declarations.declare(dataset, field, [spellings.get(name, name) for name in delivered])
    return spellings


def declare(dataset: fo.Dataset, field: str, names: Collection[str]) -> None:
    """Notes that a delivery has these classes side by side, and adds none of them to the list."""
    spellings = respellings(dataset, field, names)
    declarations.declare(dataset, field, [spellings.get(name, name) for name in names])


def copy(source: fo.Dataset, target: fo.Dataset) -> None:
    """Gives `target` the classes and ids of every field of `source`."""
    skeletons.copy(source, target)
    for field, names in source.classes.items():
        _store(target, field, list(names), _stored_ids(source, field))
        for declared in declarations.declared_lists(source, field):
            declarations.declare(target, field, declared)


def rename(dataset: fo.Dataset, field: str, successors: Mapping[str, Sequence[str]]) -> None:
    """A class that goes gives its place and its id to its first successor, if that is new.

    Other new classes come last, so that those which stay keep their numbers in YOLO's files.
    """
    reload_if_stale(dataset)
    declarations.rename(dataset, field, successors)
    skeletons.rename(dataset, field, successors)
    old_names = _declared(dataset, field)
    if not old_names:
        return
    names = _renamed_list(old_names, successors)

    old_ids = _stored_ids(dataset, field)
    ids = {name: old_ids[name] for name in old_ids if name in names and name not in successors}
    for old_name, class_id in old_ids.items():
        if successors.get(old_name):
            ids.setdefault(successors[old_name][0], class_id)

    _store(dataset, field, names, ids)


def _renamed_list(old_names: list[str], successors: Mapping[str, Sequence[str]]) -> list[str]:
    wanted = dict.fromkeys(new for old in old_names for new in successors.get(old, [old]))
    declared = set(old_names)

    placed = []
    for old in old_names:
        if old in wanted:
            placed.append(old)
        else:
            placed += [new for new in successors[old] if new not in declared][:1]
    return list(dict.fromkeys([*placed, *wanted]))


def _declared(dataset: fo.Dataset, field: str) -> list[str]:
    return list(dataset.classes.get(field) or dataset.default_classes or [])


def _stored_ids(dataset: fo.Dataset, field: str) -> dict[str, int]:
    stored = dataset.info.get(_INFO_KEY, {})
    require_readable(stored.get("format", FORMAT), f"The class list of {dataset.name}")
    return dict(stored.get("fields", {}).get(field, []))


def _store(dataset: fo.Dataset, field: str, names: list[str], ids: Mapping[str, int]) -> None:
    with editing(dataset) as edit:
        if ids != _stored_ids(dataset, field):
            # They are kept as pairs, since a class may have a name that a database key may not.
            pairs = [[name, class_id] for name, class_id in ids.items()]
            other_fields = dataset.info.get(_INFO_KEY, {}).get("fields", {})
            edit.set_info(_INFO_KEY, {"format": FORMAT, "fields": {**other_fields, field: pairs}})
        edit.set_classes(field, names)
