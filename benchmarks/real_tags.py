"""Tags on real photos, by class and by source, and whether they survive a change of size.

    python -m benchmarks.real_tags DATA/real_test --resize 0.7

There is a folder for each kind, and one named "clean". A file's name starts with its source and
an underscore. Set AGV_PERCEIVER to measure a vision-language model.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.pixels import shrink_to
from benchmarks.common import scratch_dataset, show, tags_of

BLURS = {"motion_blur", "defocus_blur"}
CLEAN = "clean"


def as_class(kind: str) -> str:
    """It is often unclear which blur a real photo has, so either counts."""
    return "blur" if kind in BLURS else kind


def classes_in(tags: set[str]) -> set[str]:
    return {as_class(tag) for tag in tags if tag != "low_resolution"}


def is_right(true_class: str, tags: set[str]) -> bool:
    if true_class == CLEAN:
        return not tags
    return true_class in classes_in(tags)


def figures_for(paths: list[Path], found_tags: list[set[str]]) -> dict[str, object]:
    hits_by_class = defaultdict(list)
    hits_by_source = defaultdict(list)
    faulty_tag_counts = []
    for path, tags in zip(paths, found_tags, strict=True):
        true_class = as_class(path.parent.name)
        source = path.name.partition("_")[0]
        hit = is_right(true_class, tags)
        hits_by_class[true_class].append(hit)
        hits_by_source[f"{true_class}, {source}"].append(hit)
        if true_class != CLEAN:
            faulty_tag_counts.append(len(tags))

    recall = {name: np.mean(hits) for name, hits in hits_by_class.items() if name != CLEAN}
    return {
        "recall": recall,
        "mean_recall": np.mean(list(recall.values())),
        "clean_flagged": 1 - np.mean(hits_by_class[CLEAN]),
        "tags_per_faulty_photo": np.mean(faulty_tag_counts),
        "right_by_source": {
            name: f"{sum(hits)} of {len(hits)}" for name, hits in hits_by_source.items()
        },
    }


def tags_when_resized(paths: list[Path], share: float) -> list[set[str]]:
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"{number}.jpg") for number in range(len(paths))]
        for path, copy in zip(paths, copies, strict=True):
            pixels = load_image(path).pixels
            smaller = shrink_to(pixels, round(share * max(pixels.shape)))
            Image.fromarray(smaller).save(copy, quality=90)

        with scratch_dataset(copies) as dataset:
            return tags_of(dataset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--resize", type=float, help="also tag them at this share of their size")
    options = parser.parse_args()
    paths = find_images(options.photos)

    with scratch_dataset(paths) as dataset:
        found_tags = tags_of(dataset)
    figures = figures_for(paths, found_tags)

    if options.resize:
        pairs = zip(found_tags, tags_when_resized(paths, options.resize), strict=True)
        are_same = [classes_in(before) == classes_in(after) for before, after in pairs]
        figures["same_verdict_when_resized"] = np.mean(are_same)
    show(figures)


if __name__ == "__main__":
    main()
