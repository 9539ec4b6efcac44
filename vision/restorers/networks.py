"""The two bundled restoration networks. `training/restorers/` holds their recipes.

Both take and return batches shaped (N, 3, H, W) on the scale 0 to 1, and are told what to do by
an index into their `JOBS`.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from agenticvision.vision.kinds import Kind


class _Block(nn.Module):
    """A residual block whose channels are turned up or down for each job."""

    def __init__(self, width: int, jobs: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        self.steering = nn.Parameter(torch.zeros(jobs, 2, width))

    def forward(self, features: Tensor, job: Tensor) -> Tensor:
        hidden = self.first(features)
        gain, bias = (3 * self.steering[job][..., None, None]).to(hidden.dtype).unbind(1)
        return features.add(self.second(torch.addcmul(bias, hidden, 1 + gain).relu_()), alpha=0.5)


class DetailNet(nn.Module):
    """A U-Net for faults of fine detail. It works at half size and below, which keeps it quick."""

    JOBS = ("noise", "motion_blur", "defocus_blur", "jpeg", "rain", "upscale_x2", "upscale_x4")
    SIZE_MULTIPLE = 16

    def __init__(self) -> None:
        super().__init__()
        widths, depths = (32, 64, 96, 128), (1, 1, 1, 1)
        self.enter = nn.Conv2d(12, widths[0], 3, padding=1)
        self.encoders, self.decoders = (
            nn.ModuleList(
                nn.ModuleList(_Block(width, len(self.JOBS)) for _ in range(depth))
                for width, depth in zip(widths, depths, strict=True)
            )
            for _ in range(2)
        )
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in pairwise(widths))
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairwise(widths))
        self.leave = nn.Conv2d(widths[0], 12, 3, padding=1)

    def forward(self, images: Tensor, job: Tensor) -> Tensor:
        folded = F.pixel_unshuffle(4 * images - 2, 2).contiguous(memory_format=torch.channels_last)
        change = self.leave(self._through_level(0, self.enter(folded), job))
        return images + 0.1 * F.pixel_shuffle(change, 2).float()

    def _through_level(self, level: int, features: Tensor, job: Tensor) -> Tensor:
        for block in self.encoders[level].children():
            features = block(features, job)
        if level < len(self.down):
            coarser = self._through_level(level + 1, self.down[level](features), job)
            features = features + self.up[level](coarser)
        for block in self.decoders[level].children():
            features = block(features, job)
        return features


class ToneNet(nn.Module):
    """Undoes haze and darkness with smooth tone curves that it reads off a thumbnail.

    It never draws detail, so it makes no halos, and large images cost little more than small.
    """

    JOBS: tuple[Kind, ...] = ("haze", "low_light")
    THUMBNAIL = 128
    _SHARES = (0, 0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999, 1)

    def __init__(self) -> None:
        super().__init__()
        width = 64
        self.local = nn.Sequential(
            nn.Conv2d(6, 24, 3, 2, 1), nn.SiLU(),
            nn.Conv2d(24, 48, 3, 2, 1), nn.SiLU(),
            nn.Conv2d(48, width, 3, 2, 1), nn.SiLU(),
            nn.Conv2d(width, width - 6, 3, 2, 1), nn.SiLU(),
        )  # fmt: skip
        self.overall = nn.Sequential(
            nn.Linear(2 * width + 2 * len(self._SHARES) + len(self.JOBS), 192), nn.SiLU(),
            nn.Linear(192, 192), nn.SiLU(),
            nn.Linear(192, width),
        )  # fmt: skip
        self.spread = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(4))
        self.curves = nn.Conv2d(width, 7, 1)

    def forward(self, images: Tensor, job: Tensor) -> Tensor:
        return self.apply_curves(images, self.read_curves(images, job))

    def read_curves(self, thumbnails: Tensor, job: Tensor) -> Tensor:
        """The curves' seven parameters on an 8 by 8 grid."""
        extremes = torch.stack(thumbnails.aminmax(dim=1), 1)
        rows = torch.linspace(0, 1, self.THUMBNAIL, device=thumbnails.device)[:, None]
        seen = 4 * torch.cat([thumbnails, extremes, rows.expand_as(extremes[:, :1])], 1) - 2
        # The darkest and brightest pixel of a cell bound its veil and its gain.
        bounds = [sign * F.max_pool2d(sign * seen[:, 3:], 16) for sign in (-1, 1)]
        local = torch.cat([self.local(seen), *bounds], 1)
        ranks = [round(share * (self.THUMBNAIL**2 - 1)) for share in self._SHARES]
        quantiles = extremes.flatten(2).sort().values[..., ranks].flatten(1)
        summary = [local.mean((2, 3)), local.amax((2, 3)), 8 * quantiles.sqrt() - 5]
        overall = self.overall(torch.cat([*summary, 2 * F.one_hot(job, len(self.JOBS))], 1))
        local = local + overall[..., None, None]
        for convolution in self.spread:
            local = local + convolution(F.silu(local))
        curves = 0.3 * self.curves(local)
        # Darkness is undone by one curve for the whole image, so lamps get no dark rings.
        even = (job == self.JOBS.index("low_light"))[:, None, None, None]
        smooth = F.avg_pool2d(curves, 3, 1, 1, count_include_pad=False)
        return torch.where(even, curves.mean((2, 3), keepdim=True), smooth)

    @staticmethod
    def apply_curves(images: Tensor, curves: Tensor) -> Tensor:
        curves = F.interpolate(curves, images.shape[2:], mode="bilinear")
        gain, bend, toe, lift, veil = curves.split([1, 1, 1, 1, 3], 1)
        brightness = images.amax(1, keepdim=True) + 0.02
        veil = veil.mean(1, keepdim=True) + 0.1 * veil  # Mostly grey, so that colours do not drift.
        gain = (gain - 0.3 * bend * brightness.log()).clamp(max=5).exp() + 0.1 * toe / brightness
        return images * gain + 0.2 * lift - 0.5 * veil
