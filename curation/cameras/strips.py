"""Sums up each camera's day, slot by slot: its quality, its faults and its objects."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cameras.check_cameras import STRETCHES_FIELD
from agenticvision.curation.cameras.time_axis import Axis
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.timelines import TIMELINE_READS, RatedTimeline
from agenticvision.storage.aggregations import PICTURE, group_counts
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import CAMERA_FAULT_FIELD, SCORE_FIELD
from agenticvision.storage.frames import frames_by_number
from agenticvision.storage.labels import REJECTED, boxes_in, labels_in, tags_of
from agenticvision.storage.views import aggregate

_FRAMES_COUNTED = 10  # Of each video in each slot, so that hours of boxes need not be read.
_FAULT: Document = {
    "$cond": [{"$gt": [f"${CAMERA_FAULT_FIELD}", ""]}, f"${CAMERA_FAULT_FIELD}", None]
}


@dataclass(frozen=True)
class Sight:
    """What a slot shows, and what a click on it opens.

    Attributes:
        time: Its place on the axis, in seconds.
        offset: The seconds into a video. None for an image.
        frame: The number of the video's frame there.
    """

    id: str
    picture: str
    time: float
    fault: str | None
    offset: float | None = None
    frame: int | None = None


@dataclass
class Slot:
    """What one camera recorded in one slot of the axis.

    Attributes:
        sight: A faulty moment if there is one, and else the first.
        quality: The mean score, if any of it is scored.
        faults: How many of its samples have each fault.
        objects: For each class, how many a frame shows on average. None if none is labelled.
    """

    sight: Sight
    samples: int = 0
    quality: float | None = None
    faults: Counter[str] = field(default_factory=Counter)
    objects: dict[str, float] | None = None


Slots = dict[str, dict[int, Slot]]
"""By camera, and then by the slot's place on the axis."""


def cameras_on(samples: SampleCollection, axis: Axis) -> dict[str, Counter[str | None]]:
    """Returns how many of each camera's samples have each fault. None counts the sound ones."""
    keys = {"camera": "$_camera", "fault": _FAULT}
    cameras: dict[str, Counter[str | None]] = defaultdict(Counter)
    for row in group_counts(samples, keys, first=axis.stages()):
        cameras[row["camera"]][row["fault"]] += row["count"]
    return dict(cameras)


def slots_of(
    samples: SampleCollection, axis: Axis, cameras: Sequence[str], objects: str | None
) -> Slots:
    """Takes images or videos. `objects` is the field whose boxes to count, without `frames.`."""
    stages = [*axis.stages(), {"$match": {"_camera": {"$in": list(cameras)}}}]
    read = _slots_of_videos if samples.media_type == "video" else _slots_of_images
    return read(samples, axis, stages, objects)


def _slots_of_images(
    images: SampleCollection, axis: Axis, stages: list[Document], objects: str | None
) -> Slots:
    place = {"$floor": {"$divide": [{"$subtract": ["$_from", axis.start]}, axis.slot_seconds]}}
    keys = {"camera": "$_camera", "slot": {"$toInt": place}}
    sight = {"time": "$_from", "id": {"$toString": "$_id"}, "picture": PICTURE, "fault": _FAULT}
    sums: dict[str, Document] = {
        "sight": {"$min": sight},  # Documents compare by their first value.
        "scored": {"$sum": {"$cond": [{"$isNumber": f"${SCORE_FIELD}"}, 1, 0]}},
        "score": {"$sum": f"${SCORE_FIELD}"},
        "labelled": {"$sum": {"$cond": [{"$isArray": f"${objects}.detections"}, 1, 0]}},
    }

    tallies: dict[tuple[str, int], _Tally] = defaultdict(_Tally)
    for row in group_counts(images, keys | {"fault": _FAULT}, sums, stages):
        tally = tallies[row["camera"], row["slot"]]
        tally.add(Sight(**row["sight"]), row["count"], [row["fault"]] if row["fault"] else [])
        tally.scored += row["scored"]
        tally.score += row["score"]
        tally.labelled += row["labelled"]

    if objects:
        boxes = f"{objects}.detections"
        is_kept = {f"{boxes}.tags": {"$ne": REJECTED}}
        each_box: list[Document] = [{"$unwind": f"${boxes}"}, {"$match": is_kept}]
        keys |= {"label": {"$ifNull": [f"${boxes}.label", ""]}}
        for row in group_counts(images, keys, first=[*stages, *each_box]):
            tallies[row["camera"], row["slot"]].boxes[row["label"]] += row["count"]
    return _as_slots(tallies)


