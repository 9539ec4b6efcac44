"""One image's labels, as every reader gives them. `docs/fields.md` says how each is stored."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import fiftyone as fo
import numpy as np
from numpy.typing import NDArray

from agenticvision.storage.conflicts import SENDER
from agenticvision.storage.labels import BOX_ID
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.shapes import (
    GIVEN_PREFIX,
    SHAPE,
    VISIBILITY,
    VOC_ORIGIN,
    ShapeKind,
    Skeleton,
)
from agenticvision.storage.targets import is_crowd
from agenticvision.vision.boxes import Box, Point, box_around, corners_of
from agenticvision.vision.masks import encode_runs
from agenticvision.vision.outlines import TurnedBox, box_around_ellipse, ellipse_outline

# Fingerprints name these only where they are set, so that older ones still hold.
_OPTIONAL_PARTS = ("kind", "visibility", "mask_fills_box", "is_semantic")
_OUR_NAMES = (BOX_ID, SENDER, SHAPE, VISIBILITY, "corners", "self", "cls")
_LABEL_TYPES = (fo.Detection, fo.Polyline, fo.Keypoint, fo.Classification)


@dataclass(frozen=True)
class Shape:
    """One labelled object, line or set of points. With none of these, it labels the whole image.

    Attributes:
        box: Its left, top, width and height. None for a line, or for points, that are no object.
        attributes: What else the file says of it, such as `confidence`, `iscrowd`, `group_id`, and
            `index` for its track. A tool's own attributes must go through `storable`.
        outlines: The polygons of an object; without a box, open lines.
        points: Keypoints, with None for one that is not labelled.
        mask: In COCO's run-length encoding, over the whole image unless `mask_fills_box`.
        kind: What it was drawn as, if that was not a box, a polygon, a line or points.
        visibility: COCO's flag for each of the points: 0, 1 if it is hidden, or 2.
        skeleton: The names of the points, and their edges.
        is_semantic: Whether its mask covers all of a class, and not one object.
        is_filled: Whether it is a box of a track that lies between two key frames.
    """

    label: str
    box: Box | None
    attributes: dict[str, Any] = field(default_factory=dict)
    outlines: Sequence[Sequence[Point]] = ()
    points: Sequence[Point | None] = ()
    mask: dict[str, Any] | None = None
    kind: ShapeKind | None = None
    visibility: Sequence[int] = ()
    skeleton: Skeleton | None = None
    mask_fills_box: bool = False
    is_semantic: bool = False
    is_filled: bool = False

    @classmethod
    def polygon(cls, label: str, corners: Sequence[Point], **attributes: Any) -> "Shape":
        """Returns an object with this outline, and the box around it."""
        return cls(label, box_around(corners), attributes, [corners])

    @classmethod
    def oriented(cls, label: str, corners: Sequence[Point], /, **attributes: Any) -> "Shape":
        """Returns a rotated box that is given by its four corners, as in DOTA and YOLO."""
        return cls(label, box_around(corners), attributes, [corners], kind=ShapeKind.ROTATED_BOX)

    @classmethod
    def rotated(cls, label: str, turned: TurnedBox, /, **attributes: Any) -> "Shape":
        """Returns a box in pixels that may be turned. At no angle, it is a plain box."""
        if turned.degrees % 360 == 0:
            return cls(label, turned.box, attributes)
        return cls.oriented(label, corners_of(*turned), **attributes)

    @classmethod
    def ellipse(cls, label: str, turned: TurnedBox, /, **attributes: Any) -> "Shape":
        """Returns the ellipse or circle that fills a box in pixels."""
        outlines = [ellipse_outline(turned)]
        return cls(label, box_around_ellipse(turned), attributes, outlines, kind=ShapeKind.ELLIPSE)

    @classmethod
    def masked(
        cls, label: str, pixels: NDArray[Any], origin: Point = (0, 0), /, **attributes: Any
    ) -> "Shape":
        """Returns the object that covers the true `pixels`, whose top left lies at `origin`.

        Raises:
            ValueError: If none of them is true.
        """
        mask = (pixels != 0).astype(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        if not width:
            raise ValueError("its mask is empty")

        inside = mask[top : top + height, left : left + width]
        return cls.filling(label, inside, (origin[0] + left, origin[1] + top), **attributes)

    @classmethod
    def filling(
        cls, label: str, pixels: NDArray[np.uint8], origin: Point, /, **attributes: Any
    ) -> "Shape":
        """Returns the object whose box is all of this mask, with any empty margin."""
        height, width = pixels.shape
        box = (*origin, width, height)
        return cls(label, box, attributes, mask=encode_runs(pixels), mask_fills_box=True)

    @property
    def is_object(self) -> bool:
        """Whether it goes among the boxes."""
        return self.box is not None and not self.is_semantic

    @property
    def is_of_whole_image(self) -> bool:
        return self.box is None and not self.outlines and not self.points


@dataclass(frozen=True)
class Annotation:
    """The labels of one image.

    Attributes:
        source: The file that the labels came from.
        in_pixels: Whether the shapes are in pixels, rather than in shares of the image.
        drawn_size: The width and height of the image that they were drawn on, if the file says.
        classes: Labels of the whole image. One that has attributes is among the shapes.
        is_submitted: Whether the file says that a person has finished the image.
        is_of_a_frame: Whether they came from a file of tracks.
    """

    source: Path
    shapes: list[Shape]
    in_pixels: bool = False
    drawn_size: tuple[float, float] | None = None
    classes: Sequence[str] = ()
    is_submitted: bool = False
    is_of_a_frame: bool = False

    @property
    def listed_classes(self) -> list[str]:
        """The classes that it adds to the field's list, which a detector's are numbered by."""
        return [shape.label for shape in self.shapes if shape.is_object and shape.label.strip()]

    def fingerprint(self) -> str:
        """Tells whether these are the labels that a sample was given before.

        Samples store it. If a key here changed, the next ingest would take every label for a
        correction, and each image that was edited by hand would be in conflict.
        """
        content = {
            "source": None,
            "shapes": list(map(_fingerprinted, self.shapes)),
            "in_pixels": self.in_pixels,
            "drawn_size": self.drawn_size,
            "classes": self.classes,
        }
        return fingerprint(content)


def _fingerprinted(shape: Shape) -> dict[str, Any]:
    optional = {name: value for name in _OPTIONAL_PARTS if (value := getattr(shape, name))}
    attributes = {name: value for name, value in shape.attributes.items() if name != VOC_ORIGIN}
    return {
        "label": shape.label,
        "box": shape.box,
        "attributes": attributes,
        "outlines": shape.outlines,
        "points": shape.points,
        "mask": shape.mask,
        **optional,
    }


def class_name(text: str) -> str:
    """Drops the stray and non-breaking spaces, and the padding, that make two classes of one."""
    return " ".join(text.replace("\0", "").split())


def paired(values: Sequence[float]) -> list[Point]:
    """Turns x1, y1, x2, y2 and so on into points."""
    return list(zip(values[::2], values[1::2], strict=False))


def stated_size(width: float | None, height: float | None) -> tuple[float, float] | None:
    """Returns None where a file leaves the size out, or gives 0 for it."""
    if width and height and min(width, height) > 0:
        return width, height
    return None


def crowd_flag(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Returns COCO's flag if a tool's attributes mark a crowd or a region to ignore."""
    return {"iscrowd": 1} if is_crowd(dict(attributes)) else {}


def storable(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a tool's own attributes, under names that cannot clash with FiftyOne's or ours."""
    named = {_storable_name(name): value for name, value in attributes.items()}
    return {name: value for name, value in named.items() if name and value is not None}


@lru_cache(maxsize=4096)
def _storable_name(given: str) -> str:
    name = re.sub(r"\W+", "_", given).strip("_")
    is_taken = name in _OUR_NAMES or any(hasattr(kind, name) for kind in _LABEL_TYPES)
    return GIVEN_PREFIX + name if is_taken else name
