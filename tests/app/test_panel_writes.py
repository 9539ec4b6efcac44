"""The panels' own writes go through the engine."""

import fiftyone as fo
import fiftyone.operators as foo
import pytest

import agenticvision as agv
from agenticvision.engine import edit
from agenticvision.panels import review
from agenticvision.panels.request import Request
from agenticvision.panels.tagging import tag_samples
from support.toy_sets import box


@pytest.fixture
def meanwhile(monkeypatch):
    """Takes an edit to make by hand, between the engine's first read and its write."""
    pending = []
    apply_updates = edit.apply_updates

    def apply_late(*arguments):
        if pending:
            pending.pop()()
        return apply_updates(*arguments)

    monkeypatch.setattr(edit, "apply_updates", apply_late)
    return pending.append


def test_a_verdict_keeps_a_box_that_is_drawn_meanwhile(dataset, meanwhile):
    sample = dataset.first()
    doubt = box("boat", 0.1, 0.1, 0.2, 0.2, tags=["review", "rejected"])
    sample["auto_labels"] = fo.Detections(detections=[doubt])
    sample.save()

    def draw():
        sample.auto_labels.detections.append(box("buoy", 0.5, 0.5, 0.2, 0.2))
        sample.save()

    meanwhile(draw)
    request = Request(foo.ExecutionContext({"dataset_name": dataset.name}))
    review.judge(request, "auto_labels", sample.id, doubt.id, "accepted")

    assert dataset.values("auto_labels.detections.tags")[0] == [["review", "accepted"], []]
    assert agv.versions(dataset) == []
    with pytest.raises(agv.NotFoundError, match="no longer there"):
        review.judge(request, "auto_labels", sample.id, sample.id, None)


def test_tagging_keeps_a_tag_that_is_added_meanwhile_and_can_be_undone(dataset, meanwhile):
    meanwhile(lambda: dataset.limit(1).tag_samples("mine"))
    assert tag_samples(dataset.limit(2), "dark") == "Tagged 2 samples as dark."
    assert dataset.values("tags") == [["mine", "dark"], ["dark"], []]

    tag_samples(dataset.limit(2), "dark")
    (version,) = agv.versions(dataset)
    agv.checkout(dataset, version.number)
    assert dataset.count_sample_tags().get("dark") is None
