import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.vision.masks import whole_mask
from agenticvision.vision.segmenter import _cut_out
from agenticvision.vision.silhouettes import Silhouette

SIZE = (200, 100)


def silhouette(mask):
    height, width = mask.shape
    return Silhouette(mask, (0.1, 0.2, width / 200, height / 100), SIZE)


def on_image(found):
    return whole_mask(found.mask, found.box, *SIZE)


@given(*[st.integers(0, 6)] * 4)
def test_a_tight_box_and_its_outline_hold_the_same_pixels(left, top, right, bottom):
    loose = silhouette(np.pad(np.ones((30, 40), bool), ((top, bottom), (left, right))))
    tight = loose.tightened()

    assert tight.mask.all()
    assert np.array_equal(on_image(tight), on_image(loose))
    (ring,) = tight.outline()
    expected = (20 + left, 20 + top, 60 + left, 50 + top)
    assert shapely.Polygon(np.multiply(ring, SIZE)).bounds == pytest.approx(expected)


def test_a_mask_of_a_small_part_does_not_shrink_its_box():
    part = silhouette(np.pad(np.ones((10, 10), bool), 10))
    assert part.tightened().box == part.box


def test_specks_go_and_parts_stay():
    mask = np.zeros((40, 60), bool)
    mask[:30, :20] = mask[:30, 25:35] = mask[39, 59] = True
    mask[10:15, 5:10] = False

    cleaned = silhouette(mask).without_specks()

    assert cleaned.mask.sum() == mask.sum() - 1
    areas = [shapely.Polygon(np.multiply(ring, SIZE)).area for ring in cleaned.outline()]
    assert sorted(areas) == pytest.approx([300, 600])


@given(st.integers(8, 24), st.integers(8, 24))
def test_a_coarse_map_lands_on_the_right_pixels(column, row):
    logits = np.full((50, 50), -1, np.float32)
    logits[row:, column:] = 1

    found = on_image(_cut_out(logits, (0.103, 0.117, 0.8, 0.8), SIZE))

    assert np.argwhere(found).min(axis=0).tolist() == [2 * row, 4 * column]
