"""A camera's region to ignore, and the steps that respect it."""

from unittest.mock import patch

import fiftyone as fo
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.curation.cameras.region_notation import read_region
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.vision.detection.found import FoundObject
from support.cameras import add_day
from support.clips import write_clip
from support.footage import fixed_camera, place

TOP = [(0, 0), (1, 0), (1, 0.25), (0, 0.25)]
SHARES = st.floats(0.05, 0.45)


@pytest.mark.parametrize(
    "given",
    ["Top 25 %", "0,0,1,.25", "[0 0 1 0.25];", (0, 0, 1, 0.25), [[0, 0, 1, 0.25]], TOP, [TOP]],
)
def test_a_region_can_be_given_in_many_ways(given):
    assert read_region(given).polygons == (tuple(TOP),)


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ([0, 0, 640, 40], "not pixels"),
        ("0,0,nan,1", "not pixels"),
        ("the sky", "is no region"),
        ([(0, 0), (1, 1)], "is no region"),
        ([0.5, 0.5, -0.2, 0.2], "is no region"),
        ([(0, 0), (0.5, 0.5), (1, 1)], "no area"),
        ("top 50%; bottom 50%", "whole picture"),
    ],
)
def test_a_wrong_region_is_refused(given, says):
    with pytest.raises(agv.InvalidInputError, match=says):
        read_region(given)


@given(st.lists(st.tuples(SHARES, SHARES, SHARES, SHARES), min_size=1, max_size=3))
def test_the_mask_and_the_boxes_agree_with_the_shapes(boxes):
    region = read_region(boxes)

    assert region.mask(400, 300).mean() == pytest.approx(region.share, abs=0.02)
    assert all(map(region.covers, boxes)) and not region.covers((0.92, 0.92, 0.05, 0.05))


@pytest.mark.slow
def test_labels_fall_due_for_the_camera_whose_region_changed(name, tmp_path):
    dataset = fo.Dataset(name)
    add_day(dataset, tmp_path, fixed_camera(1, 1), "pier")
    add_day(dataset, tmp_path, fixed_camera(2, 1), "No. 5")
    found = [FoundObject("car", 0.9, (0, 0.1, 0.2, 0.2)), FoundObject("bus", 0.9, (0, 0.2, 1, 0.2))]

    def label():
        with (
            patch.object(DetectTask, "load"),
            patch.object(DetectTask, "_find", return_value=found),
            patch.object(DetectTask, "_is_sure", return_value=True),
        ):
            return agv.auto_label(dataset).processed, dataset.values("auto_labels.detections.label")

    both = ["car", "bus"]
    assert label() == (2, [both, both])
    report = agv.ignore_region(dataset[1:], "top 25%")
    assert list(report.regions) == ["No. 5"] and label() == (1, [both, ["bus"]])
    assert agv.ignore_region(dataset, TOP, camera="No. 5").saved_version is None

    assert agv.ignore_region(dataset, None).regions == {}
    assert label() == (1, [both, both])


@pytest.mark.slow
def test_changes_in_the_region_do_not_count(name, tmp_path):
    frames = [place(1) for _ in range(6)]
    for number, pixels in enumerate(frames):
        pixels[40:70, 5 * number : 5 * number + 30] = 255 * (number % 2)
    clip = write_clip(tmp_path / "a.mp4", frames)
    dataset = fo.Dataset(name)

    assert agv.ignore_region(dataset, "left 45%", camera="pier").unseen == ["pier"]
    agv.ingest(clip, dataset, fps=10, changes_only=True, camera="pier")
    assert len(dataset) == 1
    agv.ignore_region(dataset, None)
    agv.ingest(clip, dataset, fps=10, changes_only=True, camera="pier")
    assert len(dataset) > 3


@pytest.mark.slow
def test_thinning_keeps_the_frames_that_differ_outside_the_region(name, tmp_path):
    frames = [np.hstack([place(seed)[:, :70], place(0)[:, 70:]]) for seed in range(1, 9)]
    frames[5] = frames[4].copy()
    frames[5][30:90, 110:150] = place(50)[30:90, 110:150]
    dataset = fo.Dataset(name)
    add_day(dataset, tmp_path, frames)
    dataset.set_values("captured_at", [None] * 8)

    agv.ignore_region(dataset, "left 50%")
    agv.thin(dataset, keep=2, by="camera")
    assert str(tmp_path / "pier_05.png") in dataset.values("filepath")
