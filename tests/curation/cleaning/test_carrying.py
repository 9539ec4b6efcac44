"""Removing a copy loses no label."""

import fiftyone as fo
import pytest

import agenticvision as agv
from support.photos import photo, save
from support.toy_sets import box

pytestmark = pytest.mark.slow

CAR = ("car", 0.1, 0.2, 0.2, 0.2)
BUS = ("bus", 0.6, 0.6, 0.3, 0.2)
FLIPPED_CAR = ("car", 0.7, 0.2, 0.2, 0.2)
FLIPPED_BUS = ("bus", 0.1, 0.6, 0.3, 0.2)


def boxes(*specs):
    return fo.Detections(detections=[box(*spec) for spec in specs])


@pytest.fixture
def pair(name, tmp_path):
    def make(original, copy, pixels=None):
        pixels = photo("coffee")[:, ::-1] if pixels is None else pixels
        dataset = fo.Dataset(name)
        dataset.add_sample(fo.Sample(str(save(tmp_path / "z.jpg", photo("coffee"))), **original))
        dataset.add_sample(fo.Sample(str(save(tmp_path / "copy.jpg", pixels)), **copy))
        return dataset

    return make


def test_the_original_stays_if_the_labels_agree(pair):
    dataset = pair({"ground_truth": boxes(CAR)}, {"ground_truth": boxes(FLIPPED_CAR)})
    report = agv.remove_duplicates(dataset)
    assert (dataset.first().filename, report.carried_labels) == ("z.jpg", 0)
    assert dataset.count() == 1


def test_what_only_the_copy_has_is_flipped_into_place(pair):
    lane = fo.Polylines(polylines=[fo.Polyline(label="lane", points=[[(0.1, 0.9), (0.4, 0.5)]])])
    copy = {
        "ground_truth": boxes(FLIPPED_BUS),
        "lanes": lane,
        "light": fo.Classification(label="day"),
    }
    dataset = pair({"ground_truth": boxes(CAR)}, copy)

    report = agv.remove_duplicates(dataset)
    (kept,) = dataset
    assert [each.label for each in kept.ground_truth.detections] == ["car", "bus"]
    assert kept.ground_truth.detections[1].bounding_box == pytest.approx(BUS[1:], abs=0.002)
    assert kept.lanes.polylines[0].points[0][0] == pytest.approx([0.9, 0.9], abs=0.002)
    assert (kept.light.label, report.carried_labels) == ("day", 3)


@pytest.mark.parametrize(
    ("original", "copy", "reason"),
    [
        (boxes(CAR), boxes(("van", *FLIPPED_CAR[1:])), "another class"),
        (fo.Classification(label="day"), fo.Classification(label="night"), "differs"),
    ],
)
def test_copies_whose_labels_disagree_both_stay(pair, original, copy, reason):
    report = agv.remove_duplicates(pair({"ground_truth": original}, {"ground_truth": copy}))
    assert report.removed == [] and reason in report.skipped[0].reason


def test_a_crop_with_more_labels_does_not_replace_what_it_leaves_out(pair):
    edge = boxes(("car", 0.01, 0.01, 0.05, 0.05))
    dataset = pair(
        {"ground_truth": edge}, {"ground_truth": boxes(CAR, BUS)}, photo("coffee")[60:, 90:]
    )
    report = agv.remove_duplicates(dataset)
    assert report.removed == [] and "does not show" in report.skipped[0].reason


def test_no_sample_outside_the_view_gets_labels(pair):
    dataset = pair({"ground_truth": boxes(CAR)}, {"ground_truth": boxes(FLIPPED_BUS)})
    agv.find_duplicates(dataset)
    assert agv.remove_duplicates(dataset.exists("duplicate_of")).removed == []
    assert dataset.count("ground_truth.detections") == 2


def test_augmented_copies_are_no_duplicates_and_go_only_if_they_leak(pair):
    dataset = pair({"tags": ["train"]}, {"tags": ["train"]})
    dataset.set_values("augmented_from", [None, dataset.first().id])
    assert (agv.find_duplicates(dataset).groups, agv.remove_duplicates(dataset).removed) == ([], [])

    dataset.limit(1).set_values("tags", [["val"]])
    assert agv.remove_duplicates(dataset).removed[0].endswith("copy.jpg")
