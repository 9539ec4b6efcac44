"""How much of the mAP that degradations cost the default detector is won back by `restore`.

    python -m benchmarks.downstream DATA/labelled/coco_val2017

The photos take AgenticIR's 16 mixtures in turn.
"""

import argparse
import tempfile
from itertools import chain, cycle
from pathlib import Path

import fiftyone as fo
import numpy as np

import agenticvision as agv
from agenticvision.storage.schema import Media
from agenticvision.vision.images import load_image
from benchmarks.common import (
    LOW_CONFIDENCE,
    labelled_dataset,
    mean_precision,
    scratch_dataset,
    show,
)
from benchmarks.mixtures import MIXTURES, save_pngs, with_faults


def degraded_copies(paths: list[Path], folder: Path) -> list[Path]:
    rng = np.random.default_rng(0)
    mixtures = cycle(chain.from_iterable(MIXTURES.values()))
    copies = [with_faults(load_image(path).pixels, next(mixtures), rng) for path in paths]
    return save_pngs(copies, folder)


def detector_map(dataset: fo.Dataset, truth: list[fo.Detections], media: Media) -> float:
    dataset.set_values("ground_truth", truth)
    agv.auto_label(dataset, confidence=LOW_CONFIDENCE, field=media, media=media)
    return mean_precision(dataset, media)["mAP"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=64)
    options = parser.parse_args()

    with labelled_dataset(options.folder) as dataset:
        chosen = dataset.sort_by("filepath").limit(options.count)
        paths = [Path(path) for path in chosen.values("filepath")]
        truth = chosen.values("ground_truth")

    with scratch_dataset(paths) as dataset:
        clean = detector_map(dataset, truth, "original")
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_dataset(degraded_copies(paths, Path(folder))) as dataset,
    ):
        degraded = detector_map(dataset, truth, "original")
        restored = detector_map(dataset, truth, "restored")

    show(
        {
            "images": len(paths),
            "mAP": {"clean": clean, "degraded": degraded, "restored": restored},
            "share_won_back": (restored - degraded) / (clean - degraded),
        }
    )


if __name__ == "__main__":
    main()
