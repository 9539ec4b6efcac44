"""A real SIGKILL before each database write in turn."""

import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count

import fiftyone as fo
import pytest
from bson import ObjectId

import agenticvision as agv
from agenticvision.storage.database import collection
from support import doomed
from support.clips import write_clip


def was_killed(write, *arguments):
    command = [sys.executable, doomed.__file__, write, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return bool(done.returncode)


def notes(dataset):
    """Loads every sample, as the App would."""
    dataset.reload()
    return [(sample.to_dict().get("old"), sample.to_dict().get("new")) for sample in dataset]


@pytest.mark.slow
def test_a_killed_checkout_keeps_both_states(dataset):
    dataset.set_values("old", ["a", "b", "c"])
    earlier = notes(dataset)
    agv.commit(dataset, "Old")
    for write in count(1):
        dataset.delete_sample_field("old")
        dataset.set_values("new", [f"unsaved {write}"] * 3)
        unsaved, saved = notes(dataset), agv.versions(dataset)
        killed = was_killed(write, "checkout", dataset.name, 1)
        if notes(dataset) != unsaved:
            assert notes(dataset) == earlier
            agv.checkout(dataset, agv.versions(dataset)[len(saved)].number)
            assert notes(dataset) == unsaved
        agv.checkout(dataset, 1)
        assert notes(dataset) == earlier
        if not killed:
            break
    assert write > 6


@pytest.mark.slow
def test_a_killed_commit_leaves_no_half_version(dataset):
    for write in count(1):
        if not was_killed(write, "commit", dataset.name, "Safe"):
            break
    assert write > 3
    for version in agv.versions(dataset):
        assert str(agv.diff(dataset, version.number)) == "0 added, 0 removed, 0 changed."


@pytest.mark.slow
def test_a_killed_ingest_is_finished_by_the_next(name, folder):
    write_clip(folder / "pier.mp4")
    (folder / "classes.txt").write_text("boat\n")
    (folder / "hazy.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    for write in count(1, 2):
        killed = was_killed(write, "ingest", folder, "--dataset", name)
        if fo.dataset_exists(name):
            fo.load_dataset(name).reload()
        dataset = agv.ingest(folder, name).dataset
        assert len(dataset) == 3 + 5
        assert dataset.count_values("ground_truth.detections.label") == {"boat": 1}
        dataset.delete()
        if not killed:
            break
    assert write > 5


def test_copies_that_no_version_owns_are_dropped_after_a_day(dataset):
    long_ago = ObjectId.from_datetime(datetime.now(UTC) - timedelta(days=2))
    abandoned, recent = (collection(f"agv.snapshots.{key}") for key in (long_ago, ObjectId()))
    for each in (abandoned, recent):
        each.insert_one({})
    agv.commit(dataset, "Tidy")
    assert (abandoned.count_documents({}), recent.count_documents({})) == (0, 1)
    recent.drop()
