"""Class counts before and after balancing, with all of a set taken for training.

python -m benchmarks.balancing FOLDER
"""

import argparse
from pathlib import Path
from statistics import median

import agenticvision as agv
from benchmarks.common import labelled_dataset, show


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    with labelled_dataset(parser.parse_args().folder) as dataset:
        dataset.untag_samples(["val", "test"])
        images, report = len(dataset), agv.augment(dataset, balance=True)
        after = dataset.count_values("ground_truth.detections.label")
        spread = {
            name: {"rarest": min(counts.values()), "median": median(counts.values())}
            for name, counts in (("before", report.before), ("after", after))
        }
        show({"images": images, "added": report.processed, **spread, "short": report.short})


if __name__ == "__main__":
    main()
