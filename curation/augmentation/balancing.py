"""Makes copies of the images with rare classes, until each has half the median class's count."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from agenticvision.curation.augmentation.copying import CopyRequest
from agenticvision.curation.augmentation.everyday import close_up_recipe, everyday_recipe
from agenticvision.curation.augmentation.generator import SampleGenerator
from agenticvision.curation.augmentation.originals import Original, Partners
from agenticvision.vision.augmentation.recipes import Recipe

MOST_COPIES = 20
"""The most copies of one image. More would teach a model that image, and not the class."""

_MOST_PASTED = 4


def goal_for(counts: Counter[str]) -> int:
    """Returns the count that every class should have: half that of the median class."""
    return math.ceil(median(counts.values()) / 2) if counts else 0


class Balancer:
    """Adds copies of the images with rare classes.

    Args:
        generator: Adds the copies.
        originals: The images that may be copied.
        partners: Knows which of them have neighbours to paste from.
        recipe: The user's operations. Without them, copies are varied mildly. That of a crowded
            image zooms in on the rare class, and gets more of it if that can be pasted.
        seed: For the copies.
    """

    def __init__(
        self,
        generator: SampleGenerator,
        originals: Sequence[Original],
        partners: Partners,
        recipe: Recipe | None,
        seed: int,
    ) -> None:
        self._generator = generator
        self._originals = originals
        self._given_recipe = recipe
        self._partners = partners
        self._seed = seed
        self._supplies: dict[str, Iterator[CopyRequest]] = {}
        self._copies_made = Counter[str]()

    def balance(self, counts_before: Counter[str], earlier_copies: Iterable[Original]) -> int:
        """Takes the classes' counts and the copies from before the run. Returns how many it added.

        It works in rounds, since a copy also adds its other objects, and so moves the median.
        """
        self._copies_made = Counter(copy.parent for copy in earlier_copies if copy.parent)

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
                    self._copies_made[str(request.original.id)] += 1
                    expected += request.original.classes
        return list(requests)

    def _requests_for(self, name: str) -> Iterator[CopyRequest]:
        """Every image is used once before any is used again, and the least crowded go first."""
        images = [original for original in self._originals if name in original.classes]
        images.sort(key=lambda original: original.classes.total() / original.classes[name])

        for number in range(MOST_COPIES):
            for original in images:
                request = CopyRequest(
                    original, self._recipe_for(original, name), self._seed, number
                )
                has_room = self._copies_made[str(original.id)] < MOST_COPIES
                if has_room and self._generator.is_new(request):
                    yield request

    def _recipe_for(self, original: Original, name: str) -> Recipe:
        if self._given_recipe:
            return self._given_recipe

        other_objects = original.classes.total() - original.classes[name]
        crowding = other_objects // original.classes[name]
        if not crowding:
            return everyday_recipe(original.may_be_mirrored)

        can_paste = self._partners.has_neighbour(original, name)
        pasted = min(crowding, _MOST_PASTED) if can_paste else 0
        return close_up_recipe(original.may_be_mirrored, name, pasted)
