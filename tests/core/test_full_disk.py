"""A full disk is named as such and costs nothing, on a real file system of a few megabytes."""

import base64
import os
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing, suppress

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.core.errors import as_sentence
from agenticvision.core.files import atomic_path
from agenticvision.core.full_disk import explaining_full_disk
from agenticvision.panels.upload import receive
from agenticvision.storage.mongodb import install_mongodb
from agenticvision.storage.projects import all_projects
from support.processes import AGV, free_port, wait_for_port


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self, leaving=0):
        filler = self.folder / "filler"
        with filler.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(2**20))
        os.truncate(filler, filler.stat().st_size - leaving)

    def make_room(self):
        (self.folder / "filler").unlink()

    def files(self):
        return {path for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def disk(tmp_path, request, monkeypatch):
    """It fills up midway, as it does when something else writes too: no estimate foresees it."""
    folder = tmp_path / "small"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={getattr(request, 'param', 16)}m", "none", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")

    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(9e12, 0, 9e12))
    yield SmallDisk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def home(disk, name, monkeypatch):
    monkeypatch.setenv("AGV_HOME", str(disk.folder / "home"))
    return disk


def fails_for_room(disk, work):
    with pytest.raises(agv.DiskFullError, match=f"^The disk that holds {disk.folder}.* is full"):
        work()
    assert not list(disk.folder.rglob(".*.partial"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's full device")
def test_the_cause_is_found_behind_another_error():
    def write():
        try:
            with open("/dev/full", "wb", buffering=0) as file:
                file.write(b"pixels")
        except OSError as error:
            raise ValueError("the file is damaged") from error

    with pytest.raises(ValueError, match="damaged") as wrapped:
        write()
    assert "is full" in as_sentence(wrapped.value)
    with pytest.raises(agv.DiskFullError), explaining_full_disk():
        write()


def test_other_errors_stay_what_they_are(tmp_path):
    with pytest.raises(sqlite3.OperationalError), explaining_full_disk(tmp_path):
        sqlite3.connect(":memory:").execute("SELECT * FROM nothing")
    with pytest.raises(FileNotFoundError), explaining_full_disk(tmp_path):
        (tmp_path / "No space left on device").read_bytes()


def test_libraries_that_drop_the_reason(disk):
    def save_array():
        with atomic_path(disk.folder / "a.npy") as partial, partial.open("wb") as file:
            np.save(file, np.zeros(10**6))

    def open_log():
        with explaining_full_disk(disk.folder), closing(sqlite3.connect(path)) as database:
            database.execute("INSERT INTO moves VALUES (1)")

    path = disk.folder / "a.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE moves (move);")
    disk.fill(leaving=8192)
    fails_for_room(disk, save_array)
    fails_for_room(disk, open_log)


def test_an_upload_can_be_dropped_again(home):
    piece = {"name": "a.jpg", "size": 10**6, "offset": 0, "data": base64.b64encode(bytes(10**6))}
    home.fill(leaving=100_000)
    fails_for_room(home, lambda: receive(None, "upload", [piece]))

    home.make_room()
    assert os.path.getsize(f"{receive(None, 'upload', [piece])}/a.jpg") == 10**6


@pytest.mark.slow
def test_a_backup_or_an_export_leaves_nothing(disk, dataset):
    agv.create_project("Harbour")
    agv.add_to_project(dataset, "Harbour")
    disk.fill(leaving=100_000)

    fails_for_room(disk, lambda: agv.back_up("Harbour", disk.folder / "harbour.zip"))
    for format in ("coco", "yolo", "voc", "fiftyone"):
        arguments = dataset, disk.folder / "set", format
        fails_for_room(disk, lambda given=arguments: agv.export(*given, include=["unlabelled"]))
    assert disk.files() == {disk.folder / "filler"}


@pytest.mark.slow
def test_a_sound_backup_is_restored_once_there_is_room(disk, dataset, tmp_path, monkeypatch):
    agv.create_project("Harbour")
    agv.add_to_project(dataset, "Harbour")
    agv.find_duplicates(dataset)  # For vectors, which SQLite writes last.
    archive = agv.back_up("Harbour", tmp_path / "harbour.zip").path
    with zipfile.ZipFile(archive) as opened:
        size = sum(member.file_size for member in opened.infolist())

    monkeypatch.setenv("AGV_HOME", str(disk.folder / "home"))
    agv.projects()  # It sets the new home up.
    for room in (0, size // 2, size + 20_000):
        disk.fill(leaving=room)
        fails_for_room(disk, lambda: agv.restore_backup(archive, "Twin", "-twin"))
        assert "Twin" not in [project.manifest.name for project in all_projects()]

    disk.make_room()
    assert agv.restore_backup(archive, "Twin", "-twin").images == 3
    agv.delete_project("Twin", with_datasets=True)


@pytest.mark.slow
def test_an_archive_is_not_taken_for_damaged(home, name, folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", "zip", folder)
    home.fill(leaving=100_000)
    fails_for_room(home, lambda: agv.ingest(archive, name))

    home.make_room()
    assert len(agv.ingest(archive, name).dataset) == 3


@pytest.mark.slow
def test_steps_that_write_images_stop_and_go_on_later(home, dataset):
    def restore():
        return agv.restore(dataset.match({"filepath": {"$regex": "hazy"}}))

    def augment():
        return agv.augment(dataset.limit(3), ["HorizontalFlip"], copies=1, include=["unlabelled"])

    agv.tag_degradations(dataset)
    for work, count in ((restore, 1), (augment, 3)):
        home.fill(leaving=20_000)
        fails_for_room(home, work)
        home.make_room()
        report = work()
        assert (report.processed, report.skipped) == (count, [])


@pytest.mark.slow
@pytest.mark.parametrize("disk", [400], indirect=True)
def test_the_databases_own_disk(disk, folder):
    port = free_port()
    options = ["--dbpath", disk.folder, "--port", str(port), "--bind_ip", "127.0.0.1"]
    command = [install_mongodb(), *options, "--nounixsocket"]
    variables = os.environ | {"FIFTYONE_DATABASE_URI": f"mongodb://127.0.0.1:{port}"}

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for_port(port, server)
            ingest = [*AGV, "ingest", folder, "harbour"]
            done = subprocess.run(ingest, env=variables, capture_output=True, text=True)
        finally:
            server.kill()
    assert "The disk that holds the database is full" in done.stderr
