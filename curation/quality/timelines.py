"""Applies a dataset's thresholds to a video's timeline. Nothing here decodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.timeline_task import TIMELINE_FIELD, timeline_in
from agenticvision.storage.clips import Support
from agenticvision.storage.database import Document
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.perceiver.calibration import MEDIUM_FROM
from agenticvision.vision.pixels import Floats
from agenticvision.vision.quality import overall_score
from agenticvision.vision.timeline import Timeline, steady_runs, tick_of
from agenticvision.vision.tracking.numbering import frame_number

TIMELINE_READS = (TIMELINE_FIELD, "metadata")
"""The fields of a video that `RatedTimeline.of` needs."""

BLANK_STRETCH = "blank"
"""Labels a stretch of one flat colour, which has no degradations."""


class DegradedStretch(NamedTuple):
    """`label` is a kind, or `BLANK_STRETCH`, which has no severity."""

    label: str
    support: Support
    severity: int | None


@dataclass(frozen=True)
class RatedTimeline:
    """A video's scores, levels and stretches. Its arrays have a value for each of `times`."""

    timeline: Timeline
    looks: list[Levels]
    frame_rate: float
    frame_count: int

    @classmethod
    def of(cls, video: Document, rating: Rating) -> "RatedTimeline | None":
        """Takes a stored video, read with `TIMELINE_READS`. None if it has not been scored."""
        timeline = timeline_in(video)
        metadata = video.get("metadata")
        if timeline is None or not metadata:
            return None

        long_side = max(metadata["frame_width"], metadata["frame_height"])
        looks = [rating.calibration.apply(levels, long_side) for levels in timeline.levels]
        return cls(timeline, looks, metadata["frame_rate"], metadata["total_frame_count"])

    @property
    def times(self) -> Floats:
        """Seconds from the video's first frame."""
        return self.timeline.times

    @property
    def duration(self) -> float:
        return self.timeline.duration

    @cached_property
    def scores(self) -> Floats:
        """From 0 to 100, as an image's."""
        looks = zip(self.looks, self.timeline.highlights, self.timeline.is_blank, strict=True)
        return np.array([overall_score(*look) for look in looks], np.float32)

    @cached_property
    def levels(self) -> dict[Kind, Floats]:
        """From 0 to 4, for each kind."""
        return {kind: np.array([look[kind] for look in self.looks], np.float32) for kind in KINDS}

    def looks_at(self, support: Support) -> slice:
        """Returns the looks within a clip, or the nearest one if it lies between two."""
        interval = self.timeline.interval
        first, last = support
        start, end = (first - 1) / self.frame_rate, (last - 1) / self.frame_rate

        earliest = tick_of(start - 1 / self.frame_rate, interval) + 1 if first > 1 else 0
        latest = min(tick_of(end, interval), len(self.timeline) - 1)
        if earliest > latest:
            earliest = latest = min(round((start + end) / 2 / interval), len(self.timeline) - 1)
        return slice(earliest, latest + 1)

    def score(self, looks: slice = slice(None)) -> float:
        """Returns the mean score."""
        return float(self.scores[looks].mean())

    def severity(self, kind: Kind, looks: slice = slice(None)) -> int:
        """It is medium or more exactly if the kind's stretches cover half of the time or more."""
        is_inside = np.zeros(len(self.timeline), bool)
        for run in self._runs[kind]:
            is_inside[run.start : run.stop] = True

        usual = Severity.of(float(np.median(self.levels[kind][looks])))
        if is_inside[looks].mean() >= 0.5:
            return int(max(usual, PRESENT))
        return int(min(usual, Severity.LOW))

    def stretches(self, kinds: Sequence[Kind] = KINDS) -> list[DegradedStretch]:
        """Returns the stretches of these kinds and the blank ones, in the order of their starts."""
        found = [
            DegradedStretch(
                kind, self._support_of(run), self.severity(kind, slice(run.start, run.stop))
            )
            for kind in kinds
            for run in self._runs[kind]
        ]
        for run in steady_runs(np.where(self.timeline.is_blank, 1, -1)):
            found.append(DegradedStretch(BLANK_STRETCH, self._support_of(run), None))
        return sorted(found, key=lambda stretch: stretch.support)

    @cached_property
    def _runs(self) -> dict[Kind, list[range]]:
        return {kind: steady_runs(self.levels[kind] - MEDIUM_FROM) for kind in KINDS}

    def _support_of(self, run: range) -> Support:
        start, end = self.timeline.span_of(run)
        last = min(frame_number(end, self.frame_rate), self.frame_count)
        return min(frame_number(start, self.frame_rate), last), last
