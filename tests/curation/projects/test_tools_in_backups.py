"""Added tools travel with a backup, and wait for an administrator on a team's server."""

import json
import shutil
import sys

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.core.grants import set_team_folders
from agenticvision.curation.restoration.tool_registry import Toolbox
from agenticvision.storage.projects import project_named
from support.models import build_upscaler

PIXELS = np.full((16, 16, 3), 10, np.uint8)
SERVER = {"name": "tides", "target": "python tides.py", "tools": []}


@pytest.fixture
def tools_folder(name, tmp_path):
    """The project Harbour has two tools from a file that leaves a mark whenever it is run."""
    folder = tmp_path / "my tools"
    folder.mkdir()
    (folder / "mine.py").write_text(
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "def invert(pixels): return 255 - pixels\n"
        "def double(pixels): return 2 * pixels\n"
    )
    agv.create_project("Harbour")
    with agv.use_project("Harbour"):
        for function in ("invert", "double"):
            agv.add_tool(function, "noise", f"{folder}/mine.py:{function}")
    (tmp_path / "ran").unlink()
    return folder


def tools_of(project):
    return {tool.name: tool for tool in Toolbox(project_named(project)).all()}


@pytest.mark.slow
def test_tools_work_on_another_machine_and_on_the_next(tools_folder, tmp_path, monkeypatch):
    (tools_folder / "harbour_filters.py").write_text("def halve(pixels): return pixels // 2\n")
    monkeypatch.syspath_prepend(tools_folder)
    with agv.use_project("Harbour"):
        agv.add_tool("up", "low_resolution", build_upscaler(tools_folder / "up.pth"))
        agv.add_tool("halve", "noise", "harbour_filters:halve")
        agv.add_tool("flip", "noise", "numpy:flipud")
    del sys.modules["harbour_filters"]

    old_folder = tools_folder
    for machine in ("second", "third"):
        backup = agv.back_up("Harbour", tmp_path / f"{machine}.zip")
        shutil.rmtree(old_folder)
        monkeypatch.setenv("AGV_HOME", str(old_folder := tmp_path / machine))
        restored = agv.restore_backup(backup.path)

        tools = tools_of("Harbour")
        results = [tools[name](PIXELS)[0, 0, 0] for name in ("invert", "double", "halve", "flip")]
        assert results == [245, 20, 5, 10]
        assert tools["up"](PIXELS).shape == (64, 64, 3)
        assert (len(restored.in_use), restored.held_back, backup.missing) == (5, [], [])
        assert "code that steps will run: the tool invert" in str(restored)


def test_a_teams_server_runs_nothing_until_it_is_trusted(tools_folder, tmp_path, monkeypatch):
    servers = project_named("Harbour").servers
    servers.parent.mkdir()
    servers.write_text(json.dumps({"format": 1, "servers": {"tides": SERVER}}))
    backup = agv.back_up("Harbour", tmp_path / "harbour.zip")
    shutil.rmtree(tools_folder)

    monkeypatch.setenv("AGV_HOME", str(tmp_path / "server"))
    set_team_folders([tmp_path / "footage"])
    restored = agv.restore_backup(backup.path)
    assert (restored.in_use, len(restored.held_back)) == ([], 3)
    assert "agv trust_tools Harbour" in str(restored)
    assert "invert" not in tools_of("Harbour") and not (tmp_path / "ran").exists()
    assert not project_named("Harbour").servers.exists()

    with monkeypatch.context() as member:
        member.setenv("AGV_ROLE", "member")
        with pytest.raises(agv.AccessError):
            agv.trust_tools("Harbour")

    assert "the MCP server tides" in agv.trust_tools("Harbour")
    assert tools_of("Harbour")["invert"](PIXELS).max() == 245
    assert json.loads(project_named("Harbour").servers.read_text())["servers"] == {"tides": SERVER}


def test_a_tools_file_that_is_gone_is_listed(tools_folder, tmp_path):
    shutil.rmtree(tools_folder)
    assert agv.back_up("Harbour", tmp_path / "a.zip").missing == [str(tools_folder / "mine.py")]
