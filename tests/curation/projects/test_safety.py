"""Backups and clean-ups under kills, and with more than one database."""

import os
import shutil
import signal
from itertools import chain, count

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.core.files import atomic_path
from agenticvision.core.settings import settings
from agenticvision.storage.database import collection
from agenticvision.storage.homes import marks_folder
from agenticvision.storage.pages import PageStore
from agenticvision.storage.projects import current_project, project_named
from agenticvision.storage.version_store import forget_deleted_datasets
from releases.make_backup import AUTHOR
from releases.test_format_1 import CONTENTS, RELEASE
from support.doomed import die_while_writing, in_new_process, killed_before_write
from support.processes import AGV, run

BACKUP = RELEASE / "backup.zip"


def old_frame(name):
    path = current_project().frames / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"pixels")
    os.utime(path, (0, 0))
    return path


def database_contents():
    """How many documents each collection has, less those that stay when a dataset is deleted."""
    database = collection("datasets").database
    names = set(database.list_collection_names()) - {"agv.members", "agv.locks"}
    counts = {name: database[name].count_documents({}) for name in names}
    return {name: number for name, number in counts.items() if number}


@pytest.mark.slow
def test_a_killed_restore_is_finished_by_the_next_and_leaves_nothing_else(name):
    forget_deleted_datasets()
    before = database_contents()
    for write in chain(range(1, 32, 5), count(32)):  # Each of the last ones publishes something.
        killed = killed_before_write(write, "restore_backup", BACKUP)
        if killed:
            agv.restore_backup(BACKUP)

        project = project_named("Pinned")
        assert {path.name for path in project.folder.parent.iterdir()} == {"default", project.id}
        assert project.dataset_names() == ["pinned"]
        assert agv.commit("pinned", "The next").number == 4
        assert [version.number for version in agv.versions("pinned")] == [1, 2, 3, 4]
        assert agv.diff("pinned", 3).changed == []

        agv.delete_project("Pinned", with_datasets=True)
        shutil.rmtree(project.folder)
        assert database_contents() == before
        if not killed:
            break
    assert write > 30


@pytest.mark.slow
def test_cleaning_up_undoes_a_killed_restore(name):
    agv.clean_up(apply=True)
    before = database_contents()
    assert killed_before_write(20, "restore_backup", BACKUP)
    assert database_contents() != before

    agv.clean_up(apply=True)
    assert database_contents() == before
    assert [path.name for path in (settings().home / "projects").iterdir()] == ["default"]


@pytest.mark.slow
def test_conversations_survive_a_suffix_and_a_second_backup(name, tmp_path, monkeypatch):
    monkeypatch.setenv("AGV_USER", AUTHOR)
    agv.restore_backup(BACKUP)
    archive = agv.back_up("Pinned", tmp_path / "again.zip").path
    agv.restore_backup(archive, "Twin", "-twin")
    try:
        assert agv.Conversation("pinned-twin", CONTENTS["conversation"]).approve().state == "done"
        labels = "ground_truth.detections.label"
        assert fo.load_dataset("pinned-twin").distinct(labels) == ["boat", "float"]
        assert fo.load_dataset("pinned").distinct(labels) == ["boat", "buoy"]

        agv.checkout("pinned-twin", 1)
        media = str(project_named("Twin").backed_up)
        paths = fo.load_dataset("pinned-twin").values("filepath")
        assert all(path.startswith(media) and os.path.exists(path) for path in paths)
    finally:
        agv.delete_project("Twin", with_datasets=True)
        agv.delete_project("Pinned", with_datasets=True)


@pytest.mark.slow
def test_a_second_database_may_not_clean_up_the_first_ones_home(dataset, name):
    frame = old_frame("a.jpg")
    dataset.add_sample(fo.Sample(frame))
    agv.commit(dataset, "With a frame")

    second = os.environ | {"FIFTYONE_DATABASE_NAME": f"second-{name}"}
    with pytest.raises(AssertionError, match="Another database uses this AGV_HOME"):
        run(*AGV, "clean_up", "--apply", env=second)

    assert frame.exists()
    assert agv.clean_up(apply=True).applied


def test_files_of_unknown_owners_stay_in_a_home_that_the_release_left(dataset):
    ours, theirs = old_frame("ours.jpg"), old_frame("theirs.jpg")
    shutil.rmtree(marks_folder())
    dataset.add_sample(fo.Sample(ours))
    agv.commit(dataset, "This marks the home, and proves nothing of its past")

    assert "apply would be refused" in str(agv.clean_up())
    with pytest.raises(agv.ConflictError, match=r"knows nothing of 1 file .*theirs"):
        agv.clean_up(apply=True)
    assert theirs.exists()

    (marks_folder() / "unknown.txt").unlink()
    assert agv.clean_up(apply=True).files == [str(theirs)]


def test_an_unmarked_home_is_cleaned_up_if_this_database_knows_its_files(dataset):
    frame = old_frame("ours.jpg")
    shutil.rmtree(marks_folder())
    sample_id = dataset.add_sample(fo.Sample(frame))
    agv.commit(dataset, "With a frame")
    dataset.delete_samples(sample_id)
    agv.commit(dataset, "Without")

    assert agv.clean_up(0, named=True, apply=True).files == [str(frame)]


def test_the_dry_run_reads_no_more_for_more_versions(dataset, monkeypatch):
    reads = []
    read = PageStore.read
    monkeypatch.setattr(PageStore, "read", lambda *given: reads.append(given) or read(*given))

    def reads_of_a_dry_run():
        reads.clear()
        agv.clean_up()
        return len(reads)

    agv.commit(dataset, "First")
    with_one_version = reads_of_a_dry_run()
    for tag in "abcde":
        dataset.tag_samples(tag)
        agv.commit(dataset, tag)
    assert reads_of_a_dry_run() == with_one_version > 0


@pytest.mark.slow
def test_no_kill_leaves_a_partial_file_for_good(name, tmp_path):
    rewritten, forsaken, ours = tmp_path / "a", tmp_path / "b", current_project().uploads / "c"
    for folder in (rewritten, forsaken, ours):
        assert in_new_process(die_while_writing, folder / "export") == -signal.SIGKILL
        assert len(list(folder.glob(".*.partial"))) == 1

    with atomic_path(rewritten / "another") as being_written:
        being_written.write_bytes(b"whole")
        assert list(rewritten.iterdir()) == [being_written]
        agv.clean_up(apply=True)

    assert [path.name for path in rewritten.iterdir()] == ["another"]
    assert [*forsaken.iterdir(), *ours.iterdir()] == []
