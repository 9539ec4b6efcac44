import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from agenticvision.core.errors import AgenticVisionError, Cause, SampleError
from agenticvision.vision.augmentation.library import transforms
from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.regions import mask_of, region_of
from agenticvision.vision.augmentation.scene import Mark, Scene, SceneObject

CROP = {"height": 70, "width": 90}
NEEDED = {
    "AtLeastOneBBoxRandomCrop": CROP, "CenterCrop": CROP, "CropNonEmptyMaskIfExists": CROP,
    "RandomCrop": CROP, "RandomSizedBBoxSafeCrop": CROP, "Resize": CROP,
    "RandomResizedCrop": {"size": (80, 100), "scale": (0.4, 1)},
    "RandomSizedCrop": {"min_max_height": (60, 90), "size": (80, 100)},
    "GridElasticDeform": {"num_grid_xy": (4, 4), "magnitude": 6},
    "Crop": {"x_min": 10, "y_min": 20, "x_max": 120, "y_max": 90},
    "CropAndPad": {"px": (-10, 8, 12, -6)},
    "Affine": {"rotate": (-60, 60), "shear": (-15, 15), "scale": (0.7, 1.3)},
    "ElasticTransform": {"alpha": 200, "sigma": 12},
    "LongestMaxSize": {"max_size": 200}, "SmallestMaxSize": {"max_size": 75},
    "Pad": {"padding": 9}, "PadIfNeeded": {"min_height": 150, "min_width": 170},
    "ConstrainedCoarseDropout": {"mask_indices": [1]},
}  # fmt: skip
HIDE_PIXELS = ("Dropout", "Masking", "Erasing", "Morphological")
GEOMETRIC = [
    {"name": name, "params": NEEDED.get(name, {})}
    for name, kind in transforms().items()
    if "apply_to_mask" in dir(kind) and not name.endswith(HIDE_PIXELS)
] + [
    {"name": "Rotate", "params": {"border_mode": cv2.BORDER_REFLECT_101}},
    {"name": "Pad", "params": {"padding": 60, "border_mode": cv2.BORDER_WRAP}},
    *({"name": name, "params": {}} for name in ("CutMix", "Mosaic", "Reframe")),
    {"name": "CopyPaste", "params": {"anywhere": True}},
]


def painted(rng, channel):
    """A triangle in one colour with a dot in the third, and labels of every kind on them."""
    corners = rng.integers((10, 10), (80, 45)) + rng.integers(0, 6, (3, 2))
    triangle = shapely.Polygon(corners + np.array([(0, 0), (44, 6), (12, 38)]))
    dot = np.floor(shapely.get_coordinates(triangle.centroid)) + 0.5
    pixels = np.zeros((100, 140, 3), np.uint8)
    layer = mask_of(triangle, slice(100), slice(140))
    pixels[layer, channel] = 255
    cv2.circle(pixels, dot[0].astype(int), 4, tuple(map(int, pixels[layer][0] + (0, 0, 255))), -1)
    marks = (Mark("outline", triangle), Mark("keypoint", points=dot))
    return Scene(
        pixels, (SceneObject(str(channel), marks),), {"map": layer * np.uint8(channel + 1)}
    )


def run(operations, seed=0):
    rng = np.random.default_rng(seed)
    scene = painted(rng, 0)
    return scene, Recipe(operations)(scene, RandomSource(rng, lambda classes: painted(rng, 1)))


@pytest.mark.parametrize("operation", GEOMETRIC, ids=lambda operation: operation["name"])
@given(seed=st.integers(0, 2**16))
@settings(max_examples=6)
@pytest.mark.slow
def test_labels_stay_on_their_objects(operation, seed):
    scene, made = run([operation], seed)
    everywhere = tuple(map(slice, made.pixels.shape[:2]))
    for channel in (0, 1):
        painted_here = made.pixels[..., channel] > 127
        things = [thing for thing in made.objects if thing.name == str(channel)]
        labelled = mask_of(shapely.union_all([thing.area for thing in things]), *everywhere)
        near_paint = cv2.dilate(made.pixels[..., channel], np.ones((5, 5))) > 20
        assert not (labelled & ~near_paint).any()
        assert not ((made.layers["map"] == channel + 1) & ~near_paint).any()
        # Only slivers, of under a fifth of the object, may go without a label.
        near_label = cv2.dilate(labelled.view(np.uint8), np.ones((5, 5))) > 0
        stats = cv2.connectedComponentsWithStats((painted_here & ~near_label).view(np.uint8))[2]
        zoom = 3 if "size" in operation["name"].lower() else 1.7
        assert stats[1:, cv2.CC_STAT_AREA].max(initial=0) < 0.2 * zoom * scene.objects[0].area.area
        for thing in things:
            for x, y in thing.marks[1].points[np.isfinite(thing.marks[1].points[:, 0])]:
                assert made.pixels[min(int(y), len(labelled) - 1), int(x - 1e-6), 2] > 127


