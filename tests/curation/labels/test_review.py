import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.core.errors import InvalidInputError
from agenticvision.storage.fields import Role, role_of
from agenticvision.vision.detection.audit import SCENERY, Audit
from agenticvision.vision.detection.findings import LabelledBox
from agenticvision.vision.detection.found import FoundObject
from support.meanwhile import before_writing, draw
from support.toy_sets import box

LEFT, RIGHT, LOW = (0.1, 0.1, 0.2, 0.2), (0.6, 0.1, 0.2, 0.2), (0.4, 0.6, 0.2, 0.2)
MOTORCYCLE = (0.15, 0.15, 0.78, 0.75)


def put(sample, **fields):
    for name, boxes in fields.items():
        sample[name] = fo.Detections(detections=boxes)
    sample.save()


def truth(dataset):
    return [
        (each.label, tuple(each.bounding_box)) for each in dataset.first().ground_truth.detections
    ]


def test_only_sure_or_reviewed_predictions_are_accepted(dataset):
    guesses = [
        box("boat", *LEFT, confidence=0.9),
        box("buoy", *RIGHT, confidence=0.9),
        box("swimmer", *LOW, confidence=0.4, tags=["review"]),
        box("whale", 0, 0, 1, 1, confidence=0.9, tags=["rejected"]),
    ]
    put(dataset.first(), ground_truth=[box("ship", *LEFT)], auto_labels=guesses)
    report = agv.accept_labels(dataset)
    assert truth(dataset) == [("ship", LEFT), ("buoy", RIGHT)]
    assert (report.added, report.known, report.waiting) == (1, 1, 1)
    assert dataset.first().ground_truth.detections[1].tags == ["model-labelled"]
    assert agv.accept_labels(dataset).version is None
    dataset.select_labels(tags="review").tag_labels("accepted")
    assert agv.accept_labels(dataset).added == 1
    dataset.delete_labels(tags="model-labelled")
    assert agv.accept_labels(dataset).added == 0  # What the user has deleted stays so.
    agv.checkout(dataset, report.saved_version)
    assert truth(dataset) == [("ship", LEFT)]


def test_neighbours_are_all_accepted_under_the_datasets_own_names(dataset):
    agv.define_class("ship", aliases=["boat"])
    put(dataset.first(), auto_labels=[box("boat", *LEFT), box("boat", 0.14, 0.1, 0.2, 0.2)])
    agv.accept_labels(dataset)
    assert [name for name, _ in truth(dataset)] == ["ship", "ship"]


@pytest.mark.parametrize("as_patches", [False, True])
def test_a_view_chooses_what_is_accepted(dataset, as_patches):
    put(dataset.first(), auto_labels=[box("boat", *LEFT), box("buoy", *RIGHT)])
    view = dataset.filter_labels("auto_labels", fo.ViewField("label") == "buoy")
    agv.accept_labels(view.to_patches("auto_labels") if as_patches else view)
    assert truth(dataset) == [("buoy", RIGHT)]
    assert dataset.count("auto_labels.detections") == 2


def test_two_vendors_are_compared_and_the_fixes_accepted(dataset):
    ours = [box("boat", *LEFT), box("buoy", *RIGHT), box("boat", 0, 0.8, 0.1, 0.1)]
    theirs = [box("Boats", *LEFT), box("swimmer", *RIGHT), box("Boats", *LOW)]
    put(dataset.first(), ground_truth=ours, second=theirs)
    report = agv.find_label_issues(dataset, compare="second")
    boats, buoys = report.agreement["boat"], report.agreement["buoy"]
    assert (boats.agreed, boats.only_here, boats.only_there) == (1, 1, 1)
    assert buoys.taken_for == {"swimmer": 1} and "1 called swimmer" in str(report)
    assert [each.fix for each in report.issues] == ["relabel", "add", "remove"]
    assert len(dataset.load_saved_view(report.saved_view)) == 1

    dataset.select_labels(ids=[report.issues[2].id]).tag_labels("rejected")
    assert len(agv.find_label_issues(dataset, compare="second", threshold=1).issues) == 1
    assert len(agv.find_label_issues(dataset, compare="second").issues) == 2
    assert agv.accept_labels(dataset, "ground_truth_issues").waiting == 2
    agv.accept_labels(dataset, "ground_truth_issues", uncertain=True)
    assert truth(dataset) == [("boat", LEFT), ("swimmer", RIGHT), truth(dataset)[2], ("boat", LOW)]
    assert dataset.count_label_tags("ground_truth") == {}


def test_a_fix_does_not_undo_a_later_edit(dataset):
    put(sample := dataset.first(), ground_truth=[box("buoy", *LEFT)], second=[box("boat", *LEFT)])
    agv.find_label_issues(dataset, compare="second")
    sample.reload()
    sample.ground_truth.detections[0].label = "swimmer"
    sample.save()
    assert agv.accept_labels(dataset, "ground_truth_issues", uncertain=True).outdated == 1
    assert truth(dataset) == [("swimmer", LEFT)]


