"""Lists the tracks of videos and of stills, and reads their boxes.

A track is the boxes that share an instance. Those of MOT and CVAT files have none, and share an
`index` within their video or folder. Fields are named without `frames.` here.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.frames import frames_of, read_frames
from agenticvision.storage.labels import boxes_in, tags_of
from agenticvision.storage.samples import read_samples
from agenticvision.storage.shapes import KEYFRAME, TRACK
from agenticvision.storage.views import (
    aggregate_frames,
    by_image,
    read_view,
    sample_ids,
    shows_whole_samples,
    whole_samples,
)
from agenticvision.vision.boxes import Box

PLACE_FIELDS = ("filepath", "video_filepath", "timestamp", "captured_at")
"""What `sequence_of` and `order_of` need of a still."""


@dataclass(frozen=True)
class Track:
    """One object, from the first frame that shows it to the last.

    Attributes:
        id: Unique within its field. It is the instance's id, if there is one.
        sequence: The path of its video, or of the video or folder that its first still is from.
        label: The class that most of its boxes have.
        confidence: The mean of its boxes, if they have any.
        tags: How many of its boxes have each tag.
        video_id: Its video's sample. None for stills.
        frames: The numbers from its first frame to its last. Empty for stills.
        still_ids: The samples that have a box of it, in order. Empty for a video.
    """

    id: str
    field: str
    sequence: str
    index: int | None
    label: str | None
    confidence: float | None
    box_count: int
    tags: Counter[str]
    video_id: ObjectId | None = None
    frames: range = range(0)
    still_ids: tuple[ObjectId, ...] = ()


class TrackBox(NamedTuple):
    """Where an object is on one frame.

    Attributes:
        sample_id: The video's, or the still's.
        filepath: That sample's file.
        number: The frame's number in its video. For a still, its place in the track. From 1.
        detection: The box as it is stored.
    """

    sample_id: ObjectId
    filepath: str
    number: int
    detection: Document

    @property
    def box(self) -> Box:
        left, top, width, height = self.detection["bounding_box"]
        return left, top, width, height

    @property
    def is_keyframe(self) -> bool:
        """A box that does not say was drawn or delivered."""
        return self.detection.get(KEYFRAME) is not False


def holds_videos(samples: SampleCollection) -> bool:
    """Whether its tracks lie in frames. That goes for a view of clips or frames too."""
    return bool(dataset_of(samples).media_type == "video")


def box_fields(samples: SampleCollection) -> list[str]:
    """Returns the fields that can hold tracks."""
    dataset = dataset_of(samples)
    schema_of = (
        dataset.get_frame_field_schema if holds_videos(samples) else dataset.get_field_schema
    )
    return list(schema_of(embedded_doc_type=fo.Detections))


def list_tracks(samples: SampleCollection, field: str) -> Iterator[Track]:
    """Yields the tracks of which the view shows any box, each of them whole.

    They come by sequence, and then in the order in which they begin.
    """
    if field not in box_fields(samples):
        return
    list_all = _video_tracks if holds_videos(samples) else _still_tracks
    yield from list_all(samples, field)


def read_boxes(dataset: fo.Dataset, track: Track) -> Iterator[TrackBox]:
    """Yields a track's boxes in order, as they are now. Few are held at a time."""
    field = track.field
    if track.video_id:
        first, last = track.frames[0], track.frames[-1]
        for frame in read_frames(dataset, track.video_id, [field], first, last):
            for box in boxes_in(frame.get(field)):
                if track_id(box, track.video_id) == track.id:
                    yield TrackBox(track.video_id, track.sequence, frame["frame_number"], box)
        return

    stills = read_samples(dataset, track.still_ids, [*PLACE_FIELDS, field])
    for number, still in enumerate(stills, 1):
        for box in boxes_in(still.get(field)):
            if track_id(box, sequence_of(still)) == track.id:
                yield TrackBox(still["_id"], still["filepath"], number, box)


def track_id(box: Document, owner: ObjectId | str) -> str | None:
    """Returns the `Track.id` of a stored box, or None if it belongs to no track.

    Args:
        owner: The id of its video, or the `sequence_of` its still.
    """
    if instance := box.get("instance"):
        return str(instance["_id"])
    return None if box.get(TRACK) is None else f"{owner}#{box[TRACK]}"


def stored_instance(instance_id: ObjectId) -> Document:
    """Returns an `fo.Instance` as a box stores it."""
    return {"_id": instance_id, "_cls": "Instance"}


def sequence_of(still: Document) -> str:
    """Returns the video that a still was cut from, or else its folder."""
    video = still.get("video_filepath")
    return video if isinstance(video, str) and video else os.path.dirname(still["filepath"])


def order_of(still: Document) -> tuple[float, list[int], str]:
    """Sorts the stills of a sequence: by their time, and then by the numbers in their names."""
    offset = still.get("timestamp") if still.get("video_filepath") else None
    captured_at = still.get("captured_at")
    if isinstance(offset, int | float):
        seconds = offset
    elif isinstance(captured_at, datetime):
        seconds = captured_at.replace(tzinfo=captured_at.tzinfo or UTC).timestamp()
    else:
        seconds = 0

    name = os.path.basename(still["filepath"])
    return seconds, list(map(int, re.findall(r"\d+", name))), name


