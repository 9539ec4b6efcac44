"""What the recipes share: photos, random faults and the training loop."""

import argparse
import copy
import logging
import math
import time
from collections.abc import Callable, Sequence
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
    parser.add_argument("--minutes", type=float, default=10)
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
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    minutes: float,
    learning_rate: float,
    weight_decay: float = 0.0,
) -> None:
    """Lowers `next_loss` for a fixed time, on a cosine schedule that ends with it."""
    network.train()
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=weight_decay, fused=True
    )
    start = time.monotonic()
    losses: list[float] = []
    while (done := (time.monotonic() - start) / (60 * minutes)) < 1:
        warm_up = min((len(losses) + 1) / 100, 1)
        optimizer.param_groups[0]["lr"] = (
            learning_rate * warm_up * math.cos(done * math.pi / 2) ** 2
        )
        loss = next_loss()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
        if len(losses) % 200 == 0:
            logger.info(
                "%3.0f%%  step %d  loss %.4f", 100 * done, len(losses), np.mean(losses[-200:])
            )
    network.eval()


def save(network: nn.Module, path: Path) -> None:
    """Saves at half precision, which halves the repository's weight and changes no verdict."""
    tensors = copy.deepcopy(network).half().state_dict()
    save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, path)
    logger.info("Saved %s", path)
