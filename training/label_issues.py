"""Fits the two logistic regressions by which `find_label_issues` scores wrong and missing boxes.

python -m training.label_issues FOLDER...

It plants faults in labelled sets, several times over, and prints the coefficients for
`vision/detection/audit.py`.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import fiftyone as fo
import numpy as np
from sklearn.linear_model import LogisticRegression

import agenticvision as agv
from agenticvision.curation.labels.concepts import concepts_named, own_classes
from agenticvision.vision.boxes import overlaps, picture_of
from agenticvision.vision.detection.audit import Audit, LabelledBox
from agenticvision.vision.detection.found import one_per_object
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.detection.loading import load_detector
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.zero_shot import ZeroShotClassifier

ROUNDS, SHARE = 8, 0.1


def examples(dataset: fo.Dataset) -> Iterator[tuple[str, list[float], bool]]:
    """Which regression it is for, the evidence, and whether the fault is a planted one."""
    rng, detector = np.random.default_rng(0), load_detector(DETR.name)
    every = np.array(dataset.values("ground_truth.detections.label", unwind=True))
    concepts = concepts_named(names := sorted({*every.tolist()}))
    ours, classifier = own_classes(concepts, detector.classes), ZeroShotClassifier(concepts)
    for sample in dataset.match({"ground_truth.detections.0": {"$exists": True}}):
        pixels = load_image(sample.filepath).pixels
        seen = detector.detect(pixels, 0.05)
        found = one_per_object(replace(f, label=ours[f.label]) for f in seen if f.label in ours)
        truth = [
            LabelledBox(b.label, tuple(b.bounding_box)) for b in sample.ground_truth.detections
        ]
        vectors = load_encoder(SIGLIP.name).embed_images([picture_of(b.box, pixels) for b in truth])
        looks = [dict(zip(names, row, strict=True)) for row in classifier.logits(vectors)]
        for number in range(ROUNDS):
            # Every other round, a swap is to a class as often as the set has it.
            pool, luck = every if number % 2 else np.array(names), rng.random(len(truth))
            kept = np.flatnonzero(luck >= SHARE).tolist()
            boxes = [truth[index] for index in kept]
            for at in np.flatnonzero(luck[kept] < 2 * SHARE).tolist():
                boxes[at] = boxes[at]._replace(name=str(rng.choice(pool[pool != boxes[at].name])))
            audit = Audit(boxes, found, (pixels.shape[1], pixels.shape[0]))
            for at in audit.unconfirmed():
                evidence = audit.evidence_of_wrong_class(at, looks[kept[at]])[1]
                yield "wrong class", evidence, boxes[at] != truth[kept[at]]
            deleted = [each.box for index, each in enumerate(truth) if index not in kept]
            for at in audit.unexplained():
                was_there = overlaps([found[at].box], deleted).max(initial=0) >= 0.5
                yield "missing", audit.evidence_of_missing(at), was_there


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    rows: list[tuple[str, list[float], bool]] = []
    for folder in parser.parse_args().folders:
        rows += examples(agv.ingest(folder, fo.Dataset()).dataset)
    for kind in ("wrong class", "missing"):
        evidence, planted = zip(*(row[1:] for row in rows if row[0] == kind), strict=True)
        fitted = LogisticRegression(C=3, fit_intercept=False).fit(evidence, planted)
        print(kind, fitted.coef_[0].round(2).tolist())


if __name__ == "__main__":
    main()
