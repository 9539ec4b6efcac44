"""An object's mask, and the outline and the tight box that follow from it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from agenticvision.vision.augmentation.regions import POLYGONS, parts_of, region_of
from agenticvision.vision.boxes import Box, Point, pixel_slices

_SPECK_SHARE = 0.02  # Of the largest part. An object behind a pole has several parts.
_OUTLINE_WITHIN = 0.75  # Pixels. It smooths the stairs of a slanted edge.
_LEAST_TIGHT_SHARE = 0.4  # Of the box. A mask that spans less has found only a part of the object.


@dataclass(frozen=True, eq=False)
class Silhouette:
    """The pixels of one object.

    Attributes:
        mask: Has a value for each of the image's pixels in `box`, as FiftyOne's masks do.
        image_size: The image's width and height.
    """

    mask: NDArray[np.bool_]
    box: Box
    image_size: tuple[int, int]

    @property
    def spans_its_box(self) -> bool:
        """Whether the mask reaches over enough of the box to be believed as the whole object."""
        _, _, width, height = cv2.boundingRect(self.mask.astype(np.uint8))
        return bool(width * height >= _LEAST_TIGHT_SHARE * self.mask.size)

    def without_specks(self) -> "Silhouette":
        """Drops the stray pixels, which would stretch its box and litter its outline."""
        count, parts, statistics, _ = cv2.connectedComponentsWithStats(self.mask.astype(np.uint8))
        if count <= 2:  # The first is the background.
            return self

        areas = statistics[1:, cv2.CC_STAT_AREA]
        is_kept = np.array([False, *(areas >= _SPECK_SHARE * areas.max())])
        return replace(self, mask=is_kept[np.asarray(parts, np.int32)])

    def tightened(self) -> "Silhouette":
        """Shrinks the box to the mask, unless the mask is too small a part of it to be believed."""
        left, top, width, height = cv2.boundingRect(self.mask.astype(np.uint8))
        if (height, width) == self.mask.shape or not self.spans_its_box:
            return self

        x, y = np.add(self._corner, (left, top)) / self.image_size
        box_width, box_height = np.divide((width, height), self.image_size)
        box = (float(x), float(y), float(box_width), float(box_height))
        return replace(self, mask=self.mask[top : top + height, left : left + width], box=box)

    def outline(self) -> list[list[Point]]:
        """Returns a ring around each part, in shares of the image. Only the mask has holes."""
        parts = parts_of(region_of(self.mask), POLYGONS)
        filled = shapely.union_all([shapely.Polygon(part.exterior) for part in parts])

        rings = []
        for part in parts_of(filled.simplify(_OUTLINE_WITHIN), POLYGONS):
            corners = shapely.get_coordinates(part.exterior)[:-1] + self._corner
            rings.append([(x, y) for x, y in (corners / self.image_size).tolist()])
        return rings

    @property
    def _corner(self) -> NDArray[np.int64]:
        """The image's column and row at which the mask starts."""
        rows, columns = pixel_slices(self.box, *self.image_size)
        return np.array([columns.start, rows.start])
