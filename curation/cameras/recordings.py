"""Sorts a dataset's images or videos by their cameras, in the order in which they were taken."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.curation.cameras.marks import MARK_PATH
from agenticvision.curation.scenes.frames import FOUND_SCENE_PATH, Frame, SeriesKind
from agenticvision.curation.scenes.names import plain_path, title_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.regions import CAMERA_READS, IgnoredRegions
from agenticvision.storage.samples import value_at
from agenticvision.storage.views import read_view
from agenticvision.vision.cameras.moments import When
from agenticvision.vision.regions import Region

_READS = (
    *("filepath", "video_filepath", "timestamp", "frame_number", "captured_at", "pdf_filepath"),
    *(*CAMERA_READS, FOUND_SCENE_PATH, MARK_PATH, PARENT_FIELD),
)

# What stands around a recording tells how long its fault lasted.
_NEIGHBOURS = 3
_SECONDS_AROUND = 15


class Source(NamedTuple):
    """A camera, or else a folder whose pictures may be from any number of cameras."""

    name: str
    is_camera: bool

    @property
    def title(self) -> str:
        return title_of(self.name) if "/" in self.name else self.name


@dataclass(frozen=True, slots=True)
class Recording:
    """One image or video.

    Attributes:
        was_checked: Whether an earlier run has judged it, and so has looked at its file.
    """

    id: ObjectId
    when: When
    region: Region
    was_checked: bool

    def is_near(self, other: "Recording") -> bool:
        return 0 < abs(self.when.seconds_since(other.when) or 0) <= _SECONDS_AROUND


def read_recordings(dataset: fo.Dataset) -> dict[Source, list[Recording]]:
    """Reads no file. Augmented copies and pages of documents are from no camera."""
    regions = IgnoredRegions.of(dataset)
    by_source = defaultdict(list)
    for sample in read_view(dataset, _READS):
        if not (sample.get(PARENT_FIELD) or sample.get("pdf_filepath")):
            frame = Frame.of(sample)
            recording = _recording_of(sample, frame, regions.for_sample(sample))
            by_source[_source_of(sample, frame)].append(recording)
    return {source: in_order(recordings) for source, recordings in by_source.items()}


def spread_over(
    recordings: Sequence[Recording], count: int, chosen: Collection[ObjectId]
) -> list[Recording]:
    """Returns so many from first to last, and prefers those that cost no further decoding."""
    bounds = np.linspace(0, len(recordings), min(count, len(recordings)) + 1).round().astype(int)
    return [
        max(recordings[start:end], key=lambda each: each.was_checked or each.id in chosen)
        for start, end in pairwise(bounds)
    ]


def with_neighbours(
    recordings: Sequence[Recording], chosen: Collection[ObjectId]
) -> list[Recording]:
    """Returns the chosen ones, in order, with those just before and after them."""
    places = {place for place, recording in enumerate(recordings) if recording.id in chosen}
    wanted = set(places)
    for place in places:
        for others in (range(place - 1, -1, -1), range(place + 1, len(recordings))):
            for distance, other in enumerate(others, 1):
                is_close = distance <= _NEIGHBOURS or recordings[place].is_near(recordings[other])
                if other in places or not is_close:
                    break
                wanted.add(other)
    return [recordings[place] for place in sorted(wanted)]


def _source_of(sample: Document, frame: Frame) -> Source:
    """The scenes that we found say too little: a card or a turned view is a scene of its own."""
    camera = frame.camera if sample.get("camera") else frame.given_scene or frame.camera
    if camera:
        return Source(camera, is_camera=True)

    video = frame.place.series if frame.place and frame.place.kind is SeriesKind.VIDEO else None
    return Source(plain_path(video or frame.path).rpartition("/")[0], is_camera=False)


def _recording_of(sample: Document, frame: Frame, region: Region) -> Recording:
    place = frame.place
    offset = place.position if place and place.kind is SeriesKind.VIDEO else None

    start = frame.time
    if start is not None and offset and isinstance(sample.get("captured_at"), datetime):
        start -= offset  # Unlike a time in the video's path, this is the frame's own.

    was_checked = value_at(sample, MARK_PATH) is not None
    take = place.series if place and offset is not None else frame.path
    return Recording(frame.id, When(take, start, offset), region, was_checked)


def in_order(recordings: Collection[Recording]) -> list[Recording]:
    """The frames of a take stay together, also if two takes overlap in time."""
    starts = {recording.when.take: recording.when.start or 0 for recording in recordings}
    places = {take: (start, _natural_order(take)) for take, start in starts.items()}
    return sorted(recordings, key=lambda each: (places[each.when.take], each.when.offset or 0))


def _natural_order(path: str) -> tuple[str, str]:
    """Puts `9.jpg` before `10.jpg`, whichever split's folder each lies in."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), plain_path(path)), path
