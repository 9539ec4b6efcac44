"""`check` offers `split` only where it helps, and then it does."""

from datetime import datetime, timedelta

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from agenticvision.curation.cleaning.leaks import find_leaks
from support.footage import add_frames, fixed_camera, moving_camera, numbered, shuffled_names
from support.toy_sets import box, toy_set

pytestmark = pytest.mark.slow

MISSING = "class_missing_from_split"


def problems_of(samples, kind):
    return [problem for problem in agv.check(samples).problems if problem.kind == kind]


def rated(dataset):
    dataset.set_values("degradations", [fo.Classifications() for _ in dataset])
    return dataset


def with_blue(name, folder, count):
    return rated(toy_set(name, folder, [(None, "red", "blue")] * count + [(None, "red")] * 17))


def add_blue(view):
    for sample in view.iter_samples(autosave=True):
        sample.ground_truth.detections.append(box("blue"))


def test_copies_of_one_image_are_too_few(name, tmp_path):
    dataset = with_blue(name, tmp_path, 1)
    agv.split(dataset)
    for operation in ("VerticalFlip", "HorizontalFlip"):
        agv.augment(dataset.limit(1), [operation])

    problems = problems_of(dataset, MISSING)

    assert [(each.remedy, len(each.view)) for each in problems] == [("collect", 3)] * 2
    assert "Too few labelled images" in problems[0].advice


def test_a_class_in_one_scene_needs_other_scenes(name, tmp_path):
    dataset = with_blue(name, tmp_path, 4)
    dataset.limit(4).set_values("video_filepath", ["a.mp4"] * 4)
    agv.split(dataset)

    problems = problems_of(dataset, MISSING)

    assert [problem.remedy for problem in problems] == ["collect"] * 2
    assert "too few scenes" in problems[0].advice


def test_a_seed_is_named_where_the_same_call_keeps_its_places(name, tmp_path):
    dataset = with_blue(name, tmp_path, 0)
    agv.split(dataset, shares={"train": 2, "val": 1}, seed=4)
    add_blue(dataset.match_tags("train").limit(6))

    (problem,) = problems_of(dataset, MISSING)
    assert problem.remedy == "split" and "seed=5" in problem.advice

    assert list(agv.split(dataset, **problem.params).splits) == ["train", "val"]
    assert agv.check(dataset).passed

    before = dataset.values("tags")
    dataset.limit(1).set_values("tags", [[]])
    agv.split(dataset, **problems_of(dataset, "no_split")[0].params)
    assert dataset.values("tags") == before


def test_a_class_whose_images_are_left_out_is_only_noted(name, tmp_path):
    dataset = with_blue(name, tmp_path, 0)
    agv.split(dataset)
    absent = dataset.select(dataset.match_tags("test").first().id)
    add_blue(dataset.match_tags(["train", "val"]))
    add_blue(absent)
    agv.set_label_state(absent, "partly_labelled")

    for _ in range(2):
        report = agv.check(dataset)
        assert [problem.kind for problem in report.problems] == ["partly_labelled"]
        assert "The test split has blue only in images that are left out" in str(report)
        agv.split(dataset)


@pytest.mark.parametrize("seed", range(4))
def test_split_mends_the_leaks_of_a_retagging_by_hand(name, tmp_path, seed):
    rng = np.random.default_rng(seed)
    times = [datetime(2026, 3, 1) + timedelta(hours=3 * number) for number in range(30)]
    names = [
        numbered("clip_frame{}.jpg", 30),
        shuffled_names(30),
        [f"north_{time:%Y%m%d_%H%M%S}.jpg" for time in times],
        [f"clip{number // 5}_frame{number}.jpg" for number in range(30)],
    ][seed]
    frames = (moving_camera if seed < 2 else fixed_camera)(seed, 30)
    labels = [fo.Detections(detections=[box("car")]) for _ in names]
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, names, frames, ground_truth=labels)
    agv.split(rated(dataset), seed=seed)
    agv.augment(dataset.match_tags("train").limit(3), ["VerticalFlip"])

    ids = dataset.values("id")
    for count in (4, 20):
        chosen = rng.choice(ids, count, replace=False).tolist()
        tags = {i: [str(rng.choice(["train", "validation", "test"]))] for i in chosen}
        dataset.set_values("tags", tags, key_field="id")
        agv.set_label_state(dataset.select(rng.choice(ids[:30], 3).tolist()), "partly_labelled")

        (problem,) = problems_of(dataset, "leaks")
        assert not agv.split(dataset, **problem.params).leaks
        assert not find_leaks(dataset).groups


def test_split_mends_the_leaks_of_other_groups_and_of_a_view(name, tmp_path):
    dataset = with_blue(name, tmp_path, 0)
    dataset.limit(6).set_values("video_filepath", ["a.mp4"] * 6)
    agv.split(dataset, by="nothing")
    dataset.limit(6).set_values("tags", [["train"]] * 3 + [["test"]] * 3)
    view = dataset.exclude(dataset.values("id")[0:4:3])

    for samples in (view, dataset):
        (problem,) = problems_of(samples, "leaks")
        agv.split(samples, **problem.params)
        assert not find_leaks(samples).groups
