"""Pasting, weather, reframing and mirrors give what a camera could have seen."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.picture import with_picture
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.regions import region_of
from agenticvision.vision.augmentation.scene import Mark, Part, Scene, SceneObject
from agenticvision.vision.augmentation.sides import mirrored_name, mirrored_order, names_for
from support.toy_sets import BAR, captioned, road_frame, street

seeds = st.integers(0, 2**16)


def frame(centres, view=0, outlined=True):
    pixels, discs = road_frame(centres, view)
    objects = []
    for name, (left, top, width, height) in discs:
        shape = shapely.box(
            *np.round([left * 180, top * 140, (left + width) * 180, (top + height) * 140])
        )
        if outlined:
            shape = region_of(np.ptp(pixels, axis=2)).intersection(shape)
        objects.append(SceneObject(name, (Mark(name, shape),)))
    return Scene(pixels, tuple(objects), parts=(Part("frame", Scene(pixels).frame),))


def run(operations, scene, donor=None, seed=0):
    source = RandomSource(np.random.default_rng(seed), lambda _: donor, lambda _: donor)
    return Recipe(operations)(scene, source)


def test_an_object_is_pasted_where_it_was_and_along_its_outline():
    made = run(["CopyPaste"], frame({"red": [(30, 90)]}), frame({"blue": [(100, 60)]}))
    both = frame({"red": [(30, 90)], "blue": [(100, 60)]})
    assert np.array_equal(made.pixels, both.pixels)
    assert [thing.area.bounds for thing in made.objects] == [area.bounds for area in both.areas]


def test_nothing_is_pasted_unless_outline_view_light_and_room_are_there():
    scene = frame({"red": [(30, 90)]})
    donor = frame({"blue": [(100, 60)]})
    shaded = donor.pixels.copy()
    shaded[40:80, 80:120] //= 2

    for unfit in (
        frame({"blue": [(100, 60)]}, outlined=False),
        frame({"blue": [(100, 60)]}, view=1),
        replace(donor, pixels=donor.pixels // 2),
        replace(donor, pixels=shaded),
        frame({"blue": [(38, 84)]}),
        frame({"blue": [(100, BAR)]}),
    ):
        assert np.array_equal(run(["CopyPaste"], scene, unfit).pixels, scene.pixels)


@given(seed=seeds)
@settings(max_examples=5)
def test_anywhere_is_not_in_a_bar_or_on_an_object(seed):
    scene = with_picture(frame({"red": [(30, 40)]}))
    donor = frame({"blue": [(100, BAR + 9)]}, view=1, outlined=False)
    made = run(["CopyPaste(anywhere=True, count=5)"], scene, donor, seed)
    assert len(made.objects) > 1 and not made.pixels[:BAR].any()
    assert all(thing.seen == pytest.approx(1) for thing in made.objects)


@pytest.mark.parametrize("weather", ["Haze", "Rain", "Night", "RandomSnow", "RandomFog"])
def test_weather_leaves_bars_and_captions_alone(weather):
    picture, is_caption = captioned(street())
    pixels = np.pad(picture, ((40, 40), (0, 0), (0, 0)), constant_values=16)
    made = run(["HorizontalFlip", weather], with_picture(Scene(pixels))).pixels[:, ::-1]

    assert (made[:40] == 16).all() and (made[-40:] == 16).all()
    assert np.array_equal(made[40:-40][is_caption], picture[is_caption])
    assert (made[100:-40] != picture[60:]).any(axis=2).mean() > 0.02


def test_night_is_no_darker_than_leaves_the_objects_legible():
    scene = frame({})
    faint = SceneObject("faint", (Mark("faint", shapely.box(60, 50, 90, 80)),))
    night = ["Night(level=(1, 4))"]
    darkest = max(range(10), key=lambda seed: -run(night, scene, seed=seed).pixels.mean())

    empty = run(night, scene, seed=darkest)
    occupied = run(night, replace(scene, objects=(faint,)), seed=darkest)
    assert empty.pixels.mean() < occupied.pixels.mean() < scene.pixels.mean()


@given(seed=seeds)
@settings(max_examples=8)
def test_reframing_keeps_the_bars_and_the_objects_that_it_is_for(seed):
    scene = with_picture(frame({"red": [(20, 100), (50, 100), (80, 100)], "blue": [(140, 45)]}))
    whole = run(["Reframe"], scene, seed=seed)
    close = run(["Reframe(zoom=2, classes=['blue'])"], scene, seed=seed)
    assert len(whole.objects) == 4 and [thing.name for thing in close.objects] == ["blue"]

    for made in (whole, close):
        assert not made.pixels[:BAR].any() and made.pixels[BAR:-BAR].any(axis=2).all()


def test_no_caption_is_mirrored():
    pixels, _ = captioned(street())
    assert np.array_equal(run(["Reframe(zoom=1, mirror=1)"], Scene(pixels)).pixels, pixels)


MOVES = [
    "HorizontalFlip", "VerticalFlip", "Transpose", "D4", "RandomRotate90", "Reframe(zoom=1)",
    "Rotate(limit=(-20, 20))", "ElasticTransform(alpha=30, sigma=10)",
    f"Pad(padding=50, border_mode={cv2.BORDER_REFLECT_101})",
]  # fmt: skip


@pytest.mark.slow
@given(operations=st.lists(st.sampled_from(MOVES), max_size=3, unique=True), seed=seeds)
@settings(max_examples=30)
def test_an_object_is_mirrored_just_when_its_points_turn_the_other_way(operations, seed):
    points = np.array([(20.5, 20.5), (36.5, 20.5), (20.5, 36.5)])
    marks = Mark("box", shapely.box(16, 16, 42, 42)), Mark("points", points=points)
    scene = Scene(street()[:60, :60], (SceneObject("thing", marks),))

    for thing in run(operations, scene, seed=seed).objects:
        first, second, third = thing.marks[1].points
        turn = np.linalg.det(np.nan_to_num([second - first, third - first]))
        assert turn == 0 or (turn < 0) == thing.is_mirrored


@pytest.mark.parametrize(
    ("name", "opposite"),
    [("left_eye", "right_eye"), ("LShoulder", "RShoulder"), ("frontRight", "frontLeft"),
     ("LEFT HIP", "RIGHT HIP"), ("port light", "starboard light"), ("headlight", "headlight"),
     ("upright", "upright")],
)  # fmt: skip
def test_names_change_sides(name, opposite):
    assert (mirrored_name(name), mirrored_name(opposite)) == (opposite, name)


def test_made_up_names_give_their_order_back():
    assert mirrored_order(names_for([3, 1, 4, 0, 2])) == [3, 1, 4, 0, 2]
