"""A project's classes: what each means, what else it is called, and what it is a kind of."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from agenticvision.core.errors import AgenticVisionError, first_line, unknown_name
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.curation.labels.names import forms, letters
from agenticvision.curation.projects import current_project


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


class _Stored(BaseModel):
    format: int = FORMAT


class Ontology(_Stored):
    classes: list[ObjectClass] = []

    @classmethod
    def load(cls) -> "Ontology":
        if not (path := current_project().ontology).exists():
            return cls()
        try:
            text = path.read_text("utf-8-sig")
            require_readable(_Stored.model_validate_json(text).format, str(path))
            return cls.model_validate_json(text)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise _unusable(path, f"{place} {problem['msg']}".strip()) from None
        except (OSError, UnicodeError) as error:
            raise _unusable(path, first_line(error)) from error

    @classmethod
    @contextmanager
    def editing(cls) -> Iterator["Ontology"]:
        """Saved only if all goes well."""
        path = current_project().ontology
        with FileLock(path.with_suffix(".lock")):
            yield (ontology := cls.load())
            write_atomically(path, ontology.model_dump_json(indent=2).encode())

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


def _unusable(path: Path, why: str) -> AgenticVisionError:
    return AgenticVisionError(f"{path} is unusable ({why}); mend or delete it.")
