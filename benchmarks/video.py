"""False alarms and frame-to-frame flicker on clips that have no faults.

python -m benchmarks.video CLIP...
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
        read, frame = video.read()
        if read and number % stride == 0:
            paths.append(folder / f"{number:06}.jpg")
            cv2.imwrite(str(paths[-1]), frame)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+")
    figures = {}
    for clip in parser.parse_args().clips:
        with (
            tempfile.TemporaryDirectory() as folder,
            scratch_dataset(save_frames(clip, Path(folder))) as frames,
        ):
            found = tags_of(frames)
            duplicates = sum(len(group) - 1 for group in agv.find_duplicates(frames).groups)
        figures[clip.name] = {
            "frames": len(found),
            "flagged": np.mean([bool(tags) for tags in found]),
            "flicker": np.mean([before != after for before, after in pairwise(found)]),
            "tags": Counter(tag for tags in found for tag in tags),
            "duplicates": duplicates,
        }
    show(figures)


if __name__ == "__main__":
    main()
