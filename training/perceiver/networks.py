"""The perceiver's networks. Users run them as one ONNX file, so only the recipe needs this.

The names of their layers are the keys of their saved weights, and name the ONNX file's nodes.
"""

import timm
import torch
from torch import Tensor, nn

from agenticvision.vision.kinds import LEARNED_KINDS, Kind
from agenticvision.vision.perceiver.inputs import NATIVE_PATCHES, TONE_SHARES

PATCH_KINDS: tuple[Kind, ...] = ("noise", "motion_blur", "defocus_blur", "jpeg", "rain")
SCENE_KINDS: tuple[Kind, ...] = ("rain", "haze", "low_light")
# Chosen on development photos and clips, to trade false alarms against misses.
OFFSETS: dict[Kind, float] = {"noise": -0.3, "motion_blur": 0.1, "jpeg": 0.3}
BACKBONE = "resnet18.a1_in1k"

_POOLED_CHANNELS = 64 + 128 + 256 + 512  # Of the backbone's four stages.
_IMAGENET_MEAN = 114
_IMAGENET_DEVIATION = 57.5


def _convolutions(in_channels: int, *layers: tuple[int, int, int]) -> nn.Sequential:
    """Stacks convolutions, each given as (channels, kernel, stride)."""
    modules: list[nn.Module] = []
    for channels, kernel, stride in layers:
        padding = (kernel - 1) // 2
        convolution = nn.Conv2d(in_channels, channels, kernel, stride, padding, bias=False)
        modules += [convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
        in_channels = channels
    return nn.Sequential(*modules)


class PatchNet(nn.Module):
    """Describes the fine detail of one patch."""

    EMBEDDING = 96

    def __init__(self) -> None:
        super().__init__()
        self.fine = _convolutions(3, (32, 4, 2), (48, 3, 2), (48, 3, 1), (96, 3, 2))
        self.coarse = _convolutions(96, (96, 3, 1), (128, 3, 2))
        self.mix = nn.Sequential(
            nn.Linear(96 + 128 + 4, 192), nn.SiLU(), nn.Linear(192, self.EMBEDDING), nn.SiLU()
        )
        self.levels = nn.Linear(self.EMBEDDING, len(PATCH_KINDS))

    def forward(self, patches: Tensor, scales: Tensor) -> Tensor:
        """Embeds uint8 patches shaped (N, H, W, 3). `self.levels` turns that into a rating.

        `scales` is (N, 2): the image's `log_zoom`, and 1 for a patch at the standard size.
        """
        pixels = patches.permute(0, 3, 1, 2).float()
        colour = pixels.mean((2, 3), keepdim=True)

        # Dark and hazy patches hold the same evidence at a lower contrast.
        contrast = (pixels - colour).abs().mean((1, 2, 3), keepdim=True) + 6
        fine = self.fine((pixels - colour) / contrast)

        brightness = colour.mean(1).flatten(1) / 64 - 2
        log_contrast = 2 * (contrast.flatten(1).log() - 3)
        pooled = [fine.mean((2, 3)), self.coarse(fine).mean((2, 3))]
        embedding: Tensor = self.mix(torch.cat([*pooled, brightness, log_contrast, scales], 1))
        return embedding


class DetailRater(nn.Module):
    """Weighs an image's patches together: one sharp subject makes a blurred background fine."""

    def __init__(self) -> None:
        super().__init__()
        self.patch = PatchNet()
        evidence = 2 * (PatchNet.EMBEDDING + 3 * len(PATCH_KINDS)) + 1
        self.head = nn.Sequential(
            nn.Linear(evidence, 128), nn.SiLU(), nn.Dropout(0.1), nn.Linear(128, len(PATCH_KINDS))
        )

    def forward(self, patches: Tensor, log_zoom: Tensor) -> tuple[Tensor, Tensor]:
        """Returns each image's levels, and each patch's own."""
        images, count = patches.shape[:2]
        indices = torch.arange(count, device=patches.device)
        is_standard = (indices >= NATIVE_PATCHES).float().expand(images, count)
        scales = torch.stack([log_zoom[:, None].expand(images, count), is_standard], 2)

        embeddings = self.patch(patches.flatten(0, 1), scales.flatten(0, 1))
        return self.rate(embeddings.reshape(images, count, -1), log_zoom)

    def rate(self, embeddings: Tensor, log_zoom: Tensor) -> tuple[Tensor, Tensor]:
        """Does the same from the patches' embeddings."""
        votes = self.patch.levels(embeddings)

        evidence = [log_zoom[:, None]]
        for group in (slice(NATIVE_PATCHES), slice(NATIVE_PATCHES, None)):
            group_votes = votes[:, group]
            evidence.append(embeddings[:, group].mean(1))
            evidence += [group_votes.mean(1), group_votes.amin(1), group_votes.amax(1)]
        return votes.mean(1) + self.head(torch.cat(evidence, 1)), votes


class SceneRater(nn.Module):
    """Sees weather and light in the thumbnail, through a ResNet-18 that ImageNet has taught."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        resnet = timm.create_model(BACKBONE, pretrained=pretrained)
        stem = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, resnet.layer1)
        self.early = nn.ModuleList([stem, resnet.layer2]).requires_grad_(False)
        self.late = nn.ModuleList([resnet.layer3, resnet.layer4])

        tone_count = 2 * len(TONE_SHARES)
        self.looks = nn.Sequential(
            nn.BatchNorm1d(_POOLED_CHANNELS), nn.Dropout(0.3), nn.Linear(_POOLED_CHANNELS, 64)
        )
        self.tones = nn.Sequential(nn.Linear(tone_count, 128), nn.SiLU(), nn.Linear(128, 64))
        self.head = nn.Sequential(
            nn.SiLU(), nn.Linear(128, 64), nn.SiLU(), nn.Linear(64, len(SCENE_KINDS))
        )

    def forward(self, thumbnails: Tensor, tones: Tensor) -> Tensor:
        pixels = thumbnails.permute(0, 3, 1, 2).float()
        features = (pixels - _IMAGENET_MEAN) / _IMAGENET_DEVIATION

        pooled = []
        for stage in (*self.early, *self.late):
            features = stage(features)
            pooled.append(features.mean((2, 3)).float())
        return self.rate(torch.cat(pooled, 1), tones)

    def rate(self, features: Tensor, tones: Tensor) -> Tensor:
        """Turns the backbone's pooled features and the tones into levels."""
        evidence = [self.looks(features), self.tones(8 * tones - 4)]
        levels: Tensor = self.head(torch.cat(evidence, 1))
        return levels


class Perceiver(nn.Module):
    """Turns a batch of `PerceiverInputs` into a level for each of `LEARNED_KINDS`."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.scene = SceneRater(pretrained)
        self.detail = DetailRater()

    def forward(
        self, thumbnail: Tensor, tones: Tensor, patches: Tensor, log_zoom: Tensor
    ) -> Tensor:
        scene_levels = self.scene(thumbnail, tones)
        detail_levels, _ = self.detail(patches, log_zoom)
        scene = dict(zip(SCENE_KINDS, scene_levels.unbind(1), strict=True))
        detail = dict(zip(PATCH_KINDS, detail_levels.unbind(1), strict=True))

        # Rain shows as a wet scene or as thin streaks, and either is enough.
        levels = scene | detail | {"rain": torch.maximum(scene["rain"], detail["rain"])}
        return torch.stack([levels[kind] + OFFSETS.get(kind, 0) for kind in LEARNED_KINDS], 1)
