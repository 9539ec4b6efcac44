"""Finds the weather and light that a set lacks, and plans copies that have them."""

import math
from collections.abc import Sequence

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.curation.augmentation.copying import CopyRequest
from agenticvision.curation.augmentation.originals import Original
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.engine.runner import run_tasks
from agenticvision.storage.fields import DEGRADATIONS_FIELD
from agenticvision.storage.labels import names_in
from agenticvision.storage.samples import read_samples
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.weather import WEATHER, Night

_WANTED_SHARE = 0.1
# Of COCO's and VOC's classes, those that are seldom out in the rain.
_INDOOR_CLASSES = frozenset(
    {"bed", "book", "bowl", "couch", "diningtable", "hairdrier", "keyboard", "laptop", "microwave",
     "mouse", "oven", "pizza", "refrigerator", "remote", "sink", "sofa", "toaster", "toilet",
     "toothbrush", "tv", "tvmonitor", "vase"}
)  # fmt: skip


def weather_requests(
    dataset: fo.Dataset, originals: Sequence[Original], copies: Sequence[Original], seed: int
) -> dict[str, list[CopyRequest]]:
    """Plans the copies that bring each of haze, rain and night up to a tenth of the originals.

    The weather that `copies` have already counts.
    """
    degradations = _rate(dataset, originals)
    wanted = math.ceil(_WANTED_SHARE * len(degradations))
    candidates = _in_fair_weather(originals, degradations, seed)

    requests = {}
    for weather in WEATHER:
        name = weather.__name__
        parents = [copy.parent for copy in copies if name in copy.operations]
        present = len(parents) + sum(weather.kind in kinds for kinds in degradations.values())

        used_ids = set(parents)
        unused = [
            original
            for original in candidates
            if str(original.id) not in used_ids and (weather is Night or not _is_indoors(original))
        ]
        chosen = unused[: max(wanted - present, 0)]
        recipe = Recipe([name])
        requests[name.lower()] = [CopyRequest(original, recipe, seed) for original in chosen]

        # The next weather takes other images first.
        candidates = candidates[len(chosen) :] + candidates[: len(chosen)]
    return requests


def _is_indoors(original: Original) -> bool:
    names = ("".join(filter(str.isalpha, name)).casefold() for name in original.classes)
    return not _INDOOR_CLASSES.isdisjoint(names)


def _rate(dataset: fo.Dataset, originals: Sequence[Original]) -> dict[ObjectId, list[str]]:
    """Returns the degradations of each image that could be rated."""
    ids = [original.id for original in originals]
    run_tasks(dataset, rating_tasks(dataset), "Looking at the weather", ids)
    return {
        sample["_id"]: names_in(sample[DEGRADATIONS_FIELD])
        for sample in read_samples(dataset, ids, [DEGRADATIONS_FIELD])
        if sample.get(DEGRADATIONS_FIELD)
    }


def _in_fair_weather(
    originals: Sequence[Original], degradations: dict[ObjectId, list[str]], seed: int
) -> list[Original]:
    """Returns them in a random order, but with those that show objects first."""
    weather_kinds = {weather.kind for weather in WEATHER}
    fair = [
        original
        for original in originals
        if original.id in degradations and weather_kinds.isdisjoint(degradations[original.id])
    ]
    shuffled = [fair[index] for index in np.random.default_rng(seed).permutation(len(fair))]
    return sorted(shuffled, key=lambda original: not original.classes)
