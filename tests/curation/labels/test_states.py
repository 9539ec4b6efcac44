"""The state of an image's labels through the steps, edits by hand and versions."""

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.training_rule import training_images
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.label_states import LabelStates
from agenticvision.storage.roles import store_roles
from agenticvision.storage.views import read_view
from support.meanwhile import draw
from support.models import build_yolo
from support.toy_sets import box

pytestmark = pytest.mark.slow

LEFT, RIGHT, LOW = (0.1, 0.1, 0.2, 0.2), (0.6, 0.1, 0.2, 0.2), (0.4, 0.6, 0.2, 0.2)
LABELLED, PARTLY, UNLABELLED = "labelled", "partly_labelled", "unlabelled"


def sure():
    return box("tanker", *LEFT, confidence=0.95)


def unsure():
    return box("swimmer", *RIGHT, confidence=0.4, tags=["review"])


def put(dataset, field, *lists):
    values = [None if boxes is None else fo.Detections(detections=boxes) for boxes in lists]
    dataset.set_values(field, values)


def states(dataset, field="ground_truth"):
    found = LabelStates(dataset, field)
    return [found.of(sample).value for sample in read_view(dataset, found.reads)]


def shown(dataset):
    return dataset.values("ground_truth_state")


def judge(samples, verdict):
    samples.select_labels(tags="review").tag_labels(verdict)


def test_a_model_s_labels_count_once_every_prediction_has_a_verdict(dataset):
    put(dataset, "auto_labels", [sure(), unsure()], [unsure()], [])
    assert agv.accept_labels(dataset).partly_labelled == 2
    assert states(dataset) == shown(dataset) == [PARTLY, PARTLY, UNLABELLED]

    draw(dataset, "ground_truth", box("buoy", *LOW))
    judge(dataset.limit(1), "accepted")
    assert states(dataset)[0] == PARTLY  # The swimmer is not among its labels yet.

    judge(dataset.skip(1), "rejected")
    assert states(dataset)[1] == LABELLED
    report = agv.accept_labels(dataset)
    assert report.partly_labelled == 0
    assert states(dataset) == shown(dataset) == [LABELLED, LABELLED, UNLABELLED]
    assert dataset.values("ground_truth.detections.label")[1:] == [[], None]
    assert not agv.diff(dataset, report.version).changed


def test_sure_predictions_that_a_view_passes_over_still_wait(dataset):
    put(dataset, "detr", [sure(), box("buoy", *LOW, confidence=0.9)], [sure()], None)
    tankers = dataset.filter_labels("detr", fo.ViewField("label") == "tanker")
    agv.accept_labels(tankers, "detr", "ships")
    assert dataset.values("ships_state") == [PARTLY, LABELLED, UNLABELLED]


def test_labelled_images_stay_so_when_a_model_runs_over_them(dataset, tmp_path):
    put(dataset, "ground_truth", [box("buoy", *LOW)], [], None)
    agv.auto_label(dataset, model=build_yolo(tmp_path / "boats.pt"))
    assert shown(dataset) == [LABELLED, LABELLED, PARTLY]
    assert states(dataset, "auto_labels") == [LABELLED] * 3

    put(dataset, "auto_labels", *([sure(), unsure()] for _ in range(3)))
    dataset.skip(2).set_values("ground_truth", [fo.Detections(detections=[box("buoy", *LOW)])])
    agv.accept_labels(dataset)
    assert states(dataset) == [LABELLED, LABELLED, PARTLY]

    dataset.limit(1).clear_sample_field("ground_truth")
    assert states(dataset)[0] == PARTLY


def test_an_image_can_be_labelled_by_hand_beside_its_predictions(dataset):
    put(dataset, "auto_labels", *([sure(), unsure()] for _ in range(3)))
    store_roles(dataset, {"auto_labels": Role.PREDICTIONS})
    agv.set_label_state(dataset)

    tanker, swimmer = box("tanker", *LEFT), box("swimmer", *RIGHT)
    put(dataset, "ground_truth", [tanker, swimmer], [tanker.copy()], None)
    assert states(dataset) == [LABELLED, LABELLED, PARTLY]
    judge(dataset.skip(1), "rejected")
    assert states(dataset) == [LABELLED, PARTLY, PARTLY]


def test_a_fix_holds_up_a_delivered_image_only_once_it_is_confirmed(dataset):
    put(dataset, "ground_truth", [], [], None)
    put(dataset, "second", [box("boat", *LEFT)], [box("boat", *LEFT)], None)
    agv.find_label_issues(dataset, compare="second")
    assert states(dataset) == [LABELLED, LABELLED, UNLABELLED]

    judge(dataset.limit(1), "accepted")
    assert states(dataset)[0] == PARTLY
    agv.accept_labels(dataset, "ground_truth_issues")
    assert shown(dataset) == [LABELLED, LABELLED, UNLABELLED]