@pytest.mark.parametrize(
    ("boxes", "wanted"),
    [
        ([("car", LEFT)], []),
        ([], [("missing", "add")]),
        ([("car", (0, 0, 1, 1), True)], []),
        ([("boat", LEFT)], [("wrong_class", "relabel")]),
        ([("car", LEFT), ("car", (0.105, 0.1, 0.2, 0.2))], [("doubled", "remove")]),
        ([("car", (0.05, 0.05, 0.32, 0.32))], [("loose", "move")]),
        ([("car", LEFT), ("car", (0.5, 0.5, 0, 0.2))], [("degenerate", "remove")]),
        ([("car", LEFT), ("car", (0.9, 0.5, 0.4, 0.2))], [("degenerate", "move")]),
    ],
)
def test_each_kind_of_issue(boxes, wanted):
    audit = Audit(
        [LabelledBox(*each) for each in boxes], [FoundObject("car", 0.998, LEFT)], (640, 480)
    )
    looks = {index: {"car": 8, "boat": 0} for index in audit.unconfirmed()}
    assert [(f.kind, f.fix) for f in audit.findings(looks, {}) if f.score >= 0.5] == wanted


def test_a_box_is_on_nothing_only_if_the_detector_would_have_seen_its_object():
    audit = Audit([LabelledBox("car", LEFT)], [], (640, 480))

    def scores(logits, sighted_share):
        findings = audit.findings({0: logits}, {"car": sighted_share})
        return sum(finding.score for finding in findings if finding.kind == "spurious")

    assert scores({"car": 0, SCENERY: 6}, 0.9) > 0.7
    assert scores({"car": 0, SCENERY: 6}, 0.1) < 0.3
    assert scores({"car": 6, SCENERY: 0}, 0.9) < 0.3


@pytest.mark.slow
def test_a_box_on_nothing_and_a_sliver_are_found_and_removed(dataset):
    bike, scene, _ = dataset
    put(bike, ground_truth=[box("motorbike", *MOTORCYCLE), box("motorbike", 0, 0.3, 0.006, 0.4)])
    put(scene, ground_truth=[box("motorbike", 0.7, 0.03, 0.2, 0.2)])
    report = agv.find_label_issues(dataset)
    assert sorted(issue.kind for issue in report.issues) == ["sliver", "spurious"]

    assert agv.accept_labels(dataset, "ground_truth_issues", uncertain=True).removed == 2
    assert dataset.count("ground_truth.detections") == 1


@pytest.mark.slow
def test_a_swap_and_a_deletion_are_found_and_mended(dataset):
    bike, _, astronaut = dataset
    put(bike, ground_truth=[box("person", *MOTORCYCLE), box("motorbike", 0.5, 0.5, 0, 0)])
    put(astronaut, ground_truth=[])
    report = agv.find_label_issues(dataset)
    assert {(each.kind, each.label) for each in report.issues} == {
        ("wrong_class", "motorbike"), ("degenerate", "motorbike"), ("missing", "person"),
    }  # fmt: skip
    assert dataset.count_label_tags("ground_truth") == {"wrong_class": 1, "degenerate": 1}
    agv.accept_labels(dataset, "ground_truth_issues", uncertain=True)
    assert dataset.values("ground_truth.detections.label") == [["motorbike"], None, ["person"]]
    assert not agv.find_label_issues(dataset).issues


def test_a_box_drawn_while_issues_are_sought_stays_and_is_judged(dataset):
    theirs = [box("boat", *LEFT), box("boat", *LOW)]
    put(dataset.first(), ground_truth=[box("buoy", *LEFT)], second=theirs)

    with before_writing("ground_truth", lambda: draw(dataset, "ground_truth", box("boat", *LOW))):
        report = agv.find_label_issues(dataset, compare="second")
    assert truth(dataset) == [("buoy", LEFT), ("boat", LOW)]
    assert [issue.fix for issue in report.issues] == ["relabel"]
    assert report.agreement["buoy"].taken_for == {"boat": 1}
    assert role_of(dataset.get_field("ground_truth_issues")) is Role.FIXES
    assert dataset.has_field("ground_truth_issues.detections.reason")

    assert agv.find_label_issues(dataset, compare="second").saved_version is None


def test_edits_made_while_labels_are_accepted_count(dataset):
    guesses = [box("boat", *LEFT), box("buoy", *RIGHT), box("swimmer", *LOW)]
    put(dataset.first(), ground_truth=[], auto_labels=guesses)

    def edit_by_hand():
        draw(dataset, "ground_truth", box("ship", *LEFT))
        dataset.select_labels(ids=[guesses[1].id]).tag_labels("rejected")

    with before_writing("ground_truth", edit_by_hand):
        report = agv.accept_labels(dataset)
    assert truth(dataset) == [("ship", LEFT), ("swimmer", LOW)]
    assert (report.added, report.known) == (1, 1)


def test_a_field_or_attribute_is_not_judged_by_its_name(dataset):
    put(dataset.first(), known_issues=[box("boat", *LEFT, eval_note="calm sea")])
    agv.accept_labels(dataset, "known_issues")
    assert dataset.values("ground_truth.detections.eval_note")[0] == ["calm sea"]
    assert role_of(dataset.get_field("ground_truth")) is Role.LABELS


def test_fixes_are_refused_for_another_field(dataset):
    put(dataset.first(), ground_truth=[], second=[box("boat", *LEFT)])
    agv.find_label_issues(dataset, compare="second")
    with pytest.raises(InvalidInputError, match="nothing that is meant for the field second"):
        agv.accept_labels(dataset, "ground_truth_issues", "second")
