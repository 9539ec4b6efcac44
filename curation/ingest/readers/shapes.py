"""One image's labels, as every reader gives them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import fiftyone as fo

from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.targets import is_crowd
from agenticvision.vision.boxes import Box, Point, box_around


@dataclass(frozen=True)
class Shape:
    """One labelled object, line or set of points.

    Attributes:
        box: Its left, top, width and height. None for a line, or for points, that are no object.
        attributes: What else the file says of it.
        outlines: The polygons of an object; without a box, open lines.
        points: Keypoints, with None for one that cannot be seen.
        mask: In COCO's run-length encoding.
    """

    label: str
    box: Box | None
    attributes: dict[str, Any] = field(default_factory=dict)
    outlines: Sequence[Sequence[Point]] = ()
    points: Sequence[Point | None] = ()
    mask: dict[str, Any] | None = None

    @classmethod
    def polygon(cls, label: str, corners: Sequence[Point], **attributes: Any) -> "Shape":
        """Returns an object with this outline, and the box around it."""
        return cls(label, box_around(corners), attributes, [corners])


@dataclass(frozen=True)
class Annotation:
    """The labels of one image.

    Attributes:
        source: The file that the labels came from.
        in_pixels: Whether the shapes are in pixels, rather than in shares of the image.
        drawn_size: The width and height of the image that they were drawn on, if the file says.
        classes: Labels of the whole image.
    """

    source: Path
    shapes: list[Shape]
    in_pixels: bool = False
    drawn_size: tuple[float, float] | None = None
    classes: Sequence[str] = ()

    def fingerprint(self) -> str:
        """Tells whether these are the labels that a sample was given before.

        Samples store it. If a key here changed, the next ingest would take every label for a
        correction, and replace the edits that were made by hand.
        """
        shapes = [
            {
                "label": shape.label,
                "box": shape.box,
                "attributes": shape.attributes,
                "outlines": shape.outlines,
                "points": shape.points,
                "mask": shape.mask,
            }
            for shape in self.shapes
        ]
        content = {
            "source": None,
            "shapes": shapes,
            "in_pixels": self.in_pixels,
            "drawn_size": self.drawn_size,
            "classes": self.classes,
        }
        return fingerprint(content)


def class_name(text: str) -> str:
    """Drops the stray and non-breaking spaces that would make two classes of one."""
    return " ".join(text.split())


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
    """Returns a tool's own attributes, under names that cannot clash with FiftyOne's."""
    named = {re.sub(r"\W+", "_", name).strip("_"): value for name, value in attributes.items()}
    return {
        f"given_{name}" if _is_reserved(name) else name: value
        for name, value in named.items()
        if name and value is not None
    }


def _is_reserved(name: str) -> bool:
    return hasattr(fo.Detection, name) or name == "corners"  # `Shape.polygon` takes `corners`.
