"""What a format's writer does."""

from abc import ABC, abstractmethod
from pathlib import Path

from agenticvision.curation.export.images import Picture


class Writer(ABC):
    """`classes` is in the one order that all splits share, and gives each class's id."""

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        self.root, self.classes = root, classes
        self.notes: list[str] = []

    def folder(self, split: str) -> Path:
        """Where a split's images go."""
        return self.root / "images" / split

    @abstractmethod
    def add(self, picture: Picture) -> int:
        """Returns how many boxes it took."""

    @abstractmethod
    def finish(self) -> None: ...
