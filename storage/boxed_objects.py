"""A stored box with its mask and outlines, and whether those are people's or `segment`'s."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agenticvision.core.files import content_hash
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.shapes import SEGMENTED
from agenticvision.vision.boxes import Box, Point, corners_of

_MASK_ATTRIBUTES = ("mask", "mask_path", SEGMENTED)
_SAME_CORNER = 0.002  # A share of the image.


@dataclass(frozen=True)
class BoxedObject:
    """A stored box, and the outlines that name it."""

    box: Document
    outlines: Sequence[Document]

    @property
    def has_mask(self) -> bool:
        return bool(self.box.get("mask") or self.box.get("mask_path"))

    @property
    def bare_box(self) -> Document:
        """A copy of the box, without its mask."""
        return {name: value for name, value in self.box.items() if name not in _MASK_ATTRIBUTES}

    @property
    def has_model_shape(self) -> bool:
        """Whether its mask and its outline are just as `segment` left them."""
        return SEGMENTED in self.box and str(self.box[SEGMENTED]).startswith(self.shape_digest)

    @property
    def has_own_shape(self) -> bool:
        """Whether somebody gave it a mask or an outline, or has changed the model's since."""
        has_shape = self.has_mask or not all(map(self._only_repeats_box, self.outlines))
        return has_shape and not self.has_model_shape

    @property
    def shape_digest(self) -> str:
        mask_digest = content_hash(self.box.get("mask") or b"")
        points = [outline.get("points") for outline in self.outlines]
        return fingerprint(mask_digest, self.box.get("mask_path"), points)

    def _only_repeats_box(self, outline: Document) -> bool:
        points = [point for ring in outline.get("points") or () for point in ring]
        return repeats_box(points, self.box["bounding_box"])


def repeats_box(points: Sequence[Point], box: Box) -> bool:
    """Many COCO files give each box its own four corners for an outline. Both are in shares."""
    corners = corners_of(box)
    if not len(corners) <= len(points) <= len(corners) + 1:  # The first may close the ring.
        return False
    gaps = np.abs(np.array(corners)[:, None] - points).max(axis=2)
    return bool(max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) <= _SAME_CORNER)


def objects_of(boxes: Sequence[Document], outlines: Sequence[Document]) -> list[BoxedObject]:
    """Pairs stored boxes with the outlines that name them."""
    outlines_by_box = defaultdict(list)
    for outline in outlines:
        outlines_by_box[outline.get(BOX_ID)].append(outline)
    return [BoxedObject(box, outlines_by_box[str(box["_id"])]) for box in boxes]


def without_model_shapes(
    boxes: Sequence[Document], outlines: Sequence[Document]
) -> tuple[list[Document], list[Document]]:
    """Returns the boxes and the outlines without what `segment` has added, and can add again."""
    bare_boxes = {
        str(boxed.box["_id"]): boxed.bare_box
        for boxed in objects_of(boxes, outlines)
        if boxed.has_model_shape
    }
    return (
        [bare_boxes.get(str(box["_id"]), box) for box in boxes],
        [outline for outline in outlines if outline.get(BOX_ID) not in bare_boxes],
    )
