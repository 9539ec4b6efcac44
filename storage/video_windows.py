"""Lets a view of videos say that only some of their seconds are meant.

"Between 8 and 9" takes in a part of a video that runs from 8:40 to 9:40. The view holds that whole
video, and the comment of one of its stages says which part. Unlike making clips, it writes nothing.
"""

import math
from collections.abc import Iterable, Mapping

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import comments_of, sample_ids

Window = tuple[float, float]
"""From a second of a video up to, but not including, another."""

Windows = list[Window]
"""They are in order, and do not touch."""

END = math.inf
"""The end of a window that lasts for as long as its video does."""

WHOLE: Windows = [(0.0, END)]

_KEY = "agv_windows"


def union(windows: Iterable[Window]) -> Windows:
    joined: Windows = []
    for start, end in sorted(windows):
        if joined and start <= joined[-1][1]:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined


def intersection(first: Windows, second: Windows) -> Windows:
    overlaps = ((max(a[0], b[0]), min(a[1], b[1])) for a in first for b in second)
    return [(start, end) for start, end in overlaps if start < end]


def complement(windows: Windows) -> Windows:
    starts = [0.0, *(end for _, end in windows)]
    ends = [*(start for start, _ in windows), END]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]


def with_windows(videos: SampleCollection, windows: Mapping[str, Windows]) -> SampleCollection:
    """Returns those of the videos that have a window, which are given by their sample's id."""
    view = select_ids(videos, [ObjectId(video_id) for video_id in windows if windows[video_id]])
    parts = {
        video_id: [[start, None if end == END else end] for start, end in listed]
        for video_id, listed in windows.items()
        if listed and listed != WHOLE
    }
    return view.match({"$comment": {_KEY: {"format": FORMAT, "videos": parts}}}) if parts else view


def partial_windows(videos: SampleCollection) -> dict[str, Windows]:
    """Returns the windows of those videos that a view means only in part."""
    windows: dict[str, Windows] = {}
    for comment in comments_of(videos, _KEY):
        require_readable(comment["format"], "A saved view")
        for video_id, stored in comment["videos"].items():
            listed = [(start, END if end is None else end) for start, end in stored]
            windows[video_id] = intersection(windows.get(video_id, WHOLE), listed)
    return windows


def all_windows(videos: SampleCollection) -> dict[str, Windows]:
    """Returns the windows of each video of a view."""
    partial = partial_windows(videos)
    return {video_id: partial.get(video_id, WHOLE) for video_id in map(str, sample_ids(videos))}


def without_partial(videos: SampleCollection) -> SampleCollection:
    """Leaves out the videos that a view means only in part."""
    partial = partial_windows(videos)
    return videos.exclude(list(partial)) if partial else videos
