"""The synthesiser, and the perceiver and measures that read it back."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import center_of_mass

from agenticvision.vision.exposure import is_blank, is_overexposed
from agenticvision.vision.kinds import KINDS, LEARNED_KINDS, PRESENT, Severity
from agenticvision.vision.letterbox import bar_shares
from agenticvision.vision.perceiver.calibration import Calibration
from agenticvision.vision.perceiver.inputs import extract_inputs
from agenticvision.vision.perceiver.rating import rate
from agenticvision.vision.pixels import rescale
from agenticvision.vision.quality import measure, overall_score
from agenticvision.vision.synthesis.faults import Degradation, degrade
from support.photos import photo, psnr, spoilt

PHOTOS = ["astronaut", "china", "coffee", "motorcycle"]


def score(pixels):
    return overall_score(
        rate(pixels),
        measure(pixels)["highlights"],
        is_blank(extract_inputs(pixels).thumbnail),
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_higher_level_does_more_damage(kind):
    fidelity = [psnr(spoilt("coffee", **{kind: level}), photo("coffee")) for level in range(1, 5)]
    assert fidelity == sorted(fidelity, reverse=True)


@given(st.sampled_from(LEARNED_KINDS), st.floats(0, 4), st.integers(0, 99), st.integers(1, 40))
def test_a_degradation_is_seeded_and_keeps_the_size(kind, level, seed, height):
    pixels = photo("coffee")[:height, :33].copy()
    first, second = (degrade(pixels, [Degradation(kind, level, seed)]) for _ in range(2))
    assert first.shape == pixels.shape
    assert np.array_equal(first, second)


@given(st.sampled_from(["motion_blur", "defocus_blur"]), st.floats(1, 4), st.integers(0, 99))
def test_blur_leaves_objects_where_they_were(kind, level, seed):
    square = np.zeros((121, 121, 3), np.uint8)
    square[50:71, 50:71] = 255
    blurred = degrade(square, [Degradation(kind, level, seed)], zoom=1)[..., 0]
    # A lens mixes amounts of light, which go with the square of a value.
    centres = [center_of_mass(blurred.astype(float) ** power) for power in (1, 2)]
    assert pytest.approx((60, 60), abs=0.5) in centres


@pytest.mark.parametrize("name", PHOTOS)
def test_a_clean_photo_is_not_flagged(name):
    assert max(map(Severity.of, rate(photo(name)).values())) < PRESENT


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_a_strong_degradation_is_found_and_lowers_the_score(kind):
    for name in PHOTOS:
        pixels = spoilt(name, **{kind: 3.5})
        assert Severity.of(rate(pixels)[kind]) >= PRESENT, name
        assert score(pixels) < score(photo(name)), name


@pytest.mark.parametrize(
    ("side", "severity"), [(1920, 0), (600, 0), (599, 1), (300, 1), (299, 2), (149, 3), (1, 4)]
)
def test_low_resolution_starts_under_the_minimum(side, severity):
    assert Severity.of(Calibration().apply({}, side)["low_resolution"]) == severity


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (17, 17), (900, 20), (400, 400)])
@pytest.mark.parametrize("shade", [0, 128, 255])
def test_blank_and_tiny_images_give_finite_numbers(shape, shade):
    pixels = np.full((*shape, 3), shade, np.uint8)
    assert all(map(math.isfinite, [*rate(pixels).values(), *measure(pixels).values()]))
    assert score(pixels) == 0


@pytest.mark.parametrize("kind", LEARNED_KINDS)
@pytest.mark.slow
def test_the_level_rises_with_the_fault(kind):
    def mean_level(level):
        return np.mean([rate(spoilt(name, **{kind: level}))[kind] for name in PHOTOS])

    assert mean_level(1) < mean_level(2.5) < mean_level(4)


@pytest.mark.parametrize("kind", ["haze", "low_light", "motion_blur", "defocus_blur"])
@pytest.mark.parametrize("factor", [0.65, 2.5])
def test_a_verdict_survives_another_size(kind, factor):
    pixels = rescale(spoilt("motorcycle", **{kind: 3}), factor)
    assert Severity.of(rate(pixels)[kind]) >= PRESENT


def captioned(pixels):
    result = pixels.copy()
    height = len(pixels)
    for text, place in [
        ("GATE 4  2025-01-30 06:12:48", (10, 30)),
        ("Quay West", (150, height - 40)),
    ]:
        cv2.putText(result, text, place, 0, 0.8, (0, 0, 0), 5, cv2.LINE_AA)
        cv2.putText(result, text, place, 0, 0.8, (255, 255, 255), 2, cv2.LINE_AA)
    return result


@pytest.mark.parametrize("name", PHOTOS)
def test_a_caption_neither_hides_blur_nor_counts_as_a_fault(name):
    blurred = spoilt(name, defocus_blur=2.5)
    assert Severity.of(rate(captioned(blurred))["defocus_blur"]) >= PRESENT
    assert max(map(Severity.of, rate(captioned(photo(name))).values())) < PRESENT


@pytest.mark.parametrize("name", PHOTOS)
def test_headlights_do_not_make_a_dark_frame_look_exposed(name):
    lamps = np.zeros_like(photo(name))
    for x in range(60, 420, 70):
        cv2.circle(lamps, (x, 100 + x // 3), 14, (255, 240, 210), -1)
    night = cv2.add(photo(name) // 4, cv2.GaussianBlur(lamps, (0, 0), 5))
    assert Severity.of(rate(night)["low_light"]) >= PRESENT


@given(st.floats(0.1, 3.9), st.floats(0, 4), st.floats(0, 4))
def test_a_threshold_moves_only_where_a_kind_starts_to_count(threshold, one, other):
    def stretched(level):
        return Calibration({"haze": threshold}).apply({"haze": level}, 640)["haze"]

    assert (Severity.of(stretched(one)) >= PRESENT) == (one >= threshold)
    assert stretched(min(one, other)) <= stretched(max(one, other))
    assert (stretched(0), stretched(4)) == pytest.approx((0, 4))


def test_a_dead_camera_with_a_clock_is_blank_and_a_boat_on_calm_water_is_not():
    dead = np.random.default_rng(0).normal(16, 3, (1080, 1920, 3)).astype(np.uint8)
    cv2.putText(dead, "2024-05-01 12:00:00", (40, 80), 0, 2, (255, 255, 255), 4)
    water = np.full((1080, 1920, 3), (40, 90, 120), np.uint8)
    water[500:512, 900:912] = 230
    assert is_blank(extract_inputs(dead).thumbnail)
    assert not is_blank(extract_inputs(water).thumbnail)


def test_a_burnt_out_photo_is_overexposed_and_one_with_a_white_sky_is_not():
    assert is_overexposed(cv2.convertScaleAbs(photo("motorcycle"), alpha=3.5))
    assert not is_overexposed(photo("china"))


@pytest.mark.parametrize("shade", [0, 114, 255])
@pytest.mark.parametrize("bars", [(200, 0), (0, 300), (180, 90)])
def test_padding_is_not_taken_for_a_fault(shade, bars):
    padding = [(bars[0],) * 2, (bars[1],) * 2, (0, 0)]
    padded = np.pad(photo("motorcycle"), padding, constant_values=shade)
    assert max(map(Severity.of, rate(padded).values())) < PRESENT
    assert (
        psnr(extract_inputs(padded).thumbnail, extract_inputs(photo("motorcycle")).thumbnail) > 12
    )


def test_a_dark_scene_is_not_taken_for_padding():
    night = np.zeros((400, 600, 3), np.uint8)
    cv2.circle(night, (300, 200), 120, (200, 200, 200), -1)
    assert bar_shares(night) == (0, 0)
