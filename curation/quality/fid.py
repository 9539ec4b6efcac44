"""Measures how far apart two sets of images are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.database import dataset_of
from agenticvision.storage.views import image_view, sample_ids
from agenticvision.vision import iqa
from agenticvision.vision.fid import Gaussian, inception_features
from agenticvision.vision.pixels import Floats, Pixels


@dataclass(frozen=True)
class Distance:
    """How far apart two sets of images are, as `fid` returns it.

    Attributes:
        fid: The Fréchet Inception Distance, which is 0 for equal sets.
        counts: How many images of each set were read.
        skipped: The files that could not be read.
    """

    fid: float
    counts: list[int]
    skipped: list[Skipped]

    def __str__(self) -> str:
        sizes = " and ".join(map(str, self.counts))
        return f"FID {self.fid:.2f} between {sizes} images, {len(self.skipped)} skipped."


@step("Compare two views (FID)", effects=Effect.TAKES_TIME)
def fid(
    samples: SampleCollection,
    reference: Annotated[
        str | SampleCollection,
        Field(description="What to compare with: a saved view, a sample tag or another dataset"),
    ],
) -> Distance:
    """Measures the Fréchet Inception Distance between two sets of images; lower is more alike.

    The distance is biased upwards for sets of under a few thousand images, so compare only
    figures with similar counts. It needs the pyiqa extra.

    Args:
        samples: The first set of images.

    Returns:
        The distance, and the number of images on each side.

    Raises:
        InvalidInputError: If a side has fewer than two readable images.
        NotFoundError: If `reference` names no saved view, tag or dataset.
        WeightsUnavailableError: If the Inception network cannot be had.

    Example:
        distance = agv.fid(dataset.match_tags("train"), "val")
        print(distance.fid, distance.counts)
    """
    if isinstance(reference, str):
        reference = _find_reference(reference, dataset_of(samples))

    task = InceptionTask()
    gaussians = []
    counts = []
    skipped = []
    for side in (samples, reference):
        images = image_view(side)
        ids = sample_ids(images)
        report = run_tasks(images, [task], "Reading Inception features", ids)
        hashes = [file.hash for _, file in finished_samples(report, ids)]
        if len(hashes) < 2:
            raise InvalidInputError("FID needs at least two readable images on each side.")

        gaussians.append(Gaussian.fit(task.store.in_pieces(hashes)))
        counts.append(len(hashes))
        skipped += report.skipped

    first, second = gaussians
    return Distance(first.frechet_distance(second), counts, skipped)


def _find_reference(name: str, dataset: fo.Dataset) -> SampleCollection:
    if dataset.has_saved_view(name):
        return dataset.load_saved_view(name)

    tags = dataset.distinct("tags")
    if name in tags:
        return dataset.match_tags(name)
    if fo.dataset_exists(name):
        return fo.load_dataset(name)

    known_names = [*dataset.list_saved_views(), *tags, *fo.list_datasets()]
    raise unknown_name("view, tag or dataset", name, known_names)


class InceptionTask(VectorTask):
    """Stores the features on which FID is measured."""

    def __init__(self) -> None:
        super().__init__("pyiqa/fid-inception")

    def load(self) -> None:
        iqa.load_metric("fid")

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return inception_features(images)
