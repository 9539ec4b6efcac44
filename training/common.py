"""What the recipes share: photos, random faults and the training loop."""

import argparse
import copy
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import save_file
from torch import Tensor, nn

from agenticvision.vision.degrade import Degradation
from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels

logger = logging.getLogger("training")


def recipe_arguments(description: str | None) -> argparse.ArgumentParser:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("photos", type=Path, help="a folder of clean photos")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="where to save, instead of vision/weights")
    return parser


def load_photos(folder: Path) -> list[Pixels]:
    return [load_image(path).pixels for path in find_images(folder)]


def random_fault(kind: Kind, rng: Generator, lowest: float = 1.4) -> Degradation:
    return Degradation(kind, rng.uniform(lowest, 4), int(rng.integers(2**32)))


def random_crop(pixels: Pixels, height: int, width: int, rng: Generator) -> Pixels:
    """A crop at a random place, mirrored half the time, with its colours sometimes swapped."""
    top = rng.integers(pixels.shape[0] - height + 1)
    left = rng.integers(pixels.shape[1] - width + 1)
    crop = pixels[top : top + height, left : left + width][:, :: rng.choice([1, -1])]
    return np.ascontiguousarray(crop[..., ::-1] if rng.random() < 0.15 else crop)


def as_batch(images: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


def train(
    rates: Mapping[nn.Module, float],
    next_loss: Callable[[], Tensor],
    steps: int,
    weight_decay: float = 0.0,
) -> None:
    """Lowers `next_loss` on a cosine schedule, with a peak learning rate for each module."""
    groups = [{"params": module.parameters(), "lr": rate} for module, rate in rates.items()]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 100, 1) * math.cos(step / steps * math.pi / 2) ** 2
    )
    parameters = [parameter for module in rates for parameter in module.parameters()]
    losses: list[float] = []
    for step in range(1, steps + 1):
        loss = next_loss()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            logger.info("Step %d of %d, loss %.4f", step, steps, np.mean(losses[-100:]))


def save(network: nn.Module, path: Path) -> None:
    """Saves at half precision, which halves the repository's weight and changes no verdict."""
    tensors = copy.deepcopy(network).half().state_dict()
    save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, path)
    logger.info("Saved %s", path)
