"""What each part of the agent is worth, and what it learns from use.

    python -m benchmarks.ablation DATA/clean_train DATA/clean_test

Both are folders of clean photos. Exploration sees group A's mixtures only, so B and C are unseen.
The agent then learns from mixtures of the first folder, and is measured on the second again.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from agenticvision.agent.agent import Agent, Policy
from agenticvision.agent.experience import lessons
from agenticvision.agent.exploration import Explorer
from agenticvision.agent.scheduling import Schedule
from agenticvision.core.files import content_hash
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.storage.projects import Project
from agenticvision.vision.kinds import KINDS, Kind, Severity
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.pixels import Pixels, shrink_to
from agenticvision.vision.restorers.toolbox import built_in_tools
from agenticvision.vision.synthesis.faults import Degradation, in_camera_order
from benchmarks.common import show
from benchmarks.mixtures import MIXTURES, WORSE_BY_DB, Case, cases, psnr
from training.common import load_photos

T = TypeVar("T")

LONG_SIDE = 768
FULL_SEARCH_EVERY = 10  # As in `restore`, one image in ten gets the full search.

_cached_results: dict[tuple[object, ...], Any] = {}


def cached(function: Callable[..., T]) -> Callable[..., T]:
    """Spares the variants from making the same calls on an image again."""

    def cached_function(pixels: Pixels, *others: object) -> T:
        key = (function, content_hash(pixels.tobytes()), *others)
        if key not in _cached_results:
            _cached_results[key] = function(pixels, *others)
        return _cached_results[key]

    return cached_function


def random_order(rng: Generator, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
    kinds = sorted(todo)
    return Schedule([kinds[index] for index in rng.permutation(len(kinds))])


def fixed_order(todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
    """Returns the reverse of the order in which a camera meets the faults."""
    faults = in_camera_order(Degradation(kind, 0) for kind in todo)
    return Schedule([fault.kind for fault in reversed(faults)])


def after_use(agent: Agent, practice: list[Case]) -> Agent:
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory(Project(Path(folder)))
        for number, case in enumerate(practice):
            trace = agent.restore(case.degraded).trace
            memory.learn([(str(number), lessons(trace.attempts, trace.steps))])
            _cached_results.clear()
        learned = agent.experience.model_copy(update={"moves": memory.recall().moves})
    return replace(agent, experience=learned)


def make_variants(photos: list[Pixels], per_mixture: int) -> dict[str, Agent]:
    experience = Explorer(photos, built_in_tools(), rate, per_mixture, MIXTURES["A"]).explore()
    tools = [replace(tool, function=cached(tool.function)) for tool in built_in_tools()]
    full = Agent(cached(rate), tools, experience)

    accept_anything = Policy(accept_at_once=Severity.VERY_HIGH, accept=Severity.VERY_HIGH)
    practice = list(cases(photos, per_mixture, seed=1))
    return {
        "full agent": full,
        "random order": replace(full, scheduler=partial(random_order, np.random.default_rng(0))),
        "one fixed order": replace(full, scheduler=fixed_order),
        "no reflection": replace(full, policy=accept_anything, find_harm=lambda *_: None),
        "no rollback": replace(full, policy=Policy(max_tool_calls=0)),
        "after learning from use": after_use(full, practice),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("explore", type=Path)
    parser.add_argument("measure", type=Path)
    parser.add_argument("--per-mixture", type=int, default=6)
    options = parser.parse_args()

    shrink = partial(shrink_to, side=LONG_SIDE)
    variants = make_variants(load_photos(options.explore, shrink), options.per_mixture)
    unseen_cases = cases(load_photos(options.measure, shrink), options.per_mixture)

    columns: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in variants}
    for number, case in enumerate(unseen_cases):
        _cached_results.clear()
        psnr_in = psnr(case.degraded, case.clean)
        for name, agent in variants.items():
            result = agent.restore(case.degraded, KINDS, thorough=number % FULL_SEARCH_EVERY == 0)
            gain = psnr(result.pixels, case.clean) - psnr_in
            columns[name][f"gain in {case.group}"].append(gain)
            columns[name]["made worse"].append(gain < -WORSE_BY_DB)
            columns[name]["tool calls"].append(len(result.trace.attempts))

    for name, figures in columns.items():
        show({name: {figure: mean(values) for figure, values in figures.items()}})


if __name__ == "__main__":
    main()
