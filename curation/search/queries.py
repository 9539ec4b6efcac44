"""Turns the text or the examples of a search into a vector."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.clips import ClipView

from agenticvision.core.access import allowed_source
from agenticvision.core.errors import InvalidInputError, NotFoundError, UnreadableImageError
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.curation.search.hits import Hit
from agenticvision.curation.search.moments import entries_during, window_of
from agenticvision.curation.search.track_vectors import embed_tracks, tracks_in
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.selections import select_label_ids
from agenticvision.storage.tracks import box_fields, holds_videos
from agenticvision.storage.video_windows import WHOLE, Windows
from agenticvision.storage.views import has_samples
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.relevance.scores import LEAST_MATCHING, relevance

_MOMENT = re.compile(r"(?P<video>[0-9a-f]{24})#t=(?P<start>\d+\.?\d*),(?P<end>\d+\.?\d*)")
_TRACK_WITHOUT_INSTANCE = re.compile(r".+#\d+")


@dataclass(frozen=True, eq=False)
class Query:
    """What to look for.

    Attributes:
        vector: It need not be of unit length.
        text: None for a search by likeness.
        is_calibrated: Whether its scores tell a match from what is merely the nearest.
        is_track: Whether its example is a track.
        objects: If its example is a box or a track, the field that holds it.
    """

    vector: Floats
    text: str | None = None
    is_calibrated: bool = False
    is_track: bool = False
    objects: str | None = None

    @property
    def direction(self) -> Floats:
        return np.asarray(self.vector / np.linalg.norm(self.vector))

    @property
    def least_score(self) -> float | None:
        return LEAST_MATCHING if self.is_calibrated else None

    def scores(self, pictures: Floats) -> Floats:
        """Returns a score for each row of vectors."""
        if self.is_calibrated:
            return relevance(pictures, self.direction)
        return pictures @ self.direction


def example_name(like: object) -> str:
    """Returns the text that stands for a sample, a clip, a hit or a file."""
    if isinstance(like, ClipView):
        if like.has_field("track") and like["track"]:
            return str(like["track"])
        return _moment_name(like.sample_id, *window_of(like.support, like.metadata.frame_rate))
    if isinstance(like, Hit):
        if like.track is None and like.start is not None and like.end is not None:
            return _moment_name(like.sample_id, like.start, like.end)
        return like.track or like.label_id or like.sample_id
    return str(getattr(like, "id", like))


def query_of(
    text: str | None, likes: Sequence[str], datasets: Sequence[fo.Dataset], task: EmbedTask
) -> Query:
    """Embeds the text, or else averages `likes`, which are named as by `example_name`."""
    text = (text or "").strip()
    if bool(text) == bool(likes):
        raise InvalidInputError("Search needs either a text or an image to go by, but not both.")
    if text:
        vector = load_encoder(task.model).embed_texts([text])[0]
        return Query(vector, text, is_calibrated=task.model == SIGLIP.name)

    examples = [_example(like, datasets, task) for like in likes]
    vector = np.mean([example.direction for example in examples], axis=0)
    return Query(vector, is_track=examples[0].is_track, objects=examples[0].objects)


def query_of_picture(pixels: Pixels, task: EmbedTask) -> Query:
    return Query(task.embed([pixels])[0])


def _moment_name(video_id: str, start: float, end: float) -> str:
    return f"{video_id}#t={start:.3f},{end:.3f}"


def _example(like: str, datasets: Sequence[fo.Dataset], task: EmbedTask) -> Query:
    moment = _MOMENT.fullmatch(like)
    if not (moment or ObjectId.is_valid(like) or _TRACK_WITHOUT_INSTANCE.fullmatch(like)):
        return _like_file(Path(like), task)

    windows = [(float(moment["start"]), float(moment["end"]))] if moment else WHOLE
    name = moment["video"] if moment else like
    if ObjectId.is_valid(name):
        for dataset in datasets:
            if query := _like_sample(dataset, name, windows, task) or _like_box(
                dataset, name, task
            ):
                return query
    for dataset in datasets:
        if query := _like_track(dataset, name, task):
            return query

    names = " or ".join(dataset.name for dataset in datasets)
    raise NotFoundError(f"{names} has no sample with the id {name}, and no such box or track.")


def _like_file(path: Path, task: EmbedTask) -> Query:
    path = allowed_source(path)
    try:
        return query_of_picture(load_image(path).pixels, task)
    except UnreadableImageError as error:
        raise InvalidInputError(f"Cannot search by {path}: {error}.") from error


def _like_sample(
    dataset: fo.Dataset, sample_id: str, windows: Windows, task: EmbedTask
) -> Query | None:
    """A video, or a part of one, stands for the mean of its frames."""
    sample = dataset.select(sample_id)
    return Query(_mean_vector(sample, task, windows=windows)) if has_samples(sample) else None


def _like_box(dataset: fo.Dataset, label_id: str, task: EmbedTask) -> Query | None:
    for field in [] if holds_videos(dataset) else box_fields(dataset):
        owners = dataset.match({f"{field}.detections._id": ObjectId(label_id)}).values("_id")
        if owners:
            box = select_label_ids(dataset, field, {owners[0]: [ObjectId(label_id)]})
            return Query(_mean_vector(box, task, field), objects=field)
    return None


def _like_track(dataset: fo.Dataset, track_id: str, task: EmbedTask) -> Query | None:
    tracks = [track for track in tracks_in(dataset) if track.id == track_id]
    if not tracks:
        return None

    embedded = embed_tracks(dataset, tracks[:1], task)
    if not embedded:
        raise InvalidInputError(f"Cannot search by the track {track_id}: its file is unreadable.")
    vector = task.store.vectors_at(embedded[0].rows).mean(axis=0)
    return Query(vector, is_track=True, objects=tracks[0].field)


def _mean_vector(
    sample: fo.DatasetView, task: EmbedTask, objects: str | None = None, windows: Windows = WHOLE
) -> Floats:
    skipped = []
    if entries_of(sample, task.store, objects).unembedded_samples:
        skipped = task.run(sample, objects).skipped

    entries = entries_of(sample, task.store, objects).embedded
    if windows != WHOLE:
        entries = entries_during(entries, {sample.values("id")[0]: windows})
    if len(entries.rows) == 0:
        reason = skipped[0].reason if skipped else "it has no picture there"
        raise InvalidInputError(f"Cannot search by {sample.values('filepath')[0]}: {reason}.")
    return np.asarray(task.store.vectors_at(entries.rows).mean(axis=0))
