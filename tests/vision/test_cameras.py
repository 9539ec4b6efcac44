"""What is a camera's fault, and what is not."""

import numpy as np
import pytest

from agenticvision.vision.cameras.camera import Camera
from agenticvision.vision.cameras.glimpses import Glimpse, packed_glimpse
from agenticvision.vision.cameras.moments import Moment, When
from agenticvision.vision.regions import NO_REGION, Region
from support.cameras import card, half_covered, shifted, troubled_day, with_clock
from support.footage import fixed_camera, moving_camera, photos, place
from support.photos import photo

HOUR = 3600


def judged(frames, step=HOUR, region=NO_REGION, may_be_several=False):
    """Returns the faults by their frames' places. Frames seconds apart are of one clip."""
    moments = []
    for number, pixels in enumerate(frames):
        when = When("clip", 0, number * step) if step < 5 else When(str(number), number * step)
        moments.append(Moment(Glimpse.unpacked(packed_glimpse(pixels)), when, region))
    faults = Camera(moments, may_be_several).judge(moments)
    return {number: fault for number, fault in enumerate(faults) if fault}


def test_each_fault_gets_its_name():
    frames, faults = troubled_day()

    assert judged(frames) == {number: fault for number, fault in enumerate(faults) if fault}


def test_night_fog_and_infrared_are_no_faults():
    day = fixed_camera(1, 12)
    day[3] = (0.2 * day[3] + 160).astype(np.uint8)
    day[6] = np.repeat(255 - day[6][..., :1], 3, axis=2)
    unlit = fixed_camera(1, 8, light=0.005)

    assert judged([*day, *fixed_camera(1, 2, light=0.25), *unlit]) == {}
    assert judged([*day[:6], unlit[0], *day[6:]]) == {6: "blocked"}


def test_views_that_recur_or_last_are_usual():
    home, preset = fixed_camera(1, 12), fixed_camera(2, 6)
    moved = list(map(shifted, fixed_camera(1, 18)[12:]))

    assert judged([*home[:6], *preset[:3], *home[6:], *preset[3:]]) == {}
    assert judged([*home, *moved]) == dict.fromkeys(range(12, 18), "moved")
    assert judged([*home, *moved], step=24 * HOUR) == {}


def test_pictures_without_a_usual_one_are_not_moved():
    assert judged(moving_camera(1, 20), step=1) == {}
    assert judged([*photos(8), card(), place(1000)], may_be_several=True) == {8: "no_signal"}


def test_what_hides_the_view_for_a_moment_is_traffic():
    frames = fixed_camera(1, 24)
    frames[4:6] = [half_covered(frames[4]), place(7)]
    frames[12:19] = map(half_covered, frames[12:19])

    assert judged(frames, step=1) == dict.fromkeys(range(12, 19), "blocked")


def test_a_frozen_picture_is_found_behind_its_clock_and_its_ignored_region():
    frames = fixed_camera(1, 16)
    frames[8:] = [with_clock(frames[7], second) for second in range(8)]
    assert judged(frames, step=1) == dict.fromkeys(range(8, 16), "frozen")
    assert judged(frames, step=0.04) == {}

    for number in range(8, 16):
        frames[number][50:70, 10:30] = 30 * (number - 8)
    assert judged(frames, step=1) == {}
    left = Region.of([[(0, 0), (0.25, 0), (0.25, 1), (0, 1)]])
    assert judged(frames, step=1, region=left) == dict.fromkeys(range(8, 16), "frozen")


def harbour_lights():
    night = card((0, 0, 0), text="")
    for left in range(60, 260, 14):
        night[118:126, left : left + 8] = 255
    return night


@pytest.mark.parametrize(
    ("pixels", "is_card"),
    [
        (card(), True),
        (card((240, 240, 240), (0, 0, 0), "Camera offline"), True),
        (card((0, 0, 0), (255, 230, 0), "VIDEO LOSS"), True),
        (harbour_lights(), False),
        (card((150, 180, 220), text=""), False),
        (photo("rocket"), False),
    ],
    ids=range(6),
)
def test_a_card_is_known_by_itself(pixels, is_card):
    assert Glimpse.unpacked(packed_glimpse(pixels)).is_card == is_card
