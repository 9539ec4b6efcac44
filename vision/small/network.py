"""Three stages of ResNet-18, under a head that predicts a box from every cell of one grid.

It is FCOS with a single level. torchvision's has group norms, which cannot be folded for 8 bits.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18
from torchvision.ops import Conv2dNormActivation

from agenticvision.vision.small.stem import Stem
from agenticvision.vision.small.weights import RESNET

STRIDE = 8

_WIDTH = 96
_FIRST_CLASS = 5  # Among the outputs, after the presence and the reach to a box's four sides.
_FIRST_PRESENCE_LOGIT = -4.0
_USUAL_REACH = 2 * STRIDE
_GREATEST_LOG_REACH = 6.0
_SHARPNESS = 1.5  # The focal loss leaves background at 0.05 or so, where nothing ever is.


class Cells(NamedTuple):
    """What each cell of the grid predicts, in pixels. The first two axes are images and cells.

    Attributes:
        presence: The logit of the overlap that its box is expected to have with a true one.
        classes: The logits of the classes, given that there is an object.
        centres: The cell's own place. It has no axis for images.
    """

    presence: Tensor
    classes: Tensor
    corners: Tensor
    centres: Tensor


class SmallNetwork(nn.Module):
    """Takes RGB bytes shaped (N, height, width, 3), whose sides are multiples of 16.

    Attributes:
        class_offsets: Added to the classes' logits when it detects, but not when it trains.
    """

    class_offsets: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("class_offsets", torch.zeros(classes))
        self.stem = Stem()
        self.resnet = resnet18()
        del self.resnet.conv1, self.resnet.bn1, self.resnet.layer4, self.resnet.fc
        for layer in self._frozen_layers():
            layer.requires_grad_(False)

        self.fine = Conv2dNormActivation(128, _WIDTH, 1)
        self.coarse = Conv2dNormActivation(256, _WIDTH, 1)
        self.context = nn.Sequential(  # It sees enough of the image for large objects.
            Conv2dNormActivation(_WIDTH, _WIDTH, dilation=2),
            Conv2dNormActivation(_WIDTH, _WIDTH, dilation=4),
        )
        self.head = nn.Sequential(
            Conv2dNormActivation(_WIDTH, _WIDTH), Conv2dNormActivation(_WIDTH, _WIDTH)
        )

        self.output = nn.Conv2d(_WIDTH, _FIRST_CLASS + classes, 1)
        nn.init.normal_(self.output.weight, std=0.01)
        assert self.output.bias is not None
        nn.init.zeros_(self.output.bias)
        nn.init.constant_(self.output.bias[:1], _FIRST_PRESENCE_LOGIT)

    def load_backbone(self) -> None:
        """Loads ImageNet's weights."""
        weights = load_file(RESNET.fetch() / "model.safetensors")
        self.stem.load_resnet(weights)
        self.resnet.load_state_dict({name: weights[name] for name in self.resnet.state_dict()})

    def take_over(
        self, weights: Mapping[str, Tensor], old_classes: Sequence[str], classes: Sequence[str]
    ) -> None:
        """Loads an earlier network, with the outputs of those classes that it had too."""
        rows = {row: row for row in range(_FIRST_CLASS)}
        for index, name in enumerate(classes):
            if name in old_classes:
                rows[_FIRST_CLASS + index] = _FIRST_CLASS + old_classes.index(name)

        outputs = self.output.state_dict(prefix="output.")
        for name, values in outputs.items():
            values[list(rows)] = weights[name][list(rows.values())]
        self.load_state_dict({**weights, **outputs, "class_offsets": self.class_offsets})

    def train(self, mode: bool = True) -> "SmallNetwork":
        super().train(mode)
        for layer in self._frozen_layers():
            layer.eval()
        return self

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the first image's scores for each class, and its corners as shares of it."""
        cells = self.cells(pixels)
        presence = (_SHARPNESS * cells.presence[0, :, None]).sigmoid()
        scores = presence * (cells.classes[0] + self.class_offsets).softmax(dim=1)

        height, width = pixels.shape[1:3]
        return scores, cells.corners[0] / scores.new_tensor([int(width), int(height)] * 2)

    def cells(self, pixels: Tensor) -> Cells:
        resnet = self.resnet
        fine = resnet.layer2(resnet.layer1(resnet.maxpool(self.stem(pixels))))

        coarse = self.coarse(resnet.layer3(fine))
        coarse = functional.interpolate(coarse + self.context(coarse), scale_factor=2)
        features = self.head(self.fine(fine) + coarse)

        with torch.autocast(pixels.device.type, enabled=False):  # Boxes need all their bits.
            grid = self.output(features.float())
        outputs = grid.flatten(2).transpose(1, 2)

        centres = _cell_centres(grid)
        reach = _USUAL_REACH * outputs[..., 1:_FIRST_CLASS].clamp(max=_GREATEST_LOG_REACH).exp()
        corners = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=2)
        return Cells(outputs[..., 0], outputs[..., _FIRST_CLASS:], corners, centres)

    def _frozen_layers(self) -> list[nn.Module]:
        """They see only edges and colours, and learning in them would cost 40% more time."""
        return [self.stem, self.resnet.layer1]


def _cell_centres(grid: Tensor) -> Tensor:
    rows, columns = map(int, grid.shape[2:])
    places = np.indices((rows, columns), np.float32).reshape(2, -1)[::-1].T
    return torch.from_numpy((places + 0.5) * STRIDE).to(grid.device)
