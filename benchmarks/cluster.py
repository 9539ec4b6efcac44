"""The rate of each step on a Ray cluster of this machine's cores, against that in one process.

python -m benchmarks.cluster PHOTOS --count 600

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

import numpy as np
from PIL import Image

import agenticvision as agv
from benchmarks.common import scratch_dataset, seconds_for, show
from benchmarks.ray_nodes import local_cluster

WARM_UP = 32
STEPS: dict[str, tuple[Callable[..., object], float]] = {
    "tag_degradations": (agv.tag_degradations, 10),
    "restore": (agv.restore, 1),
    "build_index": (agv.build_index, 1),
    "auto_label": (agv.auto_label, 0.2),
}


def crops(photos: list[Path], count: int, folder: Path) -> list[Path]:
    rng, paths = np.random.default_rng(0), [folder / f"{n}.jpg" for n in range(count)]
    for photo, path in zip(cycle(photos), paths, strict=False):
        with Image.open(photo) as image:
            left, top, right, bottom = rng.uniform(0, 0.1, 4) * (image.size * 2)
            box = left, top, image.width - right, image.height - bottom
            image.convert("RGB").resize((640, 480), box=box).save(path, quality=92)
    return paths


def rates(step: Callable[..., object], paths: list[Path]) -> dict[str, float]:
    """Images a second, and how many this process could hand out with one core."""
    with scratch_dataset(paths) as dataset:
        step(dataset.limit(WARM_UP))
        began, count = process_time(), len(paths) - WARM_UP
        seconds = seconds_for(step, dataset.skip(WARM_UP))
        return {"rate": count / seconds, "own_core": count / (process_time() - began)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    options = parser.parse_args()
    counts = {name: WARM_UP + round(options.count * STEPS[name][1]) for name in options.steps}
    with tempfile.TemporaryDirectory() as folder:
        paths = crops(sorted(options.photos.rglob("*.jpg")), max(counts.values()), Path(folder))
        alone = {name: rates(STEPS[name][0], paths[:n])["rate"] for name, n in counts.items()}
        with local_cluster(os.cpu_count() or 1) as address:
            os.environ["AGV_RAY"] = address
            for name, count in counts.items():
                on_ray = rates(STEPS[name][0], paths[:count])
                share = on_ray["rate"] / alone[name]
                show({name: {"in_process": alone[name], "on_ray": on_ray, "share": share}})


if __name__ == "__main__":
    main()
