import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.vision.kinds import KINDS
from agenticvision.vision.pixels import resize
from agenticvision.vision.restoration_checks import find_harm
from agenticvision.vision.restorers import learned
from agenticvision.vision.restorers.tiles import in_tiles
from agenticvision.vision.restorers.tool import RestorationTool
from agenticvision.vision.restorers.toolbox import built_in_tools
from support.photos import photo, psnr, spoilt

each_tool = pytest.mark.parametrize("tool", built_in_tools(), ids=lambda tool: tool.name)


def named(name):
    return next(tool for tool in built_in_tools() if tool.name == name)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_two_tools(kind):
    assert sum(tool.kind == kind for tool in built_in_tools()) >= 2


@pytest.mark.slow
@each_tool
def test_a_tool_brings_a_photo_closer_to_the_original(tool):
    degraded = spoilt("motorcycle", **{tool.kind: 2 if "blur" in tool.kind else 3})
    result = tool(degraded)
    assert psnr(result, photo("motorcycle")) > psnr(degraded, photo("motorcycle"))
    assert find_harm(tool, degraded, result) is None


@each_tool
@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (37, 41)])
def test_a_tool_takes_any_size(tool, shape):
    result = tool(np.zeros((*shape, 3), np.uint8))
    assert result.shape == (shape[0] * tool.scale, shape[1] * tool.scale, 3)


def test_a_tool_that_crops_is_refused():
    with pytest.raises(ValueError, match="expected uint8"):
        RestorationTool("crop", "noise", lambda pixels: pixels[1:])(photo("coffee"))


@pytest.mark.slow
def test_tiles_leave_no_seams():
    def denoise(pixels):
        return learned.restore_detail(pixels, "noise")

    noisy = spoilt("coffee", noise=3)
    assert psnr(in_tiles(denoise, noisy, tile=256), denoise(noisy)) > 45


def test_strips_leave_no_seams(monkeypatch):
    hazy = spoilt("china", haze=3)
    whole = learned.restore_tone(hazy, "haze")
    monkeypatch.setattr(learned, "_STRIP_PIXELS", 5000)
    assert psnr(learned.restore_tone(hazy, "haze"), whole) > 60


@given(st.integers(1, 150), st.integers(1, 150), st.integers(8, 70), st.integers(1, 4))
@pytest.mark.slow
def test_tiles_put_every_pixel_back_in_its_place(height, width, tile, scale):
    def enlarge(pixels):
        assert max(pixels.shape[:2]) <= tile
        return pixels.repeat(scale, 0).repeat(scale, 1)

    pixels = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    expected = pixels.repeat(scale, 0).repeat(scale, 1)
    assert np.array_equal(in_tiles(enlarge, pixels, tile, scale), expected)


def test_tiles_that_disagree_fade_into_each_other():
    shades = iter(range(0, 255, 20))
    pixels = np.zeros((600, 600, 3), np.uint8)
    result = in_tiles(lambda tile: np.full_like(tile, next(shades)), pixels, 256 + 128).astype(int)
    assert max(np.abs(np.diff(result, axis=axis)).max() for axis in (0, 1)) <= 1


def test_a_function_gets_the_padding_it_needs_and_cannot_spoil_its_input():
    def invert_in_place(pixels):
        assert pixels.shape == (32, 48, 3)
        return np.invert(pixels, out=pixels)

    pixels = photo("coffee")[:30, :41].copy()
    result = RestorationTool("invert", "noise", invert_in_place, size_multiple=16)(pixels)
    assert np.array_equal(255 - result, pixels)


def test_infrared_stays_grey():
    grey = np.repeat(spoilt("china", haze=3)[..., :1], 3, axis=2)
    assert not np.ptp(named("dehaze_net")(grey), axis=2).any()


def test_bars_are_left_as_they_are():
    dark = spoilt("china", low_light=2.5)
    result = named("brighten_net")(np.pad(dark, ((60, 60), (0, 0), (0, 0))))
    assert not result[:58].any()
    assert psnr(result[60:-60], named("brighten_net")(dark)) > 35


def night_frame(black):
    """A dim street with a lamp, whose darkest places have the grey level `black`."""
    frame = black + 90 * (photo("china") / 255) ** 3 * np.linspace(0, 1, 640)[:, None]
    frame[60:80, 500:520] = 255
    return frame.astype(np.uint8)


@pytest.mark.parametrize("black", [0, 16])
@pytest.mark.parametrize("name", ["brighten_net", "lift_exposure"])
def test_brightening_a_night_lifts_no_blacks(name, black):
    frame = night_frame(black)
    result = named(name)(frame)
    assert np.quantile(result, 0.05) <= black + 6
    assert result.mean() > 1.3 * frame.mean()


@pytest.mark.slow
def test_wide_blur_in_a_large_photo_is_treated():
    sharp = resize(photo("motorcycle"), 2223, 1500)
    blurred = resize(spoilt("motorcycle", defocus_blur=2.5), 2223, 1500)
    assert psnr(named("refocus_net")(blurred), sharp) > psnr(blurred, sharp) + 1


@pytest.mark.parametrize(
    ("spoil", "harm"),
    [
        (lambda pixels: pixels, "changes nothing"),
        (lambda pixels: np.roll(pixels, 6, axis=1), "shifts"),
        (lambda pixels: pixels[::-1].copy(), "redraws"),
        (lambda pixels: np.full_like(pixels, 128), "redraws"),
        (lambda pixels: np.clip(pixels * 2.0, 0, 255).astype(np.uint8), "burns out"),
        (lambda pixels: (pixels * (0.6, 1, 0.6)).astype(np.uint8), "colour cast"),
    ],
)
def test_harm_is_found(spoil, harm):
    assert harm in find_harm(
        RestorationTool("t", "noise", spoil), photo("china"), spoil(photo("china"))
    )
