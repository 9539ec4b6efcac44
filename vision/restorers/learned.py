"""The bundled networks as functions from pixels to pixels."""

from functools import cache
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

from agenticvision.core.devices import fast_precision, torch_device
from agenticvision.core.weights import bundled
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.restorers.networks import DetailNet, ToneNet
from agenticvision.vision.restorers.tensors import from_batch, to_batch

_STRIP_PIXELS = 1 << 20


@torch.inference_mode()
def restore_detail(pixels: Pixels, job: str) -> Pixels:
    """Does one of `DetailNet.JOBS`."""
    device = torch_device()
    network = _load(DetailNet, "detail", device)
    job_index = torch.tensor([DetailNet.JOBS.index(job)], device=device)

    height, width = pixels.shape[:2]
    padding = (0, -width % DetailNet.SIZE_MULTIPLE, 0, -height % DetailNet.SIZE_MULTIPLE)
    with fast_precision(device):
        padded = F.pad(to_batch(pixels, device), padding, "replicate")
        restored = network(padded, job_index)
    return from_batch(restored[..., :height, :width])


@torch.inference_mode()
def restore_tone(pixels: Pixels, job: str) -> Pixels:
    """Does one of `ToneNet.JOBS`."""
    device = torch_device()
    network = _load(ToneNet, "tone", device)
    job_index = torch.tensor([ToneNet.JOBS.index(job)], device=device)

    thumbnail = resize(pixels, ToneNet.THUMBNAIL, ToneNet.THUMBNAIL)
    curves = network.read_curves(to_batch(thumbnail, device), job_index)

    # Stretched down the image now and across it strip by strip, which bounds the memory.
    height, width = pixels.shape[:2]
    curves = F.interpolate(curves, (height, curves.shape[3]), mode="bilinear")
    strip_height = max(_STRIP_PIXELS // width, 1)

    strips = []
    for top in range(0, height, strip_height):
        rows = slice(top, top + strip_height)
        restored = ToneNet.apply_curves(to_batch(pixels[rows], device), curves[:, :, rows])
        strips.append(from_batch(restored))
    return np.concatenate(strips)


@cache
def _load(architecture: type[nn.Module], name: str, device: torch.device) -> Any:
    network = architecture()
    network.load_state_dict(load_file(bundled(f"{name}.safetensors")))
    return network.to(device).to(memory_format=torch.channels_last).eval()
