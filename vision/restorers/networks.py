"""The two bundled restoration networks. `training/restorers.py` is their recipe.

Both take and return batches shaped (N, 3, H, W) on the scale 0 to 1, and are told which
degradation to remove by its index in their `KINDS`.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from agenticvision.vision.kinds import Kind


class _Block(nn.Module):
    """A residual block whose channels are turned up or down for each degradation."""

    def __init__(self, width: int, kinds: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        self.steering = nn.Parameter(torch.zeros(kinds, 2, width))

    def forward(self, features: Tensor, kind: Tensor) -> Tensor:
        hidden = self.first(features)
        gain, bias = (3 * self.steering[kind][..., None, None]).to(hidden.dtype).unbind(1)
        return features + 0.5 * self.second(F.relu(torch.addcmul(bias, hidden, 1 + gain)))


class DetailNet(nn.Module):
    """A U-Net for faults of fine detail. It works at half size and below, which keeps it quick."""

    KINDS: tuple[Kind, ...] = (
        "noise", "motion_blur", "defocus_blur", "jpeg", "rain", "low_resolution",
    )  # fmt: skip
    SIZE_MULTIPLE = 8

    def __init__(self) -> None:
        super().__init__()
        widths = (32, 64, 96)
        self.enter = nn.Conv2d(12, widths[0], 3, padding=1)
        self.blocks = nn.ModuleList(
            _Block(widths[depth], len(self.KINDS)) for depth in (0, 1, 2, 2, 1, 0)
        )
        self.down = nn.ModuleList(nn.Conv2d(widths[i], widths[i + 1], 2, 2) for i in (0, 1))
        self.up = nn.ModuleList(nn.Conv2d(widths[i + 1], 4 * widths[i], 1) for i in (0, 1))
        self.leave = nn.Conv2d(widths[0], 12, 3, padding=1)

    def forward(self, images: Tensor, kind: Tensor) -> Tensor:
        half = self.blocks[0](self.enter(F.pixel_unshuffle(4 * images - 2, 2)), kind)
        quarter = self.blocks[1](self.down[0](half), kind)
        eighth = self.blocks[3](self.blocks[2](self.down[1](quarter), kind), kind)
        quarter = self.blocks[4](quarter + F.pixel_shuffle(self.up[1](eighth), 2), kind)
        half = self.blocks[5](half + F.pixel_shuffle(self.up[0](quarter), 2), kind)
        return images + 0.1 * F.pixel_shuffle(self.leave(half), 2).float()


class ToneNet(nn.Module):
    """Undoes haze and darkness with smooth tone curves that it reads off a thumbnail.

    It never draws detail, so it makes no halos, and large images cost little more than small.
    """

    KINDS: tuple[Kind, ...] = ("haze", "low_light")
    THUMBNAIL = 64

    def __init__(self) -> None:
        super().__init__()
        width = 48
        self.local = nn.Sequential(
            nn.Conv2d(5, 24, 3, 2, 1), nn.SiLU(),
            nn.Conv2d(24, width, 3, 2, 1), nn.SiLU(),
            nn.Conv2d(width, width, 3, 2, 1), nn.SiLU(),
        )  # fmt: skip
        self.overall = nn.Sequential(
            nn.Linear(2 * width + 3 * 9 + len(self.KINDS), 128), nn.SiLU(),
            nn.Linear(128, 128), nn.SiLU(),
            nn.Linear(128, width),
        )  # fmt: skip
        self.curves = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1, padding_mode="replicate"), nn.SiLU(),
            nn.Conv2d(width, 6, 1),
        )  # fmt: skip

    def forward(self, images: Tensor, kind: Tensor) -> Tensor:
        return self.apply_curves(images, self.read_curves(images, kind))

    def read_curves(self, images: Tensor, kind: Tensor) -> Tensor:
        """The curves' six parameters on an 8 by 8 grid."""
        small = F.adaptive_avg_pool2d(images, self.THUMBNAIL)
        rows = torch.linspace(0, 1, self.THUMBNAIL, device=small.device)[:, None]
        darkest = small.amin(1, keepdim=True)
        local = self.local(4 * torch.cat([small, darkest, rows.expand_as(darkest)], 1) - 2)
        shares = torch.tensor([0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1], device=small.device)
        quantiles = small.flatten(2).quantile(shares, dim=2).permute(1, 0, 2).flatten(1)
        summary = [local.mean((2, 3)), local.amax((2, 3)), 4 * quantiles - 2]
        overall = self.overall(torch.cat([*summary, 2 * F.one_hot(kind, len(self.KINDS))], 1))
        curves: Tensor = self.curves(local + overall[..., None, None])
        return curves.float()

    @staticmethod
    def apply_curves(images: Tensor, curves: Tensor) -> Tensor:
        curves = F.interpolate(curves, images.shape[2:], mode="bilinear")
        gain, bend, lift, veil = curves.split([1, 1, 1, 3], 1)
        brightness = images.amax(1, keepdim=True) + 0.02
        veil = veil.mean(1, keepdim=True) + 0.1 * veil  # Mostly grey, so that colours do not drift.
        return images * (gain - 0.3 * bend * brightness.log()).exp() + 0.2 * lift - 0.5 * veil
