"""The images that new ones are made of."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from numpy.random import Generator

from agenticvision.curation.augmentation.inheritance import Inheritance
from agenticvision.curation.scenes.grouping import scenes_of
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import BOX_ID, LabelFields, labels_in, names_in, tags_of
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import GAP_TAG, HELD_OUT, split_of
from agenticvision.storage.targets import targets_in
from agenticvision.storage.views import sample_ids
from agenticvision.vision.augmentation.sides import names_a_side

_OPERATIONS_PATH = f"{RECIPE_FIELD}.operations"


@dataclass(frozen=True, eq=False, slots=True)
class Original:
    """A sample that may be copied.

    Attributes:
        classes: How many targets, or classes of the whole image, it has of each class.
        outlined: The classes of which it has an object with a mask or a polygon.
        state: How far it is labelled.
        may_be_mirrored: False if a class names a side, or the sides of its keypoints are unknown.
        parent: The sample that this one was augmented from, if it was.
        operations: The names of the operations that made it.
    """

    id: ObjectId
    path: str
    split: str
    is_held_out: bool
    classes: Counter[str]
    outlined: tuple[str, ...]
    state: LabelState
    may_be_mirrored: bool
    parent: str | None
    operations: tuple[str, ...]


def read_originals(inheritance: Inheritance, ids: Iterable[ObjectId], field: str) -> list[Original]:
    """Reads the samples with all the labels of `field`, also those that a view hides."""
    states = LabelStates(inheritance.dataset, field)
    polygons = LabelFields(field).polygons
    names = {"tags", PARENT_FIELD, _OPERATIONS_PATH, field, polygons}
    names.update(states.reads, inheritance.keypoint_fields)

    originals = []
    for sample in read_samples(inheritance.dataset, ids, names):
        classes = classes_in(sample.get(field))
        has_sides = any(map(names_a_side, classes)) or inheritance.has_unknown_sides(sample)
        operations = value_at(sample, _OPERATIONS_PATH) or ()
        original = Original(
            id=sample["_id"],
            path=sample["filepath"],
            split=split_of(tags_of(sample)),
            is_held_out=is_held_out(sample),
            classes=classes,
            outlined=_outlined_classes(sample.get(field), sample.get(polygons)),
            state=states.of(sample),
            may_be_mirrored=not has_sides,
            parent=sample.get(PARENT_FIELD),
            operations=tuple(operation["name"] for operation in operations),
        )
        originals.append(original)
    return originals


def is_held_out(sample: Document) -> bool:
    """Whether a stored sample is for validation or testing, or too near to such a frame."""
    tags = tags_of(sample)
    return split_of(tags) in HELD_OUT or GAP_TAG in tags


def classes_in(value: Document | None) -> Counter[str]:
    """Counts the classes of a stored field. Of boxes, only the targets count."""
    if value and "detections" in value:
        return Counter(box["label"] for box in targets_in(value))
    return Counter(names_in(value))


def _outlined_classes(boxes: Document | None, polygons: Document | None) -> tuple[str, ...]:
    linked_ids = {polygon.get(BOX_ID) for polygon in labels_in(polygons)}
    names = {
        box["label"]
        for box in targets_in(boxes)
        if box.get("mask") or box.get("mask_path") or str(box["_id"]) in linked_ids
    }
    return tuple(names)


def count_classes(originals: Iterable[Original]) -> Counter[str]:
    return Counter(name for original in originals for name in original.classes.elements())


class _Pool(NamedTuple):
    """The images of one split and state that show a class. None stands for any class or scene.

    Attributes:
        outlined: Whether the object of that class must have a mask or a polygon.
    """

    split: str
    state: LabelState
    class_name: str | None
    scene: str | None = None
    outlined: bool = False


class Partners:
    """Finds images to mix with: within one split, and for a labelled image only labelled ones."""

    def __init__(self, originals: Sequence[Original]) -> None:
        self._originals = originals
        self._scenes: dict[ObjectId, str] | None = None
        self._pools: dict[_Pool, list[Original]] = defaultdict(list)
        for original in originals:
            for class_name in (None, *original.classes):
                self._pools[_Pool(original.split, original.state, class_name)].append(original)

    def find_scenes(self, dataset: fo.Dataset, outlined: bool = True) -> None:
        """Sorts the images into scenes, if any can give an object. Until then, none has neighbours.

        With `outlined`, only an object that has a mask or a polygon counts.
        """
        has_donors = any(each.outlined if outlined else each.classes for each in self._originals)
        if self._scenes is not None or not has_donors:
            return

        self._scenes = scenes_of(select_ids(dataset, [each.id for each in self._originals]))
        for donor in self._originals:
            scene = self._scenes.get(donor.id, str(donor.id))
            for is_outlined, classes in ((True, donor.outlined), (False, tuple(donor.classes))):
                if not classes:
                    continue
                for class_name in (None, *classes):
                    pool = _Pool(donor.split, donor.state, class_name, scene, is_outlined)
                    self._pools[pool].append(donor)

    def has_neighbour(self, original: Original, class_name: str) -> bool:
        """Whether another frame of its scene has an outlined object of this class."""
        return bool(self._pools_in_scene(original, [class_name], outlined=True))

    def draw(self, original: Original, classes: Sequence[str], rng: Generator) -> Original | None:
        """Returns a random partner that shows one of `classes`, or any partner if none is named."""
        return _draw_from(self._pools_for(original, classes), original, rng)

    def draw_in_scene(
        self, original: Original, classes: Sequence[str], rng: Generator, outlined: bool
    ) -> Original | None:
        """Like `draw`, among the other frames of its scene that show such an object."""
        return _draw_from(self._pools_in_scene(original, classes, outlined), original, rng)

    def _pools_in_scene(
        self, original: Original, classes: Sequence[str], outlined: bool
    ) -> list[list[Original]]:
        scene = (self._scenes or {}).get(original.id)
        pools = self._pools_for(original, classes, scene, outlined) if scene else []
        return [pool for pool in pools if len(pool) > 1 or pool[0].id != original.id]

    def _pools_for(
        self,
        original: Original,
        classes: Sequence[str],
        scene: str | None = None,
        outlined: bool = False,
    ) -> list[list[Original]]:
        class_names: Sequence[str | None] = classes or [None]
        wanted = (
            _Pool(original.split, original.state, name, scene, outlined) for name in class_names
        )
        return [self._pools[pool] for pool in wanted if pool in self._pools]


def _draw_from(pools: list[list[Original]], original: Original, rng: Generator) -> Original | None:
    if not pools:
        return None
    candidates = pools[rng.integers(len(pools))]
    index = rng.integers(len(candidates))
    return candidates[index - 1] if candidates[index].id == original.id else candidates[index]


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
