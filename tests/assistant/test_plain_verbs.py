"""A step that acts on all that it is given is planned only from a request that was read whole."""

import pytest

import agenticvision as agv
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.builtin.examples import examples
from agenticvision.assistant.planning.builtin.plain_verbs import plain_verb_in
from support.toy_sets import toy_set

pytestmark = pytest.mark.slow

OF_SUBSETS = [
    "delete the images with trucks",
    "remove the samples in this view that have no red box",
    "remove the labels in this view, but only the small ones",
    "delete these images",
    "delete the selected boxes",
    "remove all boxes from the first two images",
    "tag the night images as hard",
    "delete everything from the pier",
    "tag all images as hard if they show a boat",
    "in the train split, tag all images as checked",
    "search for boats, then tag everything as boats",
    "remove the tag train from the blurry images",
    "settle the conflicts of the trucks and keep both",
    "mark the unlabelled images as checked and empty",
    "remove the samples in this view",
    "remove the labels in this view",
]


@pytest.fixture
def toys(name, tmp_path):
    return toy_set(name, tmp_path, [("train", "red"), ("test", "blue")])


def test_no_request_for_a_part_is_planned_on_the_whole(toys):
    for request in OF_SUBSETS:
        plan = agv.plan(request, toys)
        assert not any(has_trait(step.action, Trait.TAKES_ALL) for step in plan.steps), request
        assert plan.question, request
        assert not any(step.action.startswith("remove") for step in plan.steps), request
    assert amend(agv.PlanStep(action="tag"), "only the trucks in the test set") is None


def test_a_request_for_the_view_reaches_each_verb(toys):
    requests = {
        "Please delete the images in this view.": ("remove_samples", {}),
        "remove all the boxes in this view": ("remove_labels", {}),
        'tag all images as "second look"': ("tag", {"tags": ["second look"]}),
        "mark this view as partly labelled": ("set_label_state", {"state": "partly_labelled"}),
        "untag train from this view": ("untag", {"tags": ["train"]}),
        "settle the conflicts and keep the new labels": ("settle_conflicts", {"keep": "delivered"}),
    }
    for request, expected in requests.items():
        (step,) = agv.plan(request, toys.limit(1)).steps
        assert (step.action, step.params) == expected
    assert "Which labels should stay" in agv.plan("resolve the conflicts", toys).question


def test_each_example_is_read_as_its_step():
    for name in filter(lambda name: has_trait(name, Trait.TAKES_ALL), examples()):
        assert {plain_verb_in(text).action for text in examples()[name]} == {name}


def test_other_steps_keep_the_requests_that_sound_alike(toys):
    requests = {
        "delete the duplicate samples": "remove_duplicates",
        "remove the broken samples": "remove_broken",
        "remove the haze from these images": "restore",
        "tag dark frames as low light": "tag_degradations",
    }
    assert {request: agv.plan(request, toys).steps[-1].action for request in requests} == requests


def test_an_approved_removal_keeps_to_its_view(toys):
    agv.run("remove the samples in this view", toys.match_tags("test")).approve()
    assert toys.values("tags") == [["train"]]
