"""A saved workflow runs again, on the same dataset and on another."""

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from support.talks import step
from support.toy_sets import toy_sample, toy_set

pytestmark = pytest.mark.slow

LABELS = "ground_truth.detections.label"


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path / "toys", [(None, "red"), (None, "red", "green"), (None, "blue")])


def test_what_was_assumed_or_removed_does_not_stop_the_next_run(toys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = toys.clone(f"{toys.name}-other")
    plan = agv.plan("export as yolo", toys)
    plan.steps[:0] = [
        step("standardize_labels", mapping={"red": "pink"}),
        step("remove_labels", {"boxes": {"classes": ["green"]}}),
    ]
    assert "exports" not in agv.save_workflow(plan, "delivery").read_text()

    for dataset in (toys, toys, other):
        assert agv.run_workflow(dataset, "delivery").passed
        assert dataset.count_values(LABELS) == {"pink": 2, "blue": 1}
    folders = {folder.name for folder in (tmp_path / "exports").iterdir()}
    assert folders == {toys.name, f"{toys.name}-2", other.name}
    other.delete()


def test_a_named_folder_is_kept_and_an_assumed_version_is_not(toys, tmp_path):
    agv.tag(toys, ["seen"])
    plan = agv.plan("undo that", toys)
    plan.steps += agv.plan(f"export to {tmp_path}/out", toys).steps

    undoing, exporting = agv.Workflow.read(agv.save_workflow(plan, "back")).steps
    assert (undoing.params, exporting.params["dest"]) == ({}, f"{tmp_path}/out")


def test_a_misspelt_class_is_still_refused(toys):
    agv.save_workflow(agv.Plan(steps=[step("standardize_labels", mapping={"rde": "x"})]), "typo")
    with pytest.raises(agv.AgenticVisionError, match="rde"):
        agv.run_workflow(toys, "typo")


def test_after_a_failed_gate_only_new_samples_are_swapped(toys, tmp_path):
    swap = agv.Plan(steps=[step("standardize_labels", mapping={"red": "blue", "blue": "red"})])
    agv.save_workflow(swap, "swap", [{"figure": "samples", "at_least": 4}])
    swapped = [["blue"], ["blue", "green"], ["red"]]

    first = agv.run_workflow(toys, "swap")
    assert not first.passed and not agv.run_workflow(toys, "swap").passed
    assert toys.values(LABELS) == swapped

    agv.checkout(toys, first.saved_version)
    agv.run_workflow(toys, "swap")
    assert toys.values(LABELS) == swapped

    toys.add_sample(toy_sample(tmp_path / "new.png", ["red"], np.random.default_rng(1)))
    assert agv.run_workflow(toys, "swap").passed
    assert fo.load_dataset(toys.name).values(LABELS) == [*swapped, ["blue"]]
