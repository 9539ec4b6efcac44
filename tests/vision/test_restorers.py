import numpy as np
import pytest

from agenticvision.vision.kinds import KINDS
from agenticvision.vision.restorers import learned
from agenticvision.vision.restorers.tool import Tool, in_tiles
from agenticvision.vision.restorers.toolbox import BUILT_IN_TOOLS
from support.photos import photo, psnr, spoilt

each_tool = pytest.mark.parametrize("tool", BUILT_IN_TOOLS, ids=lambda tool: tool.name)


def test_every_kind_has_a_tool():
    assert {tool.kind for tool in BUILT_IN_TOOLS} == set(KINDS)


@each_tool
def test_a_tool_brings_a_photo_closer_to_the_original(tool):
    degraded = spoilt("motorcycle", **{tool.kind: 2 if "blur" in tool.kind else 3})
    assert psnr(tool(degraded), photo("motorcycle")) > psnr(degraded, photo("motorcycle"))


@each_tool
@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (37, 41)])
def test_a_tool_takes_any_size(tool, shape):
    result = tool(np.zeros((*shape, 3), np.uint8))
    assert result.shape == (shape[0] * tool.scale, shape[1] * tool.scale, 3)


def test_a_tool_that_crops_is_refused():
    with pytest.raises(ValueError, match="expected uint8"):
        Tool("crop", "noise", lambda pixels: pixels[1:])(photo("coffee"))


def test_tiles_leave_no_seams():
    def denoise(pixels):
        return learned.restore_detail(pixels, "noise")

    noisy = spoilt("coffee", noise=3)
    assert psnr(in_tiles(denoise, noisy, tile=128), denoise(noisy)) > 55


def test_strips_leave_no_seams(monkeypatch):
    hazy = spoilt("china", haze=3)
    whole = learned.restore_tone(hazy, "haze")
    monkeypatch.setattr(learned, "_STRIP_PIXELS", 5000)
    assert psnr(learned.restore_tone(hazy, "haze"), whole) > 60