def test_a_rejected_class_leaves_the_image_unlabelled(dataset):
    tags = [[], ["review"], ["rejected"]]
    dataset.set_values("auto_labels", [fo.Classification(label="fog", tags=each) for each in tags])
    agv.accept_labels(dataset)
    assert shown(dataset) == [LABELLED, PARTLY, UNLABELLED]


def test_a_mark_holds_follows_versions_and_can_be_taken_off(dataset):
    put(dataset, "auto_labels", [sure(), unsure()], [sure()], [])
    agv.accept_labels(dataset)
    report = agv.set_label_state(dataset, LABELLED)
    assert (report.processed, report.empty, report.states[LABELLED]) == (3, 1, 3)
    assert agv.set_label_state(dataset, LABELLED).saved_version is None
    assert agv.diff(dataset, report.saved_version).fields_changed["ground_truth_state"] == 3

    put(dataset, "auto_labels", [unsure()], [unsure()], [unsure()])
    assert states(dataset) == [LABELLED] * 3
    marked = agv.set_label_state(dataset.limit(2), "auto").saved_version
    assert shown(dataset) == [PARTLY, PARTLY, LABELLED]

    agv.checkout(dataset, marked)
    assert states(dataset) == shown(dataset) == [LABELLED] * 3
    agv.checkout(dataset, report.saved_version)
    assert states(dataset) == shown(dataset) == [PARTLY, LABELLED, UNLABELLED]


def test_editing_the_visible_field_sets_the_state(dataset):
    put(dataset, "ground_truth", [box("buoy", *LOW)], [], None)
    agv.set_label_state(dataset)
    assert agv.set_label_state(dataset).saved_version is None

    dataset.set_values("ground_truth_state", ["Partly labeled", UNLABELLED, "lablled"])
    assert states(dataset) == [PARTLY, UNLABELLED, UNLABELLED]
    agv.set_label_state(dataset)
    assert shown(dataset) == [PARTLY, UNLABELLED, "lablled"]

    dataset.limit(1).clear_sample_field("ground_truth_state")
    draw(dataset.skip(1), "ground_truth", box("buoy", *LOW))
    assert states(dataset)[:2] == [LABELLED, LABELLED]
    agv.set_label_state(dataset.skip(2), LABELLED)
    assert shown(dataset) == [LABELLED] * 3


def test_a_field_of_that_name_with_other_values_is_left_alone(dataset):
    dataset.set_values("ground_truth_state", ["Texas", None, None])
    agv.set_label_state(dataset.limit(2), LABELLED)
    assert states(dataset) == [LABELLED, LABELLED, UNLABELLED]
    assert shown(dataset) == ["Texas", None, None]
    assert role_of(dataset.get_field("ground_truth_state")) is None


def test_the_rule_goes_by_stored_samples_whatever_a_view_hides(dataset):
    put(dataset, "auto_labels", [sure(), unsure()], [sure()], None)
    whole = training_images(dataset, "ground_truth")
    assert (len(whole.view), whole.has_labels) == (3, False)

    agv.accept_labels(dataset)
    chosen = training_images(dataset.select_fields("ground_truth"), "ground_truth")
    assert chosen.view.values("id") == dataset.values("id")[1:2]
    assert chosen.left_out == {PARTLY: 1, UNLABELLED: 1}
    assert "1 partly labelled image and 1 unlabelled image" in chosen.notes[0]
    assert len(training_images(dataset, "ground_truth", [PARTLY]).view) == 2

    patches = training_images(dataset.to_patches("ground_truth"), "ground_truth")
    assert patches.view.values("sample_id") == dataset.values("id")[1:2]
    with pytest.raises(agv.InvalidInputError, match=r"include=\['unlabelled'\]"):
        training_images(dataset.skip(2), "ground_truth").require_any()


def test_describe_counts_the_states_and_each_bar_picks_its_images(dataset):
    put(dataset, "auto_labels", [sure()], [sure(), unsure()], [])
    store_roles(dataset, {"auto_labels": Role.PREDICTIONS})
    assert agv.describe(dataset).states == {LABELLED: 0, PARTLY: 2, UNLABELLED: 1}

    agv.accept_labels(dataset)
    described = agv.describe(dataset)
    assert "1 labelled, 1 partly labelled, 1 unlabelled" in str(described)
    assert {PARTLY, UNLABELLED} < {concern.kind for concern in described.attention}

    chart = next(chart for chart in overview_charts(described) if chart.name == "states")
    picked = [dataset.match(pick.match).values("id") for pick in chart.picks[0]]
    assert picked == [[sample_id] for sample_id in dataset.values("id")]
