"""Finds the conditions, such as night or rain, that a model is judged in and has not learnt."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.checking.problems import Problem
from agenticvision.curation.quality.rating import Rating
from agenticvision.engine.reports import counted
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import DEGRADATIONS_FIELD
from agenticvision.storage.labels import names_in, tags_of
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import SPLITS, in_splits, split_of
from agenticvision.storage.views import read_view
from agenticvision.vision.kinds import LEARNED_KINDS, PRESENT, Severity
from agenticvision.vision.perceiver.rating import perceive, perceiver_identity
from agenticvision.vision.pixels import Floats, Pixels

# A stray image does not teach a condition, and may well be a false alarm of the perceiver.
_TIMES_RARER_IN_TRAIN = 10
_LEAST_HELD_OUT_SHARE = 0.05

Conditions = Mapping[ObjectId, Sequence[str]]


def unseen_conditions(images: SampleCollection, rates: bool) -> Iterator[Problem]:
    """Goes by the tags of `tag_degradations`.

    With `rates`, the perceiver looks at the images that have none. Without, it says nothing unless
    every image has them.
    """
    is_in_train = {}
    conditions = {}
    for sample in read_view(in_splits(images, *SPLITS), ["tags", DEGRADATIONS_FIELD]):
        is_in_train[sample["_id"]] = split_of(tags_of(sample)) == "train"
        if sample.get(DEGRADATIONS_FIELD) is not None:
            conditions[sample["_id"]] = names_in(sample[DEGRADATIONS_FIELD])

    untagged = [sample_id for sample_id in is_in_train if sample_id not in conditions]
    has_both_sides = len(set(is_in_train.values())) == 2
    if has_both_sides and (rates or not untagged):
        conditions |= _rated(images, untagged)
        yield from _compare(images, conditions, is_in_train)


def _compare(
    images: SampleCollection, conditions: Conditions, is_in_train: Mapping[ObjectId, bool]
) -> Iterator[Problem]:
    sizes = Counter(is_in_train.values())
    in_train = Counter[str]()
    held_out = defaultdict(list)
    for sample_id, names in conditions.items():
        for name in names:
            if is_in_train[sample_id]:
                in_train[name] += 1
            else:
                held_out[name].append(sample_id)

    for name, ids in sorted(held_out.items()):
        share = len(ids) / sizes[False]
        share_in_train = in_train[name] / sizes[True]
        if share >= _LEAST_HELD_OUT_SHARE and share_in_train * _TIMES_RARER_IN_TRAIN <= share:
            yield Problem(
                kind="unseen_conditions",
                count=len(ids),
                text=f"The condition {name} is in {counted(len(ids), 'image')} of val or test, "
                f"and in {in_train[name] or 'none'} of train.",
                view=select_ids(images, ids),
                remedy="augment",
                advice="Label such images for train, or make some with augment.",
            )


class _LevelsTask(VectorTask):
    """Keeps the perceiver's levels outside the samples, since a check writes no field."""

    light = True

    def __init__(self) -> None:
        super().__init__(f"levels-{perceiver_identity()}")

    def embed(self, images: Sequence[Pixels]) -> Floats:
        rated = map(perceive, images)
        return np.array([[levels[kind] for kind in LEARNED_KINDS] for levels in rated], np.float32)


def _rated(images: SampleCollection, ids: Sequence[ObjectId]) -> dict[ObjectId, list[str]]:
    if not ids:
        return {}
    task = _LevelsTask()
    run = run_tasks(images, [task], "Rating conditions", ids)
    calibration = Rating.of(dataset_of(images)).calibration

    conditions: dict[ObjectId, list[str]] = {}
    for chunk in in_chunks(finished_samples(run, ids)):
        rows = np.concatenate(list(task.store.in_pieces([file.hash for _, file in chunk])))
        for (sample, file), row in zip(chunk, rows.tolist(), strict=True):
            perceived = dict(zip(LEARNED_KINDS, row, strict=True))
            levels = calibration.apply(perceived, max(file.width, file.height))
            present = [kind for kind, level in levels.items() if Severity.of(level) >= PRESENT]
            conditions[sample["_id"]] = list(present)
    return conditions
