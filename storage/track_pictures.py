"""Picks the boxes that show a track's object best, and cuts them out of its video or stills."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.storage.database import Document
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.shapes import KEYFRAME
from agenticvision.storage.targets import has_size
from agenticvision.storage.tracks import TrackBox, holds_videos
from agenticvision.vision.boxes import picture_of
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.tracking.numbered_frames import frames_at
from agenticvision.vision.tracking.varied_frames import Glimpse
from agenticvision.vision.video import Video

_EDGE = 0.005  # A share of the frame. A box that comes nearer to its edge is probably cut off.
_WORTH_IF_CUT_OFF = 0.3
_WORTH_IF_HIDDEN = 0.5
_LEAST_VISIBILITY = 0.05


def best_boxes(boxes: Sequence[TrackBox], count: int) -> list[TrackBox]:
    """Cuts a track into so many equal stretches, and returns the clearest box of each, in order."""
    boxes = [box for box in boxes if has_size(box.detection)]
    count = min(count, len(boxes))
    if not count:
        return []

    ends = [place * len(boxes) // count for place in range(count + 1)]
    return [
        max(boxes[start:end], key=lambda box: (box.is_keyframe, clarity_of(box.detection)))
        for start, end in pairwise(ends)
    ]


def clarity_of(detection: Document) -> float:
    """Rates a stored box from 0 to 1: higher if its object is large, whole and surely detected."""
    left, top, width, height = detection["bounding_box"]
    clarity = float(min(max(width * height, 0), 1) ** 0.5)
    clarity *= detection.get("detected_confidence") or 1

    if min(left, top, 1 - left - width, 1 - top - height) < _EDGE:
        clarity *= _WORTH_IF_CUT_OFF
    if detection.get("occluded") is True:
        clarity *= _WORTH_IF_HIDDEN
    if isinstance(visibility := detection.get("visibility"), float):
        clarity *= min(max(visibility, _LEAST_VISIBILITY), 1)
    return clarity


def glimpse_of(frame: int, detection: Document) -> Glimpse:
    """Returns what `varied_frames` needs of a stored box."""
    is_key = detection.get(KEYFRAME) is not False
    return Glimpse(frame, tuple(detection["bounding_box"]), clarity_of(detection), is_key)


def crops_of(dataset: fo.Dataset, boxes: Iterable[TrackBox]) -> Iterator[tuple[TrackBox, Pixels]]:
    """Like `frames_under`, with only the box and its surroundings."""
    for box, pixels in frames_under(dataset, boxes):
        yield box, picture_of(box.box, pixels).copy()


def frames_under(
    dataset: fo.Dataset, boxes: Iterable[TrackBox]
) -> Iterator[tuple[TrackBox, Pixels]]:
    """Yields each box with its whole frame, in any order. Each file is gone through once.

    A box whose file cannot be read is left out.
    """
    by_sample: dict[ObjectId, list[TrackBox]] = defaultdict(list)
    for box in boxes:
        by_sample[box.sample_id].append(box)

    for sample in read_samples(dataset, by_sample, ["filepath", "metadata"]):
        with suppress(SampleError):
            if holds_videos(dataset):
                yield from _from_video(sample, by_sample[sample["_id"]])
            else:
                pixels = load_image(Path(sample["filepath"])).pixels
                yield from ((box, pixels) for box in by_sample[sample["_id"]])


def frame_rate_of(video: Document) -> float:
    """Returns the rate by which the frames of a stored video are numbered.

    Raises:
        UnreadableVideoError: If only its file could tell, and cannot be read.
    """
    return float(value_at(video, "metadata.frame_rate") or Video.open(video["filepath"]).frame_rate)


def _from_video(video: Document, boxes: list[TrackBox]) -> Iterator[tuple[TrackBox, Pixels]]:
    by_number = defaultdict(list)
    for box in boxes:
        by_number[box.number].append(box)

    for number, pixels in frames_at(Path(video["filepath"]), by_number, frame_rate_of(video)):
        yield from ((box, pixels) for box in by_number[number])
