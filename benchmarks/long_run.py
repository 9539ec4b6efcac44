"""Memory while one run labels many images: the most that was held during each fifth of it.

python -m benchmarks.long_run FOLDER...
"""

import argparse
from pathlib import Path

import psutil

import agenticvision as agv
from agenticvision.engine.progress import on_progress
from benchmarks.common import scratch_dataset, show


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    paths = [path for each in parser.parse_args().folders for path in sorted(each.rglob("*.jpg"))]
    megabytes = [0] * 5

    def note(share: float, _: str) -> None:
        fifth = min(int(5 * share), 4)
        megabytes[fifth] = max(megabytes[fifth], psutil.Process().memory_info().rss >> 20)

    with scratch_dataset(paths) as dataset, on_progress(note):
        agv.auto_label(dataset)
    show({"images": len(paths), "megabytes": megabytes})


if __name__ == "__main__":
    main()
