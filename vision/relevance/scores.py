"""Scores pictures for a text, by how SigLIP rates other prompts for the same picture.

The cosine alone does not tell whether a thing is there. An empty sea is nearer to "a person
swimming" than a street with a van is to "a white van", because swimming goes with water.
"""

from functools import cache
from pathlib import Path

import numpy as np

from agenticvision.vision.pixels import Floats

PROMPT_VECTORS = Path(__file__).with_name("prompts.npy")
"""`training/search_prompts.py` makes them, since a query has no time to."""

LEAST_MATCHING = 0.5

_FIRST_SCENE = "an empty road"  # The prompts before it name things.
_RIVALS = 5
_RIDGE = 0.3
_ALLOWANCE_FOR_A_SCENE = 0.01
_LEAD_OF_A_MATCH = 0.0153  # `benchmarks/relevance.py` chooses it on its sets for tuning.
_STEEPNESS = 80


def prompts() -> list[str]:
    return Path(__file__).with_name("prompts.txt").read_text("utf-8").splitlines()


def relevance(pictures: Floats, text: Floats) -> Floats:
    """Returns a score from 0 to 1 for each row of `pictures`. All vectors have unit length."""
    return np.asarray(1 / (1 + np.exp(-_STEEPNESS * (lead(pictures, text) - _LEAD_OF_A_MATCH))))


def lead(pictures: Floats, text: Floats) -> Floats:
    """Returns how far the text is ahead of the prompts, as a thing or as a whole scene."""
    things, scenes = _prompt_vectors()
    everything = np.concatenate([things, scenes])
    usual = everything.mean(axis=0)

    # A thing must be there beyond its setting, so what the scenes explain of the text is taken out.
    settings = scenes - usual
    ridge = _RIDGE * np.eye(len(settings))
    weights = np.linalg.solve(settings @ settings.T + ridge, settings @ (text - usual))
    thing = text - weights @ settings
    as_thing = pictures @ thing - (pictures @ usual + _best_rivals(pictures, things)) / 2

    # That leaves little of "a harbour", which counts if it fits as well as the best prompts do.
    as_scene = pictures @ text - _best_rivals(pictures, everything) + _ALLOWANCE_FOR_A_SCENE
    return np.asarray(np.maximum(as_thing, as_scene), np.float32)


def _best_rivals(pictures: Floats, rivals: Floats) -> Floats:
    return np.asarray(np.sort(pictures @ rivals.T, axis=1)[:, -_RIVALS:].mean(axis=1))


@cache
def _prompt_vectors() -> tuple[Floats, Floats]:
    """Returns those of the things, and those of the scenes."""
    vectors = np.load(PROMPT_VECTORS).astype(np.float32)
    first_scene = prompts().index(_FIRST_SCENE)
    return vectors[:first_scene], vectors[first_scene:]
