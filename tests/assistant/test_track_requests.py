"""Verdicts on tracks, and their export, by request."""

import pytest

from agenticvision.assistant.planning.builtin.planner import draft
from agenticvision.assistant.plans import Situation, UnfitError
from agenticvision.assistant.selection.inventory import Inventory

pytestmark = pytest.mark.slow

STREET = Inventory(
    "street", cameras=["cam01"], holds_videos=True, frame_classes=["car", "bus", "person"]
)


def verdict(name, *tracks, **values):
    named = {"tracks": list(map(str, tracks))} if tracks else {}
    return "review_tracks", {"verdict": name, **named, **values}


READINGS = {
    "accept track 3": [verdict("accept", 3)],
    "pls reject tracks 4, 9 and 12": [verdict("reject", 4, 9, 12)],
    "delete tracks 4-6": [verdict("reject", 4, 5, 6)],
    "drop track #7 in street.mp4": [verdict("reject", "street.mp4#7")],
    "track 7 is a false positive": [verdict("reject", 7)],
    "tracks 1 and 2 look good": [verdict("accept", 1, 2)],
    "track 5 is actually a fishing boat": [verdict("rename", 5, label="fishing boat")],
    "rename track 2 to Bus": [verdict("rename", 2, label="bus")],
    "relabel the bus tracks as coach": [verdict("rename", classes=["bus"], label="coach")],
    "split track 3 at frame 120": [verdict("split", 3, frame=120)],
    "cut track 3 after frame 40": [verdict("split", 3, frame=41)],
    "join tracks 3 and 7": [verdict("join", 3, 7)],
    "merge track 7 into track 3": [verdict("join", 3, 7)],
    "link track 3 with track 7": [verdict("join", 3, 7)],
    "track 2 and track 6 are the same car": [verdict("join", 2, 6)],
    "accept the car tracks": [verdict("accept", classes=["car"])],
    "accept track 1 and reject track 2": [verdict("accept", 1), verdict("reject", 2)],
    "reject the remaining tracks": [verdict("reject")],
    "clear the verdict on track 3": [verdict("clear", 3)],
    "accept the tracks": [("accept_labels", {})],
    "move the accepted tracks into the ground truth": [("accept_labels", {"confident": False})],
    "show me the tracks": [("list_tracks", {})],
    "propagate my corrections to the neighbouring frames": [("carry_corrections", {})],
    "export the tracks as MOT to out/a": [("export", {"format": "mot", "dest": "out/a"})],
    "export to out/a as cvat video": [("export", {"format": "cvat_video", "dest": "out/a"})],
    "export the tracks as CVAT to out/a": [("export", {"format": "cvat_video", "dest": "out/a"})],
    "export as yolo to out/a with 4 frames per track": [
        ("export", {"format": "yolo", "dest": "out/a", "frames_per_track": 4})
    ],
    "keep 4 frames of each track": [("thin", {"keep": 4, "by": "track"})],
    "keep a few frames of each track": [("thin", {"keep": 3, "by": "track"})],
    "make tracks for a bus": [("track", {"classes": ["bus"]})],
    "split by track": [("split", {"by": ["track"]})],
}


def plan_for(request):
    return draft(request, Situation(inventory=STREET))


@pytest.mark.parametrize("text", READINGS)
def test_a_request_about_tracks(text):
    plan = plan_for(text)
    assert [(step.action, step.params) for step in plan.steps] == READINGS[text]
    assert not any(step.where for step in plan.steps)


def test_the_rest_of_a_request_picks_the_videos():
    (step,) = plan_for("reject the person tracks on cam01").steps
    assert (step.params["classes"], step.where.camera) == (["person"], "cam01")


@pytest.mark.parametrize(
    "text",
    [
        "reject the short tracks",
        "reject the tracks shorter than 5 frames",
        "reject all tracks except 3",
        "reject the remaining zebra tracks",
        "split track 3",
        "join track 3",
        "delete that track",
    ],
)
def test_what_is_left_open_is_asked(text):
    with pytest.raises(UnfitError):
        plan_for(text)
