from datetime import datetime, timedelta

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.detectors.examples import read_examples
from support.toy_sets import box, toy_set


def paths(examples):
    return {example.path for example in examples}


@pytest.fixture
def week(name, tmp_path):
    """Four frames a day from one camera, of which the last has no labels."""
    dataset = toy_set(name, tmp_path, [("train", "red", "blue")] * 28, 48)
    times = [datetime(2026, 3, 2) + timedelta(days=n // 4, hours=n % 4) for n in range(28)]
    dataset.set_values("captured_at", times)
    dataset.set_values("camera", ["pier"] * 28)
    dataset.select(dataset.values("id")[3::4]).clear_sample_field("ground_truth")
    return dataset


@pytest.mark.slow
def test_whole_days_are_kept_aside_and_nothing_is_tagged(week):
    examples = read_examples(week, "ground_truth", ["unlabelled"], most_unlabelled=100)
    day_of = {sample.filepath: sample.captured_at.day for sample in week}

    val_days = {day_of[path] for path in paths(examples.val)}
    assert len(val_days) == 1 and (len(examples.val), len(examples.train)) == (3, 18)
    assert val_days.isdisjoint(map(day_of.get, paths(examples.train + examples.unlabelled)))

    assert len(examples.unlabelled) == 6 and all(e.truth is None for e in examples.unlabelled)
    assert len(examples.seen_hashes) == 24 and week.count_sample_tags() == {"train": 28}


def test_a_given_val_is_used_and_new_images_do_not_give_it_away(week):
    ids = week.values("id")
    week.select(ids[:6]).untag_samples("train")
    week.select(ids[:2]).tag_samples("val")

    examples = read_examples(week, "ground_truth")
    files = week.values("filepath")
    assert paths(examples.val) == set(files[:2]) and not examples.unlabelled
    assert files[2] not in paths(examples.train) and files[4] in paths(examples.train)
    assert examples.notes == ["Left out 1 labelled image too like held-out ones."]


def test_regions_are_no_objects_and_a_few_images_are_all_trained_on(name, tmp_path):
    dataset = toy_set(name, tmp_path, [(None, "red")] * 3, 48)
    sample = dataset.first()
    sample.ground_truth.detections += [box("DontCare"), box("blue", iscrowd=1)]
    sample.save()
    (tmp_path / "2.png").write_bytes(b"broken")

    examples = read_examples(dataset, "ground_truth")
    assert examples.classes == ["red"] and len(examples.train[0].truth.regions) == 2
    assert (len(examples.train), examples.val, len(examples.skipped)) == (2, [], 1)


def test_clear_errors(name, tmp_path):
    dataset = toy_set(name, tmp_path, [("train",), ("val", "red")], 48)
    dataset.add_sample_field("empty", fo.EmbeddedDocumentField, fo.Detections)
    for arguments, message in [
        ({}, "No labelled image outside val and test has a box"),
        ({"field": "empty"}, "has a box in empty"),
        ({"trials": 2}, "trials is for ultralytics"),
        ({"image_size": 320}, "at DETR's size"),
        ({"minutes": 0}, "minutes"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            agv.train(dataset, model="adapted", **arguments)
    assert not agv.models() and not agv.versions(dataset)
