"""Keeps a label's attributes true once it has been mirrored, cut or pasted."""

import math
from collections.abc import Sequence

import numpy as np

from agenticvision.storage.database import Document
from agenticvision.storage.shapes import SHAPE, UNLABELLED, VISIBILITY, ShapeKind
from agenticvision.vision.augmentation.scene import Points
from agenticvision.vision.augmentation.sides import mirrored_name
from agenticvision.vision.outlines import as_ellipse, as_rotated_box

_KITTI_ANGLES = ("alpha", "rotation_y")
_UNKNOWN_LOCATIONS = ([-1000] * 3, [-1] * 3)
_RECOGNISERS = {ShapeKind.ROTATED_BOX.value: as_rotated_box, ShapeKind.ELLIPSE.value: as_ellipse}


def mirrored_box(box: Document) -> Document:
    """Returns a stored box with VOC's pose and KITTI's 3D values as they are in a mirror."""
    changes: Document = {}
    if box.get("pose") in ("Left", "Right", "SideFaceLeft", "SideFaceRight"):
        changes["pose"] = mirrored_name(box["pose"])

    location = box.get("location")
    is_kitti = isinstance(location, list) and len(location) == 3 and "rotation_y" in box
    has_place = is_kitti and location not in _UNKNOWN_LOCATIONS and any(box.get("dimensions") or ())
    if has_place:
        x, y, z = box["location"]
        changes["location"] = [-x, y, z]
        for name in _KITTI_ANGLES:
            if isinstance(box.get(name), float) and abs(box[name]) <= math.tau:  # -10 is unknown.
                changes[name] = math.remainder(math.pi - box[name], math.tau)
    return box | changes


def without_lost_points(keypoint: Document) -> Document:
    """Returns stored keypoints in which a point that has left the image is flagged as absent."""
    flags = keypoint.get(VISIBILITY)
    if not isinstance(flags, list) or len(flags) != len(keypoint["points"]):
        return keypoint

    is_lost = np.isnan(keypoint["points"]).any(axis=1)
    kept = [UNLABELLED if lost else flag for flag, lost in zip(flags, is_lost, strict=True)]
    return keypoint | {VISIBILITY: kept}


def without_lost_kind(outline: Document, lines: Sequence[Points]) -> Document:
    """Returns a stored outline that is called a rotated box or an ellipse only if it still is one.

    Args:
        lines: Its points now, in pixels.
    """
    recognise = _RECOGNISERS.get(str(outline.get(SHAPE)))
    if recognise is None or (len(lines) == 1 and recognise(lines[0].tolist())):
        return outline
    return {name: value for name, value in outline.items() if name != SHAPE}
