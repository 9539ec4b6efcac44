"""Looks through each video once. Its scores, tags and stretches follow from its timeline."""

import base64
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.settings import settings
from agenticvision.curation.quality.measurements import (
    HIGHLIGHTS_FIELD,
    LEVELS_FIELD,
    OVEREXPOSED_FIELD,
    exposure_fields,
    measure_fields,
    measure_image,
)
from agenticvision.engine.edit import Edit
from agenticvision.engine.video_task import Stretch, VideoItem, VideoTask
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BLANK_FIELD
from agenticvision.storage.findings import Finding
from agenticvision.storage.sample_state import fingerprint
from agenticvision.vision.perceiver.rating import perceiver_identity
from agenticvision.vision.timeline import (
    GLANCES_A_LOOK,
    Look,
    Timeline,
    glance,
    interval_for,
    tick_of,
)

TIMELINE_FIELD = "quality_timeline"


class TimelineTask(VideoTask):
    """Measures without judging, so that a new threshold needs no decoding.

    Results are also cached by the file's hash. A question is answered on a scratch copy of the
    dataset, and the hours of video behind it must not be decoded again for the next one.
    """

    key = "timeline"
    takes_clips = False

    def __init__(self) -> None:
        self.recipe = {"model": perceiver_identity(), "format": FORMAT}
        self.fields = {
            TIMELINE_FIELD: fo.DictField(description="The video's quality over time, packed"),
            **measure_fields(),
            **exposure_fields(),
        }
        self._cached_hashes = {path.stem for path in self._cache_folder().glob("*.json")}

    def inputs(self, item: VideoItem) -> str:
        return item.file.hash

    def scan(self, stretch: Stretch) -> Iterator[Finding]:
        if stretch.inputs in self._cached_hashes:
            return
        interval = interval_for(stretch.video.duration)
        last_tick = -1 if stretch.after is None else tick_of(stretch.after, interval)

        glances = []
        for timestamp, pixels in stretch.frames(GLANCES_A_LOOK / interval):
            glances.append(glance(pixels))
            if tick_of(timestamp, interval) > last_tick:
                yield Finding(timestamp, measure_image(pixels) | {"glances": glances})
                last_tick = tick_of(timestamp, interval)
                glances = []

    def finish(self, item: VideoItem, findings: Iterable[Finding], edit: Edit) -> Document:
        cached = self._cache_folder() / f"{item.file.hash}.json"
        if item.file.hash in self._cached_hashes:
            return dict(json.loads(cached.read_bytes()))

        values = _values_of(item, findings)
        if not item.problems:  # That a file is cut off must be said each time.
            write_atomically(cached, json.dumps(values).encode())
        return values

    def _cache_folder(self) -> Path:
        return settings().cache / "timelines" / fingerprint(self.recipe)


def timeline_in(video: Document) -> Timeline | None:
    """Returns the timeline of a stored video, if it has one."""
    stored = video.get(TIMELINE_FIELD)
    if not stored:
        return None
    require_readable(stored["format"], "A video's timeline")
    return Timeline.unpack(
        base64.b64decode(stored["looks"]), stored["interval"], stored["duration"]
    )


def _values_of(item: VideoItem, findings: Iterable[Finding]) -> Document:
    """A video's measures are the means of its looks."""
    averaged = [*measure_fields(), OVEREXPOSED_FIELD]
    totals = Counter[str]()
    looks = []
    for timestamp, values in findings:
        assert values is not None
        totals.update({name: values[name] for name in averaged})
        looks.append(
            Look(
                timestamp=timestamp,
                levels=values[LEVELS_FIELD],
                highlights=values[HIGHLIGHTS_FIELD],
                is_blank=values[BLANK_FIELD],
                glances=values["glances"],
            )
        )
    if not looks:
        raise SampleError("no frame of the video can be decoded")

    interval = interval_for(item.video.duration)
    duration = item.video.duration
    if item.problems:
        duration = min(looks[-1].timestamp + interval, duration)
    timeline = Timeline.of(looks, interval, duration)

    means = {name: totals[name] / len(looks) for name in averaged}
    return means | {
        OVEREXPOSED_FIELD: means[OVEREXPOSED_FIELD] > 0.5,
        BLANK_FIELD: bool(timeline.is_blank.all()),
        TIMELINE_FIELD: {
            "format": FORMAT,
            "interval": interval,
            "duration": duration,
            "looks": base64.b64encode(timeline.pack()).decode(),
        },
    }
