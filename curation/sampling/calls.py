"""The arguments of a split, and the mark by which a later run knows the tags that they gave."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.curation.scenes.layout import USUAL_SHARES
from agenticvision.storage.runs import runs
from agenticvision.storage.sample_state import STATE_FIELD, fingerprint
from agenticvision.storage.splits import GAP_TAG, SPLITS, in_splits, splits_among
from agenticvision.storage.views import has_samples

PLACED_PATH = f"{STATE_FIELD}.done.split"
"""Holds the fingerprint of the call that placed a sample, and of its `Placing`."""

_DIGITS = 9  # Shares that are normalised a second time must give the same fingerprint.


class Placing(NamedTuple):
    """The tag that a call gave an image, and whether it was labelled at any run of that call."""

    tag: str
    was_labelled: bool


@dataclass(frozen=True)
class Call:
    """The arguments of `split` that decide where an image goes. The shares add up to 1."""

    by: list[str] | None
    shares: dict[str, float]
    seed: int
    field: str

    @classmethod
    def usual(cls, field: str) -> "Call":
        return cls(None, normalised(USUAL_SHARES), 0, field)

    @cached_property
    def marks(self) -> dict[Placing, str]:
        shares = {name: round(share, _DIGITS) for name, share in self.shares.items()}
        placings = (Placing(tag, was) for tag in (*SPLITS, GAP_TAG) for was in (False, True))
        return {
            each: fingerprint(self.by, shares, self.seed, self.field, each) for each in placings
        }

    @cached_property
    def placings(self) -> dict[str, Placing]:
        return {mark: placing for placing, mark in self.marks.items()}

    def was_for_a_part_of(self, images: SampleCollection) -> bool:
        """Such a call has no share for one of their splits, which it would dissolve."""
        others = (name for name in SPLITS if name not in self.shares)
        return any(has_samples(in_splits(images, name)) for name in others)

    def params(self) -> dict[str, Any]:
        """Returns the field, and the arguments that are not the default."""
        usual = asdict(Call.usual(self.field))
        given = {name: value for name, value in asdict(self).items() if value != usual[name]}
        return {"field": self.field, **given}


def last_call(dataset: fo.Dataset, field: str) -> Call | None:
    """Returns the latest call whose marks the dataset bears. A checkout may have undone others."""
    recipes = (run.recipe for run in reversed(runs(dataset)) if run.step == "split")
    for recipe in recipes:
        if recipe.get("field") == field and recipe.get("shares"):
            call = Call(recipe.get("by"), recipe["shares"], recipe["seed"], field)
            if has_samples(dataset.match({PLACED_PATH: {"$in": list(call.placings)}})):
                return call
    return None


def normalised(shares: Mapping[str, float]) -> dict[str, float]:
    """Returns the shares above 0, under the splits' own names, scaled to add up to 1."""
    by_split = dict.fromkeys(SPLITS, 0.0)
    for name, share in shares.items():
        named_splits = splits_among([name])
        if not named_splits:
            raise unknown_name("split", name, SPLITS)
        by_split[min(named_splits)] += share

    total = sum(by_split.values())
    if not total:
        raise InvalidInputError("At least one split needs a share above 0.")
    return {name: share / total for name, share in by_split.items() if share}
