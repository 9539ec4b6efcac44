"""Each problem is found, counted and shown, and its remedy mends it."""

from pathlib import Path

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.assistant.plans import Plan, PlanStep
from support.photos import photo, save, spoilt
from support.toy_sets import box, toy_set

SPLITS = ["train"] * 6 + ["val"] * 2 + ["test"] * 2


@pytest.fixture
def fit(name, tmp_path):
    dataset = toy_set(name, tmp_path / "in", [(split, "red", "blue") for split in SPLITS])
    dataset.set_values("degradations", [fo.Classifications() for _ in SPLITS])
    return dataset


def change(dataset, number, **values):
    sample = dataset.skip(number).first()
    sample.update_fields(values)
    sample.save()
    return sample


def only_problem(dataset, kind):
    (problem,) = agv.check(dataset).problems
    assert problem.kind == kind
    return problem


def mend(dataset, problem):
    getattr(agv, problem.remedy)(problem.view if problem.mends_view else dataset, **problem.params)


def boxes(*detections):
    return fo.Detections(detections=list(detections))


def test_a_fit_set_passes_and_stays_as_it_was(fit):
    fit.compute_metadata()
    version = agv.commit(fit, "Before the check")
    report = agv.check(fit)
    assert (report.passed, report.problems, report.training_images) == (True, [], 10)
    assert "is fit to train on" in str(report)
    assert (agv.versions(fit), agv.runs(fit)) == ([version], [])
    assert not agv.diff(fit, version.number).changed


def test_a_leak(fit):
    leaked = change(fit, 9, filepath=fit.first().filepath)
    problem = only_problem(fit, "leaks")
    assert (problem.count, problem.view.values("id")) == (2, [fit.first().id, leaked.id])

    mend(fit, problem)
    assert agv.check(fit).passed


@pytest.mark.slow
def test_a_broken_file(fit):
    Path(fit.first().filepath).write_bytes(b"half a file")
    problem = only_problem(fit, "broken_files")
    assert problem.view.values("id") == [fit.first().id]

    mend(fit, problem)
    assert agv.check(fit).passed


def test_unlabelled_images_can_be_allowed(fit):
    sample = change(fit, 0, ground_truth=None, tags=[])
    assert only_problem(fit, "unlabelled").view.values("id") == [sample.id]

    report = agv.check(fit, allow=["unlabelled"])
    assert (report.passed, len(report.allowed), report.training_images) == (True, 1, 9)


@pytest.mark.slow
def test_predictions_that_wait(fit):
    fit.add_sample_field(
        "guesses",
        fo.EmbeddedDocumentField,
        fo.Detections,
        info={"agenticvision_role": "predictions"},
    )
    change(fit, 0, ground_truth=None, guesses=boxes(box("red")))
    mend(fit, only_problem(fit, "partly_labelled"))
    assert agv.check(fit).passed


@pytest.mark.slow
def test_an_image_that_is_marked_as_unfinished(fit):
    agv.set_label_state(fit.limit(1), "partly_labelled")
    mend(fit, only_problem(fit, "partly_labelled"))
    assert agv.check(fit).passed


def test_a_conflict_is_one_problem(fit):
    change(fit, 0, ground_truth_conflicts=boxes(box("red", batch="second")))
    problem = only_problem(fit, "conflicting_labels")
    agv.settle_conflicts(problem.view, keep="present", **problem.params)
    assert agv.check(fit).passed


def test_a_dataset_with_no_labels_is_not_fit(dataset):
    counts = {problem.kind: problem.count for problem in agv.check(dataset).problems}
    assert counts == {"unlabelled": 3, "no_split": 3}


def test_images_without_a_split(fit):
    change(fit, 0, tags=[])
    mend(fit, only_problem(fit, "no_split"))
    assert agv.check(fit).passed


def test_one_split_alone_is_a_fault_only_of_a_whole_dataset(fit):
    assert agv.check(fit.match_tags("train")).passed
    fit.set_values("tags", [["train"]] * 10)
    assert only_problem(fit, "no_split").count == 10


def test_a_class_that_a_split_lacks(fit):
    for number in (8, 9):
        change(fit, number, ground_truth=boxes(box("red"), box("blue", iscrowd=1)))
    problem = only_problem(fit, "class_missing_from_split")
    assert (problem.count, problem.remedy) == (1, "split")
    assert "The test split has no blue" in problem.text


def test_a_class_that_a_batch_lacks(fit):
    fit.set_values("batch", ["first"] * 10)
    sample = change(fit, 0, batch="second", ground_truth=boxes(box("red")))
    problem = only_problem(fit, "class_missing_from_batch")
    assert (problem.view.values("id"), problem.params) == ([sample.id], {"classes": ["blue"]})


def test_a_box_of_no_size(fit):
    change(fit, 0, ground_truth=boxes(box("red"), box("blue", 0.5, 0.5, 0, 0.1)))
    problem = only_problem(fit, "degenerate_boxes")
    assert problem.count == problem.view.count("ground_truth.detections") == 1

    mend(fit, problem)
    assert agv.check(fit).passed
    assert fit.count("ground_truth.detections") == 19


@pytest.mark.slow
def test_a_class_that_is_spelt_twice(fit):
    for number in (0, 6, 8):
        change(fit, number, ground_truth=boxes(box("Red"), box("blue")))
    mend(fit, only_problem(fit, "class_spelt_twice"))
    assert agv.check(fit).passed


@pytest.mark.slow
def test_a_condition_that_only_test_shows_needs_no_tags(name, tmp_path):
    pictures = {"train": photo("motorcycle"), "test": spoilt("china", low_light=4)}
    dataset = fo.Dataset(name)
    for split, pixels in pictures.items():
        path = save(tmp_path / f"{split}.png", pixels)
        dataset.add_sample(fo.Sample(str(path), tags=[split], ground_truth=boxes(box("red"))))

    problem = next(found for found in agv.check(dataset).problems if "low_light" in found.text)
    assert (problem.kind, problem.view.values("tags")) == ("unseen_conditions", [["test"]])
    assert not dataset.has_field("degradations")


def test_an_unknown_field_is_named(fit):
    with pytest.raises(agv.NotFoundError, match="ground_truth"):
        agv.check(fit, "groundtruth")


@pytest.mark.slow
def test_a_failed_check_holds_back_a_workflows_export(fit, tmp_path):
    export = PlanStep(action="export", params={"dest": str(tmp_path / "out")})
    plan = Plan(steps=[PlanStep(action="check"), export])
    agv.save_workflow(plan, "gated", [{"figure": "problems", "at_most": 0}])

    sample = change(fit, 0, tags=[])
    report = agv.run_workflow(fit, "gated")
    assert (report.passed, report.gates[0].value) == (False, 1)
    assert not (tmp_path / "out").exists()

    fit.delete_samples(sample.id)
    assert agv.run_workflow(fit, "gated").passed
    assert (tmp_path / "out" / "data_card.md").exists()
