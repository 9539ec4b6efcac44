"""What the release of format 1 stored still opens, whole. `make_backup.py` made these files."""

import json
import shutil
from pathlib import Path

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.history import History
from releases.make_backup import AUTHOR, contents_of

RELEASE = Path(__file__).with_name("format_1")
CONTENTS = json.loads((RELEASE / "contents.json").read_text())


@pytest.fixture
def pinned(name, monkeypatch):
    monkeypatch.setenv("AGV_USER", AUTHOR)
    agv.restore_backup(RELEASE / "backup.zip")
    with agv.use_project("Pinned"):
        yield fo.load_dataset("pinned")
    fo.delete_dataset("pinned")


def as_stored(dataset):
    return json.loads(json.dumps(contents_of(dataset)))


def test_the_samples_and_their_files_are_there(pinned):
    assert as_stored(pinned) == CONTENTS["present"]

    restored = [path for path in pinned.values("restored_filepath") if path]
    assert len(restored) == 3
    assert all(Path(path).is_file() for path in [*pinned.values("filepath"), *restored])
    assert len(pinned.load_saved_view("Buoys")) == 2
    assert [run.step for run in agv.runs(pinned)] == ["ingest", "standardize_labels", "prepare"]


@pytest.mark.slow
def test_every_version_can_be_gone_back_to(pinned):
    listed = {str(version.number): version.message for version in agv.versions(pinned)}
    assert listed == {number: held["message"] for number, held in CONTENTS["versions"].items()}
    assert len(agv.diff(pinned, 2, 3).changed) == 1

    for number, held in CONTENTS["versions"].items():
        agv.checkout(pinned, int(number))
        assert as_stored(pinned) == {"classes": held["classes"], "samples": held["samples"]}


def test_the_first_checkout_saves_no_version(pinned):
    agv.checkout(pinned, 1)
    assert len(agv.versions(pinned)) == len(CONTENTS["versions"])


def test_the_project_keeps_its_ontology_preferences_and_workflow(pinned):
    classes = {each.name: each for each in agv.ontology()}
    assert classes["boat"].aliases == ["vessel"]
    assert (classes["buoy"].definition, classes["buoy"].parent) == ("a floating marker", "object")
    assert agv.prefer().steps == {"export": {"format": "yolo"}}

    report = agv.run_workflow(pinned, "delivery")
    assert [(gate.value, gate.passed) for gate in report.gates] == [(4, True)]


@pytest.mark.slow
def test_every_field_that_the_release_described_has_its_role(pinned):
    saved = agv.commit(pinned, "The edit that was in no version")
    for number in CONTENTS["versions"]:
        agv.checkout(pinned, int(number))
        agv.describe(pinned)
        described = [field for field in pinned.get_field_schema().values() if field.description]
        assert described and all(map(role_of, described))
        assert History(pinned).current().number == int(number)

    assert role_of(pinned.get_field("ground_truth")) is Role.LABELS
    assert agv.versions(pinned)[-1] == saved


def test_ingest_finds_nothing_to_do(pinned):
    report = agv.ingest(RELEASE / "delivery", "pinned")

    assert (report.processed, report.unchanged, report.saved_version) == (0, 4, None)
    assert as_stored(pinned) == CONTENTS["present"]


@pytest.mark.slow
def test_a_correction_drops_no_box_that_was_drawn_with_the_release(pinned, tmp_path):
    corrected = shutil.copytree(RELEASE / "delivery", tmp_path / "delivery")
    for path in corrected.glob("*.jpg"):
        path.with_suffix(".txt").write_text("0 0.5 0.5 0.1 0.1")
    before = pinned.values("ground_truth.detections.id")

    assert agv.ingest(corrected, "pinned", batch="delivery").conflicts == 4
    assert pinned.values("ground_truth.detections.id") == before


def test_a_sample_that_a_version_of_the_release_has_stays_out(pinned):
    pinned.delete_samples(pinned.first())
    assert (agv.ingest(RELEASE / "delivery", "pinned").stayed_out, len(pinned)) == (1, 3)


@pytest.mark.slow
def test_prepare_works_once_with_newer_weights_and_the_index_answers(pinned):
    assert agv.prepare(pinned).processed == 4
    version_count = len(agv.versions(pinned))
    report = agv.prepare(pinned)

    assert (report.processed, report.unchanged) == (0, 4)
    assert len(agv.versions(pinned)) == version_count
    assert len(pinned.sort_by_similarity(pinned.first().id, k=2)) == 2


@pytest.mark.slow
def test_the_conversation_still_waits_and_goes_on(pinned):
    conversation = agv.Conversation(pinned, CONTENTS["conversation"])
    assert conversation.pending.step.action == "standardize_labels"

    assert conversation.approve().state == "done"
    assert pinned.distinct("ground_truth.detections.label") == ["boat", "float"]
