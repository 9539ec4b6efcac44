"""Embeds the best crops of tracks. A small object is lost in its frame, but fills its crop."""

from collections.abc import Sequence
from dataclasses import dataclass

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from numpy.typing import NDArray

from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import in_chunks, read_samples, value_at
from agenticvision.storage.search_entries import object_key
from agenticvision.storage.selections import select_ids
from agenticvision.storage.track_pictures import crops_of
from agenticvision.storage.track_summaries import Crop, TrackSummary, summarise_tracks
from agenticvision.storage.tracks import TrackBox, box_fields, holds_videos
from agenticvision.storage.vectors import NOT_EMBEDDED


@dataclass(frozen=True)
class EmbeddedTrack:
    """`rows` has the place in the store of each of `crops`, which are those that could be read."""

    track: TrackSummary
    crops: list[Crop]
    rows: NDArray[np.int64]


def tracks_in(samples: SampleCollection, field: str | None = None) -> list[TrackSummary]:
    """Returns the tracks of one field or of all. One that is in two fields comes once."""
    tracks: dict[object, TrackSummary] = {}
    for name in [field] if field else box_fields(samples):
        for track in summarise_tracks(samples, name):
            tracks.setdefault((track.id, *track.frames), track)
    return list(tracks.values())


def embed_tracks(
    dataset: fo.Dataset, tracks: Sequence[TrackSummary], task: EmbedTask
) -> list[EmbeddedTrack]:
    """Embeds the crops that have no vector yet. A track whose file is unreadable is left out."""
    crops = [crop for track in tracks for crop in track.crops]
    keys = _keys_of(dataset, crops, task)
    rows = task.store.rows_of([key or "" for key in keys])

    due = zip(keys, crops, rows, strict=True)
    if new := {key: crop for key, crop, row in due if key and row == NOT_EMBEDDED}:
        _embed_crops(dataset, new, task)
        rows = task.store.rows_of([key or "" for key in keys])

    embedded = []
    start = 0
    for track in tracks:
        own_rows = rows[start : start + len(track.crops)]
        start += len(track.crops)
        if places := np.flatnonzero(own_rows != NOT_EMBEDDED).tolist():
            readable = [track.crops[place] for place in places]
            embedded.append(EmbeddedTrack(track, readable, own_rows[places]))
    return embedded


def _keys_of(dataset: fo.Dataset, crops: Sequence[Crop], task: EmbedTask) -> list[str | None]:
    """A still's crop has the key that it has as an object, and so shares that vector."""
    sample_ids = list(dict.fromkeys(crop.sample_id for crop in crops))
    hashes = _hashes_of(dataset, sample_ids)
    if unknown := [sample_id for sample_id in sample_ids if not hashes.get(sample_id)]:
        task.run(select_ids(dataset, unknown))  # It gives each file that it can read a hash.
        hashes |= _hashes_of(dataset, unknown)

    is_video = holds_videos(dataset)
    keys: list[str | None] = []
    for crop in crops:
        file_hash = hashes.get(crop.sample_id)
        frame = f"@{crop.number}" if is_video else ""
        keys.append(object_key(file_hash, crop.box) + frame if file_hash else None)
    return keys


def _hashes_of(dataset: fo.Dataset, sample_ids: list[ObjectId]) -> dict[ObjectId, str | None]:
    samples = read_samples(dataset, sample_ids, [HASH_PATH])
    return {sample["_id"]: value_at(sample, HASH_PATH) for sample in samples}


def _embed_crops(dataset: fo.Dataset, crop_by_key: dict[str, Crop], task: EmbedTask) -> None:
    """Each batch is stored at once, so a run that was killed goes on where it was."""
    boxes = [
        TrackBox(crop.sample_id, "", crop.number, {"bounding_box": crop.box, "key": key})
        for key, crop in crop_by_key.items()
    ]
    with progress_bar("Indexing tracks", len(boxes), "crop") as advance:
        for batch in in_chunks(crops_of(dataset, boxes), task.batch_size):
            vectors = task.embed([pixels for _, pixels in batch])
            task.store.add([box.detection["key"] for box, _ in batch], vectors)
            advance(len(batch))
