import shutil
import sys
from pathlib import Path

import fiftyone as fo
import fiftyone.zoo as foz
import numpy as np
import pytest
from PIL import Image

import agenticvision as agv
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.curation.similarity import ZOO_NAME, register_zoo_model
from agenticvision.storage.vectors import VectorStore
from agenticvision.vision.encoders import SIGLIP, load_encoder
from support.photos import photo, save
from support.processes import run

pytestmark = pytest.mark.slow


def names(view):
    return [Path(path).stem for path in view.values("filepath")]


@pytest.fixture
def indexed(dataset, tiny_clip):
    agv.build_index(dataset, model=tiny_clip)
    return dataset


def test_the_store_keeps_vectors_across_connections(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(2000, 8)).astype(np.float32)
    keys = [str(number) for number in range(2000)]
    VectorStore(tmp_path / "store").add(keys, vectors)
    store = VectorStore(tmp_path / "store")
    assert store.known(["7", "other"]) == {"7"}
    assert store.similarities(store.rows_of(keys[::-1]), vectors[0]) == pytest.approx(
        vectors[::-1] @ vectors[0], abs=0.01
    )


def test_search_by_sample_id_or_file(indexed, tmp_path):
    hazy = indexed.skip(1).first()
    for like in (hazy, hazy.id, save(tmp_path / "query.png", np.array(Image.open(hazy.filepath)))):
        assert names(agv.search(indexed, like=like, k=2))[0] == "hazy"
    assert len(agv.search(indexed, "a boat", k=2)) == 2


def test_search_stays_within_the_view(indexed):
    view = indexed.skip(1).select_fields()
    assert sorted(names(agv.search(view, like=indexed.first()))) == ["hazy", "noisy"]


def test_nothing_is_embedded_twice(indexed, tiny_clip, folder):
    indexed.add_sample(fo.Sample(filepath=shutil.copy(folder / "hazy.jpg", folder / "copy.jpg")))
    for dataset in (indexed, indexed.limit(3).clone()):
        assert agv.build_index(dataset, model=tiny_clip).processed == 0


def test_only_build_index_changes_the_default_model(indexed, tiny_clip, tmp_path):
    other = f"open_clip:{shutil.copytree(tiny_clip.removeprefix('open_clip:'), tmp_path / 'other')}"
    agv.search(indexed, "a boat", model=other)
    assert EmbedTask.for_dataset(indexed).model == tiny_clip
    for model in (other, tiny_clip):
        agv.build_index(indexed, model=model)
        assert EmbedTask.for_dataset(indexed).model == model


def test_results_follow_additions_deletions_and_checkout(indexed, folder):
    agv.commit(indexed, "three")
    indexed.delete_samples(indexed.first())
    indexed.add_sample(fo.Sample(filepath=str(save(folder / "new.png", photo("coffee")))))
    assert sorted(names(agv.search(indexed, "anything"))) == ["hazy", "new", "noisy"]
    agv.checkout(indexed, 1)
    assert sorted(names(indexed.sort_by_similarity("anything"))) == ["clean", "hazy", "noisy"]


def test_fiftyones_own_search_agrees_with_ours(indexed):
    first = indexed.first().id
    ours = names(agv.search(indexed, like=first))
    assert names(indexed.sort_by_similarity(first, dist_field="distance")) == ours
    assert names(indexed.sort_by_similarity([first], reverse=True, k=1)) == ours[-1:]
    assert names(indexed.skip(1).sort_by_similarity(first)) == ours[1:]
    assert indexed.first().distance == pytest.approx(0, abs=1e-3)
    assert names(indexed.clone().sort_by_similarity("boat")) == names(agv.search(indexed, "boat"))
    index = indexed.load_brain_results(*indexed.list_brain_runs())
    assert index.get_embeddings()[0].shape == (index.index_size, 32) == (3, 32)


def test_clear_errors(indexed):
    for arguments, message in [
        ({}, "either a text or an image"),
        ({"text": "a", "like": indexed.first()}, "not both"),
        ({"like": "0" * 24}, "no sample with the id"),
        ({"like": "/no/such.jpg"}, "the file is missing"),
        ({"text": "a", "k": 0}, "k=0"),
        ({"text": "a", "model": "open_clip:ViT-B-32"}, "names no weights"),
        ({"text": "a", "model": "open_clip:ViT-B-32:/no/such.pt"}, "cannot be had"),
    ]:
        with pytest.raises(agv.AgenticVisionError, match=message):
            agv.search(indexed, **arguments)


def test_siglip_finds_photos_by_text_also_in_plain_fiftyone_after_a_restart(dataset, tmp_path):
    assert names(agv.search(dataset, "a red motorcycle", k=1)) == ["clean"]
    assert names(agv.search(dataset, "an astronaut " * 60, k=1)) == ["noisy"]
    script = (
        f"import fiftyone as fo; dataset = fo.load_dataset({dataset.name!r});"
        "print(dataset.sort_by_similarity('a pagoda by a lake', k=1).first().filename)"
    )
    assert run(sys.executable, "-c", script, cwd=tmp_path).split()[-1] == "hazy.jpg"

    register_zoo_model()
    upload = foz.load_zoo_model(ZOO_NAME).embed(photo("astronaut"))
    assert names(dataset.sort_by_similarity(upload, k=1)) == ["noisy"]


def test_eight_bits_keep_the_vectors_and_a_batch_does_not_change_them(monkeypatch):
    monkeypatch.setenv("AGV_DEVICE", "cpu")
    images = [photo("china"), photo("coffee")]
    rough = load_encoder(SIGLIP.name).embed_images(images)
    assert np.array_equal(load_encoder(SIGLIP.name).embed_images(images[1:])[0], rough[1])
    monkeypatch.setenv("AGV_FULL_PRECISION", "true")
    exact = load_encoder(SIGLIP.name).embed_images(images)
    assert all(0.97 < cosine < 0.9999 for cosine in (rough * exact).sum(axis=1))