class _Tally:
    """What the boxes of one track have in common."""

    def __init__(self) -> None:
        self.index: int | None = None
        self.labels: Counter[str | None] = Counter()
        self.tags: Counter[str] = Counter()
        self._scored = 0
        self._confidence = 0.0

    def add(self, box: Document, count: int = 1) -> None:
        """Counts so many boxes that are alike, and have this confidence on average."""
        self.index = box.get(TRACK) if self.index is None else self.index
        self.labels[box.get("label")] += count
        self.tags.update(dict.fromkeys(tags_of(box), count))
        if box.get("confidence") is not None:
            self._scored += count
            self._confidence += count * box["confidence"]

    def track(
        self,
        key: str,
        field: str,
        sequence: str,
        video_id: ObjectId | None = None,
        frames: range = range(0),
        still_ids: tuple[ObjectId, ...] = (),
    ) -> Track:
        return Track(
            id=key,
            field=field,
            sequence=sequence,
            index=self.index,
            label=self.labels.most_common(1)[0][0],
            confidence=self._confidence / self._scored if self._scored else None,
            box_count=self.labels.total(),
            tags=self.tags,
            video_id=video_id,
            frames=frames,
            still_ids=still_ids,
        )


def _video_tracks(samples: SampleCollection, field: str) -> Iterator[Track]:
    dataset = dataset_of(samples)
    shown = None if shows_whole_samples(samples) else _shown_in_frames(samples, field)

    for video in read_samples(dataset, sample_ids(whole_samples(samples)), ["filepath"]):
        tracks = _tracks_of_video(dataset, video, field)
        yield from (track for track in tracks if shown is None or track.id in shown)


def _tracks_of_video(dataset: fo.Dataset, video: Document, field: str) -> list[Track]:
    """The database sums up the boxes that are alike, so an hour's are never sent."""
    box = f"${field}.detections"
    alike = {
        "_id": {name: f"{box}.{name}" for name in ("instance", TRACK, "label", "tags")},
        "count": {"$sum": 1},
        "confidence": {"$avg": f"{box}.confidence"},
        "first": {"$min": "$frame_number"},
        "last": {"$max": "$frame_number"},
    }
    stages: list[Document] = [
        {"$match": {"_sample_id": video["_id"]}},
        {"$unwind": box},
        {"$group": alike},
        {"$sort": {"first": 1, f"_id.{TRACK}": 1}},
    ]

    tallies: dict[str, _Tally] = defaultdict(_Tally)
    spans: dict[str, range] = {}
    for group in frames_of(dataset).aggregate(stages, allowDiskUse=True):
        if key := track_id(group["_id"], video["_id"]):
            tallies[key].add(group["_id"] | {"confidence": group["confidence"]}, group["count"])
            span = spans.get(key, range(group["first"], 0))
            spans[key] = range(span.start, max(span.stop, group["last"] + 1))

    return [
        tally.track(key, field, video["filepath"], video_id=video["_id"], frames=spans[key])
        for key, tally in tallies.items()
    ]


def _shown_in_frames(samples: SampleCollection, field: str) -> set[str | None]:
    box = f"${field}.detections"
    identity = {"video": "$_sample_id", "instance": f"{box}.instance", TRACK: f"{box}.{TRACK}"}
    groups = aggregate_frames(samples, [{"$unwind": box}, {"$group": {"_id": identity}}])
    return {track_id(group["_id"], group["_id"]["video"]) for group in groups}


def _still_tracks(samples: SampleCollection, field: str) -> list[Track]:
    dataset = dataset_of(samples)
    shown = None if samples is dataset else {key for key, *_ in _boxes_of(by_image(samples), field)}

    tallies: dict[str, _Tally] = defaultdict(_Tally)
    still_ids: dict[str, set[ObjectId]] = defaultdict(set)
    places = {}
    for key, still, box in _boxes_of(dataset, field):
        if shown is None or key in shown:
            tallies[key].add(box)
            still_ids[key].add(still["_id"])
            if still["_id"] not in places:
                places[still["_id"]] = order_of(still), sequence_of(still)

    tracks = []
    for key, tally in tallies.items():
        in_order = tuple(sorted(still_ids[key], key=places.__getitem__))
        _, sequence = places[in_order[0]]
        tracks.append(tally.track(key, field, sequence, still_ids=in_order))
    return sorted(tracks, key=lambda t: (t.sequence, places[t.still_ids[0]], t.index or 0))


def _boxes_of(stills: SampleCollection, field: str) -> Iterable[tuple[str, Document, Document]]:
    """Yields the id of the track, the still and the box, for each box that has a track."""
    names = ("instance", TRACK, "label", "tags", "confidence", "bounding_box")
    paths = [f"{field}.detections.{name}" for name in names]
    for still in read_view(stills, [*PLACE_FIELDS, *paths]):
        sequence = sequence_of(still)
        for box in boxes_in(still.get(field)):
            if key := track_id(box, sequence):
                yield key, still, box
