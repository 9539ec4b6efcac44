"""The bundled networks as functions from pixels to pixels."""

from functools import cache
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

from agenticvision.core.libraries import fast_precision, torch_device
from agenticvision.core.weights import bundled
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.restorers.networks import DetailNet, ToneNet
from agenticvision.vision.restorers.tensors import from_batch, to_batch

_STRIP_PIXELS = 1 << 20


@torch.inference_mode()
def restore_detail(pixels: Pixels, job: str) -> Pixels:
    device = torch_device()
    network = _load(DetailNet, "detail", device)
    index = torch.tensor([DetailNet.JOBS.index(job)], device=device)
    height, width = pixels.shape[:2]
    padding = (0, -width % DetailNet.SIZE_MULTIPLE, 0, -height % DetailNet.SIZE_MULTIPLE)
    with fast_precision(device):
        restored = network(F.pad(to_batch(pixels, device), padding, "replicate"), index)
    return from_batch(restored[..., :height, :width])


@torch.inference_mode()
def restore_tone(pixels: Pixels, job: str) -> Pixels:
    device = torch_device()
    network = _load(ToneNet, "tone", device)
    thumbnail = to_batch(resize(pixels, ToneNet.THUMBNAIL, ToneNet.THUMBNAIL), device)
    index = torch.tensor([ToneNet.JOBS.index(job)], device=device)
    height, width = pixels.shape[:2]
    # Stretched down the image now and across it strip by strip, which bounds the memory.
    curves = network.read_curves(thumbnail, index)
    curves = F.interpolate(curves, (height, curves.shape[3]), mode="bilinear")
    rows = max(_STRIP_PIXELS // width, 1)
    strips = (slice(top, top + rows) for top in range(0, height, rows))
    return np.concatenate(
        [
            from_batch(ToneNet.apply_curves(to_batch(pixels[strip], device), curves[:, :, strip]))
            for strip in strips
        ]
    )


@cache
def _load(architecture: type[nn.Module], name: str, device: torch.device) -> Any:
    network = architecture()
    network.load_state_dict(load_file(bundled(f"{name}.safetensors")))
    return network.to(device).to(memory_format=torch.channels_last).eval()
