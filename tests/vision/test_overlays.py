import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agenticvision.vision.letterbox import picture_window
from agenticvision.vision.overlays import find_overlays
from agenticvision.vision.synthesis.camera import recompress
from support.toy_sets import captioned, street


@given(top=st.integers(4, 90), left=st.integers(0, 90), shade=st.sampled_from([0, 114, 255]))
@settings(max_examples=20)
def test_bars_are_found_to_the_pixel(top, left, shade):
    picture = street() // 2 + (130 if shade == 114 else 40)
    padded = np.pad(picture, ((top, top), (left, left), (0, 0)), constant_values=shade)
    assert np.array_equal(padded[picture_window(recompress(padded, 85))], picture)


def test_a_lone_black_bar_may_hold_text_and_a_sky_is_no_bar():
    pixels = street()
    pixels[:24] = 0
    cv2.putText(pixels, "CAM 4  2026-03-14 21:07", (4, 17), 0, 0.5, (255, 255, 255))
    assert picture_window(pixels)[0] == slice(24, 270)

    pixels[:60] = 255
    assert picture_window(pixels)[0] == slice(0, 270)


@pytest.mark.parametrize("zoom", [1, 4])
@pytest.mark.parametrize(
    ("ink", "plate"),
    [((255,) * 3, None), ((255, 230, 0), None), ((255,) * 3, 0), ((0,) * 3, 250)],
)
def test_a_caption_is_found_and_the_scene_is_left(ink, plate, zoom):
    pixels, is_caption = captioned(street(), ink, plate)
    pixels = cv2.resize(recompress(pixels, 90), None, fx=zoom, fy=zoom)

    is_picture = find_overlays(pixels).picture_mask()[::zoom, ::zoom]
    assert is_picture[is_caption].mean() < 0.05
    assert is_picture[45:].all() and is_picture[:, 330:].all()


def test_a_row_of_windows_is_no_caption():
    pixels = street()
    for left in range(20, 400, 14):
        pixels[12:26, left : left + 8] = 255
    assert not find_overlays(pixels).captions


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (200, 3), (40, 40), (64, 3000)])
def test_a_blank_image_of_any_size_is_all_picture(shape):
    assert find_overlays(np.zeros((*shape, 3), np.uint8)).picture_mask().all()
