"""Makes copies of the images with rare classes, until each has half the median class's count."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median

from agenticvision.curation.augmentation.generator import CopyRequest, SampleGenerator
from agenticvision.curation.augmentation.originals import Original
from agenticvision.storage.labels import names_in
from agenticvision.vision.augmentation.recipes import OperationSpec, Recipe

MOST_COPIES = 20
"""Of one image. More would teach a model that image, and not the class."""

# Mild enough for traffic and the sea: nothing is turned upside down, and colours keep their names.
EVERYDAY: tuple[OperationSpec, ...] = (
    "HorizontalFlip(p=0.5)",
    "Affine(scale=(0.85, 1.1), rotate=(-4, 4), keep_ratio=True, fill=114)",
    "ColorJitter(brightness=(0.75, 1.25), contrast=(0.8, 1.2), hue=(-0.015, 0.015))",
)
_MOST_PASTED = 4


def goal_for(counts: Counter[str]) -> int:
    return math.ceil(median(counts.values()) / 2) if counts else 0


def balance(
    workshop: SampleGenerator,
    originals: Sequence[Original],
    counts: Counter[str],
    field: str,
    recipe: Recipe | None,
) -> None:
    """Keeps `counts` up to date. Rare objects bring their company along and so move the median,
    which is why it works in rounds."""

    @cache
    def recipe_for(name: str, pasted: int) -> Recipe:
        paste = {"name": "CopyPaste", "params": {"count": pasted, "classes": [name]}}
        return recipe or Recipe([paste, *EVERYDAY] if pasted else EVERYDAY)

    def orders_for(name: str) -> Iterator[CopyRequest]:
        """Every image is used once before any is used again, and the least crowded go first."""
        holders = [each for each in originals if name in each.classes]
        holders.sort(key=lambda each: each.classes.total() / each.classes[name])
        for number in range(MOST_COPIES):
            for each in holders:
                crowd = each.classes.total() - each.classes[name]
                pasted = min(crowd // each.classes[name], _MOST_PASTED)
                order = CopyRequest(each, recipe_for(name, pasted), number)
                if workshop.is_open(order) and uses[each] < MOST_COPIES:
                    yield order

    uses = Counter[Original]()
    supplies = {name: orders_for(name) for name in counts}
    while True:
        orders, expected, goal = dict[CopyRequest, None](), counts.copy(), goal_for(counts)
        for name in sorted(counts, key=lambda name: (counts[name], name)):
            # Half the gap at a time, since pasting adds more than can be foreseen.
            aim = math.ceil((counts[name] + goal) / 2)
            while expected[name] < aim and (order := next(supplies[name], None)):
                if order not in orders:
                    orders[order] = None
                    uses[order.original] += 1
                    expected += order.original.classes
        if not orders:
            return
        for sample in workshop.fill(list(orders), "Balancing"):
            counts.update(names_in(sample[field] and sample[field].to_dict()))
