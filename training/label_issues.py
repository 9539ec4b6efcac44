"""Fits the two logistic regressions by which `find_label_issues` scores wrong and missing boxes.

python -m training.label_issues FOLDER...

It plants faults in labelled sets, several times over, and prints the coefficients for
`vision/detection/audit.py`.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

import agenticvision as agv
from agenticvision.curation.labels.concepts import concepts_named, own_classes
from agenticvision.vision.any_detector import load_detector
from agenticvision.vision.boxes import overlaps, picture_of
from agenticvision.vision.detection.audit import Audit, ClassLogits
from agenticvision.vision.detection.findings import IssueKind, LabelledBox
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import size_of
from agenticvision.vision.zero_shot import ZeroShotClassifier

ROUNDS = 8
FAULT_SHARE = 0.1  # Of the boxes: so many are deleted, and as many again get another class.
MIN_CONFIDENCE = 0.05
SAME_OBJECT = 0.5


class Example(NamedTuple):
    """One suspicion, and whether it concerns a fault that was planted."""

    kind: IssueKind
    evidence: Sequence[float]
    is_planted: bool


@dataclass(frozen=True)
class Observation:
    """An image's true boxes, the classifier's logits for each of them, and its detections."""

    boxes: list[LabelledBox]
    logits: Sequence[ClassLogits]
    found: list[FoundObject]
    size: tuple[int, int]


def observe(dataset: fo.Dataset, names: list[str]) -> Iterator[Observation]:
    """Runs the detector and the classifier on each image that has boxes."""
    detector = load_detector(DETR.name)
    encoder = load_encoder(SIGLIP.name)
    concepts = concepts_named(names)
    classifier = ZeroShotClassifier(concepts)
    dataset_names = own_classes(concepts, detector.classes)

    for sample in dataset.match({"ground_truth.detections.0": {"$exists": True}}):
        pixels = load_image(sample.filepath).pixels
        found = one_per_object(
            replace(detection, label=dataset_names[detection.label])
            for detection in detector.detect(pixels, MIN_CONFIDENCE)
            if detection.label in dataset_names
        )

        labels = sample.ground_truth.detections
        boxes = [LabelledBox(label.label, tuple(label.bounding_box)) for label in labels]
        vectors = encoder.embed_images([picture_of(labelled.box, pixels) for labelled in boxes])
        logits = [dict(zip(names, row, strict=True)) for row in classifier.logits(vectors)]
        yield Observation(boxes, logits, found, size_of(pixels))


def plant_faults(
    image: Observation, swap_names: NDArray[np.str_], rng: Generator
) -> Iterator[Example]:
    """Deletes some boxes, gives some one of `swap_names`, and yields what the audit suspects."""
    draws = rng.random(len(image.boxes))
    kept = np.flatnonzero(draws >= FAULT_SHARE).tolist()
    deleted = [image.boxes[index].box for index in np.flatnonzero(draws < FAULT_SHARE)]

    boxes = []
    for index in kept:
        labelled = image.boxes[index]
        if draws[index] < 2 * FAULT_SHARE:
            other_name = rng.choice(swap_names[swap_names != labelled.name])
            labelled = labelled._replace(name=str(other_name))
        boxes.append(labelled)

    audit = Audit(boxes, image.found, image.size)
    for index in audit.unconfirmed():
        true_index = kept[index]
        _, evidence = audit.evidence_of_wrong_class(index, image.logits[true_index])
        yield Example("wrong_class", evidence, boxes[index] != image.boxes[true_index])

    for index in audit.unexplained():
        overlap = overlaps([image.found[index].box], deleted).max(initial=0)
        yield Example("missing", audit.evidence_of_missing(index), overlap >= SAME_OBJECT)


def examples_from(dataset: fo.Dataset) -> Iterator[Example]:
    """Yields the suspicions of `ROUNDS` rounds of planted faults in each image."""
    rng = np.random.default_rng(0)
    all_labels = np.array(dataset.values("ground_truth.detections.label", unwind=True))
    names = np.unique(all_labels)

    for image in observe(dataset, names.tolist()):
        for round_number in range(ROUNDS):
            # Every other round, a swap is to a class as often as the set has it.
            swap_names = all_labels if round_number % 2 else names
            yield from plant_faults(image, swap_names, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")

    examples: list[Example] = []
    for folder in parser.parse_args().folders:
        examples += examples_from(agv.ingest(folder, fo.Dataset()).dataset)

    for kind in ("wrong_class", "missing"):
        evidence = [example.evidence for example in examples if example.kind == kind]
        is_planted = [example.is_planted for example in examples if example.kind == kind]
        regression = LogisticRegression(C=3, fit_intercept=False).fit(evidence, is_planted)
        print(kind, regression.coef_[0].round(2).tolist())


if __name__ == "__main__":
    main()
