"""Memory while one run labels many images: the most that was held during each fifth of it.

python -m benchmarks.long_run DATA/clean_train DATA/labelled/coco_val2017
"""

import argparse
from pathlib import Path

import psutil

import agenticvision as agv
from agenticvision.engine.progress import on_progress
from benchmarks.common import scratch_dataset, show

PARTS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    paths = [path for folder in options.folders for path in sorted(folder.rglob("*.jpg"))]
    peak_megabytes = [0] * PARTS

    def note_memory(share_done: float, _status: str) -> None:
        part = min(int(PARTS * share_done), PARTS - 1)
        megabytes = psutil.Process().memory_info().rss // 2**20
        peak_megabytes[part] = max(peak_megabytes[part], megabytes)

    with scratch_dataset(paths) as dataset, on_progress(note_memory):
        agv.auto_label(dataset)
    show({"images": len(paths), "megabytes": peak_megabytes})


if __name__ == "__main__":
    main()
