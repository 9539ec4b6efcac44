"""Finds the weather and light that a set lacks, and orders images that have them."""

import math
from collections.abc import Sequence

import fiftyone as fo
import numpy as np

from agenticvision.curation.augmentation.balancing import EVERYDAY
from agenticvision.curation.augmentation.generator import CopyRequest
from agenticvision.curation.augmentation.originals import Original
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.engine.runner import run_tasks
from agenticvision.storage.fields import DEGRADATIONS_FIELD
from agenticvision.storage.labels import names_in
from agenticvision.storage.samples import read_samples
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.weather import WEATHER

_WANTED_SHARE = 0.1


def weather_orders(
    dataset: fo.Dataset, originals: Sequence[Original], seed: int
) -> dict[str, list[CopyRequest]]:
    """Brings each of haze, rain and night up to a tenth of the number of `originals`."""
    ids = [each.id for each in originals]
    run_tasks(dataset, rating_tasks(dataset), "Looking at the weather", ids)
    stored = read_samples(dataset, ids, [DEGRADATIONS_FIELD])
    rated = {
        each["_id"]: names_in(each[DEGRADATIONS_FIELD])
        for each in stored
        if each.get(DEGRADATIONS_FIELD)
    }
    kinds = {weather.kind for weather in WEATHER}
    fair = [each for each in originals if each.id in rated and not kinds & {*rated[each.id]}]
    shuffled = [fair[index] for index in np.random.default_rng(seed).permutation(len(fair))]
    shuffled.sort(key=lambda each: not each.classes)
    wanted, orders = math.ceil(_WANTED_SHARE * len(rated)), {}
    for weather in WEATHER:
        lacking = max(wanted - sum(weather.kind in tags for tags in rated.values()), 0)
        recipe = Recipe([EVERYDAY[0], weather.__name__])
        orders[weather.__name__.lower()] = [
            CopyRequest(each, recipe) for each in shuffled[:lacking]
        ]
        shuffled = shuffled[lacking:] + shuffled[:lacking]
    return orders
