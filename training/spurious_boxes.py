"""Fits the logistic regression by which `find_label_issues` scores a box on nothing.

python -m training.spurious_boxes FOLDER... --images 20

It plants such boxes in labelled sets, and prints the coefficients for `vision/detection/audit.py`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from sklearn.linear_model import LogisticRegression

from agenticvision.curation.labels.model_check import ModelCheck
from agenticvision.engine.edit import editing
from agenticvision.engine.runner import finished_samples
from agenticvision.storage.database import dataset_of
from agenticvision.storage.labels import labels_in
from agenticvision.storage.views import sample_ids
from agenticvision.vision.detection.audit import SCENERY, SpuriousEvidence
from agenticvision.vision.detection.hub import DETR
from training.planted_boxes import detected_copy, plant_boxes_on_nothing

FIELD = "ground_truth"
PLANTED_PER_IMAGE = 3
FAULT_SHARE = 0.05  # The planted boxes are weighed to make up this share of all.


class Example(NamedTuple):
    """A box that no detection bears out."""

    evidence: SpuriousEvidence
    is_planted: bool


def examples_from(samples: fo.DatasetView) -> Iterator[Example]:
    planted_ids = plant_boxes_on_nothing(samples, PLANTED_PER_IMAGE, np.random.default_rng(0))
    ids = sample_ids(samples.exists(FIELD))
    check = ModelCheck(dataset_of(samples), FIELD, DETR.name)
    with editing(samples):
        run = check.run_models(ids)

    for sample, _ in finished_samples(run, ids, [FIELD, *check.reads]):
        boxes = labels_in(sample[FIELD])
        audit = check.audit_of(sample)
        for index, logits in check.logits_in(sample).items():
            if SCENERY in logits:
                evidence = audit.evidence_of_spurious(index, logits)
                yield Example(evidence, str(boxes[index]["_id"]) in planted_ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--images", type=int, help="How many of each set to use")
    options = parser.parse_args()

    examples: list[Example] = []
    true_boxes = 0
    for folder in options.folders:
        with detected_copy(folder, options.images, DETR.name) as samples:
            true_boxes += samples.count(f"{FIELD}.detections")
            examples += examples_from(samples)

    is_planted = np.array([example.is_planted for example in examples])
    weights = np.where(is_planted, FAULT_SHARE * true_boxes / is_planted.sum(), 1)
    regression = LogisticRegression(C=10, fit_intercept=False)
    regression.fit([example.evidence for example in examples], is_planted, weights)
    print(regression.coef_[0].round(2).tolist())


if __name__ == "__main__":
    main()
