"""Swaps a tenth of a set's classes, deletes a tenth of its boxes, and counts what is found again.

python -m benchmarks.label_issues DATA/labelled/coco_val2017

A fault that the set had before counts as a false alarm. FiftyOne Brain gets the same predictions.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
import fiftyone.brain as fob
import numpy as np

import agenticvision as agv
from agenticvision.vision.boxes import Box, overlaps
from benchmarks.common import labelled_dataset, show

SPOILT_SHARE = 0.1
MIN_OVERLAP = 0.5
PREDICTIONS = "ground_truth_predictions"


@dataclass(frozen=True)
class PlantedFaults:
    """The ids of the swapped boxes, and the deleted boxes by their sample's id."""

    swapped_ids: set[str]
    deleted_boxes: dict[str, list[Box]]

    def score_swaps(self, suspect_ids: list[str | None]) -> dict[str, float]:
        found = sum(label_id in self.swapped_ids for label_id in suspect_ids)
        return recall_and_precision(found, len(self.swapped_ids), len(suspect_ids))

    def score_deletions(self, alarms: list[tuple[str, Box]]) -> dict[str, float]:
        """Each deleted box is found at most once. An alarm is a sample's id and a box."""
        unfound = {sample_id: list(boxes) for sample_id, boxes in self.deleted_boxes.items()}
        found = 0
        for sample_id, box in alarms:
            overlap = overlaps([box], unfound[sample_id])[0]
            if overlap.max(initial=0) >= MIN_OVERLAP:
                unfound[sample_id].pop(overlap.argmax())
                found += 1

        planted = sum(len(boxes) for boxes in self.deleted_boxes.values())
        return recall_and_precision(found, planted, len(alarms))


def recall_and_precision(found: int, planted: int, alarms: int) -> dict[str, float]:
    return {"recall": found / planted, "precision": found / max(alarms, 1)}


def plant_faults(dataset: fo.Dataset, seed: int) -> PlantedFaults:
    rng = np.random.default_rng(seed)
    class_names = dataset.distinct("ground_truth.detections.label")
    single_objects = dataset.filter_labels("ground_truth", fo.ViewField("iscrowd") != 1)
    label_ids = single_objects.values("ground_truth.detections.id", unwind=True)

    shuffled_ids = rng.permutation(label_ids).tolist()
    count = round(SPOILT_SHARE * len(shuffled_ids))
    swapped_ids = set(shuffled_ids[:count])
    deleted_ids = set(shuffled_ids[count : 2 * count])

    deleted_boxes = {}
    for sample in dataset.exists("ground_truth").iter_samples(autosave=True):
        boxes = sample.ground_truth.detections
        for box in boxes:
            if box.id in swapped_ids:
                box.label = str(rng.choice([name for name in class_names if name != box.label]))
        deleted_boxes[sample.id] = [box.bounding_box for box in boxes if box.id in deleted_ids]
        sample.ground_truth.detections = [box for box in boxes if box.id not in deleted_ids]
    return PlantedFaults(swapped_ids, deleted_boxes)


def score_ours(dataset: fo.Dataset, faults: PlantedFaults) -> dict[str, object]:
    issues = agv.find_label_issues(dataset).issues
    suspect_ids = [issue.label_id for issue in issues if issue.kind == "wrong_class"]
    alarms = [(issue.sample_id, issue.box) for issue in issues if issue.kind == "missing"]
    return {
        "swaps": faults.score_swaps(suspect_ids),
        "deletions": faults.score_deletions(alarms),
        "other_issues": len(issues) - len(suspect_ids) - len(alarms),
    }


def score_brain(dataset: fo.Dataset, faults: PlantedFaults) -> dict[str, object]:
    # It matches every prediction that it is given, so it does best with DETR's sure ones alone.
    sure = dataset.filter_labels(PREDICTIONS, fo.ViewField("confidence") > 0.7, only_matches=False)
    fob.compute_mistakenness(sure, PREDICTIONS, label_field="ground_truth", progress=False)

    suspects = dataset.filter_labels("ground_truth", fo.ViewField("mistakenness") > 0.5)
    suspect_ids = suspects.values("ground_truth.detections.id", unwind=True)

    missing = dataset.filter_labels(PREDICTIONS, fo.ViewField("possible_missing").is_in([True]))
    sample_ids, box_lists = missing.values(["id", f"{PREDICTIONS}.detections.bounding_box"])
    alarms = [
        (sample_id, box)
        for sample_id, boxes in zip(sample_ids, box_lists, strict=True)
        for box in boxes
    ]
    return {"swaps": faults.score_swaps(suspect_ids), "deletions": faults.score_deletions(alarms)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    with labelled_dataset(options.folder) as dataset:
        faults = plant_faults(dataset, options.seed)
        show(
            {
                "swapped_and_deleted": len(faults.swapped_ids),
                "ours": score_ours(dataset, faults),
                "compute_mistakenness": score_brain(dataset, faults),
            }
        )


if __name__ == "__main__":
    main()
