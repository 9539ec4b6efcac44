"""The Fréchet Inception Distance between two sets of images, on pyiqa's network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from agenticvision.vision.iqa import load_metric
from agenticvision.vision.pixels import Floats, Pixels

_SIDE = 299


def inception_features(images: Sequence[Pixels]) -> Floats:
    """2,048 numbers for each image, prepared as in pyiqa's "clean" mode."""
    import torch

    metric = load_metric("fid")
    batch = torch.from_numpy(np.stack([_resized(pixels) for pixels in images]))
    with torch.inference_mode():
        features = metric.net.model((batch.to(metric.device) - 128) / 128, False, False)[0]
    return features.flatten(1).cpu().numpy()


def _resized(pixels: Pixels) -> Floats:
    planes = (Image.fromarray(pixels[..., channel].astype(np.float32)) for channel in range(3))
    return np.clip(
        [plane.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC) for plane in planes], 0, 255
    )


@dataclass(frozen=True)
class Gaussian:
    mean: NDArray[np.float64]
    covariance: NDArray[np.float64]

    @classmethod
    def fit(cls, batches: Iterable[Floats]) -> "Gaussian":
        """From running sums, so that memory does not grow with the number of images."""
        count, total, products = 0, np.zeros(1), np.zeros((1, 1))
        for batch in batches:
            rows = batch.astype(np.float64)
            count, total, products = (
                count + len(rows),
                total + rows.sum(0),
                products + rows.T @ rows,
            )
        mean = total / count
        return cls(mean, (products - count * np.outer(mean, mean)) / (count - 1))

    def frechet_distance(self, other: "Gaussian") -> float:
        """Through symmetric matrices, which stay stable with fewer images than features."""
        values, vectors = np.linalg.eigh(self.covariance)
        root = vectors * np.sqrt(values.clip(0))
        overlap = np.sqrt(np.linalg.eigvalsh(root.T @ other.covariance @ root).clip(0)).sum()
        spread = np.trace(self.covariance) + np.trace(other.covariance) - 2 * overlap
        return max(float(np.sum((self.mean - other.mean) ** 2) + spread), 0.0)
