"""The search panel."""

import base64
from dataclasses import dataclass

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, UnreadableImageError
from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.curation.search.hits import Hit, best_hits, view_of_hits
from agenticvision.curation.search.queries import query_vector, searched_objects
from agenticvision.panels.request import Request
from agenticvision.panels.tagging import start_tagging
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.views import serialised
from agenticvision.vision.images import decode
from agenticvision.vision.pixels import Floats


@dataclass(frozen=True)
class Thumbnail:
    """A hit as the panel shows it. `id` is the one that the grid has for it."""

    id: str
    picture: str
    filepath: str
    sample_id: str
    score: float
    start: float | None
    end: float | None


@dataclass(frozen=True)
class SearchResults:
    """The hits, and the view that shows them in the grid.

    Attributes:
        searched: The stages of the view that was searched. The App drops the sidebar's filters
            when it gets a new view, so they are among these.
        added: The stages that then leave only the hits.
    """

    hits: list[Thumbnail]
    searched: list[Document]
    added: list[Document]


def has_index(request: Request) -> bool:
    return bool(index_keys(request.dataset))


def find_hits(
    request: Request,
    k: int,
    text: str | None = None,
    like: list[str] | None = None,
    moments: list[Document] | None = None,
    picture: str | None = None,
) -> SearchResults:
    """`moments` are clips among the last results, and `picture` is a file in base64."""
    samples = request.view
    objects = searched_objects(samples, None)
    task = EmbedTask.for_dataset(request.dataset)
    if picture:
        query = _vector_of_picture(picture, task)
    elif moments:
        query = _vector_of_moments(request.dataset, moments, task)
    else:
        query = query_vector(text, like or [], [request.dataset], task)

    hits = best_hits(samples, query, k, task, objects)
    view = view_of_hits(samples, hits, objects)
    stages = serialised(view)
    searched_count = len(serialised(samples))
    return SearchResults(_thumbnails(hits, view), stages[:searched_count], stages[searched_count:])


def save_view(request: Request, name: str) -> None:
    try:
        request.dataset.save_view(name.strip(), request.view.view())
    except ValueError as error:
        raise InvalidInputError(f"Cannot save the view: {error}.") from error


def tag(request: Request, name: str) -> str:
    """For clips or patches, their videos or images get the tag."""
    return start_tagging(request, request.samples, name)


def _thumbnails(hits: list[Hit], view: SampleCollection) -> list[Thumbnail]:
    ids, paths = view.values(["id", "filepath"])
    previews = view.values(PREVIEW_FIELD) if view.has_field(PREVIEW_FIELD) else paths
    return [
        Thumbnail(
            id=grid_id,
            picture=preview or path,
            filepath=hit.filepath,
            sample_id=hit.sample_id,
            score=hit.score,
            start=hit.start,
            end=hit.end,
        )
        for hit, grid_id, path, preview in zip(hits, ids, paths, previews, strict=True)
    ]


def _vector_of_picture(picture: str, task: EmbedTask) -> Floats:
    try:
        image = decode(base64.b64decode(picture))
    except UnreadableImageError as error:
        raise InvalidInputError(f"Cannot search by this file: {error}.") from error
    return np.asarray(task.embed([image.pixels])[0])


def _vector_of_moments(dataset: fo.Dataset, moments: list[Document], task: EmbedTask) -> Floats:
    """A clip stands for its own frames, and not for its whole video."""
    rows = []
    for moment in moments:
        frames = entries_of(dataset.select(moment["sample_id"]), task.store).embedded
        starts, ends = frames.spans.T
        is_in_clip = (starts >= moment["start"]) & (ends <= moment["end"])
        rows += list(frames.rows[is_in_clip])
    return np.asarray(task.store.vectors_at(np.array(rows)).mean(axis=0))
