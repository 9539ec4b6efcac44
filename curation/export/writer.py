"""What a format's writer does."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from agenticvision.curation.export.images import ExportedImage, ImageRules
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import Feature, Losses, Remarks
from agenticvision.storage.splits import UNSPLIT
from agenticvision.vision.boxes import Point


class Writer(ABC):
    """Writes the labels of one image after another, and keeps none of them in memory.

    Attributes:
        holds: What the format has a place for.
        own_attributes: The attributes that it has places for, if it cannot hold all.
        image_rules: What it asks of the images' files.
        needs_shapes: Whether a box without an outline or a mask is of no use in it.
        root: The folder of the export.
        classes: Each class with its id, in the one order that all splits share.
        losses: What the format could not hold.
        remarks: What was written in another form than it had.
        notes: What else the user should know about the result.
        resources: Its open files and scratch datasets, for the caller to close in the end.
    """

    holds: Collection[Feature] = (Feature.BOXES,)
    own_attributes: Collection[str] = ()
    image_rules = ImageRules()
    needs_shapes = False

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        self.root = root
        self.classes = classes
        self.losses = Losses(self.holds, self.own_attributes)
        self.remarks = Remarks()
        self.notes: list[str] = []
        self.resources = ExitStack()

    @property
    def uses_masks(self) -> bool:
        """Whether it needs the pixels of the objects' masks."""
        return Feature.MASKS in self.holds

    @property
    def holds_only_rectangles(self) -> bool:
        return Feature.OUTLINES not in self.holds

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

    def with_outline(
        self, labelled: LabelledObject, rings: Sequence[Sequence[Point]]
    ) -> LabelledObject:
        """Returns an object with the shape that this format makes of a model's outline."""
        return replace(labelled, outlines=rings, drawn_as=None)

    @abstractmethod
    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        """Takes an image's labels. They are None if nobody has labelled it."""

    def finish(self) -> None:  # noqa: B027
        """Writes what could not be written before the last image."""


class SplitFolderWriter(Writer):
    """Writes FiftyOne's layout: a folder for each split, with the images in its `data`."""

    def folder(self, split: str) -> Path:
        return self.root / split / "data"

    def label_file(self, image: ExportedImage, suffix: str) -> Path:
        """Returns the place for a file that holds one image's labels."""
        folder = self.root / image.split / "labels"
        folder.mkdir(exist_ok=True)
        return folder / f"{image.path.stem}{suffix}"

    def finish(self) -> None:
        """A set without splits needs no folder for them, so it is moved up."""
        if [path.name for path in self.root.iterdir() if path.is_dir()] == [UNSPLIT]:
            only_folder = (self.root / UNSPLIT).rename(self.root / ".whole")
            for written in only_folder.iterdir():
                written.rename(self.root / written.name)
            only_folder.rmdir()
