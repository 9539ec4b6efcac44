"""Plants faults in a labelled set, and counts what `find_label_issues` finds again.

python -m benchmarks.label_issues DATA/labelled/coco_val2017
python -m benchmarks.label_issues DATA/labelled/coco_val2017 --added --images 60

The first swaps a tenth of the classes and deletes a tenth of the boxes, and gives FiftyOne Brain
the same predictions. The second adds boxes on nothing, and slivers on the border. A fault that the
set had before counts as a false alarm.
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
from training.planted_boxes import detected_copy, plant_boxes_on_nothing

SPOILT_SHARE = 0.1
MIN_OVERLAP = 0.5
SLIVER_PIXELS = (2, 8)
SURE_SCORE = 0.8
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


def plant_slivers(samples: fo.DatasetView, rng: np.random.Generator) -> set[str]:
    """Slides a copy of one box of each image out over a border, until a few pixels are left."""
    planted_ids = set()
    for sample in samples.match({"ground_truth.detections.0": {"$exists": True}}).iter_samples(
        autosave=True
    ):
        boxes = sample.ground_truth.detections
        pattern = boxes[rng.integers(len(boxes))]
        axis = rng.integers(2)
        depth = rng.uniform(*SLIVER_PIXELS) / (sample.metadata.width, sample.metadata.height)[axis]

        place = list(pattern.bounding_box)
        place[axis] = float(rng.choice([0, 1 - depth]))
        place[axis + 2] = depth
        boxes.append(fo.Detection(label=pattern.label, bounding_box=place))
        planted_ids.add(boxes[-1].id)
    return planted_ids


def score_added_boxes(samples: fo.DatasetView, seed: int) -> dict[str, object]:
    """The sure fixes are those that `accept_labels` takes without a review."""
    rng = np.random.default_rng(seed)
    figures: dict[str, object] = {"true_boxes": samples.count("ground_truth.detections")}
    planted = {
        "spurious": plant_boxes_on_nothing(samples, 1, rng),
        "sliver": plant_slivers(samples, rng),
    }

    issues = agv.find_label_issues(samples).issues
    for kind, ids in planted.items():
        figures[f"{kind}_planted"] = len(ids)
        for name, least_score in ((kind, 0), (f"{kind}_sure", SURE_SCORE)):
            alarms = [each for each in issues if each.kind == kind and each.score >= least_score]
            found = sum(alarm.label_id in ids for alarm in alarms)
            figures[name] = recall_and_precision(found, len(ids), len(alarms))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--added", action="store_true", help="Plant boxes that should not be there")
    parser.add_argument("--images", type=int, help="How many images to add them to")
    options = parser.parse_args()

    if options.added:
        with detected_copy(options.folder, options.images, None) as samples:
            show(score_added_boxes(samples, options.seed))
        return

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
