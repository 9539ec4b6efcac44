"""Requests that tell `ingest` of cameras, times and parts of videos."""

import pytest

from agenticvision.assistant.planning.builtin.planner import draft
from agenticvision.assistant.plans import Situation
from agenticvision.assistant.selection.inventory import Inventory

pytestmark = pytest.mark.slow

KNOWN = Inventory(classes=["car"], cameras=["cam01"], batches=["first"], tags=["train"])
PATTERN = "{camera}/%Y-%m-%d/%H%M%S.mp4"


@pytest.mark.parametrize(
    ("request_", "params"),
    [
        (f"ingest /data/rec with the pattern {PATTERN}", {"pattern": PATTERN}),
        (f"import /data/rec, files are named like '{PATTERN}'", {"pattern": PATTERN}),
        (
            f"load /data/rec pattern={PATTERN} timezone=Europe/London",
            {"pattern": PATTERN, "timezone": "Europe/London"},
        ),
        ("add /data/rec, the times are in New York time", {"timezone": "America/New_York"}),
        ("pull in /data/rec, timestamps are Europe/Berlin", {"timezone": "Europe/Berlin"}),
        ("import /data/rec as whole videos in UTC+2", {"timezone": "+02:00", "videos": "whole"}),
        ("ingest /data/rec using the manifest /data/list.csv", {"manifest": "/data/list.csv"}),
        ("import /data/rec with cameras and times from log.csv", {"manifest": "log.csv"}),
        ("ingest /data/rec from 1:30 to 2:00 at 5 fps", {"start": "1:30", "end": "2:00", "fps": 5}),
        ("import /data/rec between 2 and 5 minutes", {"start": 120, "end": 300}),
        ("load the first 30 seconds of each video in /data/rec", {"end": 30}),
        ("import /data/rec, skipping the first minute", {"start": 60}),
        ("ingest /data/rec, only the first 10s", {"end": 10}),
        ("add /data/rec start=10 end=20", {"start": "10", "end": "20"}),
        ("import /data/rec at 2 fps", {"fps": 2}),
    ],
)
def test_a_request_gives_ingest_its_values(request_, params):
    (step,) = draft(request_, Situation(inventory=KNOWN)).steps
    assert (step.action, step.params) == ("ingest", {"source": "/data/rec", **params})
