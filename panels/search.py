"""The search panel."""

import base64
from dataclasses import dataclass

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, UnreadableImageError
from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.curation.search.hits import best_hits, view_of_hits
from agenticvision.curation.search.moments import clip_keys
from agenticvision.curation.search.queries import query_vector, searched_objects
from agenticvision.curation.search.record import SearchRecord
from agenticvision.panels.request import Request
from agenticvision.panels.tagging import start_tagging
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.views import is_generated, serialised
from agenticvision.vision.images import decode
from agenticvision.vision.pixels import Floats

_MOST_HITS_SHOWN = 100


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
class ShownHits:
    """The hits that the grid shows, and the text that was searched for, if any."""

    text: str | None
    hits: list[Thumbnail]


def has_index(request: Request) -> bool:
    return bool(index_keys(request.dataset))


def find_hits(
    request: Request,
    k: int,
    text: str | None = None,
    like: list[str] | None = None,
    moments: list[Document] | None = None,
    picture: str | None = None,
) -> list[Document]:
    """Returns the stages of the view of the hits. The sidebar's filters are among them.

    `moments` are clips among the last results, and `picture` is a file in base64.
    """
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
    return serialised(view_of_hits(samples, hits, objects, text))


def shown_hits(request: Request) -> ShownHits | None:
    """Reads them off the view, so they are there after a reload, and in a saved view."""
    view = request.view
    record = SearchRecord.of(view)
    if record is None:
        return None
    return ShownHits(record.text, _thumbnails(view.limit(_MOST_HITS_SHOWN), record))


def save_view(request: Request, name: str) -> None:
    try:
        request.dataset.save_view(name.strip(), request.view.view())
    except ValueError as error:
        raise InvalidInputError(f"Cannot save the view: {error}.") from error


def tag(request: Request, name: str) -> str:
    """For clips or patches, their videos or images get the tag."""
    return start_tagging(request, request.samples, name)


def _thumbnails(view: SampleCollection, record: SearchRecord) -> list[Thumbnail]:
    ids, paths = view.values(["id", "filepath"])
    previews = view.values(PREVIEW_FIELD) if view.has_field(PREVIEW_FIELD) else paths
    sample_ids = view.values("sample_id") if is_generated(view) else ids
    keys = clip_keys(view) if view.has_field("support") and is_generated(view) else ids

    hit_by_key = {hit.key: hit for hit in record.hits}
    rows = zip(keys, ids, paths, previews, sample_ids, strict=True)
    return [
        Thumbnail(grid_id, preview or path, path, sample_id, hit.score, hit.start, hit.end)
        for key, grid_id, path, preview, sample_id in rows
        if (hit := hit_by_key.get(key))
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
