"""False alarms and frame-to-frame flicker on clips that have no faults.

python -m benchmarks.video DATA/video/*
"""

import argparse
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import agenticvision as agv
from benchmarks.common import scratch_dataset, show, tags_of

FRAMES_PER_SECOND = 5
MOST_FRAMES = 100


def save_frames(clip: Path, folder: Path) -> list[Path]:
    video = cv2.VideoCapture(str(clip))
    stride = max(round(video.get(cv2.CAP_PROP_FPS) / FRAMES_PER_SECOND), 1)

    paths = []
    for number in range(MOST_FRAMES * stride):
        was_read, frame = video.read()
        if was_read and number % stride == 0:
            path = folder / f"{number:06}.jpg"
            cv2.imwrite(str(path), frame)
            paths.append(path)
    return paths


def measure(clip: Path) -> dict[str, object]:
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_dataset(save_frames(clip, Path(folder))) as frames,
    ):
        tags_by_frame = tags_of(frames)
        duplicate_groups = agv.find_duplicates(frames).groups

    return {
        "frames": len(tags_by_frame),
        "flagged": np.mean([bool(tags) for tags in tags_by_frame]),
        "flicker": np.mean([before != after for before, after in pairwise(tags_by_frame)]),
        "tags": Counter(tag for tags in tags_by_frame for tag in tags),
        "duplicates": sum(len(group) - 1 for group in duplicate_groups),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+")
    options = parser.parse_args()
    show({clip.name: measure(clip) for clip in options.clips})


if __name__ == "__main__":
    main()
