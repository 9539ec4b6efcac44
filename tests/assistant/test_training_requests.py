import pytest

import agenticvision as agv
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


def test_our_own_detectors_and_a_time_can_be_asked_for(name, tmp_path):
    toys = toy_set(name, tmp_path, [("train", "red"), ("val", "red")])
    wanted = {
        "train the adapted model": {"model": "adapted"},
        "adapt the detector to our classes in 5 minutes": {"model": "adapted", "minutes": 5},
        "train a small detector for half an hour": {"model": "small", "minutes": 30},
        "train the best small model you can in 2 hours": {"model": "small", "minutes": 120},
        "train small": {"model": "small"},
        "train a fast lightweight detector for 90 seconds": {"model": "small", "minutes": 1.5},
        "keep training model 1 for 3 more minutes": {"model": "1", "minutes": 3},
        "fine tune detr on our labels": {"model": "facebook/detr-resnet-50"},
        "fine-tune Roboflow/rf-detr-large for 20 epochs": {
            "model": "Roboflow/rf-detr-large",
            "epochs": 20,
        },
        "train YOLO for 20 min": {"model": "yolo11n.pt", "minutes": 20},
    }
    planned = {request: agv.plan(request, toys).steps[-1:] for request in wanted}
    assert {request: steps and steps[0].params for request, steps in planned.items()} == wanted
