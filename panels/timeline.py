"""The quality panel's part for videos: one video's timeline, and the degraded stretches."""

from dataclasses import dataclass
from pathlib import PurePath

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.stretches import count_stretches, stretch_clips
from agenticvision.curation.quality.timeline_task import TIMELINE_FIELD
from agenticvision.curation.quality.timelines import TIMELINE_READS, RatedTimeline
from agenticvision.curation.reporting.charts.chart import Chart
from agenticvision.curation.reporting.charts.video import stretches_chart, timeline_chart
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD, SCORE_FIELD, STRETCHES_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import aggregate, serialised, shows_frames, whole_samples

_MOST_VIDEOS_OFFERED = 50


@dataclass(frozen=True)
class ShownTimeline:
    """One video's timeline.

    Attributes:
        videos: The id and the name of each video to choose from, the lowest score first.
        video: The id of the one that is drawn.
        picture: The file of it that a browser can play.
    """

    videos: list[tuple[str, str]]
    video: str
    picture: str
    chart: Chart


@dataclass(frozen=True)
class ShownStretches:
    """The chart of the view's stretches, and their labels, the longest first."""

    chart: Chart
    labels: list[str]


def of_video(request: Request, video: str | None = None) -> ShownTimeline | None:
    """Draws `video` if the view has it, or else the worst. Ticked samples narrow the choice."""
    videos = whole_samples(request.selection)
    if not videos.has_field(TIMELINE_FIELD):
        return None
    scored = videos.exists(TIMELINE_FIELD)
    offered = _lowest_first(scored)
    if video and video not in offered:
        offered |= _lowest_first(scored.select(video))
    if not offered:
        return None

    chosen = video if video in offered else next(iter(offered))
    names = ["filepath", PREVIEW_FIELD, STRETCHES_FIELD, *TIMELINE_READS]
    (stored,) = read_samples(request.dataset, [ObjectId(chosen)], names)
    rated = RatedTimeline.of(stored, Rating.of(request.dataset))
    if rated is None:
        return None

    stretches = (stored.get(STRETCHES_FIELD) or {}).get("detections") or []
    return ShownTimeline(
        videos=list(offered.items()),
        video=chosen,
        picture=stored.get(PREVIEW_FIELD) or stored["filepath"],
        chart=timeline_chart(rated, [stretch for stretch in stretches if stretch.get("label")]),
    )


def stretches(request: Request) -> ShownStretches | None:
    totals = count_stretches(request.samples if shows_frames(request.view) else request.view)
    return ShownStretches(stretches_chart(totals), list(totals)) if totals else None


def clips(request: Request, label: str) -> list[Document]:
    """Returns the stages of a view that has a clip for each such stretch of the shown videos."""
    return serialised(stretch_clips(request.samples, [label]))


def _lowest_first(videos: SampleCollection) -> dict[str, str]:
    stages: list[Document] = [
        {"$project": dict.fromkeys(["filepath", "camera", SCORE_FIELD], True)},
        {"$sort": {SCORE_FIELD: 1, "_id": 1}},
        {"$limit": _MOST_VIDEOS_OFFERED},
    ]
    return {str(video["_id"]): _name_of(video) for video in aggregate(videos, stages)}


def _name_of(video: Document) -> str:
    """Cameras often give their files the same names."""
    name = PurePath(video["filepath"]).name
    camera = video.get("camera")
    return f"{camera}, {name}" if isinstance(camera, str) and camera not in name else name
