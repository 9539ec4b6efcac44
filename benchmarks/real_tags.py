"""Tags on real photos, by class and by source, and whether they survive a change of size.

    python -m benchmarks.real_tags PHOTOS

PHOTOS has a folder for each kind and one named "clean". A file's name starts with its source and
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


def verdict(tags: set[str]) -> set[str]:
    """People do not agree on which blur a real photo has, so either counts."""
    return {"blur" if tag in BLURS else tag for tag in tags} - {"low_resolution"}


def is_right(path: Path, tags: set[str]) -> bool:
    return not tags if path.parent.name == "clean" else verdict({path.parent.name}) <= verdict(tags)


def tags_when_resaved(paths: list[Path], share: float) -> list[set[str]]:
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"{number}.jpg") for number in range(len(paths))]
        for path, copy in zip(paths, copies, strict=True):
            pixels = load_image(path).pixels
            Image.fromarray(shrink_to(pixels, round(share * max(pixels.shape)))).save(
                copy, quality=90
            )
        with scratch_dataset(copies) as dataset:
            return tags_of(dataset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument(
        "--resize", type=float, help="also save each photo at this share of its size"
    )
    options = parser.parse_args()
    paths = find_images(options.photos)
    with scratch_dataset(paths) as dataset:
        found = tags_of(dataset)
    by_class, by_source = defaultdict(list), defaultdict(list)
    for path, tags in zip(paths, found, strict=True):
        (name,) = verdict({path.parent.name})
        by_class[name].append(is_right(path, tags))
        by_source[f"{name}, {path.name.split('_')[0]}"].append(is_right(path, tags))
    recall = {name: np.mean(hits) for name, hits in by_class.items() if name != "clean"}
    faulty = [tags for path, tags in zip(paths, found, strict=True) if path.parent.name != "clean"]
    figures = {
        "recall": recall,
        "mean_recall": np.mean(list(recall.values())),
        "clean_flagged": 1 - np.mean(by_class["clean"]),
        "tags_per_faulty_photo": np.mean([len(tags) for tags in faulty]),
        "right_by_source": {
            name: f"{sum(hits)} of {len(hits)}" for name, hits in by_source.items()
        },
    }
    if options.resize:
        pairs = zip(found, tags_when_resaved(paths, options.resize), strict=True)
        figures["same_verdict_when_resized"] = np.mean([verdict(a) == verdict(b) for a, b in pairs])
    show(figures)


if __name__ == "__main__":
    main()
