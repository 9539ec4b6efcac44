"""What the guard sends to the browser as a download, and what it does not."""

import io
import os
import tracemalloc
from datetime import UTC, datetime
from urllib.parse import unquote
from zipfile import ZipFile

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import agenticvision as agv
from agenticvision.engine.downloads import backup_url, download_url, suggested_destination
from agenticvision.server.guard import Guard
from agenticvision.server.logins import TokenLogin
from agenticvision.server.zips import zipped
from agenticvision.storage.models import Card, register
from agenticvision.storage.projects import current_project

ORIGIN = "http://localhost:5151"


def client_for(token):
    guard = Guard(PlainTextResponse("FiftyOne"), TokenLogin(5151), [ORIGIN])
    return TestClient(guard, ORIGIN, headers={"Authorization": f"Bearer {token}"})


def files_in(reply):
    archive = ZipFile(io.BytesIO(reply.content))
    return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


@pytest.fixture
def data(name, tmp_path, monkeypatch):
    (folder := tmp_path / "data").mkdir()
    monkeypatch.setenv("AGV_DATA_DIRS", str(folder))
    monkeypatch.setenv("AGV_CONFINED", "true")
    return folder


@pytest.fixture
def member(data):
    return client_for(agv.issue_token("bob"))


def test_a_folder_comes_as_a_zip_without_what_may_not_be_read(member, data, tmp_path):
    folder = data / '港口 "1"'
    (folder / "images").mkdir(parents=True)
    (folder / "images" / "größe.jpg").write_bytes(b"pixels")
    os.utime(folder / "images" / "größe.jpg", (0, 0))
    (folder / ".env").write_text("hidden")
    (tmp_path / "secret.txt").write_text("private")
    (folder / "out.txt").symlink_to(tmp_path / "secret.txt")
    (folder / "up").symlink_to(tmp_path)
    (folder / "circle").symlink_to(folder)
    (folder / "in.jpg").symlink_to(folder / "images" / "größe.jpg")
    os.mkfifo(folder / "pipe")

    reply = member.get(download_url(folder))

    assert unquote(reply.headers["content-disposition"]).endswith('港口 "1".zip')
    assert files_in(reply) == {
        '港口 "1"/images/größe.jpg': b"pixels",
        '港口 "1"/in.jpg': b"pixels",
    }


def test_a_file_is_saved_and_never_shown(member, data):
    report = suggested_destination("a/../<b>", ".html")
    report.parent.mkdir(parents=True)
    report.write_text("<script></script>")

    reply = member.get(download_url(report))

    assert reply.text == "<script></script>"
    assert reply.headers["content-disposition"].startswith("attachment; filename*=utf-8''a-b-")
    assert client_for("wrong").get(download_url(report)).status_code == 401


def test_nothing_outside_the_data_folders_is_sent(member, data, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private")
    (data / "link").symlink_to(tmp_path)
    (data / ".env").touch()
    home = current_project().folder.parent.parent
    outside = [secret, data / ".." / secret.name, data / "link" / secret.name, data / "link"]
    outside += [data / ".env", home, home / "team.json", current_project().folder, "", "a", "/\0"]

    for path in outside:
        assert member.get("/download", params={"path": str(path)}).status_code == 403, path
    assert download_url(secret) is None
    for missing in ("gone", "x" * 300):
        assert member.get(download_url(data / missing)).status_code == 404


def test_a_model_is_sent_by_its_number(member, tmp_path):
    (trained := tmp_path / "trained").mkdir()
    (trained / "model.pt").write_bytes(b"weights")
    facts = {"dataset": "a", "data_version": 1, "classes": [], "parameters": {}, "scores": {}}
    card = Card(**facts, created_at=datetime.now(UTC), package_version="0", job="a")
    model = register(trained, card, [])

    assert files_in(member.get(download_url(model)))["default-model-1/model.pt"] == b"weights"
    for project, number in (("default", ".."), ("default", "2"), ("default", ""), ("..", "1")):
        reply = member.get("/download/model", params={"project": project, "number": number})
        assert reply.status_code == 404


def test_a_backup_is_sent_to_administrators_only(member):
    project = current_project()
    project.backup.parent.mkdir()
    project.backup.write_bytes(b"archive")
    administrator = client_for(agv.issue_token("ann", admin=True))

    assert administrator.get(backup_url(project)).content == b"archive"
    assert member.get(backup_url(project)).status_code == 403
    assert member.get("/download", params={"path": str(project.backup)}).status_code == 403


def test_a_zip_takes_little_memory(tmp_path):
    with (tmp_path / "large.mp4").open("wb") as file:
        file.truncate(200_000_000)

    tracemalloc.start()
    size = sum(map(len, zipped(tmp_path, "set", lambda path: True)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert size > 200_000_000 and peak < 20_000_000
