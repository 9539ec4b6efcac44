"""Where a dataset stands follows from what it holds."""

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.reporting.standing import standing
from support.toy_sets import toy_set


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path, [("train", "red"), ("train", "blue"), ("val", "red", "blue")])


def stage(dataset, name):
    return next(each for each in standing(dataset) if each.name == name)


def test_an_empty_dataset_has_reached_nothing(name):
    assert [each.is_done for each in standing(fo.Dataset(name))] == [False] * 5


def test_an_unlabelled_image_is_given_to_the_next_step_alone(toys):
    assert stage(toys, "labelled").is_done
    toys.limit(1).clear_sample_field("ground_truth")

    labelled = stage(toys, "labelled")
    assert (labelled.is_done, labelled.detail) == (False, "2 of 3 images labelled")
    assert labelled.action.step == "auto_label"
    assert toys.match({"$expr": labelled.action.condition}).values("id") == [toys.first().id]


def test_a_split_needs_every_image_both_sides_and_no_leak(toys):
    assert stage(toys, "split").is_done

    toys.set_values("is_leak", [True, False, True])
    assert stage(toys, "split").detail == "2 images leaking between splits"
    toys.untag_samples("val")
    assert stage(toys, "split").detail == "1 image in no split"
    toys.tag_samples("train")
    assert "val or test" in stage(toys, "split").detail


def test_an_export_lapses_when_the_data_changes_and_holds_again_after_going_back(toys, tmp_path):
    agv.export(toys.limit(1), tmp_path / "part")
    assert stage(toys, "exported").detail == "Only a view of 1 image was exported"
    version = agv.export(toys, tmp_path / "whole").version
    assert stage(toys, "exported").is_done

    sample = toys.first()
    sample.ground_truth.detections[0].label = "green"
    sample.save()
    assert stage(toys, "exported").detail == f"Changed since version {version} was exported"

    agv.checkout(toys, version)
    assert stage(toys, "exported").is_done
    toys.delete_samples(toys.last())
    assert not stage(toys, "exported").is_done


@pytest.mark.slow
def test_checking_takes_two_steps_and_leaves_an_export_standing(toys, tmp_path):
    toys.compute_metadata()
    agv.export(toys, tmp_path / "whole")
    for step in ("tag_degradations", "find_duplicates"):
        checked = stage(toys, "checked")
        assert (checked.is_done, checked.action.step) == (False, step)
        getattr(agv, step)(toys)

    assert stage(toys, "checked").is_done and stage(toys, "exported").is_done
