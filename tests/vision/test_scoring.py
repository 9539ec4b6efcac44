import contextlib
import io

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.scoring import score

CLASSES = ["boat", "buoy", "swimmer"]


def random_image(rng):
    boxes = [(*rng.uniform(0, 0.7, 2), *rng.uniform(0.1, 0.3, 2)) for _ in range(rng.integers(6))]
    labels = [str(rng.choice(CLASSES)) for _ in boxes]
    regions = [(0, 0, 0.5, 0.5)] if rng.random() < 0.3 else []

    found = [
        FoundObject(
            label if rng.random() < 0.8 else "boat",
            rng.random(),
            tuple(box + rng.normal(0, 0.015, 4)),
        )
        for label, box in zip(labels, boxes, strict=True)
        for _ in range(rng.integers(3))
    ]
    return found, Truth(labels, boxes, regions)


def cocos_figures(found, truths):
    def entry(image, label, box, **more):
        return {"image_id": image, "category_id": CLASSES.index(label), "bbox": list(box), **more}

    entries = []
    for image, truth in enumerate(truths):
        pairs = zip(truth.labels, truth.boxes, strict=True)
        entries += [entry(image, label, box, iscrowd=0) for label, box in pairs]
        entries += [entry(image, name, box, iscrowd=1) for box in truth.regions for name in CLASSES]
    results = [
        entry(image, each.label, each.box, score=each.confidence)
        for image, objects in enumerate(found)
        for each in objects
    ]

    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = {
            "info": {},
            "images": [{"id": image} for image in range(len(truths))],
            "categories": [{"id": index} for index in range(len(CLASSES))],
            "annotations": [each | {"id": n + 1, "area": 1} for n, each in enumerate(entries)],
        }
        coco.createIndex()
        evaluation = COCOeval(coco, coco.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[:2]


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_cocos(seed):
    rng = np.random.default_rng(seed)
    found, truths = zip(*(random_image(rng) for _ in range(20)), strict=True)
    result = score(found, truths)
    assert (result.mAP, result.mAP50) == pytest.approx(cocos_figures(found, truths))


def test_the_best_confidence_lies_between_the_right_and_the_wrong():
    truth = Truth(["boat"], [(0.1, 0.1, 0.2, 0.2)])
    found = [FoundObject("boat", 0.6, truth.boxes[0]), FoundObject("boat", 0.4, (0.6,) * 4)]
    assert score([found] * 30, [truth] * 30).best_confidence == pytest.approx(0.5, abs=0.02)
    assert score([found], [truth]).best_confidence is None


def test_nothing_to_find_has_no_score_and_nothing_found_scores_zero():
    assert score([[]], [Truth()]) is None
    assert score([[]], [Truth(["boat"], [(0, 0, 1, 1)])]).mAP == 0
