"""What DETR and SigLIP see in an image. It depends on no class, so it is computed only once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats

FEATURES_IDENTITY = "adapted-features-1"
"""Names the store of features. It must change whenever their meaning does."""
MOST_CROPS = 12

_QUERIES_SHAPE = (100, 256)
_CROPS_SHAPE = (MOST_CROPS, 768)


@dataclass(frozen=True, eq=False)
class Features:
    """One image's features.

    Attributes:
        queries: DETR's last vector for each of its queries.
        crops: SigLIP's vector for a crop of each of the likeliest objects.
        crop_rows: For each query, the row in `crops` that shows its object. If none does, it
            is the row after the last.
    """

    queries: Floats
    crops: Floats
    crop_rows: NDArray[np.int64]

    @property
    def looks(self) -> Floats:
        """The vector of each query's crop, or zeros where it has none."""
        blank = np.zeros((1, self.crops.shape[1]), np.float32)
        return np.concatenate([self.crops, blank])[self.crop_rows]

    def packed(self) -> Floats:
        """Returns them as one vector, which is as long for every image and fits 16 bits."""
        crops = np.zeros(_CROPS_SHAPE, np.float32)
        crops[: len(self.crops)] = self.crops
        rows = self.crop_rows.astype(np.float32)
        return np.concatenate([self.queries.ravel(), crops.ravel(), rows])

    @classmethod
    def unpacked(cls, vector: Floats) -> "Features":
        ends = np.cumsum([np.prod(_QUERIES_SHAPE), np.prod(_CROPS_SHAPE)])
        queries, crops, crop_rows = np.split(vector, ends)
        return cls(
            queries.reshape(_QUERIES_SHAPE), crops.reshape(_CROPS_SHAPE), crop_rows.astype(np.int64)
        )
