"""`split` again, while some images are left out, and after `augment`."""

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.cleaning.leaks import find_leaks
from support.footage import add_frames, fixed_camera, moving_camera, numbered
from support.toy_sets import box, toy_set

pytestmark = pytest.mark.slow


def cars(count):
    return [fo.Detections(detections=[box("car")]) for _ in range(count)]


@pytest.mark.parametrize("absent_splits", [["test"], ["train"], ["val", "split_gap"]])
def test_absent_images_come_back_to_their_splits_and_move_no_others(name, tmp_path, absent_splits):
    dataset = fo.Dataset(name)
    names = numbered("quay_frame{}.jpg", 40)
    add_frames(dataset, tmp_path, names, moving_camera(1, 40, step=4), ground_truth=cars(40))
    agv.split(dataset)
    before = dataset.values("tags")

    absent = dataset.select(dataset.match_tags(absent_splits).values("id"))
    agv.set_label_state(absent, "partly_labelled")
    report = agv.split(dataset)

    assert dataset.values("tags") == [[] if tags[0] in absent_splits else tags for tags in before]
    assert (report.reserved, report.replaced) == (len(absent), 0)
    assert "too few groups" not in str(report) and not find_leaks(dataset).groups
    assert agv.split(dataset).saved_version is None

    agv.set_label_state(absent, "auto")
    assert not agv.split(dataset).reserved
    assert dataset.values("tags") == before


def test_a_second_vendors_conflicts_leave_the_splits_as_they_were(name, tmp_path):
    dataset = toy_set(name, tmp_path / "in", [(None, "red")] * 20)
    agv.split(dataset)
    agv.augment(dataset, ["CutMix"])
    agv.split(dataset)
    before = dataset.values("tags")

    delivery = dataset.exists("augmented_from", False).limit(12).clone()
    delivery.set_values("ground_truth", cars(12))
    delivery.export(str(tmp_path / "vendor"), fo.types.COCODetectionDataset, progress=False)
    delivery.delete()
    agv.ingest(tmp_path / "vendor", dataset=name)
    dataset.reload()

    assert agv.split(dataset).reserved == 12
    assert dataset.values("tags")[:20] == [[]] * 12 + before[12:20]

    agv.settle_conflicts(dataset, keep="present")
    agv.split(dataset)
    assert dataset.values("tags") == before


@pytest.mark.parametrize("is_in_view", [True, False])
def test_new_frames_of_an_absent_clip_go_to_its_split(name, tmp_path, is_in_view):
    dataset = toy_set(name, tmp_path, [(None, "red")] * 20)
    dataset.set_values("video_filepath", [f"{number}.mp4" for number in range(20)])
    agv.split(dataset)
    absent = dataset.select(dataset.match_tags("test").first().id)
    agv.set_label_state(absent, "unlabelled")
    agv.split(dataset)

    fields = {"ground_truth": cars(2), "video_filepath": absent.values("video_filepath") * 2}
    new = add_frames(dataset, tmp_path, ["a.jpg", "b.jpg"], fixed_camera(1, 2), **fields)
    agv.split(dataset if is_in_view else new)

    assert new.values("tags") == [["test"]] * 2 and absent.values("tags") == [[]]


def test_an_image_that_was_never_labelled_keeps_no_place(name, tmp_path):
    dataset = toy_set(name, tmp_path, [(None, "red")] * 10)
    dataset.limit(3).set_values("ground_truth", [None] * 3)
    agv.split(dataset, include=["unlabelled"])

    report = agv.split(dataset)

    assert dataset.limit(3).values("tags") == [[]] * 3
    assert (report.reserved, sum(report.originals.values())) == (0, 7)


def test_augmented_copies_do_not_count_against_the_shares(name, tmp_path):
    dataset = toy_set(name, tmp_path, [(None, "red")] * 20)
    agv.split(dataset)
    agv.augment(dataset, ["VerticalFlip"])

    report = agv.split(dataset)

    assert report.splits["train"] > 20 and report.originals == {"train": 14, "val": 3, "test": 3}
    assert "too large" not in str(report)
