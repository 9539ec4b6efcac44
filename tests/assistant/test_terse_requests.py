"""Terse requests get the plan that they mean, or a question, and never another step's plan."""

from dataclasses import replace

import pytest

import agenticvision as agv
from agenticvision.assistant.conversation.replies import is_question
from agenticvision.assistant.planning.builtin.planner import draft
from agenticvision.assistant.plans import Situation, UnfitError
from agenticvision.assistant.selection.inventory import Inventory
from support.street_set import street_set

pytestmark = pytest.mark.slow

KNOWN = Inventory(
    classes=["car", "truck", "Boat"],
    cameras=["cam01", "cam02", "front"],
    batches=["mway", "dash"],
    tags=["train", "val", "heavy"],
    file_prefixes=["frame"],
)
CAM02 = "images from camera cam02"
MOVE = f"tag(tags=['val'], move=True) on {CAM02}"
RANKING = agv.PlanStep(
    action="count",
    params={"what": "boxes", "by": "camera", "rank": "most"},
    where={"boxes": {"classes": "truck"}},
)


def steps_for(request, last_steps=()):
    situation = Situation(inventory=KNOWN, last_steps=list(last_steps), workflows=["wf2"])
    return [str(step) for step in draft(request, situation).steps]


def assert_planned(request, beginnings):
    steps = steps_for(request)
    assert len(steps) == len(beginnings) and all(map(str.startswith, steps, beginnings)), steps


@pytest.mark.parametrize(
    ("request_", "beginnings"),
    [
        ("move cam02 to val", [MOVE]),
        ("hold out cam02 as val", [MOVE]),
        ("use cam02 as the val set", [MOVE]),
        ("mark cam02 done", [f"set_label_state(state='labelled') on {CAM02}"]),
        ("mark front ok", ["tag(tags=['ok']) on images from camera front"]),
        (
            "remove trucks from cam02 and tag those images checked",
            [f"tag(tags=['checked']) on {CAM02}, with truck boxes", "remove_labels() on truck"],
        ),
        ("rename tag heavy to hgv", ["tag(tags=['hgv'], replacing=['heavy'])"]),
        ("lowercase all class names", ["standardize_labels(mapping={'Boat': 'boat'})"]),
        ("images with 2+ trucks?", ["count() on images with"]),
        ("more cars in mway or dash?", ["count(what='boxes', by='batch')"]),
        ("how many trucks and cars in cam01 vs cam02", ["count(what='boxes', by='camera')"] * 2),
        ("delete cam02?", [f"advise(action='remove_samples') on {CAM02}"]),
        ("can you delete cam02?", [f"remove_samples() on {CAM02}"]),
        ("remove frame10 through frame12", ["remove_samples() on images named frame10 or frame11"]),
        (
            "can u make all the trucks just be cars pls",
            ["standardize_labels(mapping={'truck': 'car'})"],
        ),
        ("run wf2 again", ["run_workflow(workflow='wf2')"]),
    ],
)
def test_a_request_gets_its_steps(request_, beginnings):
    assert_planned(request_, beginnings)


@pytest.mark.parametrize(
    ("request_", "question"),
    [
        ("keep every 5th frame", "by their place"),
        ("keep one in 5 frames", "by their place"),
        ("keep every 2nd frame of cam01", "by their place"),
        ("hold out cam02", "to val or to test"),
        ("delete every annotation except trucks in cam02", "Put the place first"),
        ("upscale dash 2x", "takes no factor"),
        ("I don't need the truck class anymore", "remove the truck class"),
        ("rename cam01 to north", "cannot be renamed"),
    ],
)
def test_what_no_step_does_exactly_is_asked_about(request_, question):
    with pytest.raises(UnfitError, match=question):
        steps_for(request_)


def test_a_whole_question_takes_nothing_from_the_one_before():
    (step,) = steps_for("any pics without cars?", [RANKING])
    assert step.startswith("count() on images with") and "truck" not in step


def test_a_view_does_not_stand_in_for_the_whole_dataset():
    on_a_view = Situation(inventory=replace(KNOWN, is_whole=False))
    with pytest.raises(UnfitError, match="given a view"):
        draft("how many trucks r there in the whole dataset", on_a_view)


@pytest.mark.parametrize(
    ("request_", "wanted", "unwanted"),
    [
        ("rotate up to 10 deg and jitter colours, 2 copies each", "ColorJitter", "transform"),
        ("make it training ready", "restore()", "train split"),
        ("clean up but dont delete anything", "standardize_labels", "remove_"),
        ("resplit 80/20 no test", "{'train': 0.8, 'val': 0.2}", "test"),
        ("undo the last 2", "checkout(number=-2)", " on "),
        ("label the unlabelled ones w/ car, truck conf 0.4", "['car', 'truck']", "boxes"),
    ],
)
def test_no_word_is_dropped(request_, wanted, unwanted):
    plan = " ".join(steps_for(request_))
    assert wanted in plan and unwanted not in plan


def test_a_move_takes_one_approval_and_two_changes_are_undone_at_once(name, tmp_path):
    streets = street_set(name, tmp_path)
    before = streets.values("tags")
    assert "Which operations" in agv.plan("no flips, augment train", streets).question

    talk = agv.run("move cam02 to val", streets).approve()
    assert talk.pending is None
    tags = streets.match({"camera": "cam02"}).distinct("tags")
    assert {"train", "val", "test"}.intersection(tags) == {"val"}

    talk.say("mark cam01 ok").approve().say("undo the last 2").approve()
    assert streets.values("tags") == before

    talk.say(f"export as yolo to {tmp_path}/out").approve()
    assert talk.turns[-1].tasks[-1].result in talk.answer


def test_unflagging_takes_a_tag_off():
    (step,) = draft("unflag heavy for cam02", Situation(inventory=KNOWN)).steps
    assert str(step) == f"untag(tags=['heavy']) on {CAM02}"


def test_asking_for_a_number_needs_no_question_mark():
    assert is_question("number of dark frames")


def test_a_batch_is_cleaned_as_a_dataset_is():
    assert "remove_duplicates() on images of batch mway" in steps_for("clean up mway")


def test_what_is_left_to_the_assistant_need_not_be_exact():
    request = "Denoise cam02 but also check if they can be improved further"
    assert_planned(request, ["restore(kinds=['noise'])", "tag_degradations()", "restore()"])
