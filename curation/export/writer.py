"""What a format's writer does."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path

from agenticvision.curation.export.images import ExportedImage, LabelledObject


class Writer(ABC):
    """Writes the labels of one image after another, and keeps none of them in memory.

    Attributes:
        root: The folder of the export.
        classes: Each class with its id, in the one order that all splits share.
        notes: What the user should know about the result.
        resources: Its open files and scratch datasets, for the caller to close in the end.
    """

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        self.root = root
        self.classes = classes
        self.notes: list[str] = []
        self.resources = ExitStack()

    def folder(self, split: str) -> Path:
        """Returns where a split's images go."""
        return self.root / "images" / split

    def include_class(self, name: str) -> None:
        """Appends a class that is not listed, since somebody may add one during the export."""
        if name not in self.classes:
            self.classes[name] = max(self.classes.values(), default=0) + 1

    def as_region(self, labelled: LabelledObject) -> LabelledObject | None:
        """Returns a crowd or a place to ignore as this format marks it, or None if it cannot."""
        return None

    @abstractmethod
    def add(self, image: ExportedImage) -> int:
        """Takes an image's labels, and returns how many boxes it has taken."""

    def finish(self) -> None:  # noqa: B027
        """Writes what could not be written before the last image."""
