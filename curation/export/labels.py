"""One image's labels, as every writer gets them. All coordinates are in pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agenticvision.curation.export.attributes import Attributes
from agenticvision.curation.export.masks import BoxMask
from agenticvision.storage.database import Document
from agenticvision.storage.shapes import UNLABELLED, ShapeKind, Skeleton
from agenticvision.vision.boxes import Box, Point
from agenticvision.vision.outlines import TurnedBox, as_ellipse, as_rotated_box


class Keypoint(NamedTuple):
    """A point with COCO's flag. As in COCO, one that is not labelled is all zeros."""

    x: float = 0
    y: float = 0
    visibility: int = UNLABELLED


@dataclass(frozen=True)
class PointSet:
    """An object's keypoints, or points that belong to no object.

    Attributes:
        skeleton: The points' names and edges, if the dataset has them.
        is_cuboid: Whether they are the eight corners of a cuboid.
    """

    label: str
    points: Sequence[Keypoint]
    skeleton: Skeleton | None = None
    is_cuboid: bool = False
    attributes: Attributes = field(default_factory=Attributes)

    @property
    def named_skeleton(self) -> Skeleton:
        """Its skeleton, or else one whose points are called 1, 2 and so on, as in CVAT."""
        numbers = range(1, len(self.points) + 1)
        return self.skeleton or Skeleton(tuple(map(str, numbers)))


@dataclass(frozen=True)
class Line:
    """An open line or a closed outline that is no object, such as a lane or a person's hand."""

    label: str
    parts: Sequence[Sequence[Point]]
    is_closed: bool = False
    is_part: bool = False
    attributes: Attributes = field(default_factory=Attributes)


@dataclass(frozen=True)
class ImageClass:
    """A class of the whole image."""

    label: str
    attributes: Attributes = field(default_factory=Attributes)


@dataclass(frozen=True)
class LabelledObject:
    """An object, with all that was drawn for it.

    Attributes:
        box: Its left, top, width and height, inside the image.
        outlines: A polygon for each of its parts. They may reach past the image.
        drawn_as: The `ShapeKind` that its outline was drawn as, if any.
        stored: Its detection as the database holds it.
    """

    label: str
    box: Box
    outlines: Sequence[Sequence[Point]] = ()
    drawn_as: str | None = None
    mask: BoxMask | None = None
    keypoints: PointSet | None = None
    cuboid: PointSet | None = None
    attributes: Attributes = field(default_factory=Attributes)
    stored: Document = field(default_factory=dict)

    @property
    def corners(self) -> Box:
        """The left, top, right and bottom of its box."""
        left, top, width, height = self.box
        return left, top, left + width, top + height

    @property
    def rotated_box(self) -> TurnedBox | None:
        """The rotated box that it was drawn as, unless that has since been cut or bent."""
        is_one = self.drawn_as == ShapeKind.ROTATED_BOX and len(self.outlines) == 1
        return as_rotated_box(self.outlines[0]) if is_one else None

    @property
    def ellipse(self) -> TurnedBox | None:
        """The ellipse that it was drawn as, likewise."""
        is_one = self.drawn_as == ShapeKind.ELLIPSE and len(self.outlines) == 1
        return as_ellipse(self.outlines[0]) if is_one else None


@dataclass(frozen=True)
class ImageLabels:
    """Everything that is labelled in one image.

    Attributes:
        points: The points that belong to no object.
        semantic: A mask for all of each class, such as water or road.
    """

    objects: Sequence[LabelledObject] = ()
    lines: Sequence[Line] = ()
    points: Sequence[PointSet] = ()
    classes: Sequence[ImageClass] = ()
    semantic: Sequence[LabelledObject] = ()

    def __iter__(self) -> Iterator[LabelledObject | Line | PointSet | ImageClass]:
        for labels in (self.objects, self.lines, self.points, self.classes, self.semantic):
            yield from labels
