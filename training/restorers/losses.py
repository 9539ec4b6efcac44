"""What makes a restored image good: close in pixels, in structure and in what a network sees."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.perceiver.networks import BACKBONE

_SSIM_STABILISER = 0.03**2
_IMAGENET_MEAN = 0.45
_IMAGENET_DEVIATION = 0.225
_FEATURE_ERROR_FLOOR = 0.02


def log_error(result: Tensor, target: Tensor, floor: float = 1e-4) -> Tensor:
    """Returns a PSNR loss, in which hard examples do not drown out easy ones."""
    squared_errors = (result - target).square().mean((1, 2, 3))
    return (squared_errors + floor).log().mean()


def ssim(result: Tensor, target: Tensor) -> Tensor:
    """Returns the structural similarity of the grey images, in squares of six pixels."""
    a = result.mean(1, keepdim=True)
    b = target.mean(1, keepdim=True)
    moments = F.avg_pool2d(torch.cat([a, b, a * a + b * b, a * b], 1), 6, 2)
    mean_a, mean_b, power, product = moments.unbind(1)

    covariance = product - mean_a * mean_b
    variances = power - mean_a**2 - mean_b**2
    return ((2 * covariance + _SSIM_STABILISER) / (variances + _SSIM_STABILISER)).mean()


class FeatureError(nn.Module):
    """Compares two batches as an ImageNet network sees them.

    Pixel losses alone settle on a blur wherever detail is uncertain, and detectors need that
    detail. This network is not the default detector's, so it favours none.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stages = timm.create_model(
            BACKBONE, pretrained=True, features_only=True, out_indices=(1, 2, 3)
        )
        self.requires_grad_(False).eval()

    def forward(self, result: Tensor, target: Tensor) -> Tensor:
        relative_errors = []
        for actual, wanted in zip(self._features(result), self._features(target), strict=True):
            squared_errors = (actual - wanted).float().square().mean((1, 2, 3))
            relative_errors.append(squared_errors / wanted.float().square().mean())
        return (torch.stack(relative_errors).mean(0) + _FEATURE_ERROR_FLOOR).log().mean()

    def _features(self, images: Tensor) -> list[Tensor]:
        return self.stages((images - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)
