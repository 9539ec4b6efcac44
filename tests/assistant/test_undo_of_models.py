"""Imports, predictions, evaluations and indexes are forecast rightly, and undone wholly."""

import zipfile

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.assistant.conversation.forecasts import forecast_of
from agenticvision.assistant.execution.context import PlanContext
from support.models import build_yolo
from support.talks import step, waiting_at
from support.toy_sets import box, toy_set
from support.whole_state import whole_state

pytestmark = pytest.mark.slow


@pytest.fixture
def toys(name, tmp_path):
    contents = [("train", "red"), ("train", "red", "blue"), ("val", "red"), ("test", "red")]
    return toy_set(name, tmp_path / "toys", contents)


def test_one_undo_after_another_takes_each_back(toys, folder, tiny_clip, tmp_path):
    yolo = str(build_yolo(tmp_path / "model.pt"))
    requests = [
        step("ingest", source=str(folder), batch="new"),
        step("auto_label", model=yolo),
        step("evaluate", models=[yolo], aliases={"boat": "red"}),
        step("build_index", model=tiny_clip),
    ]
    states = []
    for request in requests:
        states.append(whole_state(toys))
        talk = waiting_at(toys, request)
        talk = talk.say("yes") if talk.pending else talk
        assert talk.state == "done" and whole_state(toys) != states[-1], str(talk)
    assert toys.list_evaluations() and toys.list_brain_runs()

    for state in reversed(states):
        talk.say("undo").say("yes")
        now = whole_state(toys)
        assert not [part for part in state if now[part] != state[part]], str(talk)
    assert agv.ingest(folder, toys).processed == 3


def test_the_forecast_of_accepting_counts_what_is_then_accepted(toys):
    predictions = [
        box("green", 0.9, 0.9, 0.05, 0.05, confidence=0.9),
        box("green", 0.0, 0.9, 0.05, 0.05, confidence=0.4, tags=["review"]),
        box("green", 0.9, 0.0, 0.05, 0.05, confidence=0.9, tags=["rejected"]),
    ]
    sample = toys.first()
    sample["auto_labels"] = fo.Detections(detections=predictions)
    sample.save()

    talk = waiting_at(toys, step("accept_labels"))
    assert talk.pending.sentence.startswith("Accept 1 box")
    assert talk.pending.sentence.endswith("1 more is not taken")
    talk.approve()
    assert toys.count_values("ground_truth.detections.label")["green"] == 1


def test_the_forecast_of_training_counts_only_what_is_learnt_from(toys, tmp_path):
    toys.add_sample(fo.Sample(str(tmp_path / "toys" / "0.png"), tags=["train"]))

    sentence = forecast_of(step("train"), PlanContext(toys)).sentence

    assert sentence.startswith("Train a detector on 2 images")
    assert sentence.endswith("it leaves out 1 unlabelled and 2 of val and test")

    toys.match_tags("val").untag_samples("val")
    adapted, small = (
        forecast_of(step("train", model=model), PlanContext(toys)).sentence
        for model in ("adapted", "small")
    )
    assert adapted.startswith(f"Train a detector on {len(toys.match_tags('test', bool=False)) - 1}")
    assert "keeps some of them aside" in adapted and "leaves out 1 unlabelled" in adapted
    assert "adds a model's labels on 1 unlabelled" in small


def test_a_request_saves_a_workflow_that_runs_again_and_backs_the_project_up(toys, tmp_path):
    talk = agv.run(f"export the val set to {tmp_path}/out", toys).approve()
    talk.say("save that as a workflow called weekly")
    assert "Export the images in the val split" in talk.pending.sentence
    talk.approve()

    for number in (2, 3):
        assert f"out-{number}" in str(agv.run_workflow(toys, "weekly"))
        assert len(list((tmp_path / f"out-{number}").rglob("*.png"))) == 1

    talk.say(f"back up the project to {tmp_path}/all.zip").approve()
    assert any("weekly" in name for name in zipfile.ZipFile(tmp_path / "all.zip").namelist())
    assert "in place of its last backup" in talk.say("make a backup").pending.sentence
    assert talk.approve().turns[-1].tasks[0].status == "done"
