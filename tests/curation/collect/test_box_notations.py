import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.curation.collect.box_notations import TableBox, read_boxes
from agenticvision.curation.collect.source import SourceError

SIZE = (640, 480)
NOTATIONS = {
    "coco": lambda start, size: [*start, *size],
    "corners": lambda start, size: [*start, *(start + size)],
    "yolo": lambda start, size: [*((start + size / 2) / SIZE), *(size / SIZE)],
    "corners in shares": lambda start, size: [*(start / SIZE), *((start + size) / SIZE)],
}


@given(st.integers(0, 1000), st.sampled_from(sorted(NOTATIONS)))
def test_boxes_are_read_rightly_or_doubted(seed, notation):
    rng = np.random.default_rng(seed)
    sizes = rng.uniform(0.02, 0.5, (40, 2)) * SIZE
    starts = rng.uniform(0, 1, (40, 2)) * (SIZE - sizes)
    written = map(NOTATIONS[notation], starts, sizes)

    reading = read_boxes([TableBox(numbers, SIZE, None) for numbers in written])
    assert np.allclose(reading.boxes, np.hstack([starts, sizes]))
    assert reading.doubt is None or notation == "yolo"


def test_a_stated_area_settles_what_the_image_does_not():
    assert "may be two corners" in read_boxes([TableBox([20, 10, 60, 50], SIZE, None)]).doubt

    reading = read_boxes([TableBox([20, 10, 60, 50], SIZE, 1600)])
    assert (reading.boxes.tolist(), reading.doubt) == ([[20, 10, 40, 40]], None)


def test_boxes_outside_their_images_are_refused():
    with pytest.raises(SourceError, match="do not lie inside"):
        read_boxes([TableBox([900, 10, 950, 50], SIZE, None)])
