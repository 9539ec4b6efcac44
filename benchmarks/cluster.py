"""The rate of each step on a Ray cluster of this machine's cores, against that in one process.

python -m benchmarks.cluster DATA/real_dev DATA/shallow_focus --count 400

The images are distinct crops of the photos, at 640x480; rating gets ten times as many, since it is
quick. Each side has loaded its models on a few other images first, as on a long run.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np
from PIL import Image

import agenticvision as agv
from benchmarks.common import scratch_dataset, seconds_for, show
from benchmarks.ray_nodes import local_cluster

WARM_UP = 32
IMAGE_SIZE = (640, 480)


class Workload(NamedTuple):
    """A step, and how many images it gets for each one of `--count`."""

    step: Callable[..., object]
    scale: float


class Rates(NamedTuple):
    """Images a second: those that were done, and those that the caller's core could hand out."""

    done: float
    handed_out: float


WORKLOADS = {
    "tag_degradations": Workload(agv.tag_degradations, 10),
    "restore": Workload(agv.restore, 1),
    "build_index": Workload(agv.build_index, 1),
    "auto_label": Workload(agv.auto_label, 0.2),
}


def save_crops(photos: list[Path], count: int, folder: Path) -> list[Path]:
    rng = np.random.default_rng(0)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for photo, path in zip(cycle(photos), paths, strict=False):
        with Image.open(photo) as image:
            left, top, right, bottom = rng.uniform(0, 0.1, 4) * (image.size * 2)
            box = (left, top, image.width - right, image.height - bottom)
            image.convert("RGB").resize(IMAGE_SIZE, box=box).save(path, quality=92)
    return paths


def measure_rates(step: Callable[..., object], paths: list[Path]) -> Rates:
    with scratch_dataset(paths) as dataset:
        step(dataset.limit(WARM_UP))

        cpu_start = process_time()
        seconds = seconds_for(step, dataset.skip(WARM_UP))
        cpu_seconds = process_time() - cpu_start

    count = len(paths) - WARM_UP
    return Rates(done=count / seconds, handed_out=count / cpu_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--steps", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    options = parser.parse_args()
    photos = [path for folder in options.folders for path in sorted(folder.rglob("*.jpg"))]
    counts = {
        name: WARM_UP + round(options.count * WORKLOADS[name].scale) for name in options.steps
    }

    with tempfile.TemporaryDirectory() as folder:
        paths = save_crops(photos, max(counts.values()), Path(folder))

        def measure_steps() -> dict[str, Rates]:
            return {
                name: measure_rates(WORKLOADS[name].step, paths[:count])
                for name, count in counts.items()
            }

        in_process = measure_steps()
        with local_cluster(os.cpu_count() or 1) as address:
            os.environ["AGV_RAY"] = address
            on_ray = measure_steps()

    for name in counts:
        figures = {
            "in_process": in_process[name].done,
            "on_ray": on_ray[name].done,
            "share": on_ray[name].done / in_process[name].done,
            "could_hand_out": on_ray[name].handed_out,
        }
        show({name: figures})


if __name__ == "__main__":
    main()
