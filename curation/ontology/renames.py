"""Teaches a dataset's class renames to the ontology, and takes them back with its versions.

The ontology logs each rename with what it changed. The dataset's `info`, which its versions hold,
lists the ids of those that it has made. After a checkout, the ontology follows that list.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.ontology.names import letters
from agenticvision.curation.ontology.ontology import (
    ClassRename,
    LoggedRename,
    ObjectClass,
    Ontology,
)
from agenticvision.engine.edit import Edit
from agenticvision.storage.database import dataset_id, reload_if_stale
from agenticvision.storage.projects import current_project

_INFO_KEY = "agenticvision_class_renames"

_ClassValues = tuple[str, str | None, tuple[str, ...], str | None]


def remember_renames(edit: Edit, renames: Sequence[ClassRename]) -> None:
    """Applies renames to the ontology, as a part of the dataset's present state."""
    owner = str(dataset_id(edit.dataset))
    entries = [
        LoggedRename(id=str(ObjectId()), rename=rename, datasets=[owner]) for rename in renames
    ]

    # The ontology is written first. If the run is killed then, a checkout undoes the entries.
    with Ontology.edit() as ontology:
        for entry in entries:
            _apply(ontology, entry)
        if edit.saved_version is None:
            # If labels have changed, the dataset relies even on what the ontology knew already.
            entries = [entry for entry in entries if entry.before or entry.after]
        ontology.renames += entries

    if entries:
        edit.set_info(_INFO_KEY, [*_listed_by(edit.dataset), *(entry.id for entry in entries)])


@contextmanager
def following_renames(dataset: fo.Dataset) -> Iterator[None]:
    """Wraps a checkout, and then undoes or redoes renames to suit the state that it has reached.

    What other datasets have renamed, and what was defined by hand since, stays as it is.
    """
    if not Ontology.load().renames:
        yield
        return

    # A dataset has a new id once it is restored from a backup.
    with Ontology.edit() as ontology:
        _note_holder(ontology, dataset)

    yield

    with Ontology.edit() as ontology:
        _note_holder(ontology, dataset)
        _undo_unlisted(ontology, dataset)
        _redo_listed(ontology, dataset)


def _listed_by(dataset: fo.Dataset) -> list[str]:
    reload_if_stale(dataset)
    return list(dataset.info.get(_INFO_KEY, ()))


def _note_holder(ontology: Ontology, dataset: fo.Dataset) -> None:
    holder = str(dataset_id(dataset))
    listed = set(_listed_by(dataset))
    for entry in ontology.renames:
        if entry.id in listed and holder not in entry.datasets:
            entry.datasets.append(holder)


def _undo_unlisted(ontology: Ontology, dataset: fo.Dataset) -> None:
    holder = str(dataset_id(dataset))
    applied = [entry for entry in ontology.renames if entry.is_applied]
    unlisted = {entry.id for entry in applied if holder in entry.datasets}
    unlisted -= set(_listed_by(dataset))
    if unlisted:
        unlisted -= _listed_in_project()  # A clone lists the renames of its original.
    if not unlisted:
        return

    # Later renames may build on these, so they are taken off first and then applied again.
    first = min(place for place, entry in enumerate(applied) if entry.id in unlisted)
    to_apply_again = []
    for entry in reversed(applied[first:]):
        if entry.id in unlisted:
            _undo(ontology, entry)
        elif _still_holds(ontology, entry.rename):
            _undo(ontology, entry)
            to_apply_again.append(entry)
    for entry in reversed(to_apply_again):
        _apply(ontology, entry)


def _redo_listed(ontology: Ontology, dataset: fo.Dataset) -> None:
    undone = {entry.id: entry for entry in ontology.renames if not entry.is_applied}
    for entry_id in _listed_by(dataset):
        if entry := undone.get(entry_id):
            _apply(ontology, entry)
            ontology.renames.remove(entry)
            ontology.renames.append(entry)


def _listed_in_project() -> set[str]:
    datasets = map(fo.load_dataset, current_project().dataset_names())
    return {entry_id for dataset in datasets for entry_id in _listed_by(dataset)}


def _still_holds(ontology: Ontology, rename: ClassRename) -> bool:
    """Whether nobody has overruled the rename by hand."""
    for name, definition in rename.new.items():
        known = ontology.named(name)
        if known is None or definition not in (None, known.definition):
            return False
        if rename.is_alias and ontology.find(rename.old) is not known:
            return False
    return True


def _apply(ontology: Ontology, entry: LoggedRename) -> None:
    rename = entry.rename
    before = list(map(_as_values, ontology.classes))

    for name, definition in rename.new.items():
        defined = ontology.define(name, definition)
        if rename.is_alias:
            ontology.add_alias(defined, rename.old)
        elif len(rename.new) > 1 and not defined.parent:
            with suppress(InvalidInputError):  # It may be the old class itself, or above it.
                ontology.set_parent(defined, rename.old)

    after = list(map(_as_values, ontology.classes))
    kept = set(before) & set(after)
    entry.before = {place: _as_class(old) for place, old in enumerate(before) if old not in kept}
    entry.after = [_as_class(new) for new in after if new not in kept]
    entry.is_applied = True


def _as_values(known: ObjectClass) -> _ClassValues:
    """Unlike the class itself, these are quick to copy and to compare."""
    return known.name, known.definition, tuple(known.aliases), known.parent


def _as_class(values: _ClassValues) -> ObjectClass:
    name, definition, aliases, parent = values
    return ObjectClass(name=name, definition=definition, aliases=list(aliases), parent=parent)


def _undo(ontology: Ontology, entry: LoggedRename) -> None:
    """Takes back each of the entry's changes that has not been changed again since."""
    earlier = {letters(known.name): known for known in entry.before.values()}
    added = []
    respelled = []
    for made in entry.after:
        present = ontology.named(made.name)
        original = earlier.pop(letters(made.name), None)
        if present is None:
            continue
        _revert(present, made, original or ObjectClass(name=made.name))
        if original is None:
            added.append(present)
        elif present.name == made.name:
            respelled.append((present, original.name))

    for present, name in respelled:
        ontology.respell(present, name)

    # What is left of `earlier` are the classes that the rename merged into others.
    for place, original in entry.before.items():
        if letters(original.name) in earlier and ontology.named(original.name) is None:
            ontology.classes.insert(place, original.model_copy(deep=True))

    parents = {known.parent for known in ontology.classes}
    for present in added:
        if present == ObjectClass(name=present.name) and present.name not in parents:
            ontology.remove(present)
    entry.is_applied = False


def _revert(present: ObjectClass, made: ObjectClass, original: ObjectClass) -> None:
    restored = [
        alias for alias in original.aliases if alias in present.aliases or alias not in made.aliases
    ]
    added_since = [alias for alias in present.aliases if alias not in (*made.aliases, *restored)]
    present.aliases = restored + added_since

    if present.definition == made.definition:
        present.definition = original.definition
    if present.parent == made.parent:
        present.parent = original.parent
