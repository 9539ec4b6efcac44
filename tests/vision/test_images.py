import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from agenticvision.core.errors import UnreadableImageError
from agenticvision.vision.boxes import clip, turn_upright
from agenticvision.vision.images import find_images, load_image
from support.photos import as_stored, photo, psnr, save, save_turned

SCENE = np.ascontiguousarray(photo("coffee")[::4, ::4])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_loads_upright(tmp_path, suffix, orientation):
    image = load_image(save_turned(tmp_path / f"a{suffix}", SCENE, orientation))
    assert image.pixels.shape == SCENE.shape
    assert psnr(image.pixels, SCENE) > 27
    assert image.needs_preview == (suffix == ".tif" or (suffix == ".webp" and orientation > 1))


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.jpg", "CMYK"),
        ("a.png", "P"),
        ("a.png", "RGBA"),
        ("a.gif", "P"),
        ("a.bmp", "RGB"),
        ("a.avif", "RGB"),
        ("a.heic", "RGB"),
    ],
)
def test_colours_survive_every_encoding(tmp_path, name, mode):
    image = Image.fromarray(SCENE).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert psnr(load_image(save(tmp_path / name, image)).pixels, SCENE) > 27


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_grey_uses_the_whole_range(tmp_path, bits):
    ramp = np.linspace(0, 2**bits - 1, 256).round().astype(np.uint16)[None].repeat(8, 0)
    pixels = load_image(save(tmp_path / "deep.png", ramp)).pixels
    assert np.abs(pixels[0, :, 1] - np.arange(256)).max() <= 1


def test_deep_colour_loads(tmp_path):
    cv2.imwrite(str(tmp_path / "deep.png"), SCENE[..., ::-1].astype(np.uint16) * 257)
    assert np.array_equal(load_image(tmp_path / "deep.png").pixels, SCENE)


def test_transparency_becomes_white(tmp_path):
    path = save(tmp_path / "clear.png", Image.new("RGBA", (4, 4), (9, 200, 9, 0)))
    assert (load_image(path).pixels == 255).all()


def test_the_content_decides_the_format_not_the_extension(tmp_path):
    path = save(tmp_path / "a.png", SCENE).rename(tmp_path / "a.jpg")
    assert load_image(path).mime_type == "image/png"


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: path.unlink(), "missing"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_text("<html>"), "not an image"),
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "truncated"),
    ],
)
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_bad_file_gives_its_reason(tmp_path, damage, reason, suffix):
    path = save(tmp_path / f"a{suffix}", SCENE)
    damage(path)
    with pytest.raises(UnreadableImageError, match=reason):
        load_image(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [20_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    data = bytearray(save(tmp_path / "a.png", SCENE).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(UnreadableImageError, match="more than 300,000,000 pixels"):
        load_image(tmp_path / "a.png")


def test_finding_images_skips_litter_and_survives_a_loop_of_links(tmp_path):
    wanted = save(tmp_path / "set" / "A.JPG", SCENE)
    for litter in ("__MACOSX/A.jpg", "set/._A.jpg", ".cache/b.jpg"):
        save(tmp_path / litter, SCENE)
    (tmp_path / "set" / "up").symlink_to(tmp_path)
    assert find_images(tmp_path) == [wanted]


@given(
    st.integers(1, 8), st.integers(0, 19), st.integers(0, 9), st.integers(1, 20), st.integers(1, 10)
)
def test_a_box_turns_with_its_object(orientation, left, top, width, height):
    scene = np.zeros((20, 40), np.uint8)
    scene[top : top + height, left : left + width] = 255
    stored = as_stored(scene, orientation)
    x0, y0, x1, y1 = np.divide(stored.getbbox(), stored.size * 2)
    turned = turn_upright((x0, y0, x1 - x0, y1 - y0), orientation)
    assert turned == pytest.approx((left / 40, top / 20, width / 40, height / 20))


@given(st.tuples(*[st.floats(-2, 2)] * 4))
def test_a_clipped_box_lies_inside_and_stays_put(box):
    left, top, width, height = clipped = clip(box)
    assert min(clipped) >= 0
    assert max(left + width, top + height) <= 1 + 1e-12
    assert clip(clipped) == pytest.approx(clipped)
