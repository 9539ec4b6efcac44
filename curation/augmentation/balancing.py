"""Makes copies of the images with rare classes, until each has half the median class's count."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from agenticvision.curation.augmentation.copying import CopyRequest
from agenticvision.curation.augmentation.generator import SampleGenerator
from agenticvision.curation.augmentation.originals import Original
from agenticvision.vision.augmentation.recipes import OperationSpec, Recipe

MOST_COPIES = 20
"""The most copies of one image. More would teach a model that image, and not the class."""

RANDOM_FLIP = "HorizontalFlip(p=0.5)"

# Mild enough for traffic and the sea: nothing is turned upside down, and colours keep their names.
EVERYDAY: tuple[OperationSpec, ...] = (
    RANDOM_FLIP,
    "Affine(scale=(0.85, 1.1), rotate=(-4, 4), keep_ratio=True, fill=114)",
    "ColorJitter(brightness=(0.75, 1.25), contrast=(0.8, 1.2), hue=(-0.015, 0.015))",
)
_MOST_PASTED = 4


def goal_for(counts: Counter[str]) -> int:
    """Returns the count that every class should have: half that of the median class."""
    return math.ceil(median(counts.values()) / 2) if counts else 0


class Balancer:
    """Adds copies of the images with rare classes.

    Args:
        generator: Adds the copies.
        originals: The images that may be copied.
        recipe: The user's operations. Without them, copies are varied mildly, and more of the rare
            class is pasted into crowded images.
    """

    def __init__(
        self, generator: SampleGenerator, originals: Sequence[Original], recipe: Recipe | None
    ) -> None:
        self._generator = generator
        self._originals = originals
        self._given_recipe = recipe
        self._recipes: dict[tuple[str, int], Recipe] = {}
        self._supplies: dict[str, Iterator[CopyRequest]] = {}
        self._copies_made = Counter[Original]()

    def balance(self, counts_before: Counter[str]) -> int:
        """Takes the classes' counts from before the run, and returns how many copies it added.

        It works in rounds, since a copy also adds its other objects, and so moves the median.
        """
        added = 0
        while requests := self._plan_round(counts_before + self._generator.added_classes):
            added += self._generator.generate(requests, "Balancing")
        return added

    def _plan_round(self, counts: Counter[str]) -> list[CopyRequest]:
        goal = goal_for(counts)
        expected = counts.copy()
        requests: dict[CopyRequest, None] = {}  # It stands for a set that keeps its order.

        for name in sorted(counts, key=lambda name: (counts[name], name)):
            # Half the gap at a time, since pasting adds more than can be foreseen.
            aim = math.ceil((counts[name] + goal) / 2)
            supply = self._supplies.setdefault(name, self._requests_for(name))
            while expected[name] < aim:
                request = next(supply, None)
                if request is None:
                    break
                if request not in requests:
                    requests[request] = None
                    self._copies_made[request.original] += 1
                    expected += request.original.classes
        return list(requests)

    def _requests_for(self, name: str) -> Iterator[CopyRequest]:
        """Every image is used once before any is used again, and the least crowded go first."""
        images = [original for original in self._originals if name in original.classes]
        images.sort(key=lambda original: original.classes.total() / original.classes[name])

        for number in range(MOST_COPIES):
            for original in images:
                request = CopyRequest(original, self._recipe_for(original, name), number)
                if self._generator.is_new(request) and self._copies_made[original] < MOST_COPIES:
                    yield request

    def _recipe_for(self, original: Original, name: str) -> Recipe:
        if self._given_recipe:
            return self._given_recipe

        other_objects = original.classes.total() - original.classes[name]
        pasted = min(other_objects // original.classes[name], _MOST_PASTED)
        if (name, pasted) not in self._recipes:
            paste = {"name": "CopyPaste", "params": {"count": pasted, "classes": [name]}}
            self._recipes[name, pasted] = Recipe([paste, *EVERYDAY] if pasted else EVERYDAY)
        return self._recipes[name, pasted]
