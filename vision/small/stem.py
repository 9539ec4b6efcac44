"""ResNet's first layer, rearranged so that it no longer takes half of the time at 8 bits."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from agenticvision.vision.learning.tensors import COLOUR_SPREAD, MEAN_COLOUR, as_image_batch

_GREY = 114
_BATCH_NORM_EPSILON = 1e-5


class Stem(nn.Module):
    """Normalises colours, convolves and applies the batch norm, all in one convolution.

    Runtimes are slow on three channels, so each square of four pixels becomes one of twelve.
    """

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(12, 64, 4)

    def load_resnet(self, weights: Mapping[str, Tensor]) -> None:
        gains = weights["bn1.weight"] / (weights["bn1.running_var"] + _BATCH_NORM_EPSILON).sqrt()
        kernels = weights["conv1.weight"].permute(0, 2, 3, 1) * gains[:, None, None, None]
        kernels = kernels / (255 * torch.tensor(COLOUR_SPREAD))

        off_grey = kernels.sum(dim=(1, 2)) @ (_GREY - 255 * torch.tensor(MEAN_COLOUR))
        bias = weights["bn1.bias"] - gains * weights["bn1.running_mean"] + off_grey

        even_kernels = functional.pad(kernels, (0, 0, 1, 0, 1, 0))
        self.convolution.load_state_dict(
            {"weight": as_image_batch(_in_squares(even_kernels)), "bias": bias}
        )

    def forward(self, pixels: Tensor) -> Tensor:
        """Takes RGB bytes shaped (N, height, width, 3)."""
        padded = functional.pad(pixels, (0, 0, 4, 2, 4, 2), value=_GREY)
        return self.convolution(as_image_batch(_in_squares(padded)) - _GREY).relu_()


def _in_squares(pixels: Tensor) -> Tensor:
    """Turns (N, height, width, 3) into (N, height / 2, width / 2, 12)."""
    count, height, width, _ = map(int, pixels.shape)
    pairs = pixels.reshape(count, height // 2, 2, width // 2, 6)
    return pairs.transpose(2, 3).reshape(count, height // 2, width // 2, 12)
