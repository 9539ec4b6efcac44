from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agenticvision.vision.duplicates.candidates import CandidateSearch
from agenticvision.vision.duplicates.comparison import Original, compare
from agenticvision.vision.duplicates.compression import quantiser_step
from agenticvision.vision.duplicates.grouping import find_originals
from agenticvision.vision.duplicates.matching import match
from agenticvision.vision.duplicates.neighbours import NeighbourIndex
from agenticvision.vision.duplicates.picture import picture_in
from agenticvision.vision.duplicates.placement import Placement
from agenticvision.vision.duplicates.sketch import Sketch
from agenticvision.vision.images import decode, encode
from agenticvision.vision.pixels import rescale
from support.copies import CHANGES, sea, with_swimmer
from support.photos import photo

PHOTOS = st.sampled_from(["coffee", "china", "astronaut"])


def saved(pixels, quality=90):
    return decode(encode(np.ascontiguousarray(pixels), ".jpg", quality))


def relation(first, second):
    rough = match(Sketch.of(first.pixels), Sketch.of(second.pixels))
    return compare(first, second, rough.placement) if rough.is_close else None


@cache
def empty_sea():
    return saved(sea())


@pytest.mark.slow
@settings(max_examples=12)
@given(PHOTOS, st.sets(st.sampled_from(list(CHANGES)), max_size=3), st.integers(60, 95))
def test_changed_copies_are_the_same_picture(name, kinds, quality):
    original = saved(photo(name))
    pixels = original.pixels
    for kind in filter(kinds.__contains__, CHANGES):
        pixels = CHANGES[kind](pixels)
    assert relation(original, saved(pixels, quality))


@pytest.mark.slow
@settings(max_examples=8)
@given(PHOTOS, st.tuples(*[st.integers(5, 60)] * 4), st.booleans())
def test_a_crop_is_placed_to_a_pixel_through_flips_and_bars(name, cuts, is_flipped):
    pixels = photo(name)
    height, width = pixels.shape[:2]
    left, top, right, bottom = cuts
    crop = pixels[top:-bottom, left:-right][:, :: -1 if is_flipped else 1]
    copy = CHANGES["letterboxed"](crop)

    found = relation(saved(pixels), saved(copy))
    x, y = found.placement.of_point(1 if is_flipped else 0, 90 / len(copy))
    assert (x * width, y * height) == pytest.approx((left, top), abs=1)
    assert (found.original, found.reversed().original) == (Original.FIRST, Original.SECOND)


@given(st.tuples(*[st.floats(0.3, 2)] * 2, *[st.floats(-0.4, 0.4)] * 2), st.booleans())
def test_a_placement_can_be_undone(numbers, is_flipped):
    placement = Placement(*numbers).after(Placement.flip(is_flipped, False))
    assert placement.after(placement.inverse()) == pytest.approx(Placement())
    assert Placement.of_box(*placement.box) == pytest.approx(numbers)


@pytest.mark.slow
@pytest.mark.parametrize("place", [(24, 24), (701, 403), (1896, 1056)])
@pytest.mark.parametrize("colour", [(150, 120, 100), (25, 45, 60), (160, 50, 50)])
def test_a_swimmer_makes_another_picture(place, colour):
    swimmer = saved(with_swimmer(empty_sea().pixels, *place, colour), 80)
    assert not compare(empty_sea(), swimmer, Placement())


def test_different_photos_stay_different_in_the_dark():
    assert not compare(saved(photo("coffee") // 20), saved(photo("china") // 20), Placement())


def test_tiles_and_the_frames_of_a_pan_are_not_copies():
    assert not relation(saved(photo("china")[:, :500]), saved(photo("china")[:, 60:560]))


def test_an_enlarged_copy_is_not_taken_for_the_original():
    enlarged = saved(rescale(photo("astronaut"), 1.6))
    assert relation(enlarged, saved(photo("astronaut"))).original is not Original.FIRST


@pytest.mark.parametrize(("quality", "step"), [(30, 27), (50, 16), (75, 8)])
def test_compression_shows_after_saving_in_a_better_quality(quality, step):
    assert quantiser_step(saved(saved(photo("china"), quality).pixels, 95)) == step


def test_a_dark_sky_is_no_bar():
    night = photo("china").copy()
    night[:150] = (night[:150] * np.linspace(0, 1, 150)[:, None, None] ** 4).astype(np.uint8)
    assert picture_in(night).bar_share == 0


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (9, 9), (40, 40)])
@pytest.mark.parametrize("levels", [1, 256])
def test_tiny_and_flat_images_can_be_compared(shape, levels):
    pixels = np.random.default_rng(0).integers(0, levels, (*shape, 3), np.uint8)
    assert not relation(saved(pixels), saved(photo("coffee")))
    assert not relation(saved(pixels), saved(255 - pixels))


@pytest.mark.slow
def test_neighbours_are_found_among_many_without_comparing_all_pairs():
    rng = np.random.default_rng(0)
    vectors = rng.normal(0, 25, (30_000, 32)).clip(-100, 100).astype(np.int8)
    vectors[20_000:] = vectors[0]
    queries = vectors[1:1001] + rng.normal(0, 4, (1000, 32)).astype(np.int8)

    index = NeighbourIndex(vectors)
    assert np.mean(index.nearest(queries, 1).rows[:, 0] == np.arange(1, 1001)) > 0.9
    assert sum(block.likeness.size for block in index.blocks(vectors)) < 3000 * len(vectors)


@pytest.mark.slow
@pytest.mark.parametrize("are_copies", [True, False])
def test_a_fixed_camera_costs_a_few_comparisons_for_each_frame(are_copies):
    view, rng = rescale(photo("china"), 0.2), np.random.default_rng(0)
    frames = [(view * 0.9 + rng.uniform(0, 5, view.shape)).astype(np.uint8) for _ in range(150)]
    sketches, judged = list(map(Sketch.of, frames)), []

    def judge(pairs):
        judged.extend(pairs)
        return [first if are_copies else None for first, _ in pairs]

    originals = find_originals(CandidateSearch(150, sketches.__getitem__), judge, [], int)
    assert len(set(originals)) == (1 if are_copies else 150)
    assert len(judged) <= 3 * 150


@pytest.mark.slow
def test_crops_are_proposed_wherever_they_stand_among_the_frames_of_a_camera():
    names = ["coffee", "astronaut", "motorcycle"]
    images = [photo("china")] * 2 + [photo(name) for name in names]
    images += [CHANGES["cropped"](photo(name)) for name in names]
    for order in map(np.random.default_rng(0).permutation, [len(images)] * 4):
        sketches = [Sketch.of(images[number]) for number in order]
        rows = np.arange(len(images), dtype=np.int32)
        pairs = CandidateSearch(len(rows), sketches.__getitem__).pairs(rows, rows)
        assert {(2, 5), (3, 6), (4, 7)} <= {tuple(sorted(order[list(pair)])) for pair in pairs}
