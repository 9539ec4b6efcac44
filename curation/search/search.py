"""Embeds images, objects and videos, and finds them by text or by likeness."""

from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BeforeValidator, Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.search.embedding import DEFAULT_FPS, EmbedTask, index_keys
from agenticvision.curation.search.queries import Hit, as_view, find, query_vector, searchable
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.vision.encoders import SIGLIP


def _id_or_path(like: object) -> object:
    return str(getattr(like, "id", like)) if like is not None else None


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


@step("Build search index", effects=Effect.ADDS_RESULTS)
def build_index(
    samples: SampleCollection,
    model: EncoderName = None,
    objects: Objects = None,
    fps: Annotated[
        float, Field(ge=0.0166, le=60, description="How many frames a second of a video are seen")
    ] = DEFAULT_FPS,
) -> Report:
    """Embeds the images or videos that are not yet embedded, for our search and FiftyOne's own."""
    task = EmbedTask.for_dataset(database.dataset_of(samples), model)
    objects = searchable(samples, objects)
    report = task.run(samples, objects, fps)
    task.register_index(report.dataset)
    return report


@step("Search", effects=Effect.NONE)
def search(
    samples: SampleCollection,
    text: Text = None,
    like: Like = None,
    k: Count = 25,
    model: EncoderName = None,
    objects: Objects = None,
) -> fo.DatasetView:
    """Finds images, objects or moments of videos, by a description or by likeness to a picture.

    Returns a view, best first. What is not indexed yet is embedded first.
    """
    dataset, objects = database.dataset_of(samples), searchable(samples, objects)
    task = EmbedTask.for_dataset(dataset, model)
    query = query_vector(text, [str(like)] if like else [], [dataset], task)
    return as_view(samples, find(samples, query, k, task, objects), objects)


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
    """Searches several datasets, of images or videos, and returns the best hits of them all."""
    ensure_mongodb()
    given = [database.load_dataset(d) if isinstance(d, str) else d for d in datasets or ()]
    searched = given or [d for d in map(fo.load_dataset, fo.list_datasets()) if index_keys(d)]
    if objects and not given:
        searched = [d for d in searched if objects in d.get_field_schema()]
    if not searched:
        raise AgenticVisionError("No such dataset has an index; run build_index, or name some.")
    roots = [database.dataset_of(each) for each in searched]
    for root in roots:
        database.reload_if_stale(root)
    # Only one model's scores can be compared.
    models = {EmbedTask.for_dataset(root, model).model for root in roots}
    task = EmbedTask(models.pop() if len(models) == 1 else SIGLIP.name)
    query = query_vector(text, [str(like)] if like else [], roots, task)
    hits = [
        hit
        for samples in searched
        if samples.limit(1).count()
        for hit in find(samples, query, k, task, searchable(samples, objects))
    ]
    return sorted(hits, key=lambda hit: -hit.score)[:k]
