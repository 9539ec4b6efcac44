"""What other steps make of a model that `teach` has trained."""

import json
from pathlib import Path

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.core.errors import InvalidInputError
from agenticvision.vision import any_detector
from support.classroom import Classroom, Network
from support.footage import add_frames, photos, shuffled_names

pytestmark = pytest.mark.slow


@pytest.fixture
def room(name, tmp_path, monkeypatch):
    dataset = fo.Dataset(name, persistent=True)
    add_frames(dataset, tmp_path, shuffled_names(16), photos(16))

    def load(path):
        return Network(*json.loads(Path(path).read_text()))

    monkeypatch.setattr(any_detector, "_load_weights", load)
    room = Classroom(dataset, monkeypatch)
    room.skill = 3
    room.label(dataset.limit(15))
    return room


def test_auto_label_gives_the_chances_and_the_sure_boxes_of_the_last_round(room):
    unlabelled = room.dataset.skip(15)

    def boxes(field):
        (found,) = unlabelled.values(f"{field}.detections")
        return [(round(each.confidence, 6), each.tags) for each in found]

    # Six cars aside show a precision of 0.6 and not of 0.9. Three vans show neither.
    for precision, sure in ((0.9, 0), (0.6, 2)):
        model = agv.teach(room.dataset, precision=precision).model
        report = agv.auto_label(unlabelled, ["Cars", "van"], model.number, field="again")
        assert (model.number, report.labels - report.uncertain) == (1, sure)
        assert boxes("again") == boxes("auto_labels") and boxes("again")[0][0] != 0.8


def test_it_is_evaluated_only_on_images_that_it_has_not_seen(room):
    report = agv.teach(room.dataset)

    (result,) = agv.evaluate(room.dataset, [report.model.weights]).results
    assert result.images == len(report.aside) == 3
    with pytest.raises(InvalidInputError, match="trained on all"):
        agv.evaluate(room.dataset.limit(15).exclude(report.aside), ["latest"])
