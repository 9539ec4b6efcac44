"""The F1 of each degradation's tag, on clean photos and on AgenticIR's 16 mixtures of them.

python -m benchmarks.mixed_tags DATA/clean_test
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

from sklearn.metrics import f1_score

import agenticvision as agv
from benchmarks.common import scratch_dataset, show, tags_of
from benchmarks.mixtures import cases, save_pngs
from training.common import load_photos

# Low resolution is read off an image's size, so finding it is no achievement.
PERCEIVED_KINDS = [kind for kind in agv.KINDS if kind != "low_resolution"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--per-mixture", type=int, default=12)
    options = parser.parse_args()

    photos = load_photos(options.photos)
    mixed = list(cases(photos, options.per_mixture))
    images = [case.degraded for case in mixed] + photos
    true_kinds = [case.kinds for case in mixed] + [[] for _ in photos]

    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_dataset(save_pngs(images, Path(folder))) as dataset,
    ):
        found_kinds = tags_of(dataset)

    f1_by_kind = {}
    for kind in PERCEIVED_KINDS:
        is_present = [kind in kinds for kinds in true_kinds]
        is_tagged = [kind in kinds for kinds in found_kinds]
        f1_by_kind[kind] = float(f1_score(is_present, is_tagged))

    flagged = [kinds for kinds in found_kinds[len(mixed) :] if kinds]
    show(
        {
            "mixtures": len(mixed),
            "f1": f1_by_kind,
            "macro_f1": mean(f1_by_kind.values()),
            "clean_flagged": f"{len(flagged)} of {len(photos)}",
        }
    )


if __name__ == "__main__":
    main()
