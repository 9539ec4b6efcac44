"""The default encoder at 8 bits, against transformers' own at full precision."""

import numpy as np
import pytest

from agenticvision.vision.encoders import SIGLIP, TransformersEncoder, load_encoder, motion_embedder
from agenticvision.vision.pixels import resize
from agenticvision.vision.siglip.quantised import ImageTower
from support.photos import photo

pytestmark = pytest.mark.slow

TEXTS = ["a ferry in fog", "  A WHITE van, (parked)!", "crème brûlée 船", "?", "a bus " * 60]


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("AGV_DEVICE", "cpu")


def test_texts_get_the_vectors_of_the_full_model():
    exact = TransformersEncoder(SIGLIP.name).embed_texts(TEXTS)
    assert (load_encoder(SIGLIP.name).embed_texts(TEXTS) * exact).sum(axis=1).min() > 0.995


def test_a_frame_costs_only_its_moved_patches_and_still_shows_what_moved(monkeypatch):
    empty = resize(photo("china"), 448, 448)
    with_cat = empty.copy()
    with_cat[256:416, 256:416] = resize(photo("chelsea")[:, 75:375], 160, 160)
    encoder = load_encoder(SIGLIP.name)
    whole = encoder.embed_images([empty, with_cat])

    counts = []
    embed = ImageTower.embed_patches
    monkeypatch.setattr(
        ImageTower, "embed_patches", lambda *given: counts.append(len(given[2])) or embed(*given)
    )
    embedder = motion_embedder(SIGLIP.name)
    frames = [empty, with_cat, photo("coffee")]
    by_motion = np.array([embedder.job_for(frame)() for frame in frames])

    assert len(counts) == 1 and counts[0] < 196 / 2
    assert np.array_equal(by_motion[0], whole[0])
    assert by_motion[1] @ whole[1] > whole[0] @ whole[1]
    (cat,) = encoder.embed_texts(["a cat"])
    assert (by_motion[1] - whole[0]) @ cat > (whole[1] - whole[0]) @ cat / 2 > 0
