"""Gives the frames of videos, and stills that follow each other, one kind of number and time."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.samples import value_at
from agenticvision.storage.splits import splits_among
from agenticvision.storage.tracks import PLACE_FIELDS, order_of, sequence_of
from agenticvision.storage.views import read_view

USUAL_FRAME_RATE = 25
"""It is assumed where neither a video nor its stills tell the time."""

_PLAIN_FOLDERS = ("img1", "img", "imgs", "images", "frames", "data")


class Moment(NamedTuple):
    """One frame.

    Attributes:
        sample_id: The video's, or the still's.
        filepath: That sample's file.
        number: The frame's number in its video, or the still's place in its sequence. From 1.
        seconds: They rise along the video or sequence, from any start.
    """

    sample_id: ObjectId
    filepath: str
    number: int
    seconds: float


def moment_in(video: Document, number: int) -> Moment:
    """Returns a frame of a stored video that was read with its `filepath` and `metadata`."""
    rate = value_at(video, "metadata.frame_rate") or USUAL_FRAME_RATE
    return Moment(video["_id"], video["filepath"], number, (number - 1) / rate)


def still_sequences(dataset: fo.Dataset) -> dict[str, list[Moment]]:
    """Returns the stills of each video or folder in order, without augmented copies."""
    by_sequence = defaultdict(list)
    for still in read_view(dataset, [*PLACE_FIELDS, PARENT_FIELD]):
        if not still.get(PARENT_FIELD):
            by_sequence[sequence_of(still)].append(still)
    return {name: _moments_of(sorted(each, key=order_of)) for name, each in by_sequence.items()}


def title_of(sequence: str) -> str:
    """Returns a short name for a video or a folder of stills, such as that above MOT's `img1`."""
    *folders, last = PurePath(sequence).parts
    for name in reversed([*folders[1:], last]):
        if name.lower() not in _PLAIN_FOLDERS and not splits_among([name]):
            return name
    return last


def _moments_of(stills: Sequence[Document]) -> list[Moment]:
    """Their times come from their clocks, or else from the numbers in their names."""
    orders = [order_of(still) for still in stills]
    by_clock = [seconds for seconds, _, _ in orders]
    by_name = [numbers[-1] / USUAL_FRAME_RATE if numbers else 0 for _, numbers, _ in orders]
    by_place = [place / USUAL_FRAME_RATE for place in range(len(stills))]

    times = next(each for each in (by_clock, by_name, by_place) if _are_rising(each))
    return [
        Moment(still["_id"], still["filepath"], number, seconds)
        for number, (still, seconds) in enumerate(zip(stills, times, strict=True), 1)
    ]


def _are_rising(times: Sequence[float]) -> bool:
    return all(earlier < later for earlier, later in pairwise(times))
