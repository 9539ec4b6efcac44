"""The Tracks panel: one video's or sequence's tracks, their crops, and a verdict for each."""

import base64
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import ConflictError, NotFoundError
from agenticvision.curation.labels.accept_labels import accept_labels
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.track_review.carry_corrections import carry_corrections
from agenticvision.curation.track_review.list_tracks import ListedTrack, listed
from agenticvision.curation.track_review.naming import Standing
from agenticvision.curation.track_review.reviewer import Review, Verdict
from agenticvision.curation.track_review.revisions import Revision
from agenticvision.curation.track_review.sightings import Sighting, count_corrections
from agenticvision.curation.track_review.track_field import TrackField, by_sequence
from agenticvision.engine.edit import editing
from agenticvision.panels.request import Request
from agenticvision.storage.database import dataset_id, reload_if_stale
from agenticvision.storage.label_state_fields import DEFAULT_FIELD
from agenticvision.storage.moments import title_of
from agenticvision.storage.selections import select_ids
from agenticvision.storage.track_fields import track_fields
from agenticvision.storage.track_pictures import best_boxes, frames_under
from agenticvision.storage.tracks import Track, TrackBox
from agenticvision.storage.views import (
    is_generated,
    read_view,
    shows_whole_samples,
)
from agenticvision.vision.boxes import Box, pixel_slices, with_surroundings
from agenticvision.vision.images import encode
from agenticvision.vision.pixels import Pixels, shrink_to

_CROPS_IN_A_STRIP = 8
_CROP_SIDE = 192
_CROP_QUALITY = 85
_VIDEOS_LOOKED_AT = 50  # For one with tracks that wait, before the panel opens on the first.
_VERDICTS_KEPT_FOR_UNDO = 50

_revisions: OrderedDict[str, tuple[ObjectId, str, Revision]] = OrderedDict()
"""The latest verdicts by their token, each with its dataset and field."""


class Place(NamedTuple):
    """A video by its id, or a sequence of stills by its path."""

    key: str
    name: str


@dataclass(frozen=True)
class Sheet:
    """The tracks in `source`, which is one of `sources`, at `place`, which is one of `places`.

    Attributes:
        target: The field that accepted tracks go into. None if they are the user's own.
        classes: Those that a track can be given by a key.
    """

    sources: list[str] = field(default_factory=list)
    source: str | None = None
    target: str | None = None
    places: list[Place] = field(default_factory=list)
    place: str | None = None
    classes: list[str] = field(default_factory=list)
    tracks: list[ListedTrack] = field(default_factory=list)


@dataclass(frozen=True)
class Crop:
    """One box with its surroundings. `picture` is a data URL, and `box` is in shares of that."""

    sample_id: ObjectId
    frame: int
    picture: str
    box: Box


@dataclass(frozen=True)
class Strip:
    """A track's best crops in order, and how many of its corrections are still to be carried."""

    crops: list[Crop]
    corrections: int


def sheet(request: Request, source: str | None = None, place: str | None = None) -> Sheet:
    """With no `place`, it opens on the first at which tracks wait for a verdict."""
    reload_if_stale(request.dataset)
    sources = track_fields(request.dataset)
    if not sources:
        return Sheet()

    tracks = TrackField(request.dataset, source if source in sources else sources[0])
    find = _in_videos if tracks.is_in_frames else _on_stills
    places, place, shown = find(request, tracks, place)

    used = {track.label for track in shown if track.label}
    return Sheet(
        sources=sources,
        source=tracks.name,
        target=DEFAULT_FIELD if tracks.holds_predictions else None,
        places=places,
        place=place,
        classes=class_lists.in_order(request.dataset, DEFAULT_FIELD, used),
        tracks=[listed(tracks, track) for track in shown],
    )


def strips(
    request: Request, source: str, place: str, ids: list[str], frames: list[int] | None = None
) -> dict[str, Strip]:
    """Returns a strip for each track that is still there. `frames` are a first and a last."""
    tracks = _field_of(request, source)
    wanted = [track for track in _tracks_at(tracks, place) if track.id in ids]

    best: dict[str, list[TrackBox]] = {}
    corrections = {}
    for batch in tracks.read(wanted):
        for key, sightings in batch.items():
            best[key] = _best_of(sightings, frames)
            corrections[key] = count_corrections(sightings)

    every_box = (box for boxes in best.values() for box in boxes)
    crops = {
        id(box): _crop_of(box, pixels) for box, pixels in frames_under(tracks.dataset, every_box)
    }
    return {
        key: Strip([crops[id(box)] for box in boxes if id(box) in crops], corrections[key])
        for key, boxes in best.items()
    }


def judge(
    request: Request,
    source: str,
    place: str,
    ids: list[str],
    verdict: Verdict,
    label: str | None = None,
    frame: int | None = None,
) -> str:
    """Gives a verdict at once, without waiting for any step. `undo` takes what it returns."""
    tracks = _field_of(request, source)
    present = {track.id: track for track in _tracks_at(tracks, place)}
    if not present.keys() >= set(ids):
        raise NotFoundError("This track is no longer there.")

    (revision,) = Review(verdict, label, frame).revisions(tracks, [present[key] for key in ids])
    _write(revision, tracks)

    token = str(ObjectId())
    _revisions[token] = dataset_id(request.dataset), source, revision
    while len(_revisions) > _VERDICTS_KEPT_FOR_UNDO:
        _revisions.popitem(last=False)
    return token


def undo(request: Request, token: str) -> bool:
    owner, source, revision = _revisions.pop(token, (None, "", None))
    if revision is None or owner != dataset_id(request.dataset):
        raise NotFoundError("That verdict is too old to take back; give the track another.")
    _write(revision.reversed(), _field_of(request, source))
    return True


