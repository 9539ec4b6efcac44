"""Problems with the splits: leaks, images without one, and classes that one lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.checking.problems import Problem, ProblemKind
from agenticvision.curation.cleaning.leaks import find_leaks
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.labels import tags_of
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import (
    GAP_TAG,
    HELD_OUT,
    SPLITS,
    in_splits,
    outside_splits,
    split_of,
)
from agenticvision.storage.targets import target_names
from agenticvision.storage.views import count_samples, has_samples, label_path, read_view

_CLASSES_NAMED = 5


def leaks(images: SampleCollection, field: str) -> tuple[list[Problem], list[str]]:
    """Returns the problem if there is one, and notes on what the splits share without leaking.

    It looks at the pixels of any image that has not been looked at before.
    """
    found = find_leaks(images)
    headline, *notes = found.summary()
    if not found.ids:
        return [], notes

    problem = Problem(
        kind="leaks",
        count=len(found.ids),
        text=headline,
        view=select_ids(images, sorted(map(ObjectId, found.ids))),
        remedy="split",
        params={"field": field},
        advice="They flatter the scores; run split, which keeps them on one side.",
    )
    return [problem], notes


def missing_splits(images: SampleCollection, field: str, is_whole: bool) -> Iterator[Problem]:
    """A view of one split is no fault, but a whole dataset needs one to learn and one to judge."""
    unsplit = outside_splits(images, *SPLITS).match_tags(GAP_TAG, bool=False)
    unsplit = unsplit.match({PARENT_FIELD: None})  # A copy of a held-out image gets no split.

    if count := count_samples(unsplit):
        view = unsplit
        text = f"No split holds {counted(count, 'image')}."
    elif is_whole and has_samples(images) and not _has_both_sides(images):
        view = images
        count = count_samples(images)
        text = "The dataset needs a train split, and a val or test split to judge the model on."
    else:
        return
    yield Problem("no_split", count, text, view, "split", "Run split.", {"field": field})


def missing_classes(images: SampleCollection, field: str) -> Iterator[Problem]:
    """Yields a problem for each split that lacks a class which another split has."""
    images_by_class: dict[str, Counter[str]] = defaultdict(Counter)
    splits = set()
    for sample in read_view(in_splits(images, *SPLITS), ["tags", field]):
        split = split_of(tags_of(sample))
        splits.add(split)
        for name in set(target_names(sample.get(field))):
            images_by_class[name][split] += 1

    for split in sorted(splits, key=SPLITS.index):
        lacking = sorted(name for name, counts in images_by_class.items() if not counts[split])
        if lacking:
            are_enough = all(images_by_class[name].total() >= len(splits) for name in lacking)
            yield _missing_classes(images, field, split, lacking, are_enough)


def _has_both_sides(images: SampleCollection) -> bool:
    return has_samples(in_splits(images, "train")) and has_samples(in_splits(images, *HELD_OUT))


def _missing_classes(
    images: SampleCollection, field: str, split: str, lacking: list[str], are_enough: bool
) -> Problem:
    them = "it" if len(lacking) == 1 else "them"
    effect = f"never learns {them}" if split == "train" else f"is not judged on {them} there"
    names = some_of(lacking, _CLASSES_NAMED)
    text = f"The {split} split has no {names}, so the model {effect}."
    view = images.match({label_path(images, field): {"$in": lacking}})
    kind: ProblemKind = "class_missing_from_split"
    if are_enough:
        advice = "Run split; if all of a class lies in one scene, label it in other scenes too."
        return Problem(kind, len(lacking), text, view, "split", advice, {"field": field})

    advice = "Too few images show them; collect more, or merge them with standardize_labels."
    return Problem(kind, len(lacking), text, view, "collect", advice, {"query": lacking[0]})
