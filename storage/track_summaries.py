"""What search needs of each track: where it lies, and the few boxes that show it best.

Picking those takes reading every frame of a video, so they are kept until its frames change.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.formats import FORMAT
from agenticvision.storage.database import Document, collection, dataset_id, dataset_of
from agenticvision.storage.frames import frames_of, read_frames
from agenticvision.storage.labels import REJECTED, boxes_in
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.selections import select_ids
from agenticvision.storage.track_pictures import best_boxes
from agenticvision.storage.tracks import (
    Track,
    TrackBox,
    holds_videos,
    list_tracks,
    read_boxes,
    track_id,
)
from agenticvision.storage.views import sample_ids, shows_whole_samples

SUMMARIES = "agv.track_summaries"

_CROPS_A_TRACK = 3
_KEPT_FOR = timedelta(days=30)


class Crop(NamedTuple):
    """A box of a video's frame, or of a still. `number` is as in `TrackBox`."""

    sample_id: ObjectId
    label_id: ObjectId
    number: int
    box: list[float]


@dataclass(frozen=True)
class TrackSummary:
    """`frames` are the numbers of its first and last frames. Stills have none."""

    id: str
    field: str
    index: int | None
    label: str | None
    frames: Sequence[int]
    crops: Sequence[Crop]

    @classmethod
    def of(cls, track: Track, boxes: Sequence[TrackBox]) -> "TrackSummary":
        crops = [
            Crop(box.sample_id, box.detection["_id"], box.number, list(box.box))
            for box in best_boxes(boxes, _CROPS_A_TRACK)
        ]
        frames = (track.frames[0], track.frames[-1]) if track.frames else ()
        return cls(track.id, track.field, track.index, track.label, frames, crops)


def summarise_tracks(samples: SampleCollection, field: str) -> list[TrackSummary]:
    """Returns the tracks that a view of videos or stills shows, but for the rejected ones."""
    dataset = dataset_of(samples)
    if not holds_videos(samples):
        summaries = _of_stills(samples, field)
    else:
        summaries = _of_videos(dataset, sample_ids(samples), field)
        if not shows_whole_samples(samples):
            shown = {track.id for track in list_tracks(samples, field)}
            summaries = (summary for summary in summaries if summary.id in shown)
    return [summary for summary in summaries if summary.crops]


def _is_rejected(track: Track) -> bool:
    return track.tags[REJECTED] == track.box_count


def _of_stills(stills: SampleCollection, field: str) -> Iterator[TrackSummary]:
    """A track's crops are from the stills of the view, so that a hit lies in that view."""
    shown = set(sample_ids(stills))
    for track in list_tracks(stills, field):
        if not _is_rejected(track):
            boxes = read_boxes(dataset_of(stills), track)
            yield TrackSummary.of(track, [box for box in boxes if box.sample_id in shown])


def _of_videos(dataset: fo.Dataset, ids: list[ObjectId], field: str) -> Iterator[TrackSummary]:
    dataset_mark = _mark_of_all_frames(dataset)
    for chunk in in_chunks(ids):
        keys = {f"{dataset_id(dataset)}/{video_id}/{field}": video_id for video_id in chunk}
        found = collection(SUMMARIES).find({"_id": {"$in": list(keys)}, "format": FORMAT})
        kept = {entry["_id"]: entry for entry in found}

        for key, video_id in keys.items():
            entry = kept.get(key, {"_id": key, "format": FORMAT})
            if entry.get("dataset_mark") != dataset_mark:
                _renew(entry, dataset, video_id, field, dataset_mark)
            for stored in entry["tracks"]:
                yield TrackSummary(**stored | {"crops": [Crop(*crop) for crop in stored["crops"]]})


def _renew(
    entry: Document, dataset: fo.Dataset, video_id: ObjectId, field: str, dataset_mark: str
) -> None:
    """Some frame of the dataset has changed, which may be none of this video's."""
    video_mark = _mark_of_frames(dataset, video_id)
    if entry.get("video_mark") != video_mark:
        entry["tracks"] = [vars(summary) for summary in _read_video(dataset, video_id, field)]
    entry.update(dataset_mark=dataset_mark, video_mark=video_mark, renewed_at=datetime.now(UTC))

    summaries = collection(SUMMARIES)
    summaries.create_index("renewed_at", expireAfterSeconds=int(_KEPT_FOR.total_seconds()))
    summaries.replace_one({"_id": entry["_id"]}, entry, upsert=True)


def _read_video(dataset: fo.Dataset, video_id: ObjectId, field: str) -> Iterator[TrackSummary]:
    """Goes through the frames once, and holds only the boxes of the tracks that are under way."""
    listed = list_tracks(select_ids(dataset, [video_id]), field)
    tracks = {track.id: track for track in listed if not _is_rejected(track)}
    if not tracks:
        return

    under_way: dict[str, list[TrackBox]] = defaultdict(list)
    for frame in read_frames(dataset, video_id, [field]):
        number = frame["frame_number"]
        for box in boxes_in(frame.get(field)):
            if track := tracks.get(track_id(box, video_id) or ""):
                under_way[track.id].append(TrackBox(video_id, track.sequence, number, box))

        for ended in [key for key in under_way if tracks[key].frames[-1] <= number]:
            yield TrackSummary.of(tracks[ended], under_way.pop(ended))


def _mark_of_all_frames(dataset: fo.Dataset) -> str:
    """It reads only an index."""
    frames = frames_of(dataset)
    latest = frames.find_one({}, ["last_modified_at"], sort=[("last_modified_at", -1)])
    return str([frames.name, frames.estimated_document_count(), latest])


def _mark_of_frames(dataset: fo.Dataset, video_id: ObjectId) -> str:
    totals = {"_id": None, "count": {"$sum": 1}, "latest": {"$max": "$last_modified_at"}}
    stages: list[Document] = [{"$match": {"_sample_id": video_id}}, {"$group": totals}]
    return str(list(frames_of(dataset).aggregate(stages)))
