"""Turns pixels into what networks take."""

from torch import Tensor

MEAN_COLOUR = (0.485, 0.456, 0.406)
COLOUR_SPREAD = (0.229, 0.224, 0.225)


def as_image_batch(pixels: Tensor) -> Tensor:
    """Turns bytes shaped (N, height, width, 3) into floats shaped (N, 3, height, width)."""
    return pixels.float().permute(0, 3, 1, 2)


def normalised(images: Tensor) -> Tensor:
    """Takes floats from 0 to 255, and returns them as networks trained on ImageNet expect them."""
    mean = 255 * images.new_tensor(MEAN_COLOUR)[:, None, None]
    spread = 255 * images.new_tensor(COLOUR_SPREAD)[:, None, None]
    return (images - mean) / spread
