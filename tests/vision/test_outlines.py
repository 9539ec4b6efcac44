"""Rotated boxes and ellipses come back from their outlines."""

import numpy as np
import pytest
import shapely

from agenticvision.vision.boxes import box_around, corners_of
from agenticvision.vision.outlines import (
    TurnedBox,
    as_ellipse,
    as_rotated_box,
    box_around_ellipse,
    ellipse_outline,
)

RANDOM = np.random.default_rng(0)
BOXES = [TurnedBox(tuple(RANDOM.uniform(5, 90, 4)), RANDOM.uniform(1, 359)) for _ in range(30)]
KINDS = [(lambda turned: corners_of(*turned), as_rotated_box), (ellipse_outline, as_ellipse)]


@pytest.mark.parametrize(("outline_of", "recognise"), KINDS)
def test_a_shape_comes_back_and_a_mirror_turns_it_the_other_way(outline_of, recognise):
    for turned in BOXES:
        found = recognise(outline_of(turned))
        assert [*found.box, found.degrees] == pytest.approx([*turned.box, turned.degrees])

        mirrored = recognise([(-x, y) for x, y in outline_of(turned)])
        assert (mirrored.radii, mirrored.degrees) == (
            pytest.approx(turned.radii),
            pytest.approx(360 - turned.degrees),
        )


@pytest.mark.parametrize(("outline_of", "recognise"), KINDS)
def test_a_dented_shape_is_neither(outline_of, recognise):
    for turned in BOXES:
        assert recognise([turned.centre, *outline_of(turned)[1:]]) is None


def test_a_stretched_ellipse_is_an_ellipse():
    for turned in BOXES:
        stretched = np.multiply(ellipse_outline(turned), (2, 1))
        found = shapely.Polygon(ellipse_outline(as_ellipse(stretched.tolist())))
        assert found.intersection(shapely.Polygon(stretched)).area > 0.99 * found.area


def test_the_box_around_an_ellipse_is_that_of_its_outline():
    for turned in BOXES:
        assert box_around_ellipse(turned) == pytest.approx(
            box_around(ellipse_outline(turned)), abs=0.2
        )
