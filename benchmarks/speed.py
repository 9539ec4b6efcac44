"""Scoring, tagging and finding duplicates, against CleanVision on the same files and cores.

python -m benchmarks.speed PHOTOS --count 2000 --size 640x480
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from cleanvision import Imagelab
from PIL import Image

import agenticvision as agv
from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.pixels import resize
from benchmarks.common import scratch_dataset, show


def make_jpegs(photos: Path, folder: Path, count: int, width: int, height: int) -> list[Path]:
    """Random crops, so that every file is different. One in fifty is a recompressed copy."""
    rng, sources = np.random.default_rng(0), find_images(photos)
    paths = [folder / f"{number:06}.jpg" for number in range(count)]
    for source, its_paths in zip(
        sources, np.array_split(np.array(paths), len(sources)), strict=True
    ):
        pixels = load_image(source).pixels
        for path in its_paths:
            top, bottom, left, right = rng.uniform(0, 0.2, 4) * np.repeat(pixels.shape[:2], 2)
            crop = pixels[int(top) : -int(bottom) - 1, int(left) : -int(right) - 1]
            Image.fromarray(resize(crop, width, height)).save(path, quality=92)
    for original, copy in zip(paths[::50], paths[1::50], strict=False):
        Image.open(original).save(copy, quality=75)
    return paths


def time_ours(paths: list[Path]) -> dict[str, float]:
    with scratch_dataset(paths) as dataset:
        start = time.perf_counter()
        agv.score_quality(dataset)
        agv.tag_degradations(dataset)
        agv.find_duplicates(dataset)
        seconds = time.perf_counter() - start
    return {
        "images": len(paths),
        "seconds": seconds,
        "memory_mb": psutil.Process().memory_info().rss / 1e6,
    }


def time_cleanvision(paths: list[Path]) -> float:
    start = time.perf_counter()
    lab = Imagelab(filepaths=list(map(str, paths)), verbose=False)
    lab.find_issues(n_jobs=os.cpu_count(), verbose=False)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--size", default="640x480")
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))
    with tempfile.TemporaryDirectory() as folder:
        paths = make_jpegs(options.photos, Path(folder), options.count, width, height)
        time_cleanvision(paths[:20])  # Both load their libraries before the clock starts.
        theirs = time_cleanvision(paths)
        time_ours(paths[:20])
        tenth, whole = time_ours(paths[: len(paths) // 10]), time_ours(paths)
    speed_up = theirs / whole["seconds"]
    show(
        {"cleanvision_seconds": theirs, "ours": whole, "times_as_fast": speed_up, "a_tenth": tenth}
    )


if __name__ == "__main__":
    main()