def carry(request: Request, source: str, place: str) -> str:
    samples = _samples_at(request, _field_of(request, source), place)
    work = partial(carry_corrections, samples, field=source)
    return request.start_job(carry_corrections.label, work)


def accept(request: Request, source: str, place: str, confident: bool) -> str:
    """Takes whole tracks, whichever of their frames the grid shows."""
    samples = _samples_at(request, _field_of(request, source), place, whole_tracks=True)
    work = partial(accept_labels, samples, source, DEFAULT_FIELD, confident=confident)
    return request.start_job(accept_labels.label, work)


_Found = tuple[list[Place], str | None, list[Track]]


def _in_videos(request: Request, tracks: TrackField, place: str | None) -> _Found:
    videos = read_view(request.samples, ["filepath", "camera"])
    places = [Place(str(video["_id"]), _video_name(video)) for video in videos]
    keys = [each.key for each in places]
    if place in keys:
        return places, place, _shown_at(request, tracks, place)

    first: tuple[str | None, list[Track]] = next(iter(keys), None), []
    for key in keys[:_VIDEOS_LOOKED_AT]:
        shown = _shown_at(request, tracks, key)
        if _any_wait(shown):
            return places, key, shown
        if shown and not first[1]:
            first = key, shown
    return places, *first


def _on_stills(request: Request, tracks: TrackField, place: str | None) -> _Found:
    groups = {group[0].sequence: group for group in by_sequence(tracks.tracks_in(request.view))}
    if place not in groups:
        waiting = (key for key, group in groups.items() if _any_wait(group))
        place = next(waiting, next(iter(groups), None))
    return [Place(key, title_of(key)) for key in groups], place, groups.get(place or "", [])


def _shown_at(request: Request, tracks: TrackField, place: str) -> list[Track]:
    """Returns the tracks that the grid's view shows of one video or sequence."""
    if not tracks.is_in_frames:
        return [track for track in tracks.tracks_in(request.view) if track.sequence == place]
    if is_generated(request.view):
        return tracks.tracks_in(request.view.match({"_sample_id": ObjectId(place)}))
    return tracks.tracks_in(select_ids(request.view, [ObjectId(place)]))


def _tracks_at(tracks: TrackField, place: str) -> list[Track]:
    if tracks.is_in_frames:
        return tracks.tracks_in(select_ids(tracks.dataset, [ObjectId(place)]))
    return [track for track in tracks.tracks_in(tracks.dataset) if track.sequence == place]


def _samples_at(
    request: Request, tracks: TrackField, place: str, whole_tracks: bool = False
) -> SampleCollection:
    """With `whole_tracks`, it shows the boxes of just those tracks that the panel lists."""
    shown = _shown_at(request, tracks, place)
    ids = [ObjectId(place)] if tracks.is_in_frames else {i for t in shown for i in t.still_ids}
    samples = select_ids(tracks.dataset, sorted(ids))

    shows_all = tracks.is_in_frames and shows_whole_samples(request.view)
    if shows_all or not whole_tracks:
        return samples

    instance = fo.ViewField("instance._id")
    instance_ids = [ObjectId(track.id) for track in shown if ObjectId.is_valid(track.id)]
    numbers = [track.index for track in shown if not ObjectId.is_valid(track.id)]
    is_listed = instance.is_in(instance_ids) | (
        ~instance.exists() & fo.ViewField("index").is_in(numbers)
    )
    path = f"frames.{tracks.name}" if tracks.is_in_frames else tracks.name
    return samples.filter_labels(path, is_listed)


def _field_of(request: Request, source: str) -> TrackField:
    reload_if_stale(request.dataset)
    if source not in track_fields(request.dataset):
        raise NotFoundError(f"{source} no longer holds tracks.")
    return TrackField(request.dataset, source)


def _write(revision: Revision, tracks: TrackField) -> None:
    with editing(tracks.dataset, "Review a track", shared=True) as edit:
        result = revision.write(edit, tracks)
    if result.skipped:
        raise ConflictError(
            f"The verdict was not saved on every frame: {result.skipped[0].reason}."
        )


def _any_wait(tracks: list[Track]) -> bool:
    return any(Standing.of(track).is_open for track in tracks)


def _video_name(video: dict[str, str]) -> str:
    name = title_of(video["filepath"])
    camera = video.get("camera")
    return f"{camera}/{name}" if camera and camera not in name else name


def _best_of(sightings: list[Sighting], frames: list[int] | None) -> list[TrackBox]:
    """Between two `frames`, both of those are shown too, so that a cut can be narrowed down."""
    boxes = [sighting.as_track_box() for sighting in sightings]
    if not frames:
        return best_boxes(boxes, _CROPS_IN_A_STRIP)

    within = [box for box in boxes if frames[0] <= box.number <= frames[-1]]
    if len(within) <= _CROPS_IN_A_STRIP:
        return within
    return [within[0], *best_boxes(within[1:-1], _CROPS_IN_A_STRIP - 2), within[-1]]


def _crop_of(box: TrackBox, pixels: Pixels) -> Crop:
    height, width = pixels.shape[:2]
    rows, columns = pixel_slices(with_surroundings(box.box, width, height), width, height)
    crop = pixels[rows, columns]
    data = base64.b64encode(encode(shrink_to(crop, _CROP_SIDE), ".jpg", _CROP_QUALITY)).decode()

    left, top, across, down = box.box
    crop_height, crop_width = crop.shape[:2]
    inside = (
        (left * width - columns.start) / crop_width,
        (top * height - rows.start) / crop_height,
        across * width / crop_width,
        down * height / crop_height,
    )
    return Crop(box.sample_id, box.number, f"data:image/jpeg;base64,{data}", inside)
