"""The worked example of a new step does what its page says."""

import sys
from types import ModuleType

import pytest

import agenticvision as agv
from agenticvision.curation import catalogue
from agenticvision.engine.registry import load_steps
from support.manual import DOCS, blocks_of
from support.phrases import added_phrases
from support.toy_sets import box, toy_set

SOURCE, REGISTRY_LINE, PHRASES = blocks_of(DOCS / "adding-a-step.md", "python", "text", "yaml")


@pytest.fixture
def remove_tiny_boxes(monkeypatch):
    """The page's file, registered by the page's line."""
    place = REGISTRY_LINE.code.strip('",\n')
    module = ModuleType(place.partition(":")[0])
    exec(SOURCE.code, vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(catalogue, "STEPS", load_steps(*catalogue.STEPS, place))
    return catalogue.STEPS[-1]


@pytest.fixture
def toys(name, tmp_path):
    """Two images with a box each. The first also has two tiny ones."""
    dataset = toy_set(name, tmp_path, [(None, "red"), (None, "blue")])
    sample = dataset.first()
    sample.ground_truth.detections += [box("speck", x, 0, 0.02, 0.02) for x in (0, 0.5)]
    sample.save()
    return dataset


def classes_in(dataset):
    return dataset.values("ground_truth.detections.label")


def test_it_removes_tiny_boxes_under_a_version(remove_tiny_boxes, toys):
    report = remove_tiny_boxes(toys, min_area=0.001)

    assert (report.processed, report.unchanged) == (1, 1)
    assert classes_in(toys) == [["red"], ["blue"]]
    assert [run.step for run in agv.runs(toys)] == ["remove_tiny_boxes"]
    assert agv.diff(toys, report.saved_version).boxes.counts["removed"] == 2
    assert remove_tiny_boxes(toys, min_area=0.001).saved_version is None


def test_it_checks_its_arguments(remove_tiny_boxes, toys):
    with pytest.raises(agv.InvalidInputError, match="min_area"):
        remove_tiny_boxes(toys, min_area=2)
    with pytest.raises(agv.NotFoundError, match="boxes"):
        remove_tiny_boxes(toys, field="filepath")


@pytest.mark.slow
def test_the_assistant_plans_it_asks_and_undoes_it(remove_tiny_boxes, toys, tmp_path):
    with added_phrases(PHRASES.code, tmp_path):
        talk = agv.run("drop the tiny boxes with min_area=0.001", toys)
        assert talk.pending.step.action == "remove_tiny_boxes"

        talk.approve()
        assert classes_in(toys) == [["red"], ["blue"]]

        talk.say("undo that").approve()
        assert classes_in(toys) == [["red", "speck", "speck"], ["blue"]]
