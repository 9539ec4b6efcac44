"""A database that the release of format 1 wrote is brought up to date where it is."""

from datetime import UTC, datetime, timedelta
from itertools import count
from zipfile import ZipFile

import bson
import fiftyone as fo
import pytest
from bson import ObjectId

import agenticvision as agv
from agenticvision.storage.database import collection
from agenticvision.storage.history import History
from agenticvision.storage.version_store import VERSIONS, forget_deleted_datasets
from releases.test_format_1 import CONTENTS, RELEASE, as_stored
from support.doomed import killed_before_write


def write_released_database():
    """The pinned backup holds the release's documents exactly as they were in its database."""
    with ZipFile(RELEASE / "backup.zip") as archive:
        for member in archive.namelist():
            group, _, name = member.removesuffix(".bson").rpartition("/")
            if group.startswith("database/") and not group.endswith("indexes"):
                target = collection("datasets" if name == "dataset" else name)
                for document in bson.decode_all(archive.read(member)):
                    target.insert_one(document)
    return fo.load_dataset("pinned")


def delete_released_database():
    fo.delete_dataset("pinned")
    forget_deleted_datasets()


def full_copies():
    names = collection(VERSIONS).database.list_collection_names()
    return sorted(name for name in names if name.startswith("agv.snapshots."))


@pytest.fixture
def released(name):
    yield write_released_database()
    delete_released_database()


@pytest.mark.slow
def test_every_version_is_migrated_and_can_be_gone_back_to(released):
    listed = agv.versions(released)
    for number, held in CONTENTS["versions"].items():
        agv.checkout(released, int(number))
        assert as_stored(released) == {"classes": held["classes"], "samples": held["samples"]}

    assert agv.versions(released) == listed
    assert full_copies() == []
    assert agv.checkout(released, -1).number == 2
    assert agv.commit(released, "The next").number == 4


def test_a_version_whose_copy_is_missing_is_an_error_and_the_others_open(released):
    collection(full_copies()[0]).drop()
    with pytest.raises(agv.StorageError, match="Version 1 of pinned cannot be read"):
        agv.checkout(released, 1)

    assert as_stored(released) == CONTENTS["present"]
    assert len(agv.diff(released, 2, 3).boxes.added) == 1


@pytest.mark.slow
def test_a_killed_migration_goes_on(name):
    for write in count(2, 3):  # Each version takes four writes, so this meets each kind.
        dataset = write_released_database()
        try:
            killed = killed_before_write(write, "diff", "pinned", 1)
            for number, held in CONTENTS["versions"].items():
                with History(dataset).opened(int(number), dataset) as earlier:
                    assert earlier.values("id") == list(held["samples"])
            assert len(agv.diff(dataset, 2, 3).changed) == 1
            assert agv.diff(dataset, 3).changed == []
            assert full_copies() == []
        finally:
            delete_released_database()
        if not killed:
            break
    assert write > 12


def test_copies_that_killed_commits_left_are_cleaned_up_after_a_day(name):
    long_ago = ObjectId.from_datetime(datetime.now(UTC) - timedelta(days=2))
    abandoned, recent = (collection(f"agv.snapshots.{key}") for key in (long_ago, ObjectId()))
    abandoned.insert_one({})
    recent.insert_one({})

    agv.clean_up(apply=True)
    assert full_copies() == [recent.name]
    recent.drop()
