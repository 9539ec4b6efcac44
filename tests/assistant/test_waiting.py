"""What is said of a step that waits, and what the user can say to it."""

import re

import pytest

import agenticvision as agv
from agenticvision.assistant.actions import actions
from agenticvision.assistant.wording import step_in_words
from agenticvision.cli import main
from support.talks import step, waiting_at
from support.toy_sets import box, toy_set
from support.whole_state import whole_state

LABELS = "ground_truth.detections.label"
REDS = {"boxes": {"classes": ["red"]}}


@pytest.fixture
def toys(name, tmp_path):
    contents = [("train", "red", "blue"), ("train", "red", "red"), ("test", "red"), (None, "green")]
    toys = toy_set(name, tmp_path, contents)
    toys.set_values("batch", ["vendorB", "vendorB", "vendorA", "vendorA"])
    return toys


def test_every_step_and_value_is_said_without_names_from_the_code():
    examples = {str: "word", int: 1200, float: 0.5, bool: True}
    special = {"operations": ["Rotate(limit=10)"], "mapping": {"a": "b", "c": None}}
    for name, action in actions().items():
        params = {}
        for parameter in action.parameters:
            value = next(iter(parameter.choices), examples.get(parameter.type, "out"))
            many = {"key": value} if parameter.pairs else [value]
            params[parameter.name] = special.get(parameter.name, many if parameter.many else value)

        sentence = step_in_words(step(name, **params))
        assert not re.search(r"[_=\[\]{}]|True|None", sentence), sentence


@pytest.mark.slow
def test_a_plan_is_said_back_with_counts_and_its_previews_write_nothing(toys, tmp_path):
    sentences = {
        "Delete 3 red boxes in 2 images of batch vendorB; 3 others stay": step(
            "remove_labels", REDS | {"batch": "vendorB"}
        ),
        "Remove 1 image in the test split; 3 others stay": step(
            "remove_samples", {"splits": "test"}
        ),
        "Give the tag train to 2 images; 2 more are tagged so already": step("tag", tags="train"),
        "Rename 4 red labels to pink, delete 1 green label, in 4 images; 1 other stays": step(
            "standardize_labels", mapping={"red": "pink", "green": None}
        ),
        "Export 2 images of batch vendorA as YOLO to out": step(
            "export", {"batch": "vendorA"}, dest="out", format="yolo"
        ),
        "Remove 4 images with low resolution; none is left": step(
            "remove_samples", {"kinds": "low_resolution"}
        ),
    }
    before = whole_state(toys)
    assert [waiting_at(toys, each).pending.sentence for each in sentences.values()] == [*sentences]
    waiting_at(toys, step("remove_broken"), step("thin", keep=1))
    assert whole_state(toys) == before and not agv.versions(toys)


@pytest.mark.slow
def test_what_was_approved_is_what_runs(toys):
    talk = waiting_at(toys, step("remove_labels", REDS))
    sample = toys.last()
    sample.ground_truth.detections.append(box("red"))
    sample.save()

    assert "Now: Delete 5 red boxes in 4 images" in talk.say("yes").answer
    assert toys.count(LABELS) == 7

    # As many as before, but one of them is another box.
    sample.ground_truth.detections[0].label = "red"
    sample.ground_truth.detections[1].label = "green"
    sample.save()
    assert talk.approve().state == "waiting"

    toys.tag_samples("beside the point")
    assert talk.approve().state == "done" and toys.count(LABELS) == 2


@pytest.mark.slow
def test_yes_no_cancel_and_questions_answer_the_step_that_waits(toys):
    talk = waiting_at(toys, *(step("tag", tags=[name]) for name in "abcd"))
    for words in ("maybe", "sing me a song", "why?", "what is in this dataset?"):
        assert talk.say(words).pending.step.params == {"tags": ["a"]}
    assert "4 samples" in talk.answer and not agv.versions(toys)

    talk.say("yep").change("nope").say("ok, do it").say("never mind")
    assert toys.distinct("tags") == ["a", "c", "test", "train"]
    assert len(talk.turns) == 1 and "left out 2" in talk.answer
    assert "No step is waiting" in talk.say("yes").answer


@pytest.mark.slow
def test_a_change_is_shown_and_one_to_no_effect_is_not_confirmed(toys, tmp_path):
    talk = waiting_at(toys, step("export", dest=str(tmp_path / "out"), format="yolo"))
    assert "no difference" in talk.say("yes but as yolo").answer

    before, now = talk.say("yes but only batch vendorB").answer.splitlines()
    assert before.startswith("Before: Export 4 images as")
    assert now.startswith("Now: Export 2 images of batch vendorB as")
    assert talk.state == "waiting" and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_class_that_is_to_be_kept_is_not_merged(toys):
    toys.map_labels("ground_truth", {"red": "boat", "blue": "vessel", "green": "Boats"}).save()
    talk = waiting_at(toys, step("standardize_labels", mapping={"vessel": "boat", "Boats": "boat"}))

    assert "No longer affected: vessel." in talk.say("keep vessel as it is").answer
    talk.say("yes")
    assert toys.count_values(LABELS) == {"boat": 5, "vessel": 1}


@pytest.mark.slow
def test_a_terminal_takes_sloppy_answers_and_shows_no_code(toys, monkeypatch, capsys):
    replies = iter(["", "why?", "yeah go ahead"])
    monkeypatch.setattr("builtins.input", lambda _: next(replies))
    assert main(["run", "rename red to pink", toys.name]) == 0

    printed = capsys.readouterr().out
    assert "Rename 4 red labels to pink, in 3 images; 2 others stay." in printed
    assert "mapping" not in printed and "pink" in toys.distinct(LABELS)
