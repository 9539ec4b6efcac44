"""Sorts stills into sequences in which they may show the same objects, and gives each a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.scenes.frames import Frame, SeriesKind
from agenticvision.curation.scenes.sequences import position_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.tracks import PLACE_FIELDS, sequence_of
from agenticvision.vision.video_decoding import TIME_SLACK

_FIELDS = (*PLACE_FIELDS, "frame_number", "pdf_filepath", "camera", PARENT_FIELD)
_GUESSED_STEP = 0.1  # Seconds between two stills that have only numbers.
_COARSE_CLOCK = 1  # Seconds. Cameras often give no finer time, so several stills share one.


class Still(NamedTuple):
    """One image of a sequence.

    Attributes:
        time: In seconds from the first.
        is_key: Whether the detector looks at it. The others are filled in.
    """

    id: ObjectId
    time: float
    is_key: bool


class StillSequence(NamedTuple):
    """Stills of one video, one camera or one row of numbered files, in order.

    Attributes:
        is_timed: False if their times are guessed from their numbers.
        homes: The videos or folders that they are from, within which an index must be unique.
    """

    stills: list[Still]
    is_timed: bool
    homes: set[str]


def sequences_among(
    dataset: fo.Dataset, ids: Sequence[ObjectId], fps: float
) -> list[StillSequence]:
    """Goes by fields and names alone. The pixels decide later what really follows what."""
    frames: dict[tuple[str, ...], list[Frame]] = defaultdict(list)
    homes: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for sample in read_samples(dataset, ids, _FIELDS):
        frame = Frame.of(sample)
        series = _series_of(frame, sample)
        frames[series].append(frame)
        homes[series].add(sequence_of(sample))

    return [_in_order(frames[series], homes[series], fps) for series in sorted(frames)]


def _series_of(frame: Frame, sample: Document) -> tuple[str, ...]:
    is_footage = not (sample.get("pdf_filepath") or sample.get(PARENT_FIELD))
    if is_footage and frame.clip:
        return "clip", frame.clip
    if is_footage and frame.camera and frame.time is not None:
        return "camera", frame.camera
    if is_footage and frame.place:
        return "numbered", frame.place.series, frame.camera or ""
    if is_footage and frame.time is not None:
        return "folder", sequence_of(sample)
    return "alone", frame.path, str(frame.id)


def _in_order(frames: list[Frame], homes: set[str], fps: float) -> StillSequence:
    frames.sort(key=lambda frame: (_time_of(frame) or 0, position_of(frame), frame.path))
    times = [time for time in map(_time_of, frames) if time is not None]

    is_timed = len(set(times)) == len(frames)
    if is_timed:
        times = [time - times[0] for time in times]
        are_keys = list(_key_flags(times, fps))
    else:
        times = list(accumulate(_guessed_steps(frames), initial=0.0))
        are_keys = [True] * len(frames)

    stills = map(Still, (frame.id for frame in frames), times, are_keys)
    return StillSequence(list(stills), is_timed, homes)


def _time_of(frame: Frame) -> float | None:
    if frame.place and frame.place.kind is SeriesKind.VIDEO:
        return frame.place.position
    return frame.time


def _key_flags(times: Sequence[float], fps: float) -> Iterator[bool]:
    """A still is passed over if the next one still keeps up the rate."""
    last_key = -float("inf")
    for time, following in pairwise([*times, float("inf")]):
        is_key = following - last_key > 1 / fps + TIME_SLACK
        last_key = time if is_key else last_key
        yield is_key


def _guessed_steps(frames: Sequence[Frame]) -> Iterator[float]:
    """A jump in the numbers, or in a coarse clock, is a pause."""
    jumps = [max(position_of(b) - position_of(a), 1) for a, b in pairwise(frames)]
    usual_jump = median(jumps or [1])
    for jump, (earlier, later) in zip(jumps, pairwise(frames), strict=True):
        by_clock = (later.time or 0) - (earlier.time or 0) - _COARSE_CLOCK
        yield max(_GUESSED_STEP * jump / usual_jump, by_clock)