@pytest.mark.parametrize("name", sorted(transforms()))
def test_every_transform_of_the_library_gives_an_image(name):
    _, made = run([{"name": name, "params": NEEDED.get(name, {})}])
    assert made.pixels.dtype == np.uint8 and made.pixels.shape[2] == 3


def test_flips_and_resizes_move_labels_exactly():
    scene, made = run(["HorizontalFlip", "resize(width=70, height=300)"])
    left, top, right, bottom = scene.objects[0].area.bounds
    wanted = ((140 - right) / 2, 3 * top, (140 - left) / 2, 3 * bottom)
    assert made.pixels.shape == (300, 70, 3)
    assert made.objects[0].area.bounds == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("parameter", ["sigma", "sigma_limit"])
def test_one_number_means_that_number(parameter):
    for seed in range(3):
        scene, made = run([{"name": "gaussian_blur", "params": {parameter: 2.1}}], seed)
        wanted = cv2.GaussianBlur(scene.pixels, (0, 0), 2.1)
        assert np.abs(made.pixels.astype(int) - wanted).max() <= 2


def test_short_names_mean_plain_factors():
    scene, made = run(["RandomScale(scale=0.5)"])
    assert made.size == (70, 50)
    assert made.objects[0].area.area == pytest.approx(scene.objects[0].area.area / 4, rel=1e-3)


def test_an_erased_object_loses_its_label_and_a_thickened_one_keeps_its_place():
    assert not run(["MaskDropout(max_objects=1)"])[1].objects
    scene, made = run(["Morphological(scale=5)", "Pad(padding=(0, 0, 300, 300), fill_mask=60)"])
    (thing,) = made.objects
    assert thing.area.bounds == pytest.approx(scene.objects[0].area.bounds, abs=0.01)


def test_a_recipe_can_be_given_again():
    recipe = Recipe(["Rotate(angle=15)", "mix up(weight=0.3)", "Haze(level=(2, 3))"])
    assert recipe.operations[:2] == [
        {"name": "Rotate", "params": {"limit": [15, 15]}},
        {"name": "MixUp", "params": {"weight": [0.3, 0.3]}},
    ]
    assert np.array_equal(run(recipe.operations, 1)[1].pixels, run(recipe.operations, 1)[1].pixels)


def test_mixup_keeps_the_labels_of_both():
    _, made = run(["MixUp(weight=0.4)"])
    assert [thing.name for thing in made.objects] == ["0", "1"]
    assert tuple(made.pixels.max(axis=(0, 1))[:2]) == (153, 102)


@given(arrays(bool, (9, 12)))
def test_a_mask_survives_as_geometry(mask):
    assert np.array_equal(mask_of(region_of(mask), slice(9), slice(12)), mask)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        ("GausianBlur", "did you mean GaussianBlur"),
        ("GaussianBlur(sigam_limit=2)", "did you mean sigma_limit"),
        ("CutMix(aera=0.3)", "did you mean area"),
        ("CutMix(area=3)", "area must be less than 1, not 3"),
        ("Resize(width=128)", "needs the parameter height"),
        ("Resize(width=-1, height=5)", "width must be at least 1"),
        ("Resize(width=99999, height=99999)", "pixels at most"),
        ("Resize(128, 128)", "write it like"),
        ("Blur(p=__import__('os'))", "write it like"),
        ({"name": "Blur", "param": {}}, "did you mean params"),
    ],
)
def test_clear_errors(operation, message):
    with pytest.raises(AgenticVisionError, match=message):
        Recipe([operation])


def test_an_image_that_does_not_suit_a_transform_is_unusable():
    with pytest.raises(SampleError, match="RandomCrop failed") as failure:
        run(["RandomCrop(width=500, height=500)"])
    assert failure.value.cause is Cause.UNUSABLE


def test_a_transform_that_lacks_memory_does_not_blame_the_image(monkeypatch):
    too_many_bytes = 2**60  # More than any address space holds.
    monkeypatch.setattr(cv2, "copyMakeBorder", lambda *_, **__: np.empty(too_many_bytes, np.uint8))
    with pytest.raises(SampleError, match="Pad failed") as failure:
        run(["Pad(padding=10)"])
    assert failure.value.cause is Cause.FAILED
