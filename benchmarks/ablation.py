"""What each part of the agent is worth, and what it learns from use.

    python -m benchmarks.ablation TO_EXPLORE_ON TO_MEASURE_ON

Both are folders of clean photos. Exploration sees group A's mixtures only, so B and C are unseen.
The agent then learns from mixtures of the first folder, and is measured on the second again.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from agenticvision.agent.agent import Agent, Policy
from agenticvision.agent.experience import lessons
from agenticvision.agent.exploration import Explorer
from agenticvision.agent.scheduling import Schedule
from agenticvision.core.files import content_hash
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.storage.projects import Project
from agenticvision.vision.kinds import KINDS, Kind, Severity
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.pixels import Pixels, resize, shrink_to
from agenticvision.vision.restorers.toolbox import built_in_tools
from agenticvision.vision.synthesis.faults import Degradation, in_camera_order
from benchmarks.mixtures import MIXTURES, Case, cases
from training.common import load_photos

T = TypeVar("T")
_remembered: dict[tuple[object, ...], object] = {}


def remembering(function: Callable[..., T]) -> Callable[..., T]:
    """The variants make many of the same calls on an image."""

    def wrapped(pixels: Pixels, *others: object) -> T:
        key = (function, content_hash(pixels.tobytes()), *others)
        if key not in _remembered:
            _remembered[key] = function(pixels, *others)
        return _remembered[key]  # type: ignore[return-value]

    return wrapped


def random_order(todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
    return Schedule([sorted(todo)[row] for row in _random().permutation(len(todo))])


def fixed_order(todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
    """The reverse of the order in which a camera meets the faults."""
    return Schedule([each.kind for each in in_camera_order(Degradation(k, 0) for k in todo)][::-1])


@cache
def _random() -> np.random.Generator:
    return np.random.default_rng(0)


def after_use(agent: Agent, practice: list[Case]) -> Agent:
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory(Project(Path(folder)))
        for number, case in enumerate(practice):
            trace = agent.restore(case.degraded).trace
            memory.learn([(str(number), lessons(trace.attempts, trace.steps))])
            _remembered.clear()
        learned = agent.experience.model_copy(update={"moves": memory.recall().moves})
    return replace(agent, experience=learned)


def psnr(pixels: Pixels, clean: Pixels) -> float:
    return cv2.PSNR(resize(pixels, clean.shape[1], clean.shape[0]), clean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("explore", type=Path)
    parser.add_argument("measure", type=Path)
    parser.add_argument("--each", type=int, default=6, help="examples of each mixture")
    options = parser.parse_args()
    known, unseen = (
        load_photos(folder, lambda pixels: shrink_to(pixels, 768))
        for folder in (options.explore, options.measure)
    )
    experience = Explorer(known, built_in_tools(), rate, options.each, MIXTURES["A"]).explore()
    tools = [replace(tool, function=remembering(tool.function)) for tool in built_in_tools()]
    full = Agent(remembering(rate), tools, experience)
    anything = Severity.VERY_HIGH
    variants = {
        "full agent": full,
        "random order": replace(full, scheduler=random_order),
        "one fixed order": replace(full, scheduler=fixed_order),
        "no reflection": replace(
            full, policy=Policy(accept_at_once=anything, accept=anything), find_harm=lambda *_: None
        ),
        "no rollback": replace(full, policy=Policy(max_tool_calls=0)),
        "after learning from use": after_use(full, list(cases(known, options.each, seed=1))),
    }
    rows: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in variants}
    for number, case in enumerate(cases(unseen, options.each)):
        _remembered.clear()
        before = psnr(case.degraded, case.clean)
        for name, agent in variants.items():
            result = agent.restore(case.degraded, KINDS, thorough=number % 10 == 0)
            gain = psnr(result.pixels, case.clean) - before
            rows[name][f"gain in {case.group}"].append(gain)
            rows[name]["made worse"].append(gain < -0.5)
            rows[name]["tool calls"].append(len(result.trace.attempts))
    for name, row in rows.items():
        print(name, json.dumps({key: round(np.mean(values), 2) for key, values in row.items()}))


if __name__ == "__main__":
    main()
