"""`split` and the test for leaks, on footage."""

from datetime import datetime, timedelta
from itertools import pairwise

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.cleaning.leaks import LeakKind, find_leaks
from support.footage import (
    add_frames,
    fixed_camera,
    moving_camera,
    numbered,
    photos,
    shuffled_names,
)
from support.toy_sets import box

pytestmark = pytest.mark.slow

START = datetime(2026, 3, 1)


def tags_in(view):
    return [" ".join(tags) for tags in view.values("tags")]


def kinds_of_leaks(samples):
    return {leak.kind for leak in find_leaks(samples).groups}


def timed_names(count, pause):
    return [f"north_{START + number * pause:%Y%m%d_%H%M%S}.jpg" for number in range(count)]


def test_one_camera_is_split_by_whole_days(name, tmp_path):
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, timed_names(28, timedelta(hours=6)), fixed_camera(1, 28))

    report = agv.split(dataset)

    tags = tags_in(dataset)
    assert all(len(set(tags[first : first + 4])) == 1 for first in range(0, 28, 4))
    assert report.splits == {"train": 20, "val": 4, "test": 4}
    assert 'the scene "north" by whole days' in str(report) and "new camera" in str(report)

    dataset.set_values("tags", [["train"], ["val"]] * 14)
    assert kinds_of_leaks(dataset) == {LeakKind.SCENE}


@pytest.mark.parametrize("names", [numbered("quay_frame{}.jpg", 40), shuffled_names(40)])
def test_one_clip_is_split_into_stretches_with_gaps(name, tmp_path, names):
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, names, moving_camera(1, 40, step=4))

    report = agv.split(dataset)

    changes = [pair for pair in pairwise(tags_in(dataset)) if pair[0] != pair[1]]
    assert len(changes) == 4 and all("split_gap" in pair for pair in changes)
    assert report.splits["val"] == report.splits["test"] == 6 and report.splits["train"] >= 22
    assert "too few scenes" in str(report) and not find_leaks(dataset).groups
    assert ("may have been missed" in str(report)) == names[0].startswith("IMG")
    assert agv.split(dataset).saved_version is None

    dataset.set_values("tags", [["train"]] * 28 + [["val"]] * 12)
    assert dataset.values("id")[28] in find_leaks(dataset).ids

    assert agv.split(dataset, by="scene").splits == {"train": 40, "val": 0, "test": 0}


def test_train_takes_the_end_of_a_video_that_has_a_rare_class(name, tmp_path):
    truth = [fo.Detections(detections=[box("tram" if n < 2 else "car")]) for n in range(20)]
    dataset = fo.Dataset(name)
    video = {"video_filepath": ["/v/a.mp4"] * 20, "timestamp": [n / 2 for n in range(20)]}
    add_frames(dataset, tmp_path, shuffled_names(20), photos(20), ground_truth=truth, **video)

    report = agv.split(dataset)

    assert report.classes["tram"]["train"] == 2 and report.gap == 2 and not report.leaks

    dataset.set_values("tags", [["train"]] * 14 + [["val"]] * 6)
    assert kinds_of_leaks(dataset) == {LeakKind.NEIGHBOURS}


def test_the_same_call_again_places_only_new_images(name, tmp_path):
    def labels(count, class_name):
        return [fo.Detections(detections=[box(class_name)]) for _ in range(count)]

    dataset = fo.Dataset(name)
    frames = photos(20)
    old = add_frames(dataset, tmp_path, numbered("b{}.jpg", 13), frames[:13])
    old.set_values("ground_truth", labels(13, "car"))
    agv.split(dataset)
    tags = tags_in(old)

    names = numbered("a{}.jpg", 7)
    add_frames(dataset, tmp_path, names, frames[13:], ground_truth=labels(7, "bus"))
    report = agv.split(dataset)

    assert tags_in(old) == tags and report.splits == {"train": 14, "val": 3, "test": 3}
    assert agv.split(dataset, seed=1).replaced


