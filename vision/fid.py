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
    """Returns 2,048 numbers for each image, which is prepared as in pyiqa's "clean" mode."""
    import torch

    metric = load_metric("fid")
    batch = torch.from_numpy(np.stack([_resized(pixels) for pixels in images]))
    normalised = (batch.to(metric.device) - 128) / 128

    with torch.inference_mode():
        # The flags turn the network's own resizing and normalising off.
        features = metric.net.model(normalised, False, False)[0]
    return features.flatten(1).cpu().numpy()


def _resized(pixels: Pixels) -> Floats:
    """Resizes each channel in floats, so that nothing is rounded. The channels come first."""
    planes = []
    for channel in range(3):
        plane = Image.fromarray(pixels[..., channel].astype(np.float32))
        resized = plane.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        planes.append(np.asarray(resized))
    return np.clip(planes, 0, 255)


@dataclass(frozen=True)
class Gaussian:
    """The distribution of a set of images' features."""

    mean: NDArray[np.float64]
    covariance: NDArray[np.float64]

    @classmethod
    def fit(cls, batches: Iterable[Floats]) -> "Gaussian":
        """Fits from running sums, so that memory does not grow with the number of images."""
        count = 0
        total = np.zeros(1)
        products = np.zeros((1, 1))
        for batch in batches:
            rows = batch.astype(np.float64)
            count += len(rows)
            total = total + rows.sum(0)
            products = products + rows.T @ rows

        mean = total / count
        covariance = (products - count * np.outer(mean, mean)) / (count - 1)
        return cls(mean, covariance)

    def frechet_distance(self, other: "Gaussian") -> float:
        """Returns the squared Fréchet distance to `other`.

        It goes through symmetric matrices, which stay stable with fewer images than features.
        """
        eigenvalues, eigenvectors = np.linalg.eigh(self.covariance)
        root = eigenvectors * np.sqrt(eigenvalues.clip(0))
        product_eigenvalues = np.linalg.eigvalsh(root.T @ other.covariance @ root)
        overlap = np.sqrt(product_eigenvalues.clip(0)).sum()

        between_means = np.sum((self.mean - other.mean) ** 2)
        between_spreads = np.trace(self.covariance) + np.trace(other.covariance) - 2 * overlap
        return max(float(between_means + between_spreads), 0.0)
