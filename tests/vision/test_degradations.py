"""The synthesiser, and the perceiver and measures that read it back."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.vision.degrade import Degradation, degrade
from agenticvision.vision.kinds import KINDS, LEARNED_KINDS, PRESENT, Severity
from agenticvision.vision.perceiver.rating import rate, resolution_level
from agenticvision.vision.quality import measure, overall_score
from support.photos import photo, psnr, spoilt

PHOTOS = ["astronaut", "china", "coffee", "motorcycle"]


def score(pixels):
    return overall_score(rate(pixels, 300), measure(pixels))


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
    centre = [np.average(np.arange(121), weights=blurred.sum(axis)) for axis in (0, 1)]
    assert centre == pytest.approx([60, 60], abs=0.5)


@pytest.mark.parametrize("name", PHOTOS)
def test_a_clean_photo_is_not_flagged(name):
    assert max(map(Severity.of, rate(photo(name), 300).values())) < PRESENT


@pytest.mark.parametrize("kind", KINDS)
def test_a_strong_degradation_is_found_and_lowers_the_score(kind):
    for name in PHOTOS:
        pixels = spoilt(name, **{kind: 3.5})
        assert Severity.of(rate(pixels, 300)[kind]) >= PRESENT, name
        assert score(pixels) < score(photo(name)), name


@pytest.mark.parametrize(
    ("side", "severity"), [(1920, 0), (600, 0), (599, 1), (300, 1), (299, 2), (149, 3), (1, 4)]
)
def test_low_resolution_starts_under_the_minimum(side, severity):
    assert Severity.of(resolution_level(side, 300)) == severity


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (17, 17), (900, 20), (400, 400)])
@pytest.mark.parametrize("shade", [0, 128, 255])
def test_blank_and_tiny_images_give_finite_numbers(shape, shade):
    pixels = np.full((*shape, 3), shade, np.uint8)
    assert all(map(math.isfinite, [*rate(pixels, 300).values(), *measure(pixels).values()]))
    assert score(pixels) == 0
