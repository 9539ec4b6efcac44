import json

import fiftyone as fo
import pytest

from agenticvision.cli import main
from agenticvision.commands.demo import make_demo
from agenticvision.curation.catalogue import STEPS


@pytest.fixture
def agv(capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)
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


def test_an_expected_failure_is_one_line_and_an_exit_code(dataset, capsys):
    assert main(["restore", dataset.name[:-1]]) == 1
    assert capsys.readouterr().err.startswith(
        f"agv: Unknown dataset '{dataset.name[:-1]}'; did you"
    )


def test_the_demo_is_made_once(tmp_path):
    made = {path: path.stat().st_mtime_ns for path in make_demo(tmp_path).iterdir()}
    assert len(made) == 18
    assert {path: path.stat().st_mtime_ns for path in make_demo(tmp_path).iterdir()} == made
