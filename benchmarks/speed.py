"""Scoring, tagging and finding duplicates, against CleanVision on the same files and cores.

python -m benchmarks.speed DATA/clean_train --count 2000 --size 640x480
python -m benchmarks.speed DATA/field/motorway
"""

import argparse
import os
import tempfile
from pathlib import Path

import fiftyone as fo
import numpy as np
import psutil
from cleanvision import Imagelab
from PIL import Image

import agenticvision as agv
from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.pixels import resize
from benchmarks.common import scratch_dataset, seconds_for, show

COPY_EVERY = 50
WARM_UP_IMAGES = 20


def save_jpegs(photos: Path, folder: Path, count: int, width: int, height: int) -> list[Path]:
    """Saves random crops, some of which lie inside others. One file in fifty is recompressed."""
    rng = np.random.default_rng(0)
    sources = find_images(photos)
    paths = [folder / f"{number:06}.jpg" for number in range(count)]

    paths_by_source = np.array_split(np.array(paths), len(sources))
    for source, crop_paths in zip(sources, paths_by_source, strict=True):
        pixels = load_image(source).pixels
        for path in crop_paths:
            top, bottom, left, right = rng.uniform(0, 0.2, 4) * np.repeat(pixels.shape[:2], 2)
            crop = pixels[int(top) : -int(bottom) - 1, int(left) : -int(right) - 1]
            Image.fromarray(resize(crop, width, height)).save(path, quality=92)

    for original, copy in zip(paths[::COPY_EVERY], paths[1::COPY_EVERY], strict=False):
        Image.open(original).save(copy, quality=75)
    return paths


def cpu_seconds() -> float:
    """Of this process and its finished workers. Unlike the clock, it holds on a busy machine."""
    return sum(os.times()[:4])


def run_our_steps(dataset: fo.Dataset) -> None:
    agv.score_quality(dataset)
    agv.tag_degradations(dataset)
    agv.find_duplicates(dataset)


def time_ours(paths: list[Path]) -> dict[str, float]:
    with scratch_dataset(paths) as dataset:
        start = cpu_seconds()
        seconds = seconds_for(run_our_steps, dataset)
        used = cpu_seconds() - start
    megabytes = psutil.Process().memory_info().rss / 1e6
    return {"images": len(paths), "seconds": seconds, "cpu_seconds": used, "memory_mb": megabytes}


def run_cleanvision(paths: list[Path]) -> None:
    lab = Imagelab(filepaths=list(map(str, paths)), verbose=False)
    lab.find_issues(n_jobs=os.cpu_count(), verbose=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, help="time so many crops, not the files themselves")
    parser.add_argument("--size", default="640x480")
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))

    with tempfile.TemporaryDirectory() as folder:
        paths = find_images(options.photos)
        if options.count:
            paths = save_jpegs(options.photos, Path(folder), options.count, width, height)

        # Both load their libraries before the clock starts.
        run_cleanvision(paths[:WARM_UP_IMAGES])
        start = cpu_seconds()
        their_seconds = seconds_for(run_cleanvision, paths)
        their_cpu_seconds = cpu_seconds() - start

        time_ours(paths[:WARM_UP_IMAGES])
        on_a_tenth = time_ours(paths[: len(paths) // 10])
        on_all = time_ours(paths)

    show(
        {
            "cleanvision_seconds": their_seconds,
            "cleanvision_cpu_seconds": their_cpu_seconds,
            "ours": on_all,
            "times_as_fast": their_seconds / on_all["seconds"],
            "a_tenth": on_a_tenth,
        }
    )


if __name__ == "__main__":
    main()
