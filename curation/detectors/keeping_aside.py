"""Chooses images to validate on, and those that are too like them to train on. It tags nothing."""

from collections.abc import Mapping, Sequence, Set

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.cleaning.copies import copies_among
from agenticvision.curation.cleaning.kinship import read_kinship
from agenticvision.curation.sampling.assignment import Member
from agenticvision.curation.sampling.plan import Planner
from agenticvision.storage.selections import select_ids

_SHARE = 0.15
_GREATEST_SHARE = 0.4
_FEWEST_IMAGES = 6

Classes = Mapping[ObjectId, Sequence[str]]
"""The class of each box, by image."""


def keep_aside(
    dataset: fo.Dataset, classes: Classes, seen_ids: Set[ObjectId], seed: int
) -> dict[ObjectId, str]:
    """Divides labelled images as `split` would, into train, val and the gap between them.

    Those in `seen_ids`, which the network has been trained on, stay in train. So do all, if they
    are too few or too much alike to give a fair score.
    """
    all_in_train = dict.fromkeys(classes, "train")
    seen = dict.fromkeys(classes.keys() & seen_ids, "train")
    unseen = {key: names for key, names in classes.items() if key not in seen}
    if len(classes) < _FEWEST_IMAGES or not unseen:
        return all_in_train

    share = min(_SHARE * len(classes) / len(unseen), 1)
    shares = {"train": 1 - share, "val": share} if share < 1 else {"val": share}
    places = _planned(dataset, unseen, seen, shares, seed) | seen
    aside = [sample_id for sample_id in classes if places.get(sample_id) == "val"]
    with_boxes = {places.get(sample_id) for sample_id, names in classes.items() if names}
    if len(aside) > _GREATEST_SHARE * len(classes) or not with_boxes >= {"train", "val"}:
        return all_in_train
    return places


def clear_of(
    dataset: fo.Dataset, ids: Sequence[ObjectId], placed: Mapping[ObjectId, str]
) -> set[ObjectId]:
    """Returns those of `ids` that can join train without giving a held-out image away."""
    if not ids or set(placed.values()) <= {"train"}:
        return set(ids)

    places = _planned(dataset, dict.fromkeys(ids, ()), placed, {"train": 1.0}, seed=0)
    return {sample_id for sample_id, place in places.items() if place == "train"}


def _planned(
    dataset: fo.Dataset,
    classes: Classes,
    placed: Mapping[ObjectId, str],
    shares: Mapping[str, float],
    seed: int,
) -> dict[ObjectId, str]:
    members = [_member(sample_id, names) for sample_id, names in classes.items()]
    members += [_member(sample_id, (), place) for sample_id, place in placed.items()]

    ids = sorted(member.id for member in members)
    kinship = read_kinship(dataset, ids, copies_among(select_ids(dataset, ids)).groups)
    assignment = Planner(dataset, kinship, None, shares, seed).plan(members).assignment
    return {member.id: place for member, place in assignment.items() if place}


def _member(sample_id: ObjectId, classes: Sequence[str], place: str | None = None) -> Member:
    return Member(
        id=sample_id,
        tags=frozenset([place] if place else []),
        placed=None,
        reserved=None,
        classes=tuple(classes),
        conditions=None,
        batch="",
        lineage=(str(sample_id),),
        is_augmented=False,
        is_chosen=place is None,
    )
