"""Times the export of one dataset in several formats.

python -m benchmarks.export_speed DATA/labelled/coco_val2017/val2017
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import fiftyone as fo

import agenticvision as agv
from benchmarks.common import scratch_dataset, show
from benchmarks.large_datasets import labelled_sample, multiply

FORMATS = ("yolo", "coco", "voc", "cvat", "kitti")


def processor_seconds(dataset: fo.Dataset, format: str) -> float:
    """Returns the processor time of one export, which other work on the machine hardly changes."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        agv.export(dataset, Path(folder, "export"), format)
        return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--images", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--formats", nargs="+", default=FORMATS)
    options = parser.parse_args()
    photos = [str(path.resolve()) for path in sorted(options.photos.glob("*.jpg"))]

    seconds: dict[str, list[float]] = {format: [] for format in options.formats}
    with scratch_dataset([]) as dataset:
        dataset.add_sample(labelled_sample(photos[0]))
        multiply(
            dataset,
            options.images,
            random.Random(0),
            lambda number: {"filepath": photos[number % len(photos)]},
        )

        # The first export also saves a version and checks the images, which later ones reuse.
        processor_seconds(dataset, "yolo")
        for _ in range(options.rounds):
            for format in options.formats:
                seconds[format].append(processor_seconds(dataset, format))

    show({format: statistics.median(times) for format, times in seconds.items()})


if __name__ == "__main__":
    main()
