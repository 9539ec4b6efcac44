"""Embeds images, objects and videos, and finds them by text or by likeness."""

from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BeforeValidator, Field

from agenticvision.core.errors import NotFoundError
from agenticvision.curation.search.embedding import DEFAULT_FPS, EmbedTask, index_keys
from agenticvision.curation.search.hits import Hit, best_hits, view_of_hits
from agenticvision.curation.search.queries import query_vector, searched_objects
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of, load_dataset, reload_if_stale
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.views import has_samples
from agenticvision.vision.encoders import SIGLIP


def _id_or_path(like: object) -> object:
    """A sample, also one of a view, is given by its id."""
    if like is None:
        return None
    return str(getattr(like, "id", like))


EncoderName = Annotated[
    str | Path | None,
    Field(
        description="A Hugging Face name or folder, or open_clip:ARCHITECTURE:TAG_OR_FILE; by "
        "default that of the dataset's newest index, or else SigLIP"
    ),
]
Text = Annotated[str | None, Field(description="What to look for, in plain words")]
Like = Annotated[
    str | Path | fo.Sample | None,
    BeforeValidator(_id_or_path),
    Field(description="A sample's id, or an image file, to find the likes of"),
]
Count = Annotated[int, Field(ge=1, title="Results", description="How many results to return")]
Objects = Annotated[
    str | None, Field(description="A field of boxes, to take its objects instead of whole images")
]


@step("Build search index", effects=Effect.ADDS_RESULTS, footage=Footage.VIDEOS | Footage.CLIPS)
def build_index(
    samples: SampleCollection,
    model: EncoderName = None,
    objects: Objects = None,
    fps: Annotated[
        float, Field(ge=0.0166, le=60, description="How many frames a second of a video are seen")
    ] = DEFAULT_FPS,
) -> Report:
    """Embeds the images or videos that are not yet embedded, for our search and FiftyOne's own.

    Vectors are kept by a file's content and apart from the dataset, so no file is embedded twice.
    The model becomes the one that this dataset is searched with by default.

    Returns:
        How many samples were embedded, had their vectors already, or were skipped.

    Raises:
        NotFoundError: If `objects` names no field of boxes.
        WeightsUnavailableError: If the model cannot be had.

    Example:
        ```python
        print(agv.build_index(dataset))
        ```
    """
    task = EmbedTask.for_dataset(dataset_of(samples), model)
    objects = searched_objects(samples, objects)

    report = task.run(samples, objects, fps)
    task.register_index(report.dataset)
    return report


@step("Search", effects=Effect.NONE, footage=Footage.VIDEOS | Footage.CLIPS)
def search(
    samples: SampleCollection,
    text: Text = None,
    like: Like = None,
    k: Count = 25,
    model: EncoderName = None,
    objects: Objects = None,
) -> fo.DatasetView:
    """Finds images, objects or moments of videos, by a description or by likeness to a picture.

    Only the given samples are searched. What is not indexed yet is embedded first.

    Returns:
        A view, best first: of images, of patches if objects were searched, or of clips for videos.
        A clip has a `score`, and a `start` and an `end` in seconds.

    Raises:
        InvalidInputError: If both or neither of `text` and `like` are given, or `like` is
            unreadable.
        NotFoundError: If `like` is the id of no sample, or `objects` names no field of boxes.

    Example:
        ```python
        trucks = agv.search(dataset, "a truck at night", k=10)
        similar = agv.search(dataset, like=trucks.first())
        ```
    """
    dataset = dataset_of(samples)
    objects = searched_objects(samples, objects)
    task = EmbedTask.for_dataset(dataset, model)

    query = query_vector(text, [str(like)] if like else [], [dataset], task)
    hits = best_hits(samples, query, k, task, objects)
    return view_of_hits(samples, hits, objects, text)


@step("Search all datasets", effects=Effect.NONE)
def search_all(
    text: Text = None,
    like: Like = None,
    k: Count = 25,
    datasets: Annotated[
        list[str | SampleCollection] | None,
        Field(description="The datasets to search; by default all that have an index"),
    ] = None,
    model: EncoderName = None,
    objects: Objects = None,
) -> list[Hit]:
    """Searches several datasets, of images or videos, and returns the best hits of them all.

    Only one model's scores can be compared, so datasets whose indexes differ in their model are
    all searched with SigLIP.

    Returns:
        The hits, best first.

    Raises:
        InvalidInputError: If both or neither of `text` and `like` are given.
        NotFoundError: If a named dataset does not exist, or none is named and none has an index.

    Example:
        ```python
        for hit in agv.search_all("a truck at night", k=5, datasets=[dataset]):
            print(hit.dataset, hit.filepath, hit.score)
        ```
    """
    ensure_mongodb()
    if datasets:
        searched = [load_dataset(given) if isinstance(given, str) else given for given in datasets]
    else:
        searched = _indexed_datasets(objects)
    whole_datasets = [dataset_of(samples) for samples in searched]
    for dataset in whole_datasets:
        reload_if_stale(dataset)

    models = {EmbedTask.for_dataset(dataset, model).model for dataset in whole_datasets}
    task = EmbedTask(models.pop() if len(models) == 1 else SIGLIP.name)
    query = query_vector(text, [str(like)] if like else [], whole_datasets, task)

    hits = []
    for samples in filter(has_samples, searched):
        hits += best_hits(samples, query, k, task, searched_objects(samples, objects))
    return sorted(hits, key=lambda hit: hit.score, reverse=True)[:k]


def _indexed_datasets(objects: str | None) -> list[fo.Dataset]:
    indexed = [
        dataset for dataset in map(fo.load_dataset, fo.list_datasets()) if index_keys(dataset)
    ]
    if objects:
        indexed = [dataset for dataset in indexed if dataset.has_sample_field(objects)]
    if not indexed:
        raise NotFoundError("No such dataset has an index; run build_index, or name some.")
    return indexed
