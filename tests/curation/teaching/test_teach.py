"""The rounds of `teach`, with stand-ins for its networks. The browser's test runs the real ones."""

import shutil
from datetime import datetime, timedelta
from itertools import islice

import fiftyone as fo
import pytest
from bson import ObjectId

import agenticvision as agv
from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.teaching.corrections import Corrections
from agenticvision.curation.teaching.looking import Looker
from agenticvision.storage.label_states import LabelState, LabelStates
from support.classroom import Classroom
from support.footage import add_frames, fixed_camera, photos, shuffled_names
from support.toy_sets import box

pytestmark = pytest.mark.slow


@pytest.fixture
def room(name, tmp_path, monkeypatch):
    dataset = fo.Dataset(name, persistent=True)
    add_frames(dataset, tmp_path, shuffled_names(24), photos(24))
    return Classroom(dataset, monkeypatch)


def paths(view):
    return set(view.values("filepath"))


def test_rounds_go_from_words_to_the_best_model(room):
    dataset = room.dataset
    with pytest.raises(InvalidInputError, match="name the classes"):
        agv.teach(dataset)

    first = agv.teach(dataset, ["car", "van"], count=10)
    assert (first.model, first.mAP, len(first.view), first.processed) == (None, None, 10, 24)
    assert dataset.count_label_tags() == {"review": 48}
    assert dataset.label_schemas["ground_truth"]["classes"] == ["car", "van"]

    repeated = agv.teach(dataset, count=10)
    assert repeated.view.values("id") == first.view.values("id")
    assert (repeated.processed, room.looked_by_words) == (0, 24)

    room.label(first.view)
    second = agv.teach(dataset, count=5)
    assert (second.model.number, second.mAP, second.trained_on) == (1, 0.5, 8)
    assert paths(second.aside) == paths(first.view) - room.lessons[0]
    assert paths(dataset.load_saved_view(second.review_view)) == paths(second.view)
    assert paths(second.view).isdisjoint(paths(first.view))
    assert agv.teach(dataset, count=5).model == second.model and len(room.lessons) == 1

    room.label(second.view)
    room.skill = 1
    third = agv.teach(dataset, count=5)
    assert third.kept_earlier and third.model == second.model and len(agv.models()) == 1

    room.label(third.view)
    room.skill = 3
    fourth = agv.teach(dataset, count=5)
    assert [(each.labelled, each.model, each.mAP) for each in fourth.curve] == [
        (10, 1, 0.5),
        (15, 1, 0.5),
        (20, 2, 1),
    ]
    assert paths(second.aside) < paths(third.aside) < paths(fourth.aside)
    assert all(paths(fourth.aside).isdisjoint(lesson) for lesson in room.lessons)
    assert len(fourth.view) == 4


def test_no_correction_is_lost_and_no_half_corrected_image_is_taught(room):
    dataset = room.dataset
    batch = agv.teach(dataset, ["car", "van"], count=10).view
    moved, thinned, rejected, begun, finished, *others = batch

    moved.auto_labels.detections[0].bounding_box = [0.15, 0.1, 0.2, 0.2]
    moved.save()
    thinned.auto_labels.detections.pop()
    thinned.save()

    def correcting(sample):
        return Corrections(dataset, "ground_truth", ObjectId(sample.id))

    for each in rejected.auto_labels.detections:
        correcting(rejected).judge(each.id, is_right=False)
    correcting(begun).take_for_editing()

    wrong, misnamed = finished.auto_labels.detections
    with pytest.raises(InvalidInputError, match="2 doubtful boxes"):
        correcting(finished).finish()
    correcting(finished).judge(wrong.id, is_right=False)
    correcting(finished).rename(misnamed.id, "van")
    correcting(finished).finish()

    room.label(dataset.select([sample.id for sample in others[:3]]))
    unfinished = dataset.select([moved.id, thinned.id, rejected.id, begun.id])
    before = batch.limit(5).values(["auto_labels", "ground_truth"])
    report = agv.teach(dataset, count=6)

    assert batch.limit(5).values(["auto_labels", "ground_truth"]) == before
    assert dataset.select(finished.id).values("ground_truth.detections.label") == [["van"]]
    assert room.lessons[0].isdisjoint(paths(unfinished)) and report.curve[0].labelled == 4
    assert paths(report.view.limit(4)) == paths(unfinished)
    assert LabelStates(dataset, "ground_truth").counts(unfinished)[LabelState.PARTLY_LABELLED] == 4


