"""The network that rates degradations. `training/perceiver.py` is its recipe."""

import torch
from torch import Tensor, nn

from agenticvision.vision.kinds import LEARNED_KINDS
from agenticvision.vision.perceiver.glimpses import PATCHES_PER_SCALE


def _stack(*layers: tuple[int, int, int]) -> nn.Sequential:
    """Convolutions, each given as (channels, kernel, stride)."""
    modules: list[nn.Module] = []
    before = 3
    for channels, kernel, stride in layers:
        convolution = nn.Conv2d(before, channels, kernel, stride, (kernel - 1) // 2, bias=False)
        modules += [convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
        before = channels
    return nn.Sequential(*modules)


class PerceiverNet(nn.Module):
    """Batches of `Glimpses` in, a level for each of `LEARNED_KINDS` out."""

    def __init__(self) -> None:
        super().__init__()
        self.detail = _stack((32, 4, 2), (48, 3, 2), (48, 3, 1), (96, 3, 2), (96, 3, 1))
        self.scene = _stack((16, 4, 2), (32, 3, 2), (64, 3, 2), (64, 3, 2))
        self.head = nn.Sequential(
            nn.Linear(4 * 96 + 2 * 64 + 1, 256), nn.SiLU(), nn.Linear(256, len(LEARNED_KINDS))
        )

    def forward(self, thumbnails: Tensor, patches: Tensor, log_zoom: Tensor) -> Tensor:
        patches = patches.flatten(0, 1).permute(0, 3, 1, 2).float()
        patches = patches - patches.mean((2, 3), keepdim=True)
        # Dark and hazy patches hold the same evidence at a lower contrast.
        patches = patches / (patches.abs().mean((1, 2, 3), keepdim=True) + 8)
        detail = self.detail(patches).mean((2, 3)).reshape(-1, 2, PATCHES_PER_SCALE, 96)
        scene = self.scene(thumbnails.permute(0, 3, 1, 2) / 64 - 2)
        evidence = [
            detail.mean(2).flatten(1), detail.amax(2).flatten(1),
            scene.mean((2, 3)), scene.amax((2, 3)), log_zoom[:, None],
        ]  # fmt: skip
        levels: Tensor = self.head(torch.cat(evidence, 1))
        return levels.float()
