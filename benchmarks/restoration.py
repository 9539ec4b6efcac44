"""What `restore` gains on AgenticIR's 16 mixtures, and whether it leaves clean photos alone.

    python -m benchmarks.restoration DATA/clean_test

PSNR is taken on RGB and SSIM on brightness, both at the clean photo's size.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from skimage.metrics import structural_similarity

import agenticvision as agv
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Pixels, to_grey
from benchmarks.common import scratch_dataset, seconds_for, show
from benchmarks.mixtures import WORSE_BY_DB, Case, cases, in_size_of, psnr, save_pngs
from training.common import load_photos

WARM_UP_IMAGES = 2


@dataclass(frozen=True)
class Fidelity:
    """How close one image is to its clean photo, and how much closer restoring brought it."""

    psnr_in: float
    psnr_gain: float
    ssim_in: float
    ssim_gain: float


def restore_all(images: list[Pixels]) -> tuple[list[Pixels | None], float]:
    """Returns each image's result, or None if it was left alone, and the seconds taken."""
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_dataset(save_pngs(images, Path(folder))) as dataset,
    ):
        seconds = seconds_for(agv.restore, dataset)
        paths = dataset.values("restored_filepath")
        return [load_image(path).pixels if path else None for path in paths], seconds


def ssim(pixels: Pixels, clean: Pixels) -> float:
    grey = to_grey(in_size_of(pixels, clean))
    similarity = structural_similarity(
        grey, to_grey(clean), gaussian_weights=True, use_sample_covariance=False
    )
    return float(similarity)


def fidelity_of(case: Case, restored: Pixels | None) -> Fidelity:
    result = case.degraded if restored is None else restored
    psnr_in = psnr(case.degraded, case.clean)
    ssim_in = ssim(case.degraded, case.clean)
    return Fidelity(
        psnr_in=psnr_in,
        psnr_gain=psnr(result, case.clean) - psnr_in,
        ssim_in=ssim_in,
        ssim_gain=ssim(result, case.clean) - ssim_in,
    )


def summary_of(rows: list[Fidelity]) -> dict[str, object]:
    made_worse = [row for row in rows if row.psnr_gain < -WORSE_BY_DB]
    return {
        "psnr_in": mean(row.psnr_in for row in rows),
        "psnr_gain": mean(row.psnr_gain for row in rows),
        "ssim_in": mean(row.ssim_in for row in rows),
        "ssim_gain": mean(row.ssim_gain for row in rows),
        "made_worse": f"{len(made_worse)} of {len(rows)}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--per-mixture", type=int, default=6)
    options = parser.parse_args()

    photos = load_photos(options.photos)
    mixed = list(cases(photos, options.per_mixture))
    degraded = [case.degraded for case in mixed]

    restore_all(degraded[:WARM_UP_IMAGES])  # The models load before the clock starts.
    results, seconds = restore_all(degraded)
    clean_results, _ = restore_all(photos)

    rows_by_group = defaultdict(list)
    for case, restored in zip(mixed, results, strict=True):
        rows_by_group[case.group].append(fidelity_of(case, restored))
    clean_changed = sum(result is not None for result in clean_results)
    show(
        {
            "groups": {group: summary_of(rows) for group, rows in rows_by_group.items()},
            "clean_changed": f"{clean_changed} of {len(photos)}",
            "seconds_an_image": seconds / len(mixed),
        }
    )


if __name__ == "__main__":
    main()