def test_an_image_on_which_only_the_missing_box_was_drawn_is_held_back(room):
    dataset = room.dataset
    batch = agv.teach(dataset, ["car", "van"], count=4).view
    room.label(batch)
    drawn_on = dataset.exclude(batch).first()
    drawn_on.ground_truth = fo.Detections(detections=[box("van", 0.7, 0.7, 0.2, 0.2)])
    drawn_on.save()

    report = agv.teach(dataset)
    assert room.lessons == [paths(batch)]
    assert report.view.first().id == drawn_on.id and "Marked 1 image" in str(report)


def test_held_out_images_and_their_copies_are_never_taught(room, tmp_path):
    dataset = room.dataset
    test, val, copied = dataset.limit(3), dataset.skip(3).limit(1), dataset.first()
    test.tag_samples("test")
    val.tag_samples("val")
    copy = shutil.copy(copied.filepath, tmp_path / "copy.png")
    dataset.add_sample(fo.Sample(filepath=str(copy)))
    room.store_features()
    room.label(dataset.skip(1).limit(11))
    room.label(dataset.skip(24))

    # The view hides the vans, which must not become background for that.
    view = dataset.filter_labels("ground_truth", fo.ViewField("label") == "car", only_matches=False)
    report = agv.teach(view, count=20)
    assert room.lessons[0].isdisjoint(paths(test) | paths(val) | {str(copy)})
    assert all("van" in truth.labels for truth in room.truths)
    assert paths(val) <= paths(report.aside) and paths(test).isdisjoint(paths(report.aside))
    assert copied.filepath not in paths(report.view)

    # A model that has seen what is now a test image gives way, even to a worse one.
    dataset.match({"filepath": min(room.lessons[0])}).tag_samples("test")
    room.skill = 1
    assert agv.teach(dataset).model.number == 2


def test_frames_that_are_moments_from_one_aside_are_not_taught(name, tmp_path, monkeypatch):
    dataset = fo.Dataset(name, persistent=True)
    times = [datetime(2026, 3, 1) + timedelta(hours=n // 2, seconds=n % 2) for n in range(20)]
    names = [f"cam_{time:%Y%m%d_%H%M%S}.jpg" for time in times]
    add_frames(dataset, tmp_path, names, fixed_camera(1, 20))
    room = Classroom(dataset, monkeypatch)
    room.label(dataset)

    report = agv.teach(dataset)
    hours_aside = {path[:-8] for path in paths(report.aside)}
    assert hours_aside and hours_aside.isdisjoint(path[:-8] for path in room.lessons[0])


def test_a_model_is_not_scored_on_boxes_that_were_accepted_unseen(room):
    agv.teach(room.dataset, ["car", "van"], count=10)
    agv.accept_labels(room.dataset, uncertain=True)

    report = agv.teach(room.dataset)
    assert (report.model.number, report.mAP, report.sure_from) == (1, None, {})


def test_classes_follow_the_labels_and_what_was_named(room):
    dataset = room.dataset
    room.label(dataset.limit(4))
    report = agv.teach(dataset, ["Cars", "No. 5: a tram"])
    assert report.model.classes == ["car", "No. 5"]
    assert "van, which are not taught" in str(report)

    sample = dataset.first()
    sample.ground_truth.detections.append(box("bus"))
    sample.save()
    assert agv.teach(dataset).model.classes == ["car", "No. 5", "bus"]

    with pytest.raises(InvalidInputError, match="a model's results"):
        agv.teach(dataset, field="auto_labels")


def test_a_listed_class_is_taught_before_it_has_a_box(room):
    room.label(room.dataset.limit(4))
    room.dataset.default_classes = ["bike", "car"]

    assert agv.teach(room.dataset).model.classes == ["car", "van", "bike"]


def test_what_there_was_no_time_for_is_neither_picked_nor_counted(room, monkeypatch):
    features = Looker.features
    monkeypatch.setattr(Looker, "features", lambda *arguments: islice(features(*arguments), 3))
    room.label(room.dataset.limit(10))

    report = agv.teach(room.dataset, count=5)

    assert len(report.view) == len(report.view.exists("auto_labels")) == 3
    assert [point.labelled for point in report.curve] == [3]
