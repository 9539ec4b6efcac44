import os
import shutil

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.assistant.planning.memory import remember
from agenticvision.cli import main
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow


def statuses(talk):
    return [(task.step.action, task.status) for task in talk.turns[-1].tasks]


def test_it_groups_asks_previews_and_obeys(dataset):
    talk = agv.run("Preprocess the images", dataset)
    assert [str(task.step.where) for task in talk.turns[-1].tasks[2:]] == [
        "images with haze",
        "images with noise",
    ]
    (picture,) = talk.pending.preview.pictures
    assert picture.path.endswith("hazy.jpg") and os.path.exists(picture.after)
    assert (
        not dataset.has_field("restored_filepath")
        and len(fo.list_datasets(f"{dataset.name}*")) == 1
    )

    talk.deny().change("make me a sandwich")
    assert "not changed" in talk.turns[-1].thoughts[-1]
    assert talk.change("keep the files under 200 KB").pending.step.params == {"max_bytes": 200_000}
    assert agv.Conversation(dataset, talk.id).approve().state == "done"
    assert [bool(path) for path in dataset.values("restored_filepath")] == [False, False, True]
    assert "1 file over 200,000 bytes, left as they were: clean.png" in talk.answer
    assert agv.plan("Pre-process these pictures", dataset).steps[-1].params == {
        "max_bytes": 200_000
    }

    talk.say("undo that").approve()
    assert not dataset.has_field("restored_filepath")
    assert agv.versions(dataset)[0].via == "the assistant"


def test_questions_and_follow_ups(dataset):
    talk = agv.run("which images are hazy?", dataset)
    assert "Of 3 images: 1 with haze." in talk.turns[-1].tasks[0].result
    assert talk.say("resize them to 64x64").pending.preview.count == 1
    assert talk.say("resize the images to 64x64").pending.preview.count == 3
    assert (
        talk.say("now only the noisy ones").pending.preview.pictures[0].path.endswith("noisy.png")
    )
    made = fo.load_dataset(talk.approve().turns[-1].tasks[0].result.partition(":")[0])
    assert made.values("metadata.width") == [64]
    made.delete()


def test_a_plan_that_is_passed_is_approved(dataset, folder, tmp_path):
    copy = shutil.copy(folder / "clean.png", tmp_path)
    dataset.add_samples([fo.Sample(str(copy)), fo.Sample(str(folder / "gone.jpg"))])
    talk = agv.run(agv.plan("Clean up this dataset", dataset), dataset)
    assert (
        talk.state == "done" and len(dataset) == 3 and len(dataset.exists("restored_filepath")) == 2
    )
    failing = agv.Plan(steps=[agv.PlanStep(action="export", params={"dest": str(folder)})])
    with pytest.raises(agv.AgenticVisionError, match="is not empty"):
        agv.run(failing, dataset)


def test_undo_takes_back_a_whole_request_but_not_an_edit_made_while_it_waited(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red"), (None, "blue")])
    rename = agv.PlanStep(action="standardize_labels", params={"mapping": {"red": "pink"}})
    talk = agv.run(agv.Plan(steps=[agv.PlanStep(action="find_duplicates"), rename]), toys)
    talk.say("undo that").approve()
    assert toys.distinct("ground_truth.detections.label") == ["blue", "red"]
    assert not toys.has_field("duplicate_of")

    talk.say("rename blue to navy")
    toys.tag_samples("seen")
    talk.approve().say("how many images are there?").say("undo that").approve()
    assert toys.distinct("ground_truth.detections.label") == ["blue", "red"]
    assert toys.distinct("tags") == ["seen"]


def test_a_new_conversation_undoes_the_whole_last_request(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red"), (None, "blue")])
    agv.run("rename red to pink, then rename blue to navy", toys, approve=True)
    assert toys.distinct("ground_truth.detections.label") == ["navy", "pink"]
    agv.run("undo that", toys, approve=True)
    assert toys.distinct("ground_truth.detections.label") == ["blue", "red"]

    agv.run("rename red to pink", toys, approve=True)
    agv.standardize_labels(toys, {"blue": "navy"})
    agv.run("undo that", toys, approve=True)
    assert toys.distinct("ground_truth.detections.label") == ["blue", "pink"]


def test_approval_follows_from_the_effects_of_the_call(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red"), (None, "blue")])
    waiting = agv.run("pick the 1 most useful image to label", toys).pending
    assert (waiting.step.action, waiting.reason) == ("select", agv.select.effects.reason_to_ask)
    assert waiting.preview.count == 2

    # The preview of a download would send its query out, so the search is asked for first.
    talk = agv.run("collect maritime datasets", toys)
    assert statuses(talk) == [("find_datasets", "waiting"), ("collect", "planned")]
    talk.change("only ferries")
    assert [task.step.params["query"] for task in talk.turns[-1].tasks] == ["ferries", "ferries"]
    assert statuses(talk.deny()) == [("find_datasets", "denied"), ("collect", "denied")]


def test_in_a_terminal(name, tmp_path, monkeypatch, capsys):
    toys, replies = (
        toy_set(name, tmp_path, [(None, "red", "blue")]),
        iter(["rename red to rose", "y"]),
    )
    monkeypatch.setattr("builtins.input", lambda _: next(replies))
    assert main(["run", "rename red to pink", name, "--save", "renaming"]) == 0
    assert "red | 1 | rose" in capsys.readouterr().out
    assert toys.distinct("ground_truth.detections.label") == ["blue", "rose"]
    assert agv.workflows()[0].steps[0].params == {"mapping": {"red": "rose"}}
    assert main(["run", "sing me a song", name]) == 3
    assert main(["run", "describe the dataset, then sing me a song", name]) == 3


def test_a_terminal_goes_on_with_the_step_that_waits(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red")])
    talk = agv.run("rename red to pink", toys)
    assert main(["run", "--conversation", talk.id, name, "--yes"]) == 0
    assert toys.distinct("ground_truth.detections.label") == ["pink"]
    agv.save_workflow(agv.plan("describe it"), "big", [{"figure": "samples", "at_least": 9}])
    assert main(["run", "run the workflow big", name, "--yes"]) == 2


def test_a_new_conversation_has_nothing_to_tell(dataset):
    talk = agv.Conversation(dataset)
    assert talk.answer is None and "Nothing" in str(talk)


def test_a_typed_limit_holds_for_every_group_and_is_checked_on_every_file(dataset):
    talk = agv.run("Make these photos better", dataset).change("keep the files under 100 KB")
    assert [task.step.params for task in talk.turns[-1].tasks[1:]] == [{"max_bytes": 100_000}] * 2
    assert "clean.png" in talk.deny().approve().answer


def test_only_the_typed_change_is_recalled_and_only_where_it_fits(name, tmp_path):
    toys = toy_set(name, tmp_path, [("train", "red"), (None, "red")])
    flips = agv.PlanStep(
        action="augment", params={"operations": ["HorizontalFlip"]}, where={"tags": ["train"]}
    )
    remember(agv.Plan(request="augment the data", steps=[flips], notes=["only the train set"]))
    (step,) = agv.plan("augment the data", toys).steps
    assert (step.params, step.where.tags) == ({}, ["train"])
    toys.untag_samples("train")
    assert agv.plan("augment the data", toys).steps[0].where is None