def test_a_split_renews_the_marks_of_leaks(name, tmp_path):
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, ["a.jpg", "b.png"], photos(1) * 2, tags=[["train"], ["test"]])
    agv.find_duplicates(dataset)
    assert dataset.values("is_leak") == [True, True]

    agv.split(dataset)
    assert dataset.values("is_leak") == [False, False]


def test_a_clip_among_photos_stays_whole_and_leaks_if_it_does_not(name, tmp_path):
    dataset = fo.Dataset(name)
    clip = add_frames(dataset, tmp_path, numbered("a_frame{}.jpg", 12, 900), fixed_camera(1, 12))
    add_frames(dataset, tmp_path, numbered("IMG_{}.jpg", 18), photos(18))

    report = agv.split(dataset)
    assert tags_in(clip) == ["train"] * 12 and not report.divided

    clip.limit(1).set_values("tags", [["validation"]])
    assert find_leaks(dataset).ids == set(clip.values("id"))
    assert not find_leaks(dataset.skip(1)).groups


def test_a_black_frame_in_every_clip_does_not_join_them(name, tmp_path):
    dataset = fo.Dataset(name)
    for number in range(6):
        frames = [*fixed_camera(number, 7), np.zeros((120, 160, 3), np.uint8)]
        add_frames(dataset, tmp_path, numbered(f"clip{number}_frame{{}}.png", 8), frames)

    report = agv.split(dataset)

    assert all(report.splits.values()) and report.gap <= 2 and not report.leaks


def test_an_augmented_copy_of_a_held_out_image_is_a_leak(name, tmp_path):
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, ["a.jpg", "b.jpg"], photos(2), tags=[["train"]] * 2)
    agv.augment(dataset.limit(1), ["VerticalFlip"])
    dataset.limit(1).set_values("tags", [["test"]])

    assert kinds_of_leaks(dataset) == {LeakKind.AUGMENTED}


def test_only_labelled_images_and_real_targets_count(name, tmp_path):
    boats = [fo.Detections(detections=[box("boat")]) for _ in range(7)]
    boats[0].detections += [box("swimmer"), box("DontCare"), box("buoy", iscrowd=1)]
    hazy = fo.Classifications(classifications=[fo.Classification(label="haze")])
    dataset = fo.Dataset(name)
    add_frames(
        dataset,
        tmp_path,
        numbered("{}.jpg", 9),
        photos(9),
        ground_truth=[*boats, None, None],
        degradations=[hazy] + [fo.Classifications() for _ in range(8)],
        tags=[["validation", "pier"]] * 9,
    )

    report = agv.split(dataset)

    assert dataset.count_sample_tags() == {"train": 5, "val": 1, "test": 1, "pier": 9}
    assert report.left_out == {"unlabelled": 2} and report.replaced == 8
    assert list(report.classes) == ["boat", "swimmer"]
    assert "Classes that val lacks: swimmer" in str(report)
    assert "Conditions that test lacks: haze" in str(report)
    assert sum(agv.split(dataset, include=["unlabelled"]).splits.values()) == 9


@pytest.mark.parametrize("seed", range(6))
def test_a_default_split_always_passes_the_test_for_leaks(name, tmp_path, seed):
    rng = np.random.default_rng(seed)
    dataset = fo.Dataset(name)
    for source in range(rng.integers(1, 4)):
        count = int(rng.integers(4, 30))
        frames = (fixed_camera, moving_camera)[rng.integers(2)](source, count)
        frames[-1] = frames[rng.integers(count)]
        names = [
            numbered("clip_frame{}.jpg", count, step=int(rng.integers(1, 50))),
            numbered("{:04}.jpg", count),
            timed_names(count, timedelta(minutes=int(rng.choice([1, 100, 400])))),
            shuffled_names(count),
        ][rng.integers(4)]
        labels = [fo.Detections() if rng.random() < 0.9 else None for _ in range(count)]
        add_frames(dataset, tmp_path / f"source{source}", names, frames, ground_truth=labels)

    shares = dict(zip(("train", "val", "test"), rng.dirichlet([6, 2, 2]), strict=True))
    report = agv.split(dataset, shares=shares, seed=seed)

    assert not find_leaks(dataset).groups and not report.leaks
    assert report.gap <= 0.3 * len(dataset)
