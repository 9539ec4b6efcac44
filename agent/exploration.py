"""Gathers experience by treating degraded copies of clean photos in every order."""

from collections.abc import Callable, Sequence
from itertools import combinations, permutations

import cv2
import numpy as np

from agenticvision.agent.experience import Experience
from agenticvision.vision.degrade import Degradation, degrade, in_camera_order
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.restorers.tool import Tool


def explore(
    photos: Sequence[Pixels],
    tools: Sequence[Tool],
    rate: Callable[[Pixels], Levels],
    trials: int,
    seed: int = 0,
) -> Experience:
    """Tries each tool, then each pair of the best tools both ways round, `trials` times each."""
    rng = np.random.default_rng(seed)
    experience = Experience()

    def spoilt(kinds: Sequence[Kind]) -> tuple[Pixels, Pixels]:
        clean = photos[int(rng.integers(len(photos)))]
        faults = [
            Degradation(kind, rng.uniform(2, 3.5), int(rng.integers(2**32))) for kind in kinds
        ]
        return clean, degrade(clean, in_camera_order(faults))

    def judge(chain: Sequence[Tool], clean: Pixels, degraded: Pixels) -> tuple[bool, float]:
        pixels, failed = degraded, False
        for tool in chain:
            pixels = tool(pixels)
            failed |= Severity.of(rate(pixels)[tool.kind]) >= PRESENT
        return failed, _psnr(pixels, clean) - _psnr(degraded, clean)

    by_kind = {kind: [tool for tool in tools if tool.kind == kind] for kind in KINDS}
    for kind, rivals in by_kind.items():
        for _ in range(trials):
            example = spoilt([kind])
            for tool in rivals:
                experience.of_tool(tool.name).add(*judge([tool], *example))
    best = [experience.rank(rivals)[0] for rivals in by_kind.values() if rivals]
    for pair in combinations(best, 2):
        for _ in range(trials):
            example = spoilt([tool.kind for tool in pair])
            for first, second in permutations(pair):
                experience.of_order(first.kind, second.kind).add(*judge([first, second], *example))
    return experience


def _psnr(pixels: Pixels, clean: Pixels) -> float:
    return min(cv2.PSNR(resize(pixels, clean.shape[1], clean.shape[0]), clean), 60)
