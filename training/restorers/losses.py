"""What makes a restored image good: close in pixels, in structure and in what a network sees."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.perceiver.networks import BACKBONE


def log_error(result: Tensor, target: Tensor, floor: float = 1e-4) -> Tensor:
    """The log makes this a PSNR loss: hard examples do not drown out easy ones."""
    return ((result - target).square().mean((1, 2, 3)) + floor).log().mean()


def ssim(result: Tensor, target: Tensor) -> Tensor:
    """On grey, in 6 px squares."""
    a, b = (images.mean(1, keepdim=True) for images in (result, target))
    moments = F.avg_pool2d(torch.cat([a, b, a * a + b * b, a * b], 1), 6, 2)
    mean_a, mean_b, power, product = moments.unbind(1)
    covariance, variances = product - mean_a * mean_b, power - mean_a**2 - mean_b**2
    return ((2 * covariance + 0.03**2) / (variances + 0.03**2)).mean()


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
        seen, wanted = (self.stages((images - 0.45) / 0.225) for images in (result, target))
        shares = [
            (a - b).float().square().mean((1, 2, 3)) / b.float().square().mean()
            for a, b in zip(seen, wanted, strict=True)
        ]
        return (torch.stack(shares).mean(0) + 0.02).log().mean()
