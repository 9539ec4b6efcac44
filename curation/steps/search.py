"""Embeds images, and finds them by text or by likeness."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import BeforeValidator, Field

from agenticvision.core.errors import AgenticVisionError, UnreadableImageError
from agenticvision.curation import database
from agenticvision.curation.reports import Report
from agenticvision.curation.runner import run_tasks
from agenticvision.curation.similarity import StoreSimilarityConfig, indexed, nearest
from agenticvision.curation.step import step
from agenticvision.curation.vectors import VectorTask, model_slug
from agenticvision.vision.encoders import SIGLIP, absolute_name, encoder_identity, load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats, Pixels

EncoderName = Annotated[
    str | Path | None,
    Field(
        description="A Hugging Face name or folder, or open_clip:ARCHITECTURE:TAG_OR_FILE; by "
        "default that of the dataset's newest index, or else SigLIP"
    ),
]


@step("Build search index")
def build_index(samples: SampleCollection, model: EncoderName = None) -> Report:
    """Embeds the images that are not yet embedded, for our search and for FiftyOne's own."""
    task = Embed.for_dataset(database.dataset_of(samples), model)
    report = run_tasks(samples, [task], "build_index", "Indexing")
    task.register_index(report.dataset)
    return report


def _id_or_path(like: object) -> object:
    return str(getattr(like, "id", like)) if like is not None else None


@step("Search images", writes=False)
def search(
    samples: SampleCollection,
    text: Annotated[str | None, Field(description="What to look for, in plain words")] = None,
    like: Annotated[
        str | Path | fo.Sample | None,
        BeforeValidator(_id_or_path),
        Field(description="A sample's id, or an image file, to find the likes of"),
    ] = None,
    k: Annotated[int, Field(ge=1, title="Results", description="How many results to return")] = 25,
    model: EncoderName = None,
) -> fo.DatasetView:
    """Finds images by a description, or by their likeness to a sample or an image file.

    Returns a view, best first. Images that are not indexed yet are embedded first.
    """
    hits = find(samples, text, [str(like)] if like else [], k, model)
    return database.image_view(samples).select(list(hits), ordered=True)


def find(
    samples: SampleCollection,
    text: str | None,
    likes: Sequence[str],
    k: int,
    model: str | Path | None = None,
) -> dict[str, float]:
    """The cosine similarity of the best `k` samples, by id, best first."""
    text = (text or "").strip()
    if bool(text) == bool(likes):
        raise AgenticVisionError("Search needs either a text or an image to go by, but not both.")
    samples = database.image_view(samples)
    database.require_samples(samples)
    dataset = database.dataset_of(samples)
    task = Embed.for_dataset(dataset, model)
    if text:
        query = load_encoder(task.model).embed_texts([text])[0]
    else:
        query = np.mean([_vector_of(like, dataset, task) for like in likes], axis=0)
    if missing := set(samples.values("id")) - indexed(samples, task.store).keys():
        run_tasks(dataset.select(missing), [task], "build_index", "Indexing")
    if not index_keys(dataset):
        task.register_index(dataset)
    return nearest(samples, task.store, query, k)


def _vector_of(like: str, dataset: fo.Dataset, task: "Embed") -> Floats:
    path = Path(like).expanduser()
    if ObjectId.is_valid(like):
        sample = dataset.select(like)
        if hashes := list(indexed(sample, task.store).values()):
            return np.asarray(task.store.get(hashes)[0])
        if not sample:
            raise AgenticVisionError(f"{dataset.name} has no sample with the id {like}.")
        path = Path(sample.first().filepath)
    try:
        return np.asarray(load_encoder(task.model).embed_images([load_image(path).pixels])[0])
    except UnreadableImageError as error:
        raise AgenticVisionError(f"Cannot search by {path}: {error}.") from error


def index_keys(dataset: fo.Dataset) -> list[str]:
    """The brain keys of our indexes, oldest first."""
    keys = dataset.list_brain_runs(method=StoreSimilarityConfig.method)
    return sorted(keys, key=lambda key: dataset.get_brain_info(key).timestamp)


class Embed(VectorTask):
    def __init__(self, model: str) -> None:
        self.model, identity = absolute_name(model), encoder_identity(model)
        self.brain_key = f"agv_{model_slug(identity)}"
        super().__init__(identity)

    @classmethod
    def for_dataset(cls, dataset: fo.Dataset, model: str | Path | None = None) -> "Embed":
        if not model and (keys := index_keys(dataset)):
            model = dataset.get_brain_info(keys[-1]).config.encoder
        return cls(str(model or SIGLIP.name))

    def load(self) -> None:
        load_encoder(self.model)

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return load_encoder(self.model).embed_images(images)

    def register_index(self, dataset: fo.Dataset) -> None:
        """Makes the vectors known to FiftyOne's own search, as the dataset's newest index."""
        if index_keys(dataset)[-1:] == [self.brain_key] and dataset.load_brain_results(
            self.brain_key
        ):
            return
        backend = StoreSimilarityConfig(self.model).build()
        backend.register_run(dataset, self.brain_key)
        backend.save_run_results(
            dataset, self.brain_key, backend.initialize(dataset, self.brain_key)
        )
