"""The search panel."""

import base64

import numpy as np

from agenticvision.core.errors import AgenticVisionError, UnreadableImageError
from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.curation.search.hits import best_hits, view_of_hits
from agenticvision.curation.search.queries import query_vector, searched_objects
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.views import serialised
from agenticvision.vision.images import decode
from agenticvision.vision.pixels import Floats


def has_index(request: Request) -> bool:
    return bool(index_keys(request.dataset))


def find_hits(
    request: Request,
    k: int,
    text: str | None = None,
    like: list[str] | None = None,
    moments: list[Document] | None = None,
    picture: str | None = None,
) -> Document:
    """`moments` are clips among the last results, and `picture` is a file in base64."""
    task, samples = EmbedTask.for_dataset(request.dataset), request.view
    objects = searched_objects(samples, None)
    if picture:
        query = _vector_of_picture(picture, task)
    elif moments:
        query = _vector_of_moments(request, moments, task)
    else:
        query = query_vector(text, like or [], [request.dataset], task)
    found = view_of_hits(samples, best := best_hits(samples, query, k, task, objects), objects)
    ids, paths = found.values(["id", "filepath"])
    previews = found.values(PREVIEW_FIELD) if found.has_field(PREVIEW_FIELD) else paths
    hits = [
        vars(hit) | {"id": key, "picture": preview or path}
        for hit, key, path, preview in zip(best, ids, paths, previews, strict=True)
    ]
    # The App drops the sidebar's filters with a new view, so they come back among its stages.
    stages, own = serialised(found), len(serialised(samples))
    return {"hits": hits, "searched": stages[:own], "added": stages[own:]}


def save_view(request: Request, name: str) -> None:
    try:
        request.dataset.save_view(name.strip(), request.view.view())
    except ValueError as error:
        raise AgenticVisionError(f"Cannot save the view: {error}.") from error


def tag(request: Request, name: str) -> int:
    """For clips or patches, their videos or images get it."""
    if not name.strip():
        raise AgenticVisionError("The tag needs a name.")
    (samples := request.samples).tag_samples(name.strip())
    return len(samples)


def _vector_of_picture(picture: str, task: EmbedTask) -> Floats:
    try:
        return np.asarray(task.embed([decode(base64.b64decode(picture)).pixels])[0])
    except UnreadableImageError as error:
        raise AgenticVisionError(f"Cannot search by this file: {error}.") from error


def _vector_of_moments(request: Request, moments: list[Document], task: EmbedTask) -> Floats:
    """A clip stands for its own frames, and not for its whole video."""
    rows = []
    for moment in moments:
        frames = entries_of(request.dataset.select(moment["sample_id"]), task.store).embedded
        starts, ends = frames.spans.T
        rows += list(frames.rows[(starts >= moment["start"]) & (ends <= moment["end"])])
    return np.asarray(task.store.vectors_at(np.array(rows)).mean(axis=0))
