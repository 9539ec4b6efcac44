"""Figures of videos, clips and their frames: how long they last, and what their frames hold."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.stretches import Stretches, count_stretches
from agenticvision.engine.reports import counted, length_in_words
from agenticvision.storage.aggregations import NO_SPLIT
from agenticvision.storage.clips import parts_shown
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.labels import tags_of
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.shapes import TRACK
from agenticvision.storage.splits import UNSPLIT, split_of
from agenticvision.storage.views import (
    aggregate_frames,
    count_samples,
    label_path,
    noun_of,
    read_view,
    shows_frames,
    whole_samples,
)

FRAMES_PREFIX = "frames."


@dataclass
class VideoFigures:
    """What `describe` adds for videos, and for clips or frames of them.

    Attributes:
        noun: What the view shows: "video", "clip" or "frame".
        count: How many of those.
        seconds: How long they last together.
        cameras: The seconds of each camera, the longest first.
        tracks: How many tracks of each class the counted labels of frames form.
        stretches: The degraded stretches of each kind, the longest first.
    """

    noun: str
    count: int
    seconds: float = 0.0
    cameras: dict[str, float] = field(default_factory=dict)
    tracks: dict[str, int] = field(default_factory=dict)
    stretches: dict[str, Stretches] = field(default_factory=dict)

    def in_words(self, video_count: int) -> str:
        """Returns words such as "5 clips of 3 videos (42 s)"."""
        words = counted(video_count, "video")
        if self.noun != "video":
            words = f"{counted(self.count, self.noun)} of {words}"
        return f"{words} ({length_in_words(self.seconds)})" if self.seconds else words

    def lists(self) -> dict[str, list[str]]:
        lengths = {name: length_in_words(seconds) for name, seconds in self.cameras.items()}
        return {
            "Tracks": [f"{name} {count}" for name, count in self.tracks.items()],
            "Cameras": [f"{name} ({length})" for name, length in lengths.items()],
            "Degraded stretches": [
                f"{label.replace('_', ' ')} ({length_in_words(total.seconds)})"
                for label, total in self.stretches.items()
            ],
        }


@dataclass
class FrameLabelCounts:
    """The labels of one video's frames. A box counts in each frame that shows it."""

    labels: Counter[str] = field(default_factory=Counter)
    tracks: Counter[str] = field(default_factory=Counter)


def figures_of(
    shown: SampleCollection, field: str | None
) -> tuple[VideoFigures, dict[str, dict[str, int]]]:
    """Also returns each class's labels in each split, for this field of frames."""
    seconds = seconds_shown(shown)
    counts = count_frame_labels(shown, field) if field else {}

    cameras: dict[str, float] = defaultdict(float)
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    tracks = Counter[str]()
    for video in read_view(whole_samples(shown), ["tags", "camera"]):
        if isinstance(video.get("camera"), str) and video["_id"] in seconds:
            cameras[video["camera"]] += seconds[video["_id"]]
        if found := counts.get(video["_id"]):
            split = split_of(tags_of(video))
            tracks += found.tracks
            for name, count in found.labels.items():
                classes[name][NO_SPLIT if split == UNSPLIT else split] += count

    figures = VideoFigures(
        noun=noun_of(shown),
        count=count_samples(shown),
        seconds=sum(seconds.values()),
        cameras=dict(sorted(cameras.items(), key=lambda entry: (-round(entry[1]), entry[0]))),
        tracks=dict(tracks.most_common()),
        stretches={} if shows_frames(shown) else count_stretches(shown),
    )
    commonest_first = sorted(classes, key=lambda name: (-classes[name].total(), name))
    return figures, {name: dict(classes[name]) for name in commonest_first}


def frame_label_fields(samples: SampleCollection) -> list[str]:
    """Returns names such as "frames.auto_labels", with the likeliest to be wanted first."""
    if shows_frames(samples):
        names = list(dataset_of(samples).get_frame_field_schema(embedded_doc_type=NAMED_LABELS))
        names = list(filter(samples.has_field, names))
    else:
        names = list(samples.get_frame_field_schema(embedded_doc_type=NAMED_LABELS) or ())
    names.sort(key=lambda name: (name != "ground_truth", name != AUTO_LABELS_FIELD))
    return [f"{FRAMES_PREFIX}{name}" for name in names]


def frame_field_of(samples: SampleCollection, name: str | None) -> str | None:
    """Returns the field of frames that a name stands for, or without a name the likeliest."""
    if name is None:
        return next(iter(frame_label_fields(samples)), None)
    if name in dataset_of(samples).get_field_schema():
        return None
    full_name = f"{FRAMES_PREFIX}{name.removeprefix(FRAMES_PREFIX)}"
    return full_name if full_name in frame_label_fields(samples) else None


def count_frame_labels(samples: SampleCollection, name: str) -> dict[ObjectId, FrameLabelCounts]:
    """Counts the labels that a view shows in one of `frame_label_fields`, by video and class."""
    path = label_path(samples, name.removeprefix(FRAMES_PREFIX) if shows_frames(samples) else name)
    root = path.removeprefix(FRAMES_PREFIX).removesuffix(".label")
    track = {"$ifNull": [f"${root}.instance._id", f"${root}.{TRACK}", None]}
    of_one_track = {"video": "$_sample_id", "label": f"${root}.label", "track": track}
    stages: list[Document] = [
        {"$unwind": f"${root}"},
        {"$group": {"_id": of_one_track, "count": {"$sum": 1}}},
    ]

    counts: dict[ObjectId, FrameLabelCounts] = defaultdict(FrameLabelCounts)
    for row in aggregate_frames(samples, stages):
        group = row["_id"]
        if group.get("label") is not None:
            counts[group["video"]].labels[group["label"]] += row["count"]
            counts[group["video"]].tracks[group["label"]] += group["track"] is not None
    return dict(counts)


def seconds_shown(samples: SampleCollection) -> dict[ObjectId, float]:
    """Returns how much of each video a view shows. One that has no metadata is left out."""
    if shows_frames(samples):
        return {}

    parts = parts_shown(samples)
    seconds = {}
    for video in read_samples(dataset_of(samples), parts, ["metadata"]):
        metadata = video.get("metadata") or {}
        if not (metadata.get("duration") and metadata.get("frame_rate")):
            continue
        frame_count = sum(last - first + 1 for first, last in parts[video["_id"]])
        seconds[video["_id"]] = frame_count / metadata["frame_rate"] or metadata["duration"]
    return seconds
