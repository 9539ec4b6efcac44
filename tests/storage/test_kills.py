"""A real SIGKILL before each database write in turn."""

from itertools import count

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.engine.run_log import require_whole_state
from support.clips import write_clip
from support.doomed import killed_before_write


def notes(dataset):
    """Loads every sample, as the App would."""
    dataset.reload()
    return [(sample.to_dict().get("old"), sample.to_dict().get("new")) for sample in dataset]


@pytest.mark.slow
def test_a_killed_checkout_keeps_both_states_and_goes_the_same_way_again(dataset):
    agv.commit(dataset, "Too far back")
    dataset.set_values("old", ["a", "b", "c"])
    earlier = notes(dataset)
    agv.commit(dataset, "Old")

    for write in count(4, 2):
        dataset.delete_sample_field("old")
        dataset.set_values("new", [f"unsaved {write}"] * 3)
        unsaved = notes(dataset)
        version_count = len(agv.versions(dataset))
        run_count = len(agv.runs(dataset))

        killed_before_write(write, "checkout", dataset.name, -1)
        if [run.status for run in agv.runs(dataset)[run_count:]] == ["done"]:
            break
        if notes(dataset) != unsaved:
            with pytest.raises(agv.ConflictError, match="checkout stopped halfway"):
                require_whole_state(dataset)

        assert agv.checkout(dataset, -1).message == "Old"
        assert notes(dataset) == earlier
        require_whole_state(dataset)

        agv.checkout(dataset, agv.versions(dataset)[version_count].number)
        assert notes(dataset) == unsaved
        agv.checkout(dataset, 2)

    assert notes(dataset) == earlier
    assert write > 15


@pytest.mark.slow
def test_a_killed_commit_leaves_no_half_version(dataset):
    for write in count(1):
        dataset.set_values("new", [f"try {write}"] * 3)
        saved = agv.versions(dataset)
        killed = killed_before_write(write, "commit", dataset.name, "Safe")
        for version in agv.versions(dataset)[len(saved) :]:
            assert str(agv.diff(dataset, version.number)) == "0 added, 0 removed, 0 changed."
        if not killed:
            break

    numbers = [version.number for version in agv.versions(dataset)]
    assert write > 5
    assert len(set(numbers)) == len(numbers) > 0


@pytest.mark.slow
def test_a_killed_ingest_is_finished_by_the_next(name, folder):
    write_clip(folder / "pier.mp4")
    (folder / "classes.txt").write_text("boat\n")
    (folder / "hazy.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    for write in count(1, 2):
        killed = killed_before_write(write, "ingest", folder, name)
        if fo.dataset_exists(name):
            fo.load_dataset(name).reload()
        dataset = agv.ingest(folder, name).dataset
        assert len(dataset) == 3 + 5
        assert dataset.count_values("ground_truth.detections.label") == {"boat": 1}
        dataset.delete()
        if not killed:
            break
    assert write > 5
