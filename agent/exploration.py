"""Gathers experience by treating degraded copies of clean photos with every tool and order."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import cv2
import numpy as np

from agenticvision.agent.agent import Rate
from agenticvision.agent.experience import Experience, Tally
from agenticvision.core.errors import AgenticVisionError
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Severity
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.restorers.tool import RestorationTool
from agenticvision.vision.synthesis.faults import Degradation, Style, degrade, in_camera_order

logger = logging.getLogger(__name__)

ALL_PAIRS = tuple(combinations(KINDS, 2))


@dataclass(frozen=True)
class Explorer:
    photos: Sequence[Pixels]
    tools: Sequence[RestorationTool]
    rate: Rate
    trials: int
    pairs: Sequence[Sequence[Kind]] = ALL_PAIRS
    seed: int = 0

    @property
    def examples(self) -> int:
        return self.trials * (len(KINDS) + len(self.pairs))

    def explore(self, advance: Callable[[], object] = lambda: None) -> Experience:
        """Tries each tool, then each pair's best tools both ways round."""
        experience, best = Experience(), {}
        for kind in KINDS:
            rivals = [tool for tool in self.tools if tool.kind == kind]
            for trial in range(self.trials):
                example = self._example([kind], trial)
                for tool in rivals:
                    tally = experience.tools.setdefault(tool.name, Tally())
                    tally.add(*self._judge([tool], *example))
                advance()
            best[kind] = experience.rank(rivals)[:1]
        for pair in self.pairs:
            for trial in range(self.trials):
                example = self._example(pair, trial)
                for first, second in permutations(pair):
                    tally = experience.orders.setdefault(f"{first}>{second}", Tally())
                    tally.add(*self._judge(best[first] + best[second], *example))
                advance()
        return experience

    def _example(self, kinds: Sequence[Kind], trial: int) -> tuple[Pixels, Pixels]:
        rng = np.random.default_rng([self.seed, trial, *map(KINDS.index, kinds)])
        clean = self.photos[int(rng.integers(len(self.photos)))]
        style: Style = "paper" if trial % 2 else "camera"
        faults = [
            Degradation(kind, level, int(rng.integers(2**32)), style)
            for kind in kinds
            for level in [3.0 if kind == "low_resolution" else rng.uniform(2, 3.5)]
        ]
        return clean, degrade(clean, in_camera_order(faults))

    def _judge(
        self, chain: Sequence[RestorationTool], clean: Pixels, degraded: Pixels
    ) -> tuple[bool, float]:
        """Whether a step left its degradation present, and the gain in dB."""
        pixels, enlarged, failed = degraded, 1, False
        covered: set[Kind] = set()
        left = dict.fromkeys(KINDS, PRESENT)
        for tool in chain:
            if tool.kind in covered and left[tool.kind] < PRESENT:
                continue  # As the agent would.
            try:
                pixels = tool(pixels)
            except AgenticVisionError:
                raise
            except (Exception, SystemExit):
                logger.debug("%s crashed", tool.name, exc_info=True)
                return True, 0.0
            enlarged *= tool.scale
            covered.update(tool.also)
            left = {kind: Severity.of(level) for kind, level in self.rate(pixels, enlarged).items()}
            failed |= left[tool.kind] >= PRESENT
        return failed, _psnr(pixels, clean) - _psnr(degraded, clean)


def _psnr(pixels: Pixels, clean: Pixels) -> float:
    return min(cv2.PSNR(resize(pixels, clean.shape[1], clean.shape[0]), clean), 60)
