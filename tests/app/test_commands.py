import json
import os
import subprocess

import fiftyone as fo
import pytest

from agenticvision.assistant.catalogue import STEPS
from agenticvision.cli import main
from agenticvision.commands.demo import make_demo
from agenticvision.commands.parser import build_parser, load_handler
from agenticvision.curation.quality.tag_degradations import TagTask
from support.processes import AGV, free_port


@pytest.fixture
def agv(capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)
@pytest.mark.slow
def test_every_step_is_a_described_command(step, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([step.name, "--help"])
    shown = "".join(capsys.readouterr().out.split())
    for parameter in step.parameters:
        assert parameter.description
        assert "".join(parameter.description.split()) in shown


@pytest.mark.slow
def test_a_session_in_the_terminal(agv, name, folder, tiny_clip):
    assert agv("ingest", folder, name, "--tags", "a", "b")["processed"] == 3
    assert agv("commit", name, "raw")["number"] == 1
    dataset = fo.load_dataset(name)
    dataset.save_view("first", dataset.limit(1))
    assert agv("tag_degradations", name, "--kinds", "haze", "--view", "first")["processed"] == 1
    assert agv("diff", name, 1)["changed"] == [dataset.first().id]
    hits = agv("search", name, "--like", folder / "hazy.jpg", "--k", 1, "--model", tiny_clip)
    assert hits["results"][0]["filepath"] == str(folder / "hazy.jpg")
    agv("checkout", name, 1)
    assert [version["automatic"] for version in agv("versions", name)["results"]] == [False, True]


@pytest.mark.slow
def test_an_expected_failure_is_one_line_and_an_exit_code(dataset, capsys):
    assert main(["restore", dataset.name[:-1]]) == 1
    assert capsys.readouterr().err.startswith(
        f"agv: Unknown dataset '{dataset.name[:-1]}'; did you"
    )


@pytest.mark.slow
def test_the_demo_is_made_once(tmp_path):
    made = {path: path.stat().st_mtime_ns for path in make_demo(tmp_path).iterdir()}
    assert len(made) == 22
    assert {path: path.stat().st_mtime_ns for path in make_demo(tmp_path).iterdir()} == made


@pytest.mark.slow
def test_the_doctor_names_each_fault_and_its_remedy(plugin, tmp_path, monkeypatch, capsys):
    assert main(["doctor"]) == 0 and "ok     Database: MongoDB" in capsys.readouterr().out
    (tmp_path / "file").touch()
    monkeypatch.setenv("AGV_HOME", str(tmp_path / "file" / "home"))
    monkeypatch.setattr(fo.config, "plugins_dir", str(tmp_path))
    assert main(["doctor"]) == 1
    faults = [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAULT")]
    assert len(faults) == 2 and "set AGV_HOME" in faults[0] and "agv setup" in faults[1]


@pytest.mark.slow
def test_a_database_that_is_down_is_named_without_its_password():
    uri = f"mongodb://agv:hunter2@127.0.0.1:{free_port()}/?serverSelectionTimeoutMS=100"
    environment = os.environ | {"FIFTYONE_DATABASE_URI": uri}
    done = subprocess.run(
        [*AGV, "versions", "any"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and "Connection refused" in done.stderr
    assert "Traceback" not in done.stderr and "hunter2" not in done.stderr


def test_a_step_that_fails_on_every_sample_exits_with_2(dataset, monkeypatch):
    def run_out_of_memory(self, items):
        raise MemoryError

    monkeypatch.setattr(TagTask, "process", run_out_of_memory)
    assert main(["tag_degradations", dataset.name]) == 2


def test_every_command_has_a_handler():
    commands = ("start", "app", "plan x", "run", "mcp", "setup", "doctor", "bundle x", "users")
    for command in commands:
        assert callable(load_handler(build_parser().parse_args(command.split()).handler))
