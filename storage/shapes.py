"""The attributes by which stored labels say more than FiftyOne's own types can."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from agenticvision.storage.conflicts import SENDER
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID

SHAPE = "shape"
"""On an outline or on keypoints, the `ShapeKind` that they were drawn as."""
GROUP = "group_id"
"""A number that the labels of one image share if they belong together."""
TRACK = "index"
"""FiftyOne's name for the number that an object keeps from frame to frame."""
KEYFRAME = "keyframe"
"""On a box of a track: True if it was detected or drawn, and False if it was filled in."""
DETECTED_LABEL = "detected_label"
"""On a key frame's box, the class that the detector gave it there. `label` is its track's."""
DETECTED_CONFIDENCE = "detected_confidence"
"""Likewise, the detector's confidence there."""
VISIBILITY = "visible"
"""On keypoints, COCO's flag for each point. FiftyOne's own COCO code uses this name too."""
VOC_ORIGIN = "voc_origin"
"""It is 0 on a box from a VOC file that counts from 0, so that it can go out as it came."""
SEGMENTED = "agv_segmented"
"""On a box, digests of the mask and the outline that `segment` gave it, and of their sources."""
GIVEN_PREFIX = "given_"
"""Goes before a tool's own attribute whose name means something else here."""

UNLABELLED, HIDDEN, VISIBLE = range(3)
"""The values in `VISIBILITY`."""

_NO_ATTRIBUTES = frozenset(
    {
        *("label", "tags", "attributes", "instance", "confidence", "bounding_box"),
        *("mask", "mask_path", "points", "closed", "filled", "iscrowd"),
        *(BOX_ID, SENDER, SHAPE, GROUP, TRACK, VISIBILITY, VOC_ORIGIN, SEGMENTED),
        *(KEYFRAME, DETECTED_LABEL, DETECTED_CONFIDENCE),
    }
)


class ShapeKind(StrEnum):
    """What a label was drawn as. Its points are the truth, so no stored angle can go stale."""

    ROTATED_BOX = "rotated_box"
    """An outline of four corners, clockwise from the box's own top left."""
    ELLIPSE = "ellipse"
    """An outline of evenly spaced points, from the end of the first radius. So is a circle."""
    PART = "part"
    """A closed outline with no box, such as a person's hand. It shares the person's `GROUP`."""
    CUBOID = "cuboid"
    """Eight keypoints, in the order of CVAT's attributes from `xtl1` to `ybr2`."""


@dataclass(frozen=True)
class Skeleton:
    """The names of a class's keypoints, and the pairs of them that are joined, counted from 0."""

    names: tuple[str, ...]
    edges: tuple[tuple[int, int], ...] = ()


def tool_attributes(label: Document) -> dict[str, Any]:
    """Returns what else a stored label says, under the names that its tool gave."""
    older = {name: entry.get("value") for name, entry in (label.get("attributes") or {}).items()}
    own = {
        name.removeprefix(GIVEN_PREFIX): value
        for name, value in label.items()
        if not name.startswith("_") and name not in _NO_ATTRIBUTES
    }
    return {name: value for name, value in (older | own).items() if value is not None}
