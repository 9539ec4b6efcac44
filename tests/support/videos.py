"""Datasets of small videos, whose frames and boxes say which frame they are."""

from datetime import UTC, datetime

import fiftyone as fo

import agenticvision as agv
from support.clips import write_clip
from support.photos import spoilt

START = datetime(2026, 3, 1, 8, 30, tzinfo=UTC)


def videos_in(folder, name, **options):
    dataset = agv.ingest(folder, name, videos="whole", **options).dataset
    dataset.set_values("captured_at", [START] * len(dataset))
    return dataset


def write_dusk(path, dark, seconds=12):
    """A street at ten frames a second, which is dark in the frames of these numbers, from 1."""
    day, night = (spoilt("motorcycle", low_light=level)[:200, :304] for level in (0, 4))
    numbers = range(1, 10 * seconds + 1)
    return write_clip(path, [night if number in dark else day for number in numbers])


def give_track(video, field, numbers, label="boat"):
    """The left edge of each box is its frame's number, in hundredths."""
    instance = fo.Instance()
    for number in numbers:
        box = [number / 100, 0.2, 0.1, 0.1]
        detection = fo.Detection(label=label, bounding_box=box, index=1, instance=instance)
        video.frames[number][field] = fo.Detections(detections=[detection])
    video.save()


def number_in(labels):
    return labels and round(100 * labels.detections[0].bounding_box[0])
