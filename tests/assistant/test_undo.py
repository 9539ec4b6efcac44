"""An undo leaves the dataset and its project as they were, whatever the request was."""

import shutil

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.labels.review import save_view
from agenticvision.engine.edit import editing
from support.talks import step, waiting_at
from support.toy_sets import toy_set
from support.whole_state import whole_state

pytestmark = pytest.mark.slow

LABELS = "ground_truth.detections.label"


def undo(samples):
    return agv.run("undo", samples, approve=True)


@pytest.fixture
def toys(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red", "blue"), (None, "red"), (None, "green")] * 2)
    toys.add_sample(fo.Sample(str(shutil.copy(tmp_path / "0.png", tmp_path / "copy.png"))))
    return toys


def test_each_undo_goes_back_one_request_wholly_in_any_conversation(toys):
    requests = [
        [step("score_quality"), step("find_duplicates"), step("remove_duplicates")],
        [step("standardize_labels", mapping={"red": "pink"}), step("tag", tags=["seen"])],
        [step("define_class", name="navy", aliases=["blue"])],
        [step("remove_class", name="pink")],
        [step("remove_labels", {"boxes": {"classes": ["green"]}})],
        [step("split"), step("augment", operations=["HorizontalFlip"])],
        [step("remove_samples", {"first": 2})],
    ]
    states = []
    for steps in requests:
        states.append(whole_state(toys))
        talk = waiting_at(toys, *steps).say("yes to all")
        assert talk.state == "done" and whole_state(toys) != states[-1], str(talk)

    for state in reversed(states):
        talk = undo(toys) if len(state["samples"]) % 2 else talk.say("undo").say("yes")
        assert whole_state(toys) == state, str(talk)
    assert not undo(toys).turns[-1].tasks and whole_state(toys) == states[0]


def test_undo_takes_back_a_restoration_with_its_lessons_and_a_preview_leaves_none(dataset):
    before = whole_state(dataset)
    talk = waiting_at(dataset, step("restore", kinds=["noise"]))
    assert "the 1 image with noise among 3 images" in talk.pending.sentence
    assert whole_state(dataset) == before and not agv.versions(dataset)

    talk.approve()
    assert whole_state(dataset)["experience"] != before["experience"]
    undo(dataset)
    assert whole_state(dataset) == before


def test_undo_puts_back_the_views_that_a_step_saved_and_keeps_the_users(toys):
    def save_as_a_step(view):
        with editing(toys, "review") as edit:
            edit.set_info("shown", len(view))
            save_view("Review", view, "Ours")

    save_as_a_step(toys.limit(1))
    save_as_a_step(toys.limit(2))
    toys.save_view("Mine", toys.limit(3))

    undo(toys)
    assert len(toys.load_saved_view("Review")) == 1
    undo(toys)
    assert toys.list_saved_views() == ["Mine"]


@pytest.mark.parametrize("last_answer", ["yes", "no"])
def test_undo_takes_back_the_checks_and_spares_the_edits_of_every_wait(toys, last_answer):
    renaming = step("standardize_labels", mapping={"red": "pink"})
    talk = waiting_at(toys, step("find_duplicates"), renaming, step("tag", tags=["late"]))
    toys.limit(1).tag_samples("first wait")
    talk.say("yes")
    toys.skip(1).limit(1).tag_samples("second wait")
    assert talk.say(last_answer).state == "done"

    undo(toys)
    assert toys.distinct("tags") == ["first wait", "second wait"]
    assert toys.distinct(LABELS) == ["blue", "green", "red"]
    assert not toys.has_field("duplicate_of")


def test_a_workflow_is_one_change_and_a_jump_to_an_old_version_can_be_undone(toys):
    first = agv.commit(toys, "Start").number
    agv.tag(toys, ["a"])
    agv.tag(toys, ["b"])
    agv.save_workflow(agv.Plan(steps=[step("tag", tags=["c"]), step("tag", tags=["d"])]), "two")
    agv.run_workflow(toys, "two")
    agv.checkout(toys, first)

    assert [undo(toys) and toys.distinct("tags") for _ in range(3)] == [
        ["a", "b", "c", "d"],
        ["a", "b"],
        ["a"],
    ]
