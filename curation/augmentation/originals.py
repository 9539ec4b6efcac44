"""The images that new ones are made of."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from numpy.random import Generator

from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD
from agenticvision.storage.labels import names_in
from agenticvision.storage.samples import read_samples
from agenticvision.storage.splits import split_of
from agenticvision.storage.views import sample_ids


@dataclass(frozen=True, eq=False)
class Original:
    """A sample that may be copied.

    Attributes:
        classes: How many labels of each class it has.
        is_labelled: False if its field is None, which is not the same as showing no object.
        parent: The sample that this one was augmented from, if it was.
    """

    id: ObjectId
    path: str
    split: str
    classes: Counter[str]
    is_labelled: bool
    parent: str | None


def read_originals(samples: SampleCollection, field: str) -> list[Original]:
    """Reads the samples with all the labels of `field`, also those that the view hides."""
    names = ["filepath", "tags", PARENT_FIELD, field]
    return [
        Original(
            id=sample["_id"],
            path=sample["filepath"],
            split=split_of(sample.get("tags") or ()),
            classes=Counter(names_in(sample.get(field))),
            is_labelled=sample.get(field) is not None,
            parent=sample.get(PARENT_FIELD),
        )
        for sample in read_samples(dataset_of(samples), sample_ids(samples), names)
    ]


def count_classes(originals: Iterable[Original]) -> Counter[str]:
    return Counter(name for original in originals for name in original.classes.elements())


class _Pool(NamedTuple):
    """The images of one split that show a class. None stands for any class."""

    split: str
    is_labelled: bool
    class_name: str | None


class Partners:
    """Finds images to mix with: within one split, and for a labelled image only labelled ones."""

    def __init__(self, originals: Sequence[Original]) -> None:
        self._pools: dict[_Pool, list[Original]] = defaultdict(list)
        for original in originals:
            for class_name in (None, *original.classes):
                pool = _Pool(original.split, original.is_labelled, class_name)
                self._pools[pool].append(original)

    def draw(self, original: Original, classes: Sequence[str], rng: Generator) -> Original | None:
        """Returns a random partner that shows one of `classes`, or any partner if none is named."""
        class_names: Sequence[str | None] = classes or [None]
        wanted = [_Pool(original.split, original.is_labelled, name) for name in class_names]
        pools = [self._pools[pool] for pool in wanted if pool in self._pools]
        if not pools:
            return None

        candidates = pools[rng.integers(len(pools))]
        index = rng.integers(len(candidates))
        return candidates[index - 1] if candidates[index] is original else candidates[index]


def roots_of(sample: Document) -> list[str]:
    """Returns the hashes of the source images of a generated one, through any number of steps."""
    recipe = sample.get(RECIPE_FIELD) or {}
    return list(recipe.get("roots") or ())


def ancestry(images: SampleCollection) -> Iterator[tuple[Document, set[str]]]:
    """Yields each readable sample, with its own hash and those of its roots."""
    ids = sample_ids(images)
    hashed = run_tasks(images, [], "Reading images", ids)
    for sample, file in finished_samples(hashed, ids, ["tags", PARENT_FIELD, RECIPE_FIELD]):
        yield sample, {file.hash, *roots_of(sample)}
