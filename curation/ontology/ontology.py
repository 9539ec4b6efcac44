"""A project's classes: what each means, what else it is called, and what it is a kind of."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from pydantic import BaseModel, field_validator

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.core.records import Record
from agenticvision.curation.ontology.names import forms, letters
from agenticvision.storage.projects import current_project


class ObjectClass(BaseModel):
    """A class in a project's ontology.

    Attributes:
        name: The name that its labels get.
        definition: What it looks like, in words that a model is given.
        aliases: Other names, which imports replace with `name`.
        parent: The class that it is a kind of.

    Example:
        swimmer = agv.define_class("swimmer", aliases=["bather"], parent="person")
        print(swimmer.aliases, swimmer.parent)
    """

    name: str
    definition: str | None = None
    aliases: list[str] = []
    parent: str | None = None

    @field_validator("name")
    @classmethod
    def _require_name(cls, name: str) -> str:
        """People edit the ontology's file by hand."""
        if not name.strip():
            raise ValueError("a class needs a name")
        return name

    def __str__(self) -> str:
        parts = [self.name]
        if self.parent:
            parts.append(f"a kind of {self.parent}")
        if self.aliases:
            parts.append(f"also called {', '.join(self.aliases)}")

        text = "; ".join(parts)
        return f"{text}: {self.definition}" if self.definition else text


class ClassRename(BaseModel):
    """What one entry of a dataset's mapping teaches the ontology.

    Attributes:
        old: The name that was replaced.
        new: The definition of each class that replaced it, by name. Several split it.
        is_alias: Whether the old name is gone, and is to stand for the new one in later imports.
        is_firm: Whether the user merged it with a class that had been used beside it.
    """

    old: str
    new: dict[str, str | None]
    is_alias: bool
    is_firm: bool = False


class LoggedRename(BaseModel):
    """A rename, with what it takes to undo it.

    Attributes:
        id: What a dataset's `info` lists for as long as the dataset holds the rename.
        datasets: The ids of the datasets that have listed it.
        before: The classes that it altered or removed, as they were, by their place in the list.
        after: The classes that it altered or added, as it left them.
    """

    id: str
    rename: ClassRename
    datasets: list[str]
    is_applied: bool = False
    before: dict[int, ObjectClass] = {}
    after: list[ObjectClass] = []


class Ontology(Record):
    """What the current project knows of its classes.

    Attributes:
        renames: The renames that taught it some of that, oldest first.
        defined_aliases: The aliases that were given to `define_class`.
    """

    classes: list[ObjectClass] = []
    renames: list[LoggedRename] = []
    defined_aliases: list[str] = []

    @classmethod
    def load(cls) -> "Ontology":
        return cls.read(current_project().ontology)

    @classmethod
    def edit(cls) -> AbstractContextManager["Ontology"]:
        return cls.editing(current_project().ontology)

    def find(self, name: str) -> ObjectClass | None:
        """Finds a class by its name or an alias, in any case or number. The closest one wins."""
        return self.find_all([name]).get(name)

    def find_all(self, names: Iterable[str]) -> dict[str, ObjectClass]:
        """Finds the class of each of these names that has one."""
        found: dict[str, ObjectClass] = {}
        wanted = list(names) if self.classes else []
        for spellings_of in (_exact_spelling, _letters_only, forms):
            wanted = [name for name in wanted if name not in found]
            places = self._places_by_spelling(spellings_of) if wanted else {}
            for name in wanted:
                if matches := [places[key] for key in spellings_of(name) if key in places]:
                    found[name] = self.classes[min(matches)]
        return found

    def firm_among(self, names: Iterable[str]) -> set[str]:
        """Returns those aliases that are to hold even where a delivery uses their class too."""
        renames = [entry.rename for entry in self.renames if entry.is_applied]
        firm = [*self.defined_aliases, *(rename.old for rename in renames if rename.is_firm)]
        firm_forms = frozenset().union(*map(forms, firm))
        return {name for name in names if firm_forms and not forms(name).isdisjoint(firm_forms)}

    def named(self, name: str) -> ObjectClass | None:
        """Finds the class whose own name has these letters."""
        return next((known for known in self.classes if letters(known.name) == letters(name)), None)

    def require(self, name: str) -> ObjectClass:
        found = self.find(name)
        if found is None:
            raise unknown_name("class", name, (known.name for known in self.classes))
        return found

    def renamings(self, names: Iterable[str]) -> dict[str, str]:
        """Returns the ontology's own name for each of these that it calls otherwise."""
        found = self.find_all(names)
        return {name: known.name for name, known in found.items() if known.name != name}

    def ancestors(self, child: ObjectClass) -> list[str]:
        """Returns the names of the classes above this one, the nearest first."""
        parents = {known.name: known.parent for known in self.classes}
        ancestors: list[str] = []
        name = child.parent
        while name and name not in ancestors:  # A file that was edited by hand may hold a circle.
            ancestors.append(name)
            name = parents.get(name)
        return ancestors

    def define(self, name: str, definition: str | None = None) -> ObjectClass:
        """Returns the class of exactly this name, which stops being an alias if it was one."""
        self._drop_alias(name)
        defined = self.named(name)
        if defined is None:
            defined = ObjectClass(name=name)
            self.classes.append(defined)

        self.respell(defined, name)
        defined.definition = definition or defined.definition
        return defined

    def respell(self, known: ObjectClass, name: str) -> None:
        self._move_children(known.name, name)
        known.name = name

    def add_alias(self, owner: ObjectClass, alias: str) -> None:
        """Adds an alias. If it names a class, that class is merged into `owner`."""
        if letters(alias) in map(letters, (owner.name, *owner.aliases)):
            return

        self._drop_alias(alias)
        if not forms(alias) & forms(owner.name):  # A plural is found without being listed.
            owner.aliases.append(alias)

        merged = self.named(alias)
        if merged:
            self._merge(merged, owner)

    def set_parent(self, child: ObjectClass, name: str) -> None:
        parent = self.find(name) or self.define(name)
        if child.name in (parent.name, *self.ancestors(parent)):
            raise InvalidInputError(
                f"{child.name} cannot be a kind of {parent.name}: it is above it."
            )
        child.parent = parent.name

    def remove(self, removed: ObjectClass) -> None:
        """Removes a class, and gives its children to its parent."""
        self.classes.remove(removed)
        self._move_children(removed.name, removed.parent)

    def _places_by_spelling(self, spellings_of: Callable[[str], frozenset[str]]) -> dict[str, int]:
        places: dict[str, int] = {}
        for place, known in enumerate(self.classes):
            for name in (known.name, *known.aliases):
                for spelling in spellings_of(name):
                    places.setdefault(spelling, place)
        return places

    def _merge(self, merged: ObjectClass, owner: ObjectClass) -> None:
        owner.aliases += merged.aliases
        owner.definition = owner.definition or merged.definition
        if merged.name in self.ancestors(owner):
            self.remove(merged)
        else:
            self.classes.remove(merged)
            self._move_children(merged.name, owner.name)

    def _drop_alias(self, alias: str) -> None:
        for aliases in (self.defined_aliases, *(known.aliases for known in self.classes)):
            aliases[:] = [kept for kept in aliases if letters(kept) != letters(alias)]

    def _move_children(self, old_parent: str, new_parent: str | None) -> None:
        for known in self.classes:
            if known.parent == old_parent:
                known.parent = new_parent


def _exact_spelling(name: str) -> frozenset[str]:
    return frozenset({name})


def _letters_only(name: str) -> frozenset[str]:
    return frozenset({letters(name)})
