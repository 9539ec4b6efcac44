"""Between pixels and the batches that torch's networks take."""

import torch
from torch import Tensor

from agenticvision.vision.pixels import Pixels


def to_batch(pixels: Pixels, device: torch.device) -> Tensor:
    """Returns a batch shaped (1, 3, height, width), on the scale 0 to 1."""
    return torch.tensor(pixels[None], device=device).permute(0, 3, 1, 2) / 255


def from_batch(batch: Tensor) -> Pixels:
    """Returns a batch's first image, rounded and clipped."""
    image = (255 * batch[0].float()).round_().clamp_(0, 255).byte()
    return image.permute(1, 2, 0).contiguous().cpu().numpy()
