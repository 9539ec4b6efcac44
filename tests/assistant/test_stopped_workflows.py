"""A workflow that is stopped and run again swaps each label once."""

import pytest

import agenticvision as agv
from support.meanwhile import before_writing
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow

NAMES = "ground_truth.detections.label"


def renaming(**mapping):
    return agv.PlanStep(action="standardize_labels", params={"mapping": mapping})


def export_to(folder):
    return agv.PlanStep(action="export", params={"dest": str(folder)})


def write_workflow(path, *steps):
    path.unlink(missing_ok=True)
    return agv.save_workflow(agv.Plan(steps=list(steps)), path)


def press_ctrl_c():
    raise KeyboardInterrupt


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path / "toys", [(None, "red"), (None, "red"), (None, "blue")])


@pytest.fixture
def failed_workflow(toys, tmp_path):
    """It has swapped the classes, and then found its export's folder in use."""
    steps = renaming(red="blue", blue="red"), export_to(tmp_path / "toys")
    path = write_workflow(tmp_path / "w.yaml", *steps)
    with pytest.raises(agv.AgenticVisionError, match="not empty"):
        agv.run_workflow(toys, path)
    return path


def test_a_finished_swap_is_not_swapped_back(toys, failed_workflow, tmp_path):
    with pytest.raises(agv.AgenticVisionError, match="not empty"):
        agv.run_workflow(toys, failed_workflow)
    write_workflow(failed_workflow, renaming(red="blue", blue="red"), export_to(tmp_path / "out"))

    report = agv.run_workflow(toys, failed_workflow)
    assert toys.count_values(NAMES) == {"blue": 2, "red": 1}
    assert "had finished" in report.results[0] and any((tmp_path / "out").iterdir())

    agv.run_workflow(toys, write_workflow(failed_workflow, renaming(red="blue", blue="red")))
    assert toys.count_values(NAMES) == {"red": 2, "blue": 1}


def test_after_a_checkout_the_workflow_starts_afresh(toys, failed_workflow):
    agv.checkout(toys, -1)
    agv.run_workflow(toys, write_workflow(failed_workflow, renaming(red="blue", blue="red")))
    assert toys.count_values(NAMES) == {"blue": 2, "red": 1}


@pytest.mark.parametrize("stopped_write", [1, 2, 3])
def test_it_goes_on_with_the_renaming_that_it_was_in(toys, tmp_path, stopped_write):
    steps = renaming(red="blue", blue="red"), renaming(red="pink"), renaming(blue="red")
    path = write_workflow(tmp_path / "w.yaml", *steps)
    stopping = before_writing("ground_truth", press_ctrl_c, stopped_write)
    with pytest.raises(KeyboardInterrupt), stopping:
        agv.run_workflow(toys, path)

    agv.run_workflow(toys, path)
    assert toys.count_values(NAMES) == {"red": 2, "pink": 1}
