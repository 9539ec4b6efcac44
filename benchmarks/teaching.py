"""How much correcting `teach` saves, with a set's true labels standing in for the reviewer.

    python -m benchmarks.teaching FOLDER --rounds 4 --count 25 --seeds 0 1 2

All labels are hidden. Each round gives some frames theirs back: those that `teach` picked, or as
many at random. Both start from the same random batch. The pre-labels are judged on the set's `test`
split, which is never picked, on the pool's frames that are still unlabelled, and on the next batch.
Features and models are kept in `AGV_HOME`.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from uuid import uuid4

import fiftyone as fo
import numpy as np
from scipy.optimize import linear_sum_assignment

import agenticvision as agv
from agenticvision.curation.detectors.examples import truth_in
from agenticvision.curation.labels.detector_features import stored_features
from agenticvision.curation.teaching.prelabels import as_found
from agenticvision.storage.database import Document
from agenticvision.storage.labels import REVIEW, boxes_in
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import value_at
from agenticvision.storage.splits import in_splits, outside_splits
from agenticvision.storage.views import read_view
from agenticvision.vision.adapted.model import AdaptedModel
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.learning.calibration import judge
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.files import load_weights
from agenticvision.vision.learning.scoring import score
from benchmarks.common import show

_PICKINGS = ["teach", "random"]
_SAME_OBJECT = 0.5
_AMPLE_MINUTES = 60


def corrections(found: Sequence[FoundObject], truth: Truth) -> Counter[str]:
    """Counts the boxes to add, delete and rename. One that overlaps its object by half stays."""
    is_near = overlaps([each.box for each in found], truth.boxes) >= _SAME_OBJECT
    is_same = np.array([[each.label == name for name in truth.labels] for each in found], bool)
    is_right = is_near & is_same.reshape(is_near.shape)

    pairs = linear_sum_assignment(is_near.astype(int) + is_right, maximize=True)
    near, right = int(is_near[pairs].sum()), int(is_right[pairs].sum())
    return Counter(add=len(truth.labels) - near, delete=len(found) - near, rename=near - right)


class Reviewer:
    """Hides a dataset's labels, and gives them back on request."""

    def __init__(self, dataset: fo.Dataset) -> None:
        self._dataset = dataset
        self.classes = dataset.distinct("ground_truth.detections.label")
        self._labels = dict(zip(*dataset.values(["id", "ground_truth"]), strict=True))
        dataset.clear_sample_field("ground_truth")

    def label(self, ids: Sequence[str]) -> None:
        labels = {key: self._labels[key] or fo.Detections() for key in ids}
        self._dataset.set_values("ground_truth", labels, key_field="id")

    def truth_of(self, sample: Document) -> Truth:
        labels = self._labels[str(sample["_id"])]
        return truth_in(labels and labels.to_dict())

    def work_on(self, samples: fo.DatasetView) -> dict[str, float]:
        """Returns the corrections as shares of the true boxes, and how right the sure ones are."""
        counts: Counter[str] = Counter()
        for sample in read_view(samples, ["auto_labels"]):
            truth = self.truth_of(sample)
            boxes = boxes_in(sample.get("auto_labels"))
            sure = [as_found(box) for box in boxes if REVIEW not in box["tags"]]
            right = sum(verdict.is_right for verdict in judge(sure, truth))

            counts.update(corrections(list(map(as_found, boxes)), truth))
            counts.update(true=len(truth.labels), sure=len(sure), right=right)

        shares = {kind: counts[kind] / counts["true"] for kind in ("add", "delete", "rename")}
        figures = {"corrections": sum(shares.values()), **shares}
        figures["sure"] = counts["sure"] / counts["true"]
        if counts["sure"]:
            figures["sure_precision"] = counts["right"] / counts["sure"]
        return figures

    def mean_precision(self, weights: str, samples: fo.DatasetView) -> float:
        model = AdaptedModel.of(*load_weights(Path(weights)))
        stored = list(read_view(samples, [HASH_PATH]))
        features = stored_features([value_at(sample, HASH_PATH) for sample in stored])

        found = [one_per_object(model.predict(each)) for each in features]
        result = score(found, list(map(self.truth_of, stored)))
        assert result is not None
        return result.mAP


def course(
    dataset: fo.Dataset, picking: str, seed: int, options: argparse.Namespace
) -> Iterator[dict[str, float]]:
    """Yields the figures after each round."""
    reviewer = Reviewer(dataset)
    test = in_splits(dataset, "test")
    pool = outside_splits(dataset, "test").exists("ground_truth", False).sort_by("filepath")
    rng = random.Random(seed)

    def random_batch() -> list[str]:
        return rng.sample(pool.values("id"), options.count)

    batch = random_batch()
    for _ in range(options.rounds):
        reviewer.label(batch)
        report = agv.teach(dataset, reviewer.classes, _AMPLE_MINUTES, options.count, seed=seed)
        batch = random_batch() if picking == "random" else report.view.values("id")
        assert report.model is not None

        figures = {"aside_mAP": report.mAP or 0, "kept_earlier": float(report.kept_earlier)}
        for name, samples in (("test", test), ("pool", pool), ("batch", dataset.select(batch))):
            figures |= {f"{name}_{key}": value for key, value in reviewer.work_on(samples).items()}
            if name != "batch":
                figures[f"{name}_mAP"] = reviewer.mean_precision(report.model.weights, samples)
        print(picking, seed, {name: round(value, 3) for name, value in figures.items()}, flush=True)
        yield figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a labelled set with a test split")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--count", type=int, default=25)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--picking", nargs="+", choices=_PICKINGS, default=_PICKINGS)
    options = parser.parse_args()

    courses: dict[str, list[list[dict[str, float]]]] = {name: [] for name in options.picking}
    for seed in options.seeds:
        for picking, runs in courses.items():
            dataset = agv.ingest(options.folder, f"teaching-{uuid4().hex[:8]}").dataset
            try:
                runs.append(list(course(dataset, picking, seed, options)))
            finally:
                dataset.delete()

    for picking, runs in courses.items():
        for number, figures in enumerate(zip(*runs, strict=True), 1):
            names = {name: None for each in figures for name in each}
            means = {name: mean(each[name] for each in figures if name in each) for name in names}
            show({f"{picking}, {number * options.count} labelled": means})


if __name__ == "__main__":
    main()
