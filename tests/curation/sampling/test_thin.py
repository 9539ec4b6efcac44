import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from support.footage import add_frames, fixed_camera, numbered, photos
from support.toy_sets import box

pytestmark = pytest.mark.slow


def labels(*names):
    return fo.Detections(detections=[box(name) for name in names])


def test_the_varied_frames_of_each_scene_stay_under_a_version(name, tmp_path):
    dataset = fo.Dataset(name)
    frames = (
        fixed_camera(1, 9) + fixed_camera(1, 1, light=0.2) + [np.zeros((120, 160, 3), np.uint8)]
    )
    pier = add_frames(dataset, tmp_path, numbered("pier_frame{}.jpg", 11), frames)
    night, black = pier.values("filepath")[-2:]
    add_frames(dataset, tmp_path, ["a.jpg", "b.jpg"], photos(2))

    report = agv.thin(dataset, keep=2)

    assert len(dataset) == 4 and night not in report.removed and black in report.removed
    assert agv.thin(dataset, keep=2).saved_version is None
    agv.checkout(dataset, report.saved_version)
    assert len(dataset) == 13


def test_labelled_frames_come_first_and_no_class_is_lost(name, tmp_path):
    dataset = fo.Dataset(name)
    truth = [None] * 3 + [labels("car") for _ in range(5)] + [labels("bus"), labels("tram")]
    names = numbered("{}.jpg", 10)
    add_frames(dataset, tmp_path, names, photos(10), ground_truth=truth, camera=["van"] * 10)

    assert not agv.thin(dataset, keep=4).removed
    report = agv.thin(dataset, keep=4, by="camera")
    assert report.classes == {"bus": (1, 1), "car": (5, 2), "tram": (1, 1)} and len(dataset) == 4

    report = agv.thin(dataset, keep=2, by="camera")
    assert len(dataset) == 3 and report.spared == ["car"] and "car" in str(report)
    assert agv.thin(dataset, keep=2, by="camera").saved_version is None
