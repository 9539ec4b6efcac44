"""Reads views of clips and of frames, and makes views of clips."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document, dataset_id, dataset_of
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.frames import frames_of
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.video_windows import END, Windows, partial_windows, union, with_windows
from agenticvision.storage.views import (
    aggregate,
    aggregate_frames,
    frames_shown,
    shows_frames,
    whole_samples,
)

Support = tuple[int, int]
"""The first and the last frame of a clip. FiftyOne counts frames from 1."""

_PLAIN_TYPES = (
    fo.StringField, fo.BooleanField, fo.IntField, fo.FloatField, fo.DateField, fo.DateTimeField,
)  # fmt: skip


class Clip(NamedTuple):
    """`id` is the clip's own, which may differ each time that its view is built."""

    id: ObjectId
    video_id: ObjectId
    first: int
    last: int


def shows_clips(samples: SampleCollection) -> bool:
    return bool(samples._is_clips)


def clips_in(clips: SampleCollection) -> list[Clip]:
    """Lists a view of clips, in its order."""
    rows = aggregate(clips, [{"$project": {"_sample_id": True, "support": True}}])
    return [Clip(row["_id"], row["_sample_id"], *row["support"]) for row in rows]


def parts_shown(samples: SampleCollection) -> dict[ObjectId, list[Support]]:
    """Returns each video's id with the parts that a view means, or with none if it means all.

    Those are its clips, or the windows of a view that was chosen by time or by stretches.
    """
    parts = frames_shown(samples)
    if shows_clips(samples):
        return parts

    windows = partial_windows(samples)
    ids = [video_id for video_id in parts if str(video_id) in windows]
    for video in read_samples(dataset_of(samples), ids, ["metadata"]):
        supports = _supports_of(windows[str(video["_id"])], video["metadata"])
        if supports:
            parts[video["_id"]] = supports
        else:
            del parts[video["_id"]]
    return parts


def windows_of(supports: Sequence[Support], metadata: Document) -> Windows:
    """Returns the seconds that some clips of a video cover."""
    rate = metadata["frame_rate"]
    return union(
        ((first - 1) / rate, END if last >= metadata["total_frame_count"] else last / rate)
        for first, last in supports
    )


def as_windows(clips: SampleCollection) -> SampleCollection:
    """Returns a view of the clips' videos which means only the seconds that the clips cover."""
    supports = frames_shown(clips)
    videos = read_samples(dataset_of(clips), supports, ["metadata"])
    windows = {
        str(video["_id"]): windows_of(supports[video["_id"]], video["metadata"]) for video in videos
    }
    return with_windows(whole_samples(clips), windows)


def as_clips(samples: SampleCollection) -> SampleCollection:
    """Makes clips of a view that means only parts of its videos. Any other is returned as it is."""
    if samples.media_type != "video" or shows_clips(samples) or not partial_windows(samples):
        return samples

    parts = parts_shown(samples)
    whole = [video_id for video_id, supports in parts.items() if not supports]
    for video in read_samples(dataset_of(samples), whole, ["metadata"]):
        parts[video["_id"]] = [(1, video["metadata"]["total_frame_count"])]
    return clips_view(samples, parts)


def named_frames(samples: SampleCollection) -> dict[ObjectId, list[int]] | None:
    """Returns each video's frame numbers, in order, if the view picks single frames."""
    by_video = {"$group": {"_id": "$_sample_id", "numbers": {"$addToSet": "$frame_number"}}}
    stages: list[Document] = [by_video, {"$sort": {"_id": 1}}]
    picks_frames = any(
        isinstance(stage, fo.MatchFrames | fo.SelectFrames) for stage in samples.view()._stages
    )

    if shows_frames(samples):
        rows = aggregate(samples, stages)
    elif picks_frames:
        rows = aggregate_frames(samples, stages)
    else:
        return None
    return {row["_id"]: sorted(row["numbers"]) for row in rows}


def clips_view(
    videos: SampleCollection, supports: Mapping[ObjectId, Sequence[Support]]
) -> SampleCollection:
    """Returns a view of these clips of some of the videos."""
    ids = [video_id for video_id, listed in supports.items() if listed]
    if not ids:
        return select_ids(videos, [])

    chosen = videos.select(list(map(str, ids)), ordered=True)
    return chosen.to_clips([[list(support) for support in supports[key]] for key in ids])


def write_to_clips(clips: SampleCollection, name: str, values: Mapping[ObjectId, Any]) -> None:
    """Clips have a collection of their own, so this reaches neither their videos nor a version."""
    by_id = {str(clip_id): value for clip_id, value in values.items()}
    clips._dataset.set_values(name, by_id, key_field="id", progress=False)


def inherited_fields(videos: fo.Dataset) -> dict[str, fo.Field]:
    """Returns the fields that hold for any part of a video: its origin, and the user's own."""
    return {
        name: field
        for name, field in videos.get_field_schema(ftype=_PLAIN_TYPES).items()
        if role_of(field) in (Role.SOURCE, None) and name != "filepath" and not field.read_only
    }


def copy_frames(
    clips: SampleCollection, clip: Clip, scratch: fo.Dataset, copy_id: ObjectId
) -> None:
    """Gives a video of a scratch dataset a clip's frames as its view shows them, counted from 1."""
    in_clip = {"$match": {"frame_number": {"$gte": clip.first, "$lte": clip.last}}}
    frames = aggregate_frames(clips.select([str(clip.id)]), [in_clip, {"$unset": "_id"}])
    owners = {"_sample_id": copy_id, "_dataset_id": dataset_id(scratch)}

    for chunk in in_chunks(frames):
        frames_of(scratch).insert_many(
            frame | owners | {"frame_number": frame["frame_number"] - clip.first + 1}
            for frame in chunk
        )


def joined(supports: Sequence[Support]) -> list[Support]:
    """Joins the clips that overlap or touch, and puts them in order."""
    apart: list[Support] = []
    for first, last in sorted(supports):
        if apart and first <= apart[-1][1] + 1:
            first, earlier_last = apart.pop()
            last = max(last, earlier_last)
        apart.append((first, last))
    return apart


def without(supports: Sequence[Support], holes: Sequence[Support]) -> list[Support]:
    """Returns what is left of some clips once the frames of others are taken out."""
    left = []
    sorted_holes = joined(holes)
    for first, last in joined(supports):
        for hole_first, hole_last in sorted_holes:
            if hole_last < first or hole_first > last:
                continue
            left.append((first, hole_first - 1))
            first = hole_last + 1
        left.append((first, last))
    return [(first, last) for first, last in left if first <= last]


def _supports_of(windows: Windows, metadata: Document) -> list[Support]:
    """A window has the frames that begin in it."""

    def frames_before(seconds: float) -> int:
        count = min(seconds * metadata["frame_rate"], metadata["total_frame_count"])
        return math.ceil(round(count, 3))

    supports = [(frames_before(start) + 1, frames_before(end)) for start, end in windows]
    return [(first, last) for first, last in supports if first <= last]
