"""Gathers experience by treating degraded copies of clean photos with every tool and order."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

import cv2
import numpy as np

from agenticvision.agent.agent import Rate
from agenticvision.agent.experience import Experience, Tally, order_key
from agenticvision.core.errors import AgenticVisionError
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Severity
from agenticvision.vision.pixels import Pixels, resize, size_of
from agenticvision.vision.restorers.tool import RestorationTool
from agenticvision.vision.synthesis.faults import (
    Degradation,
    Style,
    degrade,
    draw_seed,
    in_camera_order,
)

logger = logging.getLogger(__name__)

ALL_PAIRS = tuple(combinations(KINDS, 2))

_LEVELS = (2, 3.5)
_LOW_RESOLUTION_LEVEL = 3.0  # A quarter of the size, which the upscalers undo.
_MAX_PSNR = 60


class _Example(NamedTuple):
    clean: Pixels
    degraded: Pixels


@dataclass(frozen=True)
class Explorer:
    """Finds out which tools and which orders work best.

    Attributes:
        photos: Clean photos, of which degraded copies are made.
        trials: How many copies are made for each kind, and for each pair of kinds.
        pairs: The pairs of kinds whose two orders are compared.
    """

    photos: Sequence[Pixels]
    tools: Sequence[RestorationTool]
    rate: Rate
    trials: int
    pairs: Sequence[Sequence[Kind]] = ALL_PAIRS
    seed: int = 0

    @property
    def examples(self) -> int:
        """How many degraded copies `explore` treats."""
        return self.trials * (len(KINDS) + len(self.pairs))

    def explore(self, advance: Callable[[], object] = lambda: None) -> Experience:
        """Tries each tool, then each pair's best tools both ways round.

        `advance` is called after each degraded copy.
        """
        experience = Experience()
        for kind in KINDS:
            for trial in range(self.trials):
                self._try_tools(kind, trial, experience)
                advance()

        for pair in self.pairs:
            for trial in range(self.trials):
                self._try_orders(pair, trial, experience)
                advance()
        return experience

    def _try_tools(self, kind: Kind, trial: int, experience: Experience) -> None:
        example = self._example([kind], trial)
        for tool in self._tools_for(kind):
            failed, gain = self._judge([tool], example)
            experience.tools.setdefault(tool.name, Tally()).add(failed, gain)

    def _try_orders(self, pair: Sequence[Kind], trial: int, experience: Experience) -> None:
        example = self._example(pair, trial)
        best_tools = {kind: experience.rank(self._tools_for(kind))[:1] for kind in pair}
        for first, second in permutations(pair):
            failed, gain = self._judge(best_tools[first] + best_tools[second], example)
            experience.orders.setdefault(order_key(first, second), Tally()).add(failed, gain)

    def _tools_for(self, kind: Kind) -> list[RestorationTool]:
        return [tool for tool in self.tools if tool.kind == kind]

    def _example(self, kinds: Sequence[Kind], trial: int) -> _Example:
        rng = np.random.default_rng([self.seed, trial, *map(KINDS.index, kinds)])
        clean = self.photos[int(rng.integers(len(self.photos)))]
        style: Style = "paper" if trial % 2 else "camera"

        faults = []
        for kind in kinds:
            level = _LOW_RESOLUTION_LEVEL if kind == "low_resolution" else rng.uniform(*_LEVELS)
            faults.append(Degradation(kind, level, draw_seed(rng), style))
        return _Example(clean, degrade(clean, in_camera_order(faults)))

    def _judge(self, chain: Sequence[RestorationTool], example: _Example) -> tuple[bool, float]:
        """Returns whether a step left its degradation present, and the chain's gain in dB."""
        pixels = example.degraded
        enlarged = 1
        failed = False
        covered: set[Kind] = set()
        severities = dict.fromkeys(KINDS, PRESENT)

        for tool in chain:
            if tool.kind in covered and severities[tool.kind] < PRESENT:
                continue  # An earlier tool has removed it, so the agent would skip this one too.
            try:
                pixels = tool(pixels)
            except AgenticVisionError:
                raise
            except (Exception, SystemExit):
                logger.debug("%s crashed", tool.name, exc_info=True)
                return True, 0.0

            enlarged *= tool.scale
            covered.update(tool.also)
            levels = self.rate(pixels, enlarged)
            severities = {kind: Severity.of(level) for kind, level in levels.items()}
            failed |= severities[tool.kind] >= PRESENT

        gain = _psnr(pixels, example.clean) - _psnr(example.degraded, example.clean)
        return failed, gain


def _psnr(pixels: Pixels, clean: Pixels) -> float:
    same_size = resize(pixels, *size_of(clean))
    return min(cv2.PSNR(same_size, clean), _MAX_PSNR)
