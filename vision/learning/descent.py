"""Gradient descent that ends after so many steps or on time, and goes on after a kill."""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import count
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from joblib import cpu_count
from torch import Tensor, nn

from agenticvision.core.devices import device_turn, fast_precision
from agenticvision.core.errors import StepFailedError
from agenticvision.core.files import atomic_path
from agenticvision.core.settings import settings

Batch = TypeVar("Batch")

_WARM_UP = 0.04
_LEAST_RATE = 0.02
_SECONDS_BETWEEN_CHECKPOINTS = 20
_MOST_BAD_STEPS = 20


class Descent:
    """Trains a network. The learning rate rises briefly, then falls to nothing at the end.

    Attributes:
        steps: How many it has taken, also before it was interrupted.
        progress: How much of the training is done, from 0 to 1.
    """

    def __init__(
        self,
        network: nn.Module,
        optimiser: torch.optim.Optimizer,
        checkpoint: Path,
        greatest_gradient: float,
    ) -> None:
        self._network = network
        self._optimiser = optimiser
        self._checkpoint = checkpoint
        self._greatest_gradient = greatest_gradient
        self._rates = [group["lr"] for group in optimiser.param_groups]
        self._bad_steps = 0
        self.steps = 0
        self.progress = 0.0

        if checkpoint.exists():
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
            network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            self.steps, self.progress = state["steps"], state["progress"]

    def run(
        self,
        draw_batch: Callable[[np.random.Generator], Batch],
        loss_of: Callable[[Batch], Tensor],
        most_steps: int,
        time_used: Callable[[], float],
        seed: int,
    ) -> Iterator[float]:
        """Yields the progress after each step.

        Args:
            draw_batch: It is called in other threads, with a generator that depends on the step.
            loss_of: Runs the network on a batch.
            most_steps: In all, with those before an interruption.
            time_used: The share that has passed of the time for what is left to do.
            seed: Decides the batches.

        Raises:
            StepFailedError: If the loss keeps being no number.
        """
        first_progress = self.progress
        saved_at = time.monotonic()
        is_on_cpu = next(self._network.parameters()).device.type == "cpu"
        self._network.train()

        threads = 1 if is_on_cpu else cpu_count()
        with closing(_drawn_ahead(draw_batch, seed, self.steps, threads)) as batches:
            while self.progress < 1:
                batch = next(batches)
                with device_turn(), torch.enable_grad():
                    self._step(loss_of(batch))

                by_time = first_progress + (1 - first_progress) * time_used()
                self.progress = min(max(self.steps / most_steps, by_time), 1)
                if self.progress == 1 or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._save()
                    saved_at = time.monotonic()
                yield self.progress
        self._network.eval()

    def _step(self, loss: Tensor) -> None:
        share = max(min(self.progress / _WARM_UP, 1 - self.progress), _LEAST_RATE)
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * share

        self._optimiser.zero_grad()
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self._network.parameters(), self._greatest_gradient)
        self.steps += 1

        self._bad_steps = 0 if math.isfinite(norm) else self._bad_steps + 1
        if self._bad_steps >= _MOST_BAD_STEPS:
            raise StepFailedError("Training failed, since its loss is no longer a number.")
        if not self._bad_steps:
            self._optimiser.step()

    def _save(self) -> None:
        state = {
            "network": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "steps": self.steps,
            "progress": self.progress,
        }
        with atomic_path(self._checkpoint) as partial, partial.open("wb") as file:
            torch.save(state, file)


def training_precision(device: torch.device) -> AbstractContextManager[object]:
    """Uses bfloat16 where the hardware has it. It has float32's range, so no loss is scaled."""
    if settings().full_precision or device.type not in ("cpu", "cuda"):
        return nullcontext()
    if device.type == "cpu":
        return fast_precision(device)
    is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast("cuda", torch.bfloat16) if is_native else nullcontext()


def _drawn_ahead(
    draw_batch: Callable[[np.random.Generator], Batch], seed: int, first_step: int, threads: int
) -> Generator[Batch, None, None]:
    with ThreadPoolExecutor(threads) as pool:
        drawing: deque[Future[Batch]] = deque()
        for step in count(first_step):
            drawing.append(pool.submit(draw_batch, np.random.default_rng([seed, step])))
            if len(drawing) > threads:
                yield drawing.popleft().result()