def _slots_of_videos(
    videos: SampleCollection, axis: Axis, stages: list[Document], objects: str | None
) -> Slots:
    dataset = dataset_of(videos)
    rating = Rating.of(dataset)
    names = ["_camera", "_from", "_to", STRETCHES_FIELD, *TIMELINE_READS]
    shown = dict.fromkeys(names, True) | {"picture": PICTURE, "fault": _FAULT}

    tallies: dict[tuple[str, int], _Tally] = defaultdict(_Tally)
    for video in aggregate(videos, [*stages, {"$project": shown}]):
        rated = RatedTimeline.of(video, rating)
        for place, frames in _frames_by_slot(video, axis):
            tally = tallies[video["_camera"], place]
            faults = _faults_within(video, frames)
            tally.add(_sight_of(video, frames, faults), 1, list(faults))

            if rated:
                scores = rated.scores[rated.looks_at((frames[0], frames[-1]))]
                tally.scored += len(scores)
                tally.score += float(scores.sum())
            if objects:
                numbers = frames[:: math.ceil(len(frames) / _FRAMES_COUNTED)]
                for frame in frames_by_number(dataset, video["_id"], numbers, objects).values():
                    tally.count_boxes(frame.get(objects))
    return _as_slots(tallies)


def _frames_by_slot(video: Document, axis: Axis) -> Iterator[tuple[int, range]]:
    """Yields each slot that a video reaches into, with the numbers of its frames there."""
    rate = _frame_rate(video)
    count = (video.get("metadata") or {}).get("total_frame_count") or 1
    borders = axis.start + axis.slot_seconds * np.arange(axis.slots + 1)
    frames_before = np.ceil((borders - video["_from"]) * rate).clip(0, count).astype(int).tolist()
    for place, (earlier, until) in enumerate(pairwise(frames_before)):
        if until > earlier:
            yield place, range(earlier + 1, until + 1)


def _faults_within(video: Document, frames: range) -> dict[str, int]:
    """Returns the first of these frames for each fault. A verdict by hand holds for all of them."""
    stretches = labels_in(video.get(STRETCHES_FIELD))
    if video["fault"] not in {stretch["label"] for stretch in stretches}:
        return {video["fault"]: frames[0]} if video["fault"] else {}

    faults: dict[str, int] = {}
    for stretch in stretches:
        first, last = stretch["support"]
        if first <= frames[-1] and last >= frames[0]:
            faults.setdefault(stretch["label"], max(first, frames[0]))
    return faults


def _sight_of(video: Document, frames: range, faults: dict[str, int]) -> Sight:
    fault = next(iter(faults), None)
    frame = faults[fault] if fault else frames[0]
    offset = (frame - 1) / _frame_rate(video)
    return Sight(str(video["_id"]), video["picture"], video["_from"] + offset, fault, offset, frame)


def _frame_rate(video: Document) -> float:
    return float((video.get("metadata") or {}).get("frame_rate") or 1)


class _Tally:
    """Adds up what falls into one slot."""

    def __init__(self) -> None:
        self.scored = 0
        self.score = 0.0
        self.labelled = 0
        self.boxes: Counter[str] = Counter()
        self._sights: list[Sight] = []
        self._samples = 0
        self._faults: Counter[str] = Counter()

    def add(self, sight: Sight, samples: int, faults: Sequence[str]) -> None:
        self._sights.append(sight)
        self._samples += samples
        self._faults.update(dict.fromkeys(faults, samples))

    def count_boxes(self, value: Document | None) -> None:
        if value is not None:
            kept = (box for box in boxes_in(value) if REJECTED not in tags_of(box))
            self.boxes.update(box.get("label") or "" for box in kept)
            self.labelled += 1

    def slot(self) -> Slot:
        sight = min(self._sights, key=lambda each: (each.fault is None, each.time))
        slot = Slot(sight, self._samples, faults=self._faults)
        if self.scored:
            slot.quality = self.score / self.scored
        if self.labelled:
            slot.objects = {name: count / self.labelled for name, count in self.boxes.most_common()}
        return slot


def _as_slots(tallies: dict[tuple[str, int], _Tally]) -> Slots:
    slots: Slots = defaultdict(dict)
    for (camera, place), tally in sorted(tallies.items()):
        slots[camera][place] = tally.slot()
    return slots
