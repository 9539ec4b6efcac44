import json
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler

import numpy as np
import pytest

import agenticvision as agv
from agenticvision.cli import main
from agenticvision.core.weights import WebWeights, checksum
from agenticvision.curation.restoration import tool_registry as toolbox
from agenticvision.storage.projects import current_project
from agenticvision.vision.restorers.checkpoints import PUBLISHED, checkpoint_tool
from agenticvision.vision.restorers.classical import non_local_means
from support.models import build_upscaler
from support.photos import photo, psnr, save
from support.processes import serving_http

pytestmark = pytest.mark.usefixtures("name")


def first_tried(dataset):
    agv.restore(dataset)
    return dataset.last().restoration.attempts[0]


def names():
    return [tool.name for tool in agv.tools()]


@pytest.mark.slow
def test_a_function_is_tried_first_and_redoes_only_the_images_of_its_kind(dataset):
    agv.restore(dataset)
    agv.add_tool("mine", "noise", lambda pixels: non_local_means(pixels))
    assert agv.restore(dataset).processed == 1
    assert first_tried(dataset)["tool"] == "mine"
    assert next(tool for tool in agv.tools() if tool.name == "mine").calls == 1
    agv.remove_tool("mine")
    assert first_tried(dataset)["tool"] == "denoise_net"


@pytest.mark.slow
def test_a_function_in_a_file_is_kept_with_the_project(dataset, tmp_path, monkeypatch):
    (tmp_path / "my tools.py").write_text("def crash(p):\n    return p if len(p) < 99 else 1 / 0\n")
    monkeypatch.chdir(tmp_path)
    assert main(["add_tool", "mine", "noise", "my tools.py:crash"]) == 0
    monkeypatch.chdir("/")
    assert first_tried(dataset)["verdict"] == "crashed"
    assert dataset.last().restoration.outcome == "restored"
    (tmp_path / "my tools.py").unlink()
    with pytest.raises(agv.AgenticVisionError, match="remove the tool mine"):
        agv.restore(dataset)
    agv.remove_tool("mine")
    assert "mine" not in names()


@pytest.mark.parametrize("channels", [1, 3])
def test_a_checkpoint_is_read_by_spandrel_and_run_in_tiles(tmp_path, channels):
    path = build_upscaler(tmp_path / "up.pth", channels)
    assert agv.add_tool("up", "low_resolution", path).scale == 4
    pixels = photo("coffee")[:150, :201]
    result = checkpoint_tool("up", "low_resolution", path)(pixels)
    assert psnr(result, pixels.repeat(4, 0).repeat(4, 1)) > 45


@pytest.mark.parametrize(
    ("name", "source", "problem"),
    [
        ("mine", lambda pixels: pixels / 255, "float64"),
        ("mine", lambda pixels: pixels[1:], "same size"),
        ("mine", lambda pixels: None, "same size"),
        ("mine", lambda pixels: 1 / 0, "failed on a test image"),
        ("mine", "missing.pth", "no checkpoint"),
        ("mine", __file__, "spandrel knows"),
        ("mine", "no_such_module:f", "cannot be loaded"),
        ("mine", "math:pi", "not a function"),
        ("denoise_net", np.copy, "one of our tools"),
        ("a + b", np.copy, "cannot take name"),
    ],
)
def test_a_tool_that_breaks_the_contract_is_refused(name, source, problem):
    before = names()
    with pytest.raises(agv.AgenticVisionError, match=problem):
        agv.add_tool(name, "noise", source)
    assert names() == before


def test_tools_that_a_later_release_stored_are_refused():
    current_project().tools.write_text('{"format": 99}')
    with pytest.raises(agv.AgenticVisionError, match="upgrade AgenticVision"):
        agv.tools()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Stands in for GitHub: makes a file in `tmp_path` the one published tool."""
    monkeypatch.setenv("AGV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("AGV_PUBLISHED_TOOLS", "true")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with serving_http(handler) as url:

        def publish(file, sha256=None):
            weights = WebWeights(f"{url}/{file}", "MIT", sha256)
            monkeypatch.setattr(toolbox, "PUBLISHED", [replace(PUBLISHED[-1], weights=weights)])

        yield publish


def test_published_weights_are_opt_in(monkeypatch):
    assert "scunet" not in names()
    monkeypatch.setenv("AGV_PUBLISHED_TOOLS", "1")
    assert {each.name for each in PUBLISHED} <= set(names())


def test_published_weights_are_downloaded_and_used(dataset, publish, tmp_path):
    dataset.clear()
    agv.ingest(save(tmp_path / "small" / "a.png", photo("coffee")[::3, ::3]).parent, dataset)
    publish("up.pth", checksum(build_upscaler(tmp_path / "up.pth")))
    assert first_tried(dataset)["tool"] == "real_esrgan_x4"


@pytest.mark.parametrize(("file", "sha256"), [("gone.pth", None), ("up.pth", "0" * 64)])
def test_weights_that_cannot_be_had_stop_the_run(dataset, publish, tmp_path, file, sha256):
    build_upscaler(tmp_path / "up.pth")
    publish(file, sha256)
    with pytest.raises(agv.WeightsUnavailableError, match=rf"{file} cannot be had.*download http"):
        agv.restore(dataset)
    assert not dataset.has_field("restoration")


@pytest.mark.slow
def test_exploring_ranks_a_users_tool_on_their_clean_photos(dataset, tmp_path, capsys):
    agv.add_tool("idle", "noise", np.copy)
    assert names()[0] == "idle"
    assert main(["explore", dataset.name, "--trials", "1", "--json"]) == 0
    exploration = json.loads(capsys.readouterr().out)
    assert (exploration["photos"], len(exploration["skipped"])) == (1, 2)
    assert names()[:3] == ["denoise_net", "non_local_means", "idle"]


def test_exploring_needs_clean_photos(dataset):
    with pytest.raises(agv.AgenticVisionError, match=r"no clean photos.*it shows"):
        agv.explore(dataset.skip(1))
