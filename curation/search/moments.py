"""Relates the seconds of a video to its frames, and to its entries in the index."""

from collections.abc import Mapping, Sequence

import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import dataset_of
from agenticvision.storage.entry_table import Entries
from agenticvision.storage.samples import read_samples
from agenticvision.storage.track_pictures import frame_rate_of
from agenticvision.storage.video_windows import Window, Windows, union, with_windows
from agenticvision.storage.views import frames_shown


def window_of(support: Sequence[int], frame_rate: float) -> Window:
    """The App turns a frame's number into a time by the mean rate, also if the rate varies."""
    first, last = support
    return (first - 1) / frame_rate, last / frame_rate


def support_of(window: Window, frame_rate: float) -> tuple[int, int]:
    """Frames are numbered from 1, as in FiftyOne, and the last one is included."""
    start, end = window
    first = round(start * frame_rate) + 1
    return first, max(round(end * frame_rate), first)


def videos_of_clips(clips: SampleCollection) -> SampleCollection:
    """Returns the videos that clips were cut from, with a window on each clip."""
    dataset = dataset_of(clips)
    supports = frames_shown(clips)

    windows = {}
    for video in read_samples(dataset, supports, ["filepath", "metadata"]):
        rate = frame_rate_of(video)
        windows[str(video["_id"])] = union(window_of(clip, rate) for clip in supports[video["_id"]])
    return with_windows(dataset, windows)


def entries_during(entries: Entries, windows: Mapping[str, Windows]) -> Entries:
    """Cuts these videos' frames to their windows. Other videos stay whole.

    A frame stands for all the time until the picture changes, and so may lie in several windows.
    """
    if not windows:
        return entries

    places = []
    spans = []
    done = 0
    for video_id in sorted(windows):
        first = int(np.searchsorted(entries.sample_ids, video_id.encode(), "left"))
        end = int(np.searchsorted(entries.sample_ids, video_id.encode(), "right"))
        places.append(np.arange(done, first))
        spans.append(entries.spans[done:first])
        done = end

        for window in windows[video_id]:
            cut = np.clip(entries.spans[first:end], *window)
            is_inside = cut[:, 0] < cut[:, 1]
            places.append(first + np.flatnonzero(is_inside))
            spans.append(cut[is_inside])

    kept = np.concatenate([*places, np.arange(done, len(entries.rows))])
    kept_spans = np.concatenate([*spans, entries.spans[done:]])
    sample_ids = entries.sample_ids[kept]
    return Entries(sample_ids, sample_ids, entries.rows[kept], kept_spans)
