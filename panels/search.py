"""The search panel."""

import base64
from dataclasses import dataclass
from typing import Any

import fiftyone as fo
from bson import ObjectId

from agenticvision.assistant.planning.builtin.limited_text import split_limits
from agenticvision.core.errors import InvalidInputError, UnreadableImageError
from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.curation.search.filters import SearchFilter, cameras_of
from agenticvision.curation.search.finding import Finder
from agenticvision.curation.search.hit_views import view_of_hits
from agenticvision.curation.search.hits import Hit, hits_by_id
from agenticvision.curation.search.queries import Query, example_name, query_of, query_of_picture
from agenticvision.curation.search.subjects import Among, Subject
from agenticvision.panels.request import Request
from agenticvision.panels.tagging import start_tagging
from agenticvision.storage.database import Document
from agenticvision.storage.expressions import shown_zone
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.search_record import SearchRecord
from agenticvision.storage.times import is_dated
from agenticvision.storage.tracks import box_fields, holds_videos
from agenticvision.storage.views import is_generated, require_samples, serialised
from agenticvision.vision.images import decode

_MOST_HITS_SHOWN = 100


@dataclass(frozen=True)
class Choices:
    """What a search of the dataset can be limited by. `zone` is None if it has no times."""

    has_index: bool
    cameras: list[str]
    zone: str | None
    may_have_tracks: bool


@dataclass(frozen=True)
class Thumbnail:
    """A hit as the panel shows it.

    Attributes:
        id: The one that the grid has for it.
        like: What stands for it as the example of another search.
    """

    id: str
    like: str
    picture: str
    filepath: str
    score: float
    is_match: bool | None
    start: float | None
    end: float | None
    origin: str
    track: str
    box: list[float] | None
    box_at: float | None

    @classmethod
    def of(cls, hit: Hit, grid_id: str, preview: str | None) -> "Thumbnail":
        return cls(
            id=grid_id,
            like=example_name(hit),
            picture=preview or hit.filepath,
            filepath=hit.filepath,
            score=hit.score,
            is_match=hit.is_match,
            start=hit.start,
            end=hit.end,
            origin=hit.origin,
            track=hit.track_name,
            box=hit.box,
            box_at=hit.box_at,
        )


@dataclass(frozen=True)
class ShownHits:
    """The hits that the grid shows, and the search that found them.

    Attributes:
        limits: The arguments that limited it to cameras and times.
        notice: What must be said along with the hits.
        hides_nearest: Whether it may have left out hits that are not like the text.
    """

    text: str | None
    limits: dict[str, Any]
    hits: list[Thumbnail]
    notice: str
    found_nothing: bool
    hides_nearest: bool


def choices(request: Request) -> Choices:
    dataset = request.dataset
    return Choices(
        has_index=bool(index_keys(dataset)),
        cameras=cameras_of(dataset),
        zone=shown_zone() if is_dated(dataset) else None,
        may_have_tracks=_may_have_tracks(dataset),
    )


def find_hits(
    request: Request,
    k: int,
    text: str | None = None,
    like: list[str] | None = None,
    picture: str | None = None,
    among: Among = "all",
    limits: dict[str, Any] | None = None,
    only_matches: bool = True,
) -> list[Document]:
    """Returns the stages of the view of the hits. The sidebar's filters are among them.

    `picture` is a file in base64. Cameras and times in `text` take the place of those in `limits`.
    """
    dataset = request.dataset
    samples = request.view
    subject = Subject.of(samples, among=among)
    require_samples(samples)

    text, typed_limits = split_limits(text, dataset) if text else (None, {})
    search_filter = SearchFilter.given(**(limits or {}) | typed_limits)
    search_filter.check([dataset])

    task = EmbedTask.for_dataset(dataset)
    if picture:
        query = _query_of_file(picture, task)
    else:
        query = query_of(text, _examples(request, like or []), [dataset], task)
    subject = subject.suited_to(query, among)

    hits, search = Finder(query, task, k, search_filter, only_matches).run([subject])
    return serialised(view_of_hits(samples, hits, search, subject.field))


def shown_hits(request: Request) -> ShownHits | None:
    """Reads them off the view, so they are there after a reload, and in a saved view."""
    record = SearchRecord.of(request.view)
    if record is None:
        return None

    view = request.view.limit(_MOST_HITS_SHOWN)
    hits = hits_by_id(view, record)
    previews = {}
    if view.has_field(PREVIEW_FIELD):
        previews = dict(zip(*view.values(["id", PREVIEW_FIELD]), strict=True))

    has_only_matches = all(record.matches(hit.score) for hit in record.hits)
    return ShownHits(
        text=record.text,
        limits=record.limits,
        hits=[Thumbnail.of(hit, grid_id, previews.get(grid_id)) for grid_id, hit in hits.items()],
        notice=record.notice([hit.score for hit in hits.values()]),
        found_nothing=record.found_nothing,
        hides_nearest=has_only_matches and record.left_out > 0,
    )


def save_view(request: Request, name: str) -> None:
    try:
        request.dataset.save_view(name.strip(), request.view.view())
    except ValueError as error:
        raise InvalidInputError(f"Cannot save the view: {error}.") from error


def tag(request: Request, name: str) -> str:
    """For clips or patches, their videos or images get the tag."""
    return start_tagging(request, request.samples, name)


def _may_have_tracks(dataset: fo.Dataset) -> bool:
    """It goes by the fields alone, since it is asked each time that the panel is drawn."""
    if holds_videos(dataset):
        return bool(box_fields(dataset))
    return dataset.has_field("video_filepath") and bool(box_fields(dataset))


def _examples(request: Request, names: list[str]) -> list[str]:
    """The id of a clip that is no hit means something only in the view that has it."""
    view = request.view
    if not (view.media_type == "video" and is_generated(view)):
        return names
    ids = [name for name in names if ObjectId.is_valid(name)]
    clips = {clip.id: example_name(clip) for clip in view.select(ids)}
    return [clips.get(name, name) for name in names]


def _query_of_file(picture: str, task: EmbedTask) -> Query:
    try:
        image = decode(base64.b64decode(picture))
    except UnreadableImageError as error:
        raise InvalidInputError(f"Cannot search by this file: {error}.") from error
    return query_of_picture(image.pixels, task)
