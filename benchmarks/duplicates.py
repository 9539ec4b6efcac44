"""Finds planted copies, against CleanVision and FiftyOne Brain on the same files.

python -m benchmarks.duplicates DATA
python -m benchmarks.duplicates DATA --tuning
"""

import argparse
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations
from pathlib import Path

import fiftyone as fo
import fiftyone.brain as fob
import numpy as np
import timm
import torch
from cleanvision import Imagelab
from PIL import Image

import agenticvision as agv
from agenticvision.vision.images import load_image
from benchmarks.common import scratch_dataset, show
from benchmarks.planted_copies import Planted, plant

Groups = list[list[str]]
"""The paths of each group of copies."""

TUNING_SOURCES = {
    "photos": [
        "real/clean",
        "real/low_light",
        "real/haze",
        "labelled/voc",
        "labelled/maritime_roboflow_yolo",
    ],
    "motorway": ["field/motorway/images/train"],
    "dashcam": ["field/dashcam/images/train"],
    "jamcams": ["field/jamcams/cam04254", "field/jamcams/cam09747"],
    "sea": ["video/boats_aerial_1080p.mp4"],
}
REPORTED_SOURCES = {
    "photos": ["labelled/coco_val2017", "clean_test"],
    "motorway": ["field/motorway/images/test"],
    "dashcam": ["field/dashcam/images/test"],
    "jamcams": ["field/jamcams/cam09800", "field/jamcams/cam09801"],
    "sea": ["video/boats_onboard_lowres.mp4"],
}
BRAIN_MODEL = "resnet18.a1_in1k"
BRAIN_THRESHOLDS = (0.2, 0.1, 0.05, 0.03, 0.02, 0.01)  # The first is Brain's default.


def our_groups(dataset: fo.Dataset) -> Groups:
    paths = dict(zip(*dataset.values(["id", "filepath"]), strict=True))
    return [[paths[key] for key in group] for group in agv.find_duplicates(dataset).groups]


def cleanvision_groups(dataset: fo.Dataset) -> Groups:
    kinds = ("exact_duplicates", "near_duplicates")
    lab = Imagelab(filepaths=dataset.values("filepath"), verbose=False)
    lab.find_issues({kind: {} for kind in kinds}, n_jobs=os.cpu_count(), verbose=False)
    return [group for kind in kinds for group in lab.info[kind]["sets"]]


def resnet_vectors(paths: list[str]) -> np.ndarray:
    """Brain's default is torchvision's ResNet-18. This one is the same network, from the hub."""
    model = timm.create_model(BRAIN_MODEL, pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    vectors = []
    with torch.inference_mode():
        for path in paths:
            image = Image.fromarray(load_image(path).pixels)
            vectors.append(model(prepare(image)[None])[0].numpy())
    return np.stack(vectors)


def brain_groups(dataset: fo.Dataset) -> dict[float, Groups]:
    vectors = resnet_vectors(dataset.values("filepath"))
    index = fob.compute_near_duplicates(dataset, embeddings=vectors, progress=False)

    paths = dict(zip(*dataset.values(["id", "filepath"]), strict=True))
    found = {}
    for threshold in BRAIN_THRESHOLDS:
        index.find_duplicates(thresh=threshold)
        found[threshold] = [
            [paths[kept], *(paths[copy] for copy, _ in copies)]
            for kept, copies in index.neighbors_map.items()
        ]
    return found


def score(groups: Groups, files: list[Planted]) -> dict[str, object]:
    """Recall is over the planted copies. Precision is over all pairs that share a group."""
    by_path = {str(file.path): file for file in files}
    pairs = {
        (by_path[first], by_path[second])
        for group in groups
        for first, second in combinations(sorted(group), 2)
    }
    right_pairs = [pair for pair in pairs if pair[0].picture == pair[1].picture]
    found = {file for pair in right_pairs if not all(end.kind for end in pair) for file in pair}

    copies = [file for file in files if file.kind]
    return {
        "recall": sum(file in found for file in copies) / len(copies),
        "precision": len(right_pairs) / max(len(pairs), 1),
        "recall_by_kind": shares_by(lambda file: file.kind, copies, found),
        "recall_by_source": shares_by(lambda file: file.source, copies, found),
        "wrong_pairs": Counter(one.source for one, other in pairs if one.picture != other.picture),
    }


def shares_by(
    key: Callable[[Planted], str], files: Iterable[Planted], found: set[Planted]
) -> dict[str, float]:
    outcomes = defaultdict(list)
    for file in files:
        outcomes[key(file)].append(file in found)
    return {name: sum(values) / len(values) for name, values in outcomes.items()}


def share_of_originals_kept(groups: Groups, files: list[Planted]) -> float:
    kinds = {str(file.path): file.kind for file in files}
    planted_groups = [group for group in groups if any(kinds[path] for path in group)]
    return sum(not kinds[group[0]] for group in planted_groups) / len(planted_groups)


def with_copies_older(files: list[Planted]) -> float:
    """Returns the share of originals that are kept when the files' ages point the wrong way."""
    for file in files:
        if file.kind:
            os.utime(file.path, (0, 0))
    with scratch_dataset(file.path for file in files) as dataset:
        return share_of_originals_kept(our_groups(dataset), files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the files that set the limits")
    parser.add_argument("--alone", action="store_true", help="leave the other tools out")
    options = parser.parse_args()

    named_sources = TUNING_SOURCES if options.tuning else REPORTED_SOURCES
    sources = {
        name: [options.data / path for path in paths] for name, paths in named_sources.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        files = plant(sources, Path(folder), seed=0 if options.tuning else 1)
        figures: dict[str, object] = {
            "files": len(files),
            "copies": sum(bool(file.kind) for file in files),
        }

        with scratch_dataset(file.path for file in files) as dataset:
            groups = our_groups(dataset)
            figures["ours"] = score(groups, files)
            figures["originals_kept"] = share_of_originals_kept(groups, files)
            if not options.alone:
                figures["cleanvision"] = score(cleanvision_groups(dataset), files)
                for threshold, found in brain_groups(dataset).items():
                    figures[f"brain_at_{threshold}"] = score(found, files)
        figures["originals_kept_if_copies_are_older"] = with_copies_older(files)
    show(figures)


if __name__ == "__main__":
    main()
