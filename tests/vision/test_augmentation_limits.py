"""No recipe makes a huge image or works without end."""

import numpy as np
import pytest

from agenticvision.core.errors import Cause, InvalidInputError, SampleError
from agenticvision.vision.augmentation import limits
from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.scene import Scene


def apply(operations, width=640, height=480):
    scene = Scene(np.zeros((height, width, 3), np.uint8))
    return Recipe(operations)(scene, RandomSource(np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("operation", "limit"),
    [
        ("PadIfNeeded(min_height=20000, min_width=20000)", "100,000,000 pixels at most"),
        ("RandomResizedCrop(size=(20000, 20000))", "100,000,000 pixels at most"),
        ("Resize(width=1000000, height=1)", "width must be at most 32,000"),
        ("Pad(padding=(1, 1, 1, 99999))", "padding must be at most 32,000"),
        ("LongestMaxSize(max_size=[640, 99999])", "max_size must be at most 32,000"),
        ("RandomScale(scale=1000)", "scale_limit must be at most 100"),
        ("Affine(scale={'x': (1, 1), 'y': (1, 1e6)})", "scale must be at most 100"),
        ("GaussianBlur(sigma=100000)", "sigma_limit must be at most 200"),
        ("MotionBlur(blur=99999)", "blur_limit must be at most 501"),
        ("Defocus(radius=5000)", "radius must be at most 250"),
        ("GlassBlur(iterations='1000000')", "iterations must be at most 10"),
        ("ZoomBlur(step_factor=1e-9)", "step_factor must be at least 0.005"),
        ("CoarseDropout(num_holes=100000000)", "num_holes_range must be at most 1,000"),
        ("Rotate(angle=1e999)", "limit must be a finite number"),
    ],
)
def test_a_parameter_past_its_limit_is_refused_with_the_recipe(operation, limit):
    with pytest.raises(InvalidInputError, match=limit):
        Recipe([operation])


def test_a_recipe_has_a_limited_length():
    with pytest.raises(InvalidInputError, match="100 operations at most"):
        Recipe(["HorizontalFlip"] * 101)


@pytest.mark.parametrize(
    ("operations", "limit"),
    [
        (["RandomScale(scale=50)"], "32,000 by 24,000"),
        (["RandomScale(scale=2)", "RandomScale(scale=25)"], "32,000 by 24,000"),
        (["Pad(padding=10000)"], "20,640 by 20,480"),
        (["SmallestMaxSize(max_size=24000)"], "32,000 by 24,000"),
        (["CropAndPad(percent=20.0)"], "26,240 by 19,680"),
        (["Crop(x_max=30000, y_max=30000, pad_if_needed=True)"], "100,000,000 pixels"),
        (["Affine(scale=60, fit_output=True)"], "100,000,000 pixels"),
        (["Affine(scale=0.001, border_mode=4)"], "more than 100 times"),
        (["Resize(width=30000, height=8)", "PlasmaShadow"], "300,000,000 pixels"),
    ],
)
def test_an_image_that_would_grow_too_large_is_skipped(operations, limit):
    with pytest.raises(SampleError, match=limit) as refusal:
        apply(operations)
    assert refusal.value.cause is Cause.TOO_LARGE


def test_an_image_that_is_large_already_may_stay_so(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENLARGED_PIXELS", 1000)
    assert apply(["Transpose", "GaussianBlur(sigma=3)"]).size == (480, 640)
    with pytest.raises(SampleError):
        apply(["Pad(padding=1)"])


def test_everyday_sizes_pass():
    operations = ["PadIfNeeded(min_height=640, min_width=640)", "RandomScale(scale=2)"]
    assert apply(operations).size == (1280, 1280)
