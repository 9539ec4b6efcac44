"""Counts the degraded stretches of videos, and makes clips of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from fiftyone import ViewField as F
from fiftyone.core.collections import SampleCollection

from agenticvision.engine.reports import counted, length_in_words
from agenticvision.storage.clips import Support, parts_shown, windows_of, without
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import PREVIEW_FIELD, STRETCHES_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.video_windows import Windows


@dataclass
class Stretches:
    """The stretches of one kind.

    Attributes:
        count: How many there are.
        seconds: How long they last together.
        videos: How many videos have one.
    """

    count: int = 0
    seconds: float = 0.0
    videos: int = 0

    def __str__(self) -> str:
        length = length_in_words(self.seconds)
        return f"{length} in {counted(self.count, 'stretch')} of {counted(self.videos, 'video')}"


def count_stretches(samples: SampleCollection) -> dict[str, Stretches]:
    """Counts by label, the longest first. Of clips, only what lies within them counts."""
    totals: dict[str, Stretches] = defaultdict(Stretches)
    for video, shown in _rated_videos(samples):
        for label in dict.fromkeys(stretch.get("label") for stretch in _stretches_of(video)):
            parts = _within(_supports_of(video, [label]), shown)
            if label and parts:
                frame_count = sum(last - first + 1 for first, last in parts)
                totals[label].count += len(parts)
                totals[label].seconds += frame_count / video["metadata"]["frame_rate"]
                totals[label].videos += 1
    return dict(sorted(totals.items(), key=lambda entry: (-entry[1].seconds, entry[0])))


def stretches_in_words(totals: Mapping[str, Stretches]) -> list[str]:
    """Returns a sentence for each label."""
    return [f"{label.replace('_', ' ').capitalize()}: {total}." for label, total in totals.items()]


def stretch_clips(videos: SampleCollection, labels: Collection[str]) -> SampleCollection:
    """Returns a clip for each stretch with one of these labels. The view follows the dataset."""
    other_fields = [name for name in (PREVIEW_FIELD, "camera") if videos.has_field(name)]
    chosen = videos.filter_labels(STRETCHES_FIELD, F("label").is_in(list(labels)))
    return chosen.to_clips(STRETCHES_FIELD, other_fields=other_fields)


def stretch_windows(videos: SampleCollection, labels: Collection[str]) -> dict[str, Windows]:
    """Returns the seconds of each tagged video that lie in a stretch with one of these labels."""
    return {
        str(video["_id"]): windows_of(_supports_of(video, labels), video["metadata"])
        for video, _ in _rated_videos(videos)
    }


def _rated_videos(samples: SampleCollection) -> Iterator[tuple[Document, list[Support]]]:
    """Yields each video that has been tagged, with the parts of it that the view shows."""
    clips = parts_shown(samples)
    for video in read_samples(dataset_of(samples), clips, [STRETCHES_FIELD, "metadata"]):
        if video.get(STRETCHES_FIELD) and video.get("metadata"):
            yield video, clips[video["_id"]] or [(1, video["metadata"]["total_frame_count"])]


def _stretches_of(video: Document) -> list[Document]:
    return list(video[STRETCHES_FIELD].get("detections") or ())


def _supports_of(video: Document, labels: Collection[str | None]) -> list[Support]:
    return [tuple(each["support"]) for each in _stretches_of(video) if each.get("label") in labels]


def _within(supports: list[Support], shown: list[Support]) -> list[Support]:
    return without(supports, without(supports, shown))
