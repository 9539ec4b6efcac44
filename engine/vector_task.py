"""The kind of task that embeds images."""

from abc import abstractmethod
from collections.abc import Sequence

from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.pixels import Floats, Pixels


class VectorTask(Task):
    """Fills a model's store. It writes no field: the store itself is the record of what is done."""

    key = "embedding"
    batch_size = 8
    stored_type = "<f2"

    def __init__(self, identity: str) -> None:
        self.store = vector_store(identity, self.stored_type)
        self.recipe = {"model": identity}
        self.fields = {}

    @abstractmethod
    def embed(self, images: Sequence[Pixels]) -> Floats:
        """Returns a row for each image."""

    def is_current(self, item: Item) -> bool:
        return bool(self.store.known([item.file.hash]))

    def mark_done(self, item: Item) -> None:
        """The vector in the store is the mark."""

    def process(self, items: Sequence[Item]) -> list[Document]:
        vectors = self.embed([item.pixels for item in items])
        self.store.add([item.file.hash for item in items], vectors)
        return [{} for _ in items]
