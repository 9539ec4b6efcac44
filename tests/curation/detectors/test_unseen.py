"""No figure is reported from an image that the model, or the one it came from, was trained on."""

from datetime import UTC, datetime, timedelta

import pytest

import agenticvision as agv
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.files import file_hash
from agenticvision.curation.detectors.examples import read_examples
from agenticvision.curation.detectors.training_data import read_training_data
from agenticvision.storage.models import Card, register
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


@pytest.fixture
def week(name, tmp_path):
    dataset = toy_set(name, tmp_path, [(None, "red", "blue")] * 21, 48)
    times = [datetime(2026, 3, 2) + timedelta(days=n // 3, hours=n % 3) for n in range(21)]
    dataset.set_values("captured_at", times)
    dataset.set_values("camera", ["pier"] * 21)
    return dataset


def hashes(view):
    return frozenset(map(file_hash, view.values("filepath")))


def test_more_training_validates_only_on_what_is_new(week):
    seen = hashes(week.limit(15))
    examples = read_examples(week, "ground_truth", seen_before=seen)
    assert len(examples.val) == 3 and seen.isdisjoint(each.hash for each in examples.val)

    week.limit(12).tag_samples("train")
    week.skip(12).tag_samples("val")
    examples = read_examples(week, "ground_truth", seen_before=seen)
    assert {each.hash for each in examples.val} == hashes(week.skip(15))

    for_ultralytics = read_training_data(week, "ground_truth", None, seen)
    assert len(for_ultralytics.ids) == 18
    assert for_ultralytics.notes == examples.notes and "3 held-out images" in examples.notes[0]
    with pytest.raises(InvalidInputError, match="every image of val"):
        read_training_data(week, "ground_truth", None, hashes(week))


def test_a_model_is_known_by_its_files_too(week, tmp_path):
    card = Card(
        kind="small",
        dataset=week.name,
        data_version=1,
        classes=["red"],
        parameters={},
        scores={},
        created_at=datetime.now(UTC),
        package_version="",
        job="",
    )
    (tmp_path / "model").mkdir()
    model = register(tmp_path / "model", card, hashes(week))

    for given in (model.number, model.onnx, model.weights):
        with pytest.raises(InvalidInputError, match="trained on all of these"):
            agv.evaluate(week, [given])
