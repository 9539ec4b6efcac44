"""Swaps a tenth of a set's classes, deletes a tenth of its boxes, and counts what is found again.

python -m benchmarks.label_issues COCO_FOLDER

A fault that the set had before counts as a false alarm. FiftyOne Brain gets the same predictions.
"""

import argparse
from pathlib import Path

import fiftyone as fo
import fiftyone.brain as fob
import numpy as np

import agenticvision as agv
from agenticvision.vision.boxes import Box, overlaps
from benchmarks.common import labelled_dataset, show

SHARE = 0.1
PREDICTIONS = "ground_truth_predictions"


def spoil(dataset: fo.Dataset, seed: int) -> tuple[set[str], dict[str, list[Box]]]:
    """Returns the ids of the swapped boxes, and the deleted boxes by sample."""
    rng, names = np.random.default_rng(seed), dataset.distinct("ground_truth.detections.label")
    real = dataset.filter_labels("ground_truth", fo.ViewField("iscrowd") != 1)
    ids = rng.permutation(real.values("ground_truth.detections.id", unwind=True)).tolist()
    count = round(SHARE * len(ids))
    swapped, doomed, deleted = set(ids[:count]), set(ids[count : 2 * count]), {}
    for sample in dataset.exists("ground_truth").iter_samples(autosave=True):
        boxes = sample.ground_truth.detections
        for box in (box for box in boxes if box.id in swapped):
            box.label = str(rng.choice([name for name in names if name != box.label]))
        deleted[sample.id] = [box.bounding_box for box in boxes if box.id in doomed]
        sample.ground_truth.detections = [box for box in boxes if box.id not in doomed]
    return swapped, deleted


def group_counts(hits: list[bool], planted: int) -> dict[str, float]:
    return {"recall": sum(hits) / planted, "precision": sum(hits) / max(len(hits), 1)}


def deletions(alarms: list[tuple[str, Box]], deleted: dict[str, list[Box]]) -> dict[str, float]:
    left, hits = {key: list(boxes) for key, boxes in deleted.items()}, []
    for key, box in alarms:
        shared = overlaps([box], left[key])[0]
        hits.append(bool(shared.max(initial=0) >= 0.5))
        if hits[-1]:
            left[key].pop(shared.argmax())
    return group_counts(hits, sum(map(len, deleted.values())))


def by_brain(dataset: fo.Dataset, swapped: set[str], deleted: dict[str, list[Box]]) -> object:
    # It matches every prediction that it is given, so it does best with DETR's sure ones alone.
    sure = dataset.filter_labels(PREDICTIONS, fo.ViewField("confidence") > 0.7, only_matches=False)
    fob.compute_mistakenness(sure, PREDICTIONS, label_field="ground_truth", progress=False)
    suspect = dataset.filter_labels("ground_truth", fo.ViewField("mistakenness") > 0.5)
    missing = dataset.filter_labels(PREDICTIONS, fo.ViewField("possible_missing") == True)  # noqa: E712
    places = zip(*missing.values(["id", f"{PREDICTIONS}.detections.bounding_box"]), strict=True)
    ids = suspect.values("ground_truth.detections.id", unwind=True)
    return {
        "swaps": group_counts([key in swapped for key in ids], len(swapped)),
        "deletions": deletions([(key, box) for key, boxes in places for box in boxes], deleted),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with labelled_dataset(options.folder) as dataset:
        swapped, deleted = spoil(dataset, options.seed)
        issues = agv.find_label_issues(dataset).issues
        wrong = [each.label_id in swapped for each in issues if each.kind == "wrong_class"]
        missing = [(each.sample_id, each.box) for each in issues if each.kind == "missing"]
        show(
            {
                "swapped_and_deleted": len(swapped),
                "swaps": group_counts(wrong, len(swapped)),
                "deletions": deletions(missing, deleted),
                "other_issues": len(issues) - len(wrong) - len(missing),
                "compute_mistakenness": by_brain(dataset, swapped, deleted),
            }
        )


if __name__ == "__main__":
    main()
