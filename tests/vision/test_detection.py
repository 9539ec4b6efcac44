import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.vision.boxes import box_around
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.detection.tiling import detect_in_tiles


def short_sighted(pixels):
    """Finds white patches, if they are not small beside the image."""
    size = np.array(pixels.shape[1::-1] * 2)
    patches = cv2.connectedComponentsWithStats(np.ascontiguousarray(pixels[..., 0]))[2][1:, :4]
    return [FoundObject("spot", 0.9, tuple(box)) for box in patches / size if max(box[2:]) > 0.04]


@given(st.integers(0, 590), st.integers(0, 290))
def test_tiles_find_a_small_object_once_wherever_it_is(x, y):
    pixels = np.zeros((500, 600, 3), np.uint8)
    pixels[y : y + 10, x : x + 10] = pixels[350:450, 100:500] = 255
    assert len(short_sighted(pixels)) == 1
    found = sorted(each.box for each in detect_in_tiles(short_sighted, pixels, 128))
    wanted = sorted([(x, y, 10, 10), (100, 350, 400, 100)])
    assert np.sort(np.multiply(found, (600, 500) * 2), 0) == pytest.approx(np.sort(wanted, 0))


def test_one_object_gets_one_box():
    car, truck = (
        FoundObject(name, c, (0.1, 0.1, 0.5, 0.5)) for name, c in [("car", 0.9), ("truck", 0.8)]
    )
    rider = FoundObject("person", 0.7, (0.1, 0.1, 0.5, 0.4))
    assert one_per_object([truck, rider, car]) == [car, rider]


def test_slanted_ships_side_by_side_keep_their_boxes():
    hull = np.array([(0.1, 0.1), (0.13, 0.1), (0.8, 0.8), (0.77, 0.8)])
    outlines = [tuple(map(tuple, hull + np.array([shift, 0]))) for shift in (0, 0.04)]
    ships = [FoundObject("ship", 0.9, box_around(outline), outline) for outline in outlines]
    assert one_per_object(ships) == ships
