"""The per-sample work that a step hands to the runner."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import fiftyone as fo
from fiftyone.core.odm import BaseEmbeddedDocument

from agenticvision.core.errors import SampleError
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.sample_state import FileRecord, SampleState, fingerprint
from agenticvision.vision.images import LoadedImage
from agenticvision.vision.pixels import Pixels


@dataclass
class Item:
    """One sample on its way through the runner.

    Attributes:
        stored: Its document as it was read, with the fields that the tasks write. Tasks must not
            alter it: the write compares it with the database.
        results: What the tasks have produced so far.
        problems: Why it could not be done, or done in full.
    """

    stored: Document
    state: SampleState
    image: LoadedImage | None = None
    results: Document = field(default_factory=dict)
    problems: list[Skipped] = field(default_factory=list)
    processed: bool = False

    def __getitem__(self, name: str) -> Any:
        """Returns a field's value, as an earlier task left it or else as it is stored."""
        return self.results[name] if name in self.results else self.stored.get(name)

    @property
    def path(self) -> str:
        return str(self.stored["filepath"])

    @property
    def file(self) -> FileRecord:
        assert self.state.file is not None
        return self.state.file

    @property
    def pixels(self) -> Pixels:
        assert self.image is not None, "only tasks that need pixels get them"
        return self.image.pixels

    def update(self, values: Document) -> None:
        for name, value in values.items():
            is_label = isinstance(value, BaseEmbeddedDocument)
            self.results[name] = value.to_dict() if is_label else value

    def skip(self, error: SampleError) -> None:
        self.problems.append(Skipped.of(self.path, error, self.stored["_id"]))


ItemT = TypeVar("ItemT", bound=Item)


class BaseTask(ABC, Generic[ItemT]):
    """Work that is done on each sample alone, and not done again while it is up to date.

    Attributes:
        key: Names the task in a sample's record. Tasks that write the same fields share a key.
        recipe: Every parameter and model that the result depends on.
        fields: The fields that it writes.
        role: What those fields are for. The user's own have none.
        remarks: What else a run's record should say.
        reads: Other fields that it needs.
        calls_endpoint: Whether it may ask the language model's server, and so needs its key.
    """

    key: str
    recipe: Document
    fields: dict[str, fo.Field]
    role: Role | None = Role.FINDING
    remarks: Document = {}
    reads: Sequence[str] = ()
    calls_endpoint = False

    def __getstate__(self) -> dict[str, Any]:
        """A Ray worker loads the models for itself, and declares no fields."""
        state = {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }
        return state | {"fields": dict.fromkeys(self.fields)}

    def load(self) -> None:
        """Loads models and checks parameters, before any write and only if there is work."""

    def inputs(self, item: ItemT) -> object:
        """Returns what else the result depends on, such as those of earlier tasks, as JSON data."""
        return None

    def recipe_fingerprint(self, item: ItemT) -> str:
        """Stands for the recipe in the item's record. Few tasks have one that differs by item."""
        return self._recipe_fingerprint

    def is_current(self, item: ItemT) -> bool:
        return item.state.done.get(self.key) == self._fingerprint(item)

    def mark_done(self, item: ItemT) -> None:
        item.state.done[self.key] = self._fingerprint(item)

    def _fingerprint(self, item: ItemT) -> str:
        # Which fields hold a value is part of it, so that clearing one has it computed again.
        filled = [name for name in self.fields if item[name] is not None]
        return fingerprint(item.file.hash, self.recipe_fingerprint(item), self.inputs(item), filled)

    @cached_property
    def _recipe_fingerprint(self) -> str:
        return fingerprint(self.recipe)


class Task(BaseTask[Item]):
    """Work on images.

    Attributes:
        needs_pixels: False if it works from the results of earlier tasks alone.
        light: Whether it takes one core and is thread-safe, and so can run beside the decoder.
            A task may learn that only in `load`, from its model.
        uses_all_cores: Whether a task that is not light gains from OpenCV's own threads.
        batch_size: How many images a task that is not light takes at once.
    """

    needs_pixels = True
    light = False
    uses_all_cores = True
    batch_size = 1

    @abstractmethod
    def process(self, items: Sequence[Item]) -> list[Document]:
        """Returns the values of `fields` for each item."""

    def wants_pixels(self, item: Item) -> bool:
        return self.needs_pixels

    def group(self, item: Item) -> Sequence[str]:
        """Names the item's group. The samples of one group are taken one after another."""
        return ()

    def disk_needed(self, item: Item) -> int:
        """Returns about how many bytes the task will write for this item."""
        return 0
