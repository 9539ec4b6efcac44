"""Images of more than 8 bits, as machine-vision and thermal cameras write them."""

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from agenticvision.vision.exposure import is_blank
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import to_grey
from support.photos import photo

SCENE = np.ascontiguousarray(photo("coffee")[::4, ::4])
GREY = to_grey(SCENE)


def write(path, values):
    values = np.asarray(values).round().astype(np.uint16)
    cv2.imwrite(str(path), values if values.ndim == 2 else values[..., ::-1])
    return path


def error_of(path, expected):
    pixels = load_image(path).pixels.astype(int)
    return np.abs((pixels if expected.ndim == 3 else pixels[..., 0]) - expected).max()


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_deep_colour_is_as_bright_as_its_scene(tmp_path, suffix, bits):
    path = write(tmp_path / f"a{suffix}", SCENE / 255 * (2**bits - 1))
    assert error_of(path, SCENE) <= 1
    assert load_image(path).needs_preview


def test_deep_colour_is_turned_upright(tmp_path):
    path = write(tmp_path / "a.png", np.rot90(SCENE) * 16.0)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    metadata = [np.frombuffer(exif.tobytes()[6:], np.uint8)]
    stored = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    cv2.imwriteWithMetadata(str(path), stored, [cv2.IMAGE_METADATA_EXIF], metadata)
    assert error_of(path, SCENE) <= 1


@pytest.mark.parametrize("scene", [GREY, SCENE], ids=["grey", "colour"])
def test_a_dark_frame_has_the_white_point_of_its_camera(tmp_path, scene):
    day = write(tmp_path / "day.png", scene * 16.0)
    night = write(tmp_path / "night.png", scene * 2.0)
    write(tmp_path / "other_camera.png", scene[:50] * 257.0)
    (tmp_path / "damaged.png").write_bytes(day.read_bytes()[:200])

    assert error_of(day, scene) <= 1
    assert error_of(night, scene / 8) <= 1


@pytest.mark.parametrize(("offset", "gain"), [(29_300, 3), (7_400, 2), (30_000, 0.3)])
def test_a_thermal_picture_fills_the_range(tmp_path, offset, gain):
    values = GREY * float(gain) + offset
    values[3, 3] = 0  # A dead pixel.
    pixels = load_image(write(tmp_path / "a.png", values)).pixels[..., 0]

    assert (pixels.min(), pixels.max()) == (0, 255)
    assert np.corrcoef(pixels.ravel(), GREY.ravel())[0, 1] > 0.99


def test_one_temperature_has_one_grey_in_all_frames(tmp_path):
    values = GREY + 29_000.0
    warmer = values.copy()
    warmer[:20, :20] += 600
    paths = [write(tmp_path / "a.png", values), write(tmp_path / "b.png", warmer)]

    first, second = (load_image(path).pixels[30:] for path in paths)
    assert np.array_equal(first, second)
    assert not is_blank(first)


def test_noise_behind_a_lens_cap_stays_blank(tmp_path):
    noise = np.random.default_rng(0).normal(30_000, 20, (240, 320))
    assert is_blank(load_image(write(tmp_path / "a.png", noise)).pixels)
