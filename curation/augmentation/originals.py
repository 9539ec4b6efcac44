"""The images that new ones are made of."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from numpy.random import Generator

from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage import database
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD
from agenticvision.storage.labels import names_in
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import split_of


@dataclass(frozen=True, eq=False)
class Original:
    """`parent` is the sample that this one was augmented from, if it was."""

    id: ObjectId
    path: str
    split: str
    classes: Counter[str]
    is_labelled: bool
    parent: str | None


def read_originals(samples: SampleCollection, field: str) -> list[Original]:
    names = ["filepath", "tags", PARENT_FIELD, field]
    return [
        Original(
            each["_id"],
            each["filepath"],
            split_of(each["tags"]),
            Counter(names_in(each.get(field))),
            each.get(field) is not None,
            each.get(PARENT_FIELD),
        )
        for each in read_samples(database.dataset_of(samples), samples.values("_id"), names)
    ]


class Partners:
    """An image is mixed only within its split, and a labelled one only with labelled ones."""

    def __init__(self, originals: Sequence[Original]) -> None:
        self._pools: dict[tuple[str, bool, str | None], list[Original]] = defaultdict(list)
        for each in originals:
            for name in (None, *each.classes):
                self._pools[each.split, each.is_labelled, name].append(each)

    def draw(self, own: Original, classes: Sequence[str], rng: Generator) -> Original | None:
        names: Sequence[str | None] = classes or [None]
        pools = [self._pools.get((own.split, own.is_labelled, name)) for name in names]
        if not (filled := [pool for pool in pools if pool]):
            return None
        pool = filled[rng.integers(len(filled))]
        index = rng.integers(len(pool))
        return pool[index - 1] if pool[index] is own else pool[index]


def roots_of(sample: Document) -> list[str]:
    """The hashes of the images that a generated one goes back to, through any number of steps."""
    return list((sample.get(RECIPE_FIELD) or {}).get("roots") or ())


def ancestry(images: SampleCollection) -> Iterator[tuple[Document, set[str]]]:
    """Each readable sample, with its own hash and those of its roots."""
    ids = images.values("_id")
    hashed = run_tasks(images, [], "Reading images", ids)
    for sample, file in finished_samples(hashed, ids, ["tags", PARENT_FIELD, RECIPE_FIELD]):
        yield sample, {file.hash, *roots_of(sample)}
