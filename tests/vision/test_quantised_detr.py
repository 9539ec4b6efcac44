from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from agenticvision.vision.any_detector import load_detector
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.detection.detr.quantised import QuantisedDetr
from agenticvision.vision.detection.hub import DETR, HubDetector
from support.photos import photo

pytestmark = pytest.mark.slow


@pytest.fixture
def quantised(monkeypatch):
    monkeypatch.setenv("AGV_DEVICE", "cpu")
    detector = load_detector(DETR.name)
    assert isinstance(detector, QuantisedDetr)
    return detector


@pytest.mark.parametrize("brightness", [1, 0.15])
def test_it_finds_what_transformers_finds(quantised, monkeypatch, brightness):
    monkeypatch.setenv("AGV_FULL_PRECISION", "true")
    exact = load_detector(DETR.name)
    assert isinstance(exact, HubDetector)
    assert quantised.classes == exact.classes

    pixels = (photo("coffee") * brightness).astype(np.uint8)
    sure = exact.detect(pixels, 0.95)
    found = quantised.detect(pixels, 0.85)

    assert sure
    for expected in sure:
        same_class = [each.box for each in found if each.label == expected.label]
        assert overlaps([expected.box], same_class).max() > 0.9


def test_a_result_depends_on_no_other_image_or_thread(quantised):
    strip, other = photo("motorcycle")[150:300], photo("china")[:100]
    alone = quantised.detect(strip, 0)

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(quantised.detect, [other, strip, strip], [0] * 3))

    assert alone
    assert together[1:] == [alone, alone]


@pytest.mark.parametrize("shape", [(1, 3000), (3000, 7), (65, 1021)])
def test_it_takes_images_of_any_shape(quantised, shape):
    vectors = quantised.queries(np.zeros((*shape, 3), np.uint8))

    assert vectors.shape == (100, 256)
    assert np.isfinite(vectors).all()
