"""The assistant is killed while it swaps two classes, and another process goes on."""

import signal
import subprocess
import sys

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.assistant.conversation.conversation import conversations_on
from support.toy_sets import box

pytestmark = pytest.mark.slow

LABELS = "ground_truth.detections.label"
BEFORE = ["car", "car", "bus"] * 200  # More than one bulk write takes.
SWAPPED = ["bus", "bus", "car"] * 200

SCRIPT = """
import os, signal, sys
from pymongo import monitoring

dataset_name, moment = sys.argv[1:]


def is_last_write(command):
    target = str(command.get("update"))
    if moment == "in the step":
        return target.startswith("samples.")
    return target == "agv.runs" and command["updates"][0]["u"]["run"]["status"] == "done"


class Killer(monitoring.CommandListener):
    is_armed = False

    def started(self, event):
        self.is_armed = is_last_write(event.command)

    def succeeded(self, event):
        if self.is_armed:
            os.kill(os.getpid(), signal.SIGKILL)

    failed = succeeded


monitoring.register(Killer())
import agenticvision as agv

swap = agv.PlanStep(action="standardize_labels", params={"mapping": {"car": "bus", "bus": "car"}})
save = agv.PlanStep(action="commit", params={"message": "Swapped"})
agv.run(agv.Plan(steps=[swap, save]), dataset_name)
"""


@pytest.mark.parametrize("moment", ["in the step", "just after the step"])
def test_resuming_finishes_the_request_once_and_undo_goes_back_before_it(name, moment):
    dataset = fo.Dataset(name, persistent=True)
    dataset.add_samples(
        fo.Sample(f"/images/{number}.jpg", ground_truth=fo.Detections(detections=[box(label)]))
        for number, label in enumerate(BEFORE)
    )

    killed = subprocess.run([sys.executable, "-P", "-c", SCRIPT, name, moment])
    assert killed.returncode == -signal.SIGKILL
    left_behind = dataset.values(LABELS, unwind=True)
    assert left_behind != BEFORE
    assert (left_behind == SWAPPED) == (moment == "just after the step")

    ((conversation_id, _),) = conversations_on(dataset)
    talk = agv.Conversation(dataset, conversation_id)
    assert talk.state == "interrupted"
    assert talk.resume().state == "done"
    assert dataset.values(LABELS, unwind=True) == SWAPPED
    assert agv.versions(dataset)[-1].message == "Swapped"

    talk.say("undo that").approve()
    assert dataset.values(LABELS, unwind=True) == BEFORE
