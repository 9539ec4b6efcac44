"""The two bundled restoration networks. `training/restorers/` holds their recipes.

Both take and return batches shaped (N, 3, H, W) on the scale 0 to 1, and are told what to do by
an index into their `JOBS`. The names of their layers are the keys of the bundled weights.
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

        steering = 3 * self.steering[job][..., None, None]
        gain, bias = steering.to(hidden.dtype).unbind(1)
        steered = torch.addcmul(bias, hidden, 1 + gain).relu_()
        return features.add(self.second(steered), alpha=0.5)


class DetailNet(nn.Module):
    """A U-Net for faults of fine detail. It works at half size and below, which keeps it quick."""

    JOBS = ("noise", "motion_blur", "defocus_blur", "jpeg", "rain", "upscale_x2", "upscale_x4")
    SIZE_MULTIPLE = 16
    _WIDTHS = (32, 64, 96, 128)

    def __init__(self) -> None:
        super().__init__()
        folded_channels = 12  # Two by two pixels of three colours.
        steps = list(pairwise(self._WIDTHS))

        self.enter = nn.Conv2d(folded_channels, self._WIDTHS[0], 3, padding=1)
        self.encoders = self._blocks_by_level()
        self.decoders = self._blocks_by_level()
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in steps)
        self.up = nn.ModuleList(nn.ConvTranspose2d(coarse, fine, 2, 2) for fine, coarse in steps)
        self.leave = nn.Conv2d(self._WIDTHS[0], folded_channels, 3, padding=1)

    def _blocks_by_level(self) -> nn.ModuleList:
        levels = [nn.ModuleList([_Block(width, len(self.JOBS))]) for width in self._WIDTHS]
        return nn.ModuleList(levels)

    def forward(self, images: Tensor, job: Tensor) -> Tensor:
        folded = F.pixel_unshuffle(4 * images - 2, 2).contiguous(memory_format=torch.channels_last)
        features = self._through_level(0, self.enter(folded), job)
        change = self.leave(features)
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
    _CELL = 16  # Pixels of the thumbnail to a cell of the grid of curves.
    _QUANTILES = (0, 0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999, 1)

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
            nn.Linear(2 * width + 2 * len(self._QUANTILES) + len(self.JOBS), 192), nn.SiLU(),
            nn.Linear(192, 192), nn.SiLU(),
            nn.Linear(192, width),
        )  # fmt: skip
        self.spread = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(4))
        self.curves = nn.Conv2d(width, 9, 1)

    def forward(self, images: Tensor, job: Tensor) -> Tensor:
        return self.apply_curves(images, self.read_curves(images, job))

    def read_curves(self, thumbnails: Tensor, job: Tensor) -> Tensor:
        """Returns the curves' nine parameters on an 8 by 8 grid."""
        extremes = torch.stack(thumbnails.aminmax(dim=1), 1)  # The darkest and brightest channel.
        cells = self._describe_cells(thumbnails, extremes)
        overall = self._describe_image(cells, extremes, job)

        cells = cells + overall[..., None, None]
        for convolution in self.spread:
            cells = cells + convolution(F.silu(cells))
        curves = 0.3 * self.curves(cells)

        # Darkness is undone by one curve for the whole image, so lamps get no dark rings.
        is_low_light = (job == self.JOBS.index("low_light"))[:, None, None, None]
        smoothed = F.avg_pool2d(curves, 3, 1, 1, count_include_pad=False)
        return torch.where(is_low_light, curves.mean((2, 3), keepdim=True), smoothed)

    def _describe_cells(self, thumbnails: Tensor, extremes: Tensor) -> Tensor:
        rows = torch.linspace(0, 1, self.THUMBNAIL, device=thumbnails.device)[:, None]
        heights = rows.expand_as(extremes[:, :1])
        inputs = 4 * torch.cat([thumbnails, extremes, heights], 1) - 2

        # The darkest and brightest pixel of a cell bound its veil and its gain.
        lowest = -F.max_pool2d(-inputs[:, 3:], self._CELL)
        highest = F.max_pool2d(inputs[:, 3:], self._CELL)
        return torch.cat([self.local(inputs), lowest, highest], 1)

    def _describe_image(self, cells: Tensor, extremes: Tensor, job: Tensor) -> Tensor:
        last_rank = self.THUMBNAIL**2 - 1
        ranks = [round(share * last_rank) for share in self._QUANTILES]
        quantiles = extremes.flatten(2).sort().values[..., ranks].flatten(1)

        evidence = [
            cells.mean((2, 3)),
            cells.amax((2, 3)),
            8 * quantiles.sqrt() - 5,
            2 * F.one_hot(job, len(self.JOBS)),
        ]
        return self.overall(torch.cat(evidence, 1))

    @staticmethod
    def apply_curves(images: Tensor, curves: Tensor) -> Tensor:
        """Stretches a grid of curves over the images, and maps each pixel through its own."""
        curves = F.interpolate(curves, images.shape[2:], mode="bilinear")
        exposure, bend, knee, toe, fade, shadow_fade, veil = curves.split([1] * 6 + [3], 1)

        brightness = images.amax(1, keepdim=True) + 0.02
        depth = -0.3 * brightness.log()  # 0 in the highlights, and about 1 in the shadows.
        log_gain = (exposure + depth * (bend + knee * depth)).clamp(max=5)
        gain = log_gain.exp() + 0.1 * toe / brightness

        # Colour may grow less than brightness, since in the shadows it is mostly noise and tint.
        colour = images - images.mean(1, keepdim=True)
        faded = images - (0.3 * fade + shadow_fade * depth.square()).clamp(max=1) * colour

        # The veil is mostly grey, so that colours do not drift.
        return faded * gain - 0.5 * veil.mean(1, keepdim=True) - 0.05 * veil
