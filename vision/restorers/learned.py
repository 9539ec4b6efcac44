"""The bundled networks as functions from pixels to pixels."""

from functools import cache
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from agenticvision.core.libraries import fast_precision, torch_device
from agenticvision.core.weights import bundled
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.restorers.networks import DetailNet, ToneNet
from agenticvision.vision.restorers.tool import in_tiles

_STRIP_PIXELS = 1 << 20


@torch.inference_mode()
def restore_detail(pixels: Pixels, kind: Kind) -> Pixels:
    network, device = _load(DetailNet, "detail"), torch_device()
    index = torch.tensor([DetailNet.KINDS.index(kind)], device=device)

    def restore_tile(tile: Pixels) -> Pixels:
        height, width = tile.shape[:2]
        padding = (0, -width % DetailNet.SIZE_MULTIPLE, 0, -height % DetailNet.SIZE_MULTIPLE)
        with fast_precision(device):
            restored = network(F.pad(_to_batch(tile, device), padding, "replicate"), index)
        return _from_batch(restored[..., :height, :width])

    return in_tiles(restore_tile, pixels)


@torch.inference_mode()
def restore_tone(pixels: Pixels, kind: Kind) -> Pixels:
    network, device = _load(ToneNet, "tone"), torch_device()
    thumbnail = _to_batch(resize(pixels, ToneNet.THUMBNAIL, ToneNet.THUMBNAIL), device)
    index = torch.tensor([ToneNet.KINDS.index(kind)], device=device)
    height, width = pixels.shape[:2]
    # Stretched down the image now and across it strip by strip, which bounds the memory.
    curves = network.read_curves(thumbnail, index)
    curves = F.interpolate(curves, (height, curves.shape[3]), mode="bilinear")
    rows = max(_STRIP_PIXELS // width, 1)
    strips = (slice(top, top + rows) for top in range(0, height, rows))
    return np.concatenate(
        [
            _from_batch(ToneNet.apply_curves(_to_batch(pixels[strip], device), curves[:, :, strip]))
            for strip in strips
        ]
    )


def _to_batch(pixels: Pixels, device: torch.device) -> Tensor:
    return torch.tensor(pixels[None], device=device).permute(0, 3, 1, 2) / 255


def _from_batch(batch: Tensor) -> Pixels:
    return (
        (255 * batch[0]).round_().clamp_(0, 255).byte().permute(1, 2, 0).contiguous().cpu().numpy()
    )


@cache
def _load(architecture: type[nn.Module], name: str) -> Any:
    network = architecture()
    network.load_state_dict(load_file(bundled(f"{name}.safetensors")))
    return network.to(torch_device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
