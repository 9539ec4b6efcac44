"""What the review queue counts is what applying it does."""

import fiftyone as fo
import fiftyone.operators as foo
import pytest

from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.panels import review
from agenticvision.panels.request import Request
from agenticvision.storage.schema import declare_fields
from agenticvision.storage.views import serialised
from support.toy_sets import box


@pytest.fixture
def predicted(dataset, monkeypatch):
    """Jobs run at once. The last image has only a rejected box."""
    monkeypatch.setattr(Request, "start_job", lambda request, label, work: work())
    declare_fields(dataset, DetectTask().fields)
    boxes = [
        [box("ship", confidence=0.99), box("buoy", 0.6, 0.6, 0.2, 0.2, confidence=0.8)],
        [
            box("boat", confidence=0.4, tags=["review"]),
            box("raft", 0.6, 0.6, 0.2, 0.2, confidence=0.5, tags=["review", "accepted"]),
        ],
        [box("rock", confidence=0.9, tags=["rejected"])],
    ]
    dataset.set_values("auto_labels", [fo.Detections(detections=found) for found in boxes])
    return dataset


def request_on(samples):
    params = {"dataset_name": samples._root_dataset.name, "view": serialised(samples)}
    return Request(foo.ExecutionContext(params))


def test_confident_predictions_are_shown_and_applied(predicted):
    request = request_on(predicted)
    queue = review.queue(request)
    assert queue.counts == review.Counts(doubtful=1, confident=2, accepted=1, empty_images=1)
    assert [item.label for item in queue.items] == ["boat"]
    confident = review.queue(request, group="confident").items
    assert [item.label for item in confident] == ["buoy", "ship"]

    review.accept(request, "auto_labels")
    assert predicted.values("ground_truth.detections.label") == [["ship", "buoy"], ["raft"], []]
    assert review.queue(request_on(predicted)).counts == review.Counts(doubtful=1)


def test_with_nothing_in_doubt_it_opens_on_the_confident_ones(predicted):
    queue = review.queue(request_on(predicted.limit(1)))
    assert (queue.group, len(queue.items)) == ("confident", 2)


def test_of_patches_only_the_boxes_in_view_are_applied(predicted):
    request = request_on(predicted.to_patches("auto_labels").limit(1))
    assert review.queue(request).counts == review.Counts(confident=1)
    review.accept(request, "auto_labels")
    assert predicted.distinct("ground_truth.detections.label") == ["ship"]
