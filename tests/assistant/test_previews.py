import shutil

import fiftyone as fo
import pytest
from pymongo.collection import Collection

import agenticvision as agv
from agenticvision.assistant.conversation.forecasts import forecast_of
from agenticvision.assistant.conversation.previews import preview_of as preview_for
from agenticvision.assistant.execution.context import PlanContext
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


def preview_of(step, samples):
    return preview_for(step, forecast_of(step, PlanContext(samples)))


@pytest.fixture
def toys(name, tmp_path):
    """Nine samples: six to train on, one to test on, a copy of the first, and one with no file."""
    toys = toy_set(name, tmp_path, [*[("train", "red")] * 6, ("test", "blue")])
    copy = shutil.copy(tmp_path / "0.png", tmp_path / "copy.png")
    toys.add_samples([fo.Sample(str(copy)), fo.Sample(str(tmp_path / "gone.png"))])
    return toys


@pytest.mark.parametrize(
    ("action", "params", "count", "pictures"),
    [
        ("split", {}, 7, 5),
        ("remove_broken", {}, 1, 1),
        ("remove_duplicates", {}, 1, 1),
        ("standardize_labels", {"mapping": {"red": "pink"}}, 6, 5),
    ],
)
def test_a_preview_counts_exactly_when_the_databases_estimate_is_zero(
    toys, monkeypatch, action, params, count, pictures
):
    monkeypatch.setattr(Collection, "estimated_document_count", lambda *_, **__: 0)

    preview = preview_of(agv.PlanStep(action=action, params=params), toys)

    assert (preview.count, len(preview.pictures)) == (count, pictures)
    assert len(toys.values("id")) == 9
    assert toys.distinct("ground_truth.detections.label") == ["blue", "red"]


@pytest.mark.parametrize(("action", "count"), [("augment", 6), ("transform", 7)])
def test_a_trial_shows_changed_copies_and_leaves_nothing_behind(toys, action, count):
    datasets_before = fo.list_datasets()
    step = agv.PlanStep(action=action, params={"operations": ["HorizontalFlip"]})

    preview = preview_of(step, toys.exists("ground_truth"))

    assert (preview.count, len(preview.pictures)) == (count, 5)
    assert all(picture.after != picture.path and picture.boxes for picture in preview.pictures)
    assert len(toys) == 9
    assert fo.list_datasets() == datasets_before


def test_a_preview_of_new_data_counts_its_files(toys, folder):
    step = agv.PlanStep(action="ingest", params={"source": str(folder), "batch": "second"})
    assert preview_of(step, toys).count == 3
