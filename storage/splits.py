"""The splits, and the sample tags that put a sample in one."""

from collections.abc import Iterable

from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document

SPLITS = ("train", "val", "test")
HELD_OUT = ("val", "test")
UNSPLIT = "all"
"""Stands for a split in an export, for the samples that have none."""
GAP_TAG = "split_gap"
"""Marks a frame that has no split on purpose, since it lies between two splits in time."""

# FiftyOne's zoo says "validation", and Roboflow says "valid".
_WORDS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}
_SPLIT_OF_TAG = {
    tag: split
    for split, words in _WORDS.items()
    for word in words
    for tag in (word, word.capitalize(), word.upper())
}


def split_tags(*splits: str) -> list[str]:
    """Returns every tag that stands for one of these splits."""
    return [tag for tag, split in _SPLIT_OF_TAG.items() if split in splits]


def splits_among(tags: Iterable[str]) -> frozenset[str]:
    """Returns the splits that these tags stand for."""
    return frozenset(_SPLIT_OF_TAG[tag] for tag in tags if tag in _SPLIT_OF_TAG)


def splits_in(sample: Document) -> frozenset[str]:
    """Returns the splits that a stored sample is tagged for. Only by mistake are there several."""
    return splits_among(sample.get("tags") or ())


def split_of(tags: Iterable[str]) -> str:
    """Returns a sample's split. One that is tagged for training and for testing is held out."""
    splits = splits_among(tags)
    return next((split for split in reversed(SPLITS) if split in splits), UNSPLIT)


def without_splits(tags: Iterable[str]) -> list[str]:
    """Returns the tags that stand for no split."""
    return [tag for tag in tags if tag not in _SPLIT_OF_TAG]


def in_splits(samples: SampleCollection, *splits: str) -> SampleCollection:
    """Returns the samples that are tagged for any of these splits."""
    return samples.match_tags(split_tags(*splits))


def outside_splits(samples: SampleCollection, *splits: str) -> SampleCollection:
    """Returns the samples that are tagged for none of these splits."""
    return samples.match_tags(split_tags(*splits), bool=False)


def is_tagged_for(split: str) -> Document:
    """Returns the MongoDB expression that holds for a sample with a tag of this split."""
    tags = {"$ifNull": ["$tags", []]}
    return {"$gt": [{"$size": {"$setIntersection": [tags, split_tags(split)]}}, 0]}
