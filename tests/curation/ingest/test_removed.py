"""A sample that was deleted stays out when its file is delivered again."""

import shutil
from pathlib import Path
from unittest.mock import patch

import fiftyone as fo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import agenticvision as agv
from agenticvision.curation.ingest.intake import Intake
from agenticvision.storage.database import collection, dataset_id
from agenticvision.storage.version_store import ARRIVALS, VERSIONS
from support.clips import numbered, write_clip
from support.deliveries import BLANK, write
from support.photos import save

pytestmark = pytest.mark.slow


def add_files(folder, names):
    for letter in names:
        save(folder / f"{letter}.png", BLANK + ord(letter))
    return folder


@pytest.fixture
def abc(tmp_path):
    return add_files(tmp_path / "abc", "abc")


def stems(dataset):
    return "".join(sorted(Path(path).stem for path in dataset.values("filepath")))


def called(dataset, stem):
    return dataset.match(fo.ViewField("filepath").ends_with(f"/{stem}.png"))


def as_the_release_left_it(dataset):
    """The release kept neither lists of arrivals nor the parents of versions."""
    ours = {"dataset_id": dataset_id(dataset)}
    collection(ARRIVALS).delete_many(ours)
    collection(VERSIONS).update_many(ours, {"$unset": {"parent": "", "arrivals": ""}})


def test_a_sample_deleted_by_hand_stays_out_until_it_is_asked_for(name, abc):
    dataset = agv.ingest(abc, name).dataset
    dataset.delete_samples(called(dataset, "b"))

    report = agv.ingest(abc, name)
    assert (report.added, report.stayed_out, report.unchanged, stems(dataset)) == (0, 1, 2, "ac")
    assert "include_removed" in str(report)
    assert agv.versions(dataset) == []

    moved = abc.rename(abc.with_name("moved"))
    (moved / "b.png").rename(moved / "renamed.png")
    assert (agv.ingest(moved, name).stayed_out, stems(dataset)) == (1, "ac")

    assert agv.ingest(moved, name, include_removed=True).added == 1
    assert agv.ingest(moved, name).unchanged == 3


def test_a_new_picture_under_a_deleted_name_comes_in(name, abc):
    dataset = agv.ingest(abc, name).dataset
    dataset.delete_samples(called(dataset, "b"))
    save(abc / "b.png", BLANK + 1)
    assert agv.ingest(abc, name).added == 1


def test_a_removed_duplicate_does_not_bar_its_twin(name, tmp_path):
    for part, label in (("kept", 0), ("twins", 1)):
        add_files(tmp_path / "set" / part, "a")
        write(tmp_path / "set" / part / "a.txt", f"{label} 0.5 0.5 0.2 0.2")
    dataset = agv.ingest(tmp_path / "set", name).dataset
    agv.remove_samples(dataset.skip(1))

    alone = agv.ingest(tmp_path / "set" / "twins", name)
    assert (alone.stayed_out, alone.conflicts) == (1, 0)

    moved = (tmp_path / "set").rename(tmp_path / "moved")
    report = agv.ingest(moved, name)
    assert (report.moved, report.stayed_out, report.conflicts) == (1, 1, 0)
    assert dataset.values("filepath") == [str(moved / "kept" / "a.png")]


def test_frames_pages_and_archived_images_stay_out(name, tmp_path):
    source = write_clip(tmp_path / "source" / "a.mp4").parent
    Image.fromarray(numbered(5)).save(source / "a.pdf")
    shutil.make_archive(source / "images", "zip", add_files(tmp_path / "packed", "ab"))
    dataset = agv.ingest(source, name).dataset
    count = len(dataset)
    for field in ("timestamp", "page"):
        dataset.delete_samples(dataset.exists(field).first())
    dataset.delete_samples(called(dataset, "b"))

    shutil.make_archive(source / "images", "zip", add_files(tmp_path / "packed", "c"))
    report = agv.ingest(source.rename(tmp_path / "moved"), name)
    assert (report.added, report.stayed_out, len(dataset)) == (1, 3, count - 2)
    assert agv.ingest(tmp_path / "moved", name, include_removed=True).added == 3


def test_a_dataset_made_with_fiftyone_remembers_too(name, abc):
    dataset = fo.Dataset.from_images_dir(str(add_files(abc, "d")), name=name, progress=False)
    agv.remove_samples(called(dataset, "a"))
    assert agv.ingest(abc, name).saved_version is None

    dataset.delete_samples(called(dataset, "b"))
    assert (agv.ingest(abc, name).stayed_out, stems(dataset)) == (2, "cd")


def test_the_versions_of_the_release_tell_deletions_from_undone_ingests(name, abc):
    dataset = agv.ingest(abc, name).dataset
    agv.commit(dataset, "Three")
    dataset.delete_samples(called(dataset, "a"))
    before = agv.commit(dataset, "Two").number
    agv.ingest(add_files(abc, "d"), name)
    agv.checkout(dataset, before)
    agv.commit(dataset, "Two again")
    dataset.delete_samples(called(dataset, "b"))
    as_the_release_left_it(dataset)

    assert (agv.ingest(abc, name).stayed_out, stems(dataset)) == (2, "cd")


def test_an_emptied_dataset_starts_over(name, abc, tmp_path):
    other = add_files(tmp_path / "other", "x")
    dataset = agv.ingest([abc, other], name).dataset
    agv.remove_samples(called(dataset, "a"))
    dataset.clear()

    assert (agv.ingest(abc, name).added, agv.ingest(other, name).added) == (3, 1)


def test_a_stopped_ingest_bars_nothing(name, abc):
    dataset = agv.ingest(abc / "a.png", name).dataset
    stopping = patch.object(Intake, "add_batch", side_effect=KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt), stopping:
        agv.ingest(abc, name)
    assert (agv.ingest(abc, name).stayed_out, stems(dataset)) == (0, "abc")


def test_a_backup_remembers_what_was_deleted(name, abc, tmp_path):
    agv.create_project("Kept")
    with agv.use_project("Kept"):
        dataset = agv.ingest(abc, name).dataset
    dataset.delete_samples(called(dataset, "b"))

    agv.back_up("Kept", tmp_path / "backup.zip")
    agv.restore_backup(tmp_path / "backup.zip", name="Restored", suffix="-restored")
    report = agv.ingest(abc, f"{name}-restored")
    report.dataset.delete()
    assert (report.added, report.stayed_out) == (0, 1)


ACTIONS = st.tuples(st.sampled_from(["ingest", "delete", "commit", "checkout"]), st.integers(0, 11))


@settings(max_examples=8)
@given(st.lists(ACTIONS, min_size=5, max_size=9))
def test_checkouts_undo_deletions_and_ingests_alike(database, tmp_path_factory, actions):
    folder = add_files(tmp_path_factory.mktemp("files"), "abcz")
    dataset = agv.ingest(folder / "z.png", fo.Dataset()).dataset
    held, barred = {"z"}, set()
    saved = {}

    for action, number in actions:
        letter = "abc"[number % 3]
        if action == "ingest":
            agv.ingest(folder / f"{letter}.png", dataset)
            held = held | ({letter} - barred)
        elif action == "delete" and letter in held:
            dataset.delete_samples(called(dataset, letter))
            held, barred = held - {letter}, barred | {letter}
        elif action == "commit":
            saved[agv.commit(dataset, "State").number] = held, barred
        elif action == "checkout" and saved:
            version = sorted(saved)[number % len(saved)]
            agv.checkout(dataset, version)
            held, barred = saved[version]

    agv.ingest(folder, dataset)
    assert set(stems(dataset)) == set("abcz") - barred
    dataset.delete()
