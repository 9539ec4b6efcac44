"""Measures how far apart two sets of images are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage import database
from agenticvision.storage.views import image_view
from agenticvision.vision import iqa
from agenticvision.vision.fid import Gaussian, inception_features
from agenticvision.vision.pixels import Floats, Pixels


@dataclass(frozen=True)
class Distance:
    """`fid` is 0 for equal sets. It is biased upwards for small ones, so note the `counts`."""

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
    """Measures the Fréchet Inception Distance between two sets of images; lower is more alike."""
    if isinstance(reference, str):
        reference = _named(reference, database.dataset_of(samples))
    task, fits, counts, skipped = Inception(), [], [], []
    for side in map(image_view, (samples, reference)):
        report = run_tasks(side, [task], "Reading Inception features")
        hashes = [file.hash for _, file in finished_samples(report, side.values("_id"))]
        if len(hashes) < 2:
            raise AgenticVisionError("FID needs at least two readable images on each side.")
        fits.append(Gaussian.fit(task.store.in_pieces(hashes)))
        counts.append(len(hashes))
        skipped += report.skipped
    return Distance(fits[0].frechet_distance(fits[1]), counts, skipped)


def _named(name: str, dataset: fo.Dataset) -> SampleCollection:
    if dataset.has_saved_view(name):
        return dataset.load_saved_view(name)
    if name in (tags := dataset.distinct("tags")):
        return dataset.match_tags(name)
    if fo.dataset_exists(name):
        return fo.load_dataset(name)
    raise unknown_name(
        "view, tag or dataset", name, [*dataset.list_saved_views(), *tags, *fo.list_datasets()]
    )


class Inception(VectorTask):
    def __init__(self) -> None:
        super().__init__("pyiqa/fid-inception")

    def load(self) -> None:
        iqa.load_metric("fid")

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return inception_features(images)
