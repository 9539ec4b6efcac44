"""A field's role is stored with it. `tests/releases` checks the fields of a real old backup."""

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.storage.evaluations import evaluation_marks
from agenticvision.storage.fields import Role, role_of, with_role
from agenticvision.storage.history import History
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.schema import declare_fields, embedded
from support.toy_sets import box


def boxes(description):
    return embedded(fo.Detections, description)


def number(description=None, **options):
    return fo.FloatField(description=description, **options)


def roles_in(dataset):
    return {name: role_of(field) for name, field in dataset.get_field_schema().items()}


def test_the_fields_of_format_1_get_their_roles_and_lookalikes_none(dataset):
    piqe = "pyiqa's piqe; lower is better"
    cases = {
        "vendor": (boxes("Labels that came with the images"), Role.LABELS),
        "vendor_issues": (boxes("Suggested fixes"), Role.FIXES),
        "vendor_predictions": (boxes("Model-labelled objects"), Role.FINDING),
        "eval_detr_1f3a_original_labels": (boxes("Model-labelled objects"), Role.FINDING),
        "night_predictions": (boxes("Model-labelled objects"), Role.PREDICTIONS),
        "quality_piqe": (number(piqe, info={"pyiqa": "piqe"}), Role.FINDING),
        "restored_quality_piqe": (number(piqe), Role.FINDING),
        "timestamp": (number("Seconds from the video's first frame"), Role.SOURCE),
        "quality_score": (number("The vendor's own score"), None),
        "is_night": (fo.BooleanField(description="Taken after dusk"), None),
        "known_issues": (boxes("Model-labelled by our vendor"), None),
        "eval_weight": (number(), None),
    }
    declare_fields(dataset, {name: field for name, (field, _) in cases.items()})
    expected = {name: role for name, (_, role) in cases.items()}
    agv.commit(dataset, "As format 1 stored it")
    assert expected.items() <= roles_in(dataset).items()
    assert dataset.get_field("quality_piqe").info["pyiqa"] == "piqe"
    assert list(fields_with_role(dataset.exclude_fields("vendor"), Role.LABELS, Role.FIXES)) == [
        "vendor_issues"
    ]


def test_the_migration_is_no_change_and_runs_again_after_a_checkout(dataset):
    declare_fields(dataset, {"quality_score": number("From 0 to 100; higher is better")})
    History(dataset).commit("With no roles")

    agv.describe(dataset)
    assert roles_in(dataset)["quality_score"] is Role.FINDING
    assert History(dataset).current().number == 1

    dataset.tag_samples("later")
    agv.checkout(dataset, 1)
    agv.describe(dataset)
    assert roles_in(dataset)["quality_score"] is Role.FINDING
    assert History(dataset).current().number == 1
    assert len(agv.versions(dataset)) == 2


@pytest.mark.slow
def test_a_field_of_the_users_that_a_step_fills_becomes_a_finding_and_its_values_are_kept(dataset):
    dataset.set_values("quality_score", [1.0, 2.0, 3.0])
    report = agv.score_quality(dataset)

    assert roles_in(dataset)["quality_score"] is Role.FINDING
    assert report.saved_version not in History(dataset).prunable()


def test_the_sidebar_groups_only_our_findings(dataset):
    fields = {
        "quality_score": with_role(number(), Role.FINDING),
        "quality_check": with_role(boxes("Named by the user"), Role.PREDICTIONS),
    }
    declare_fields(dataset, fields)

    groups = {group.name: group.paths for group in dataset.app_config.sidebar_groups}
    assert groups["quality"] == ["quality_score"]


def test_the_marks_of_evaluations_are_those_that_fiftyone_wrote(dataset):
    for field in ("truth", "found"):
        dataset.set_values(field, [fo.Detections(detections=[box("boat")]) for _ in range(3)])
    dataset.set_values("sea", [fo.Classification(label="calm") for _ in range(3)])
    before = {*dataset.get_field_schema(flat=True)}
    dataset.evaluate_detections("found", gt_field="truth", eval_key="trial")
    dataset.evaluate_classifications("sea", gt_field="sea", eval_key="is_right")
    written = {*dataset.get_field_schema(flat=True)} - before
    dataset.delete_sample_field("found")

    marks = evaluation_marks(dataset)
    attributes = {
        f"{field}.detections.{name}"
        for field in ("truth", "found", "sea")
        for name in marks.attributes_in(field)
    }
    assert marks.fields | attributes == written
