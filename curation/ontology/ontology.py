"""A project's classes: what each means, what else it is called, and what it is a kind of."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from pydantic import BaseModel

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.core.records import Record
from agenticvision.curation.ontology.names import forms, letters
from agenticvision.storage.projects import current_project


class ObjectClass(BaseModel):
    name: str
    definition: str | None = None
    aliases: list[str] = []
    parent: str | None = None

    def __str__(self) -> str:
        parts = [self.name]
        parts += [f"a kind of {self.parent}"] if self.parent else []
        parts += [f"also called {', '.join(self.aliases)}"] if self.aliases else []
        return "; ".join(parts) + (f": {self.definition}" if self.definition else "")


class Ontology(Record):
    classes: list[ObjectClass] = []

    @classmethod
    def load(cls) -> "Ontology":
        return cls.read(current_project().ontology)

    @classmethod
    def edit(cls) -> AbstractContextManager["Ontology"]:
        return cls.editing(current_project().ontology)

    def find(self, name: str) -> ObjectClass | None:
        """By its name or an alias, in any case or number. The closest spelling wins."""
        for key in (lambda text: {text}, lambda text: {letters(text)}, forms):
            for each in self.classes:
                if any(key(name) & key(known) for known in (each.name, *each.aliases)):
                    return each
        return None

    def require(self, name: str) -> ObjectClass:
        if found := self.find(name):
            return found
        raise unknown_name("class", name, (each.name for each in self.classes))

    def renamings(self, names: Iterable[str]) -> dict[str, str]:
        found = {name: self.find(name) for name in names}
        return {name: each.name for name, each in found.items() if each and each.name != name}

    def define(self, name: str, definition: str | None = None) -> ObjectClass:
        """The class of exactly this name, which stops being an alias if it was one."""
        self._release(name)
        same = next((each for each in self.classes if letters(each.name) == letters(name)), None)
        if same is None:
            self.classes.append(same := ObjectClass(name=name))
        self._reparent(same.name, name)
        same.name, same.definition = name, definition or same.definition
        return same

    def add_alias(self, owner: ObjectClass, alias: str) -> None:
        """A class that becomes an alias hands over its aliases, its definition and its children."""
        if letters(alias) in map(letters, (owner.name, *owner.aliases)):
            return
        self._release(alias)
        owner.aliases += [] if forms(alias) & forms(owner.name) else [alias]
        for merged in [each for each in self.classes if letters(each.name) == letters(alias)]:
            owner.aliases += merged.aliases
            owner.definition = owner.definition or merged.definition
            if merged.name in self.ancestors(owner):
                self.remove(merged)
            else:
                self.classes.remove(merged)
                self._reparent(merged.name, owner.name)

    def set_parent(self, child: ObjectClass, name: str) -> None:
        parent = self.find(name) or self.define(name)
        if child.name in (parent.name, *self.ancestors(parent)):
            raise AgenticVisionError(
                f"{child.name} cannot be a kind of {parent.name}: it is above it."
            )
        child.parent = parent.name

    def remove(self, gone: ObjectClass) -> None:
        self.classes.remove(gone)
        self._reparent(gone.name, gone.parent)

    def ancestors(self, child: ObjectClass) -> list[str]:
        parents, found = {each.name: each.parent for each in self.classes}, list[str]()
        name = child.parent
        while name and name not in found:
            found.append(name)
            name = parents.get(name)
        return found

    def _release(self, alias: str) -> None:
        for each in self.classes:
            each.aliases = [kept for kept in each.aliases if letters(kept) != letters(alias)]

    def _reparent(self, old: str, new: str | None) -> None:
        for each in self.classes:
            each.parent = new if each.parent == old else each.parent
