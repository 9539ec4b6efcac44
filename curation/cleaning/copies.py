"""Tells which samples are copies of one picture, and changes no field but `agv_state`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.views import image_view, sample_ids
from agenticvision.vision.duplicates import find_copies
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats, Pixels, quick_resize
from agenticvision.vision.signatures import foreground_signatures, same_picture, signature


class Copies(NamedTuple):
    """The copies among some samples.

    Attributes:
        groups: The sample ids of each picture that is there more than once, the original first.
        skipped: The samples whose files could not be read.
    """

    groups: list[list[str]]
    skipped: list[Skipped]


class _SignatureTask(VectorTask):
    light = True

    def __init__(self) -> None:
        super().__init__("coarse-waves")

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return np.stack([signature(quick_resize(pixels, 64, 64)) for pixels in images])


def copies_among(samples: SampleCollection) -> Copies:
    """Returns the groups of copies among the images of a dataset or view."""
    images = image_view(samples)
    ids = sample_ids(images)
    task = _SignatureTask()
    run = run_tasks(images, [task], "Reading images", ids)

    ids_by_hash = defaultdict(list)
    paths = {}
    for sample, file in sorted(finished_samples(run, ids), key=lambda pair: -pair[1].size_bytes):
        ids_by_hash[file.hash].append(str(sample["_id"]))
        paths[file.hash] = sample["filepath"]
    hashes = list(paths)
    if not hashes:
        return Copies([], run.skipped)

    @lru_cache(maxsize=4)
    def pixels_of(row: int) -> Pixels:
        return load_image(paths[hashes[row]]).pixels

    groups = defaultdict(list)
    for row, original in find_copies(
        signatures=np.concatenate(list(task.store.in_pieces(hashes))),
        tell_apart=partial(foreground_signatures, pixels_of),
        is_copy=lambda first, second: same_picture(pixels_of(first), pixels_of(second)),
    ):
        groups[original] += ids_by_hash[hashes[row]]
    return Copies([group for group in groups.values() if len(group) > 1], run.skipped)
