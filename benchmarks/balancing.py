"""Class counts before and after balancing, with all of a set taken for training.

python -m benchmarks.balancing DATA/labelled/coco_val2017
"""

import argparse
from collections.abc import Mapping
from pathlib import Path
from statistics import median

import agenticvision as agv
from benchmarks.common import labelled_dataset, show


def spread_of(class_counts: Mapping[str, int]) -> dict[str, float]:
    return {"rarest": min(class_counts.values()), "median": median(class_counts.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()

    with labelled_dataset(options.folder) as dataset:
        dataset.untag_samples(["val", "test"])
        image_count = len(dataset)
        report = agv.augment(dataset, balance=True)
        counts_after = dataset.count_values("ground_truth.detections.label")

    show(
        {
            "images": image_count,
            "added": report.processed,
            "pasted": report.pasted,
            "before": spread_of(report.before),
            "after": spread_of(counts_after),
            "short": report.short,
        }
    )


if __name__ == "__main__":
    main()
