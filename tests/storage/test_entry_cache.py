"""A dataset's entries stay right when only its changes are read, in this process or the next."""

import fiftyone as fo
import numpy as np
import pytest

from agenticvision.storage import entry_cache
from agenticvision.storage.database import sample_collection
from agenticvision.storage.entry_table import EntryReader
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.vectors import NOT_EMBEDDED, erase_vectors, vector_store

VECTOR = np.ones((1, 4))


def sample(file_hash, suffix="jpg"):
    return fo.Sample(f"/{file_hash}.{suffix}", **{STATE_FIELD: {"file": {"hash": file_hash}}})


@pytest.fixture(params=["in one process", "in a new process each time"])
def rows_in(request, name, monkeypatch):
    monkeypatch.setattr(entry_cache, "_SECONDS_WORTH_SAVING", -1)

    def rows(samples):
        if "new" in request.param:
            entry_cache._readings.clear()
        return entries_of(samples, vector_store("model")).rows.tolist()

    return rows


def test_entries_follow_the_dataset_and_the_store(name, rows_in):
    store = vector_store("model")
    store.add(list("abc"), VECTOR.repeat(3, 0))
    dataset = fo.Dataset(name)
    dataset.add_samples([sample(letter) for letter in "abx"])
    tagged = dataset.match_tags("wanted")
    assert (rows_in(dataset), rows_in(tagged)) == ([1, 2, NOT_EMBEDDED], [])

    store.add(["x"], VECTOR)
    dataset.skip(1).tag_samples("wanted")
    assert (rows_in(dataset), rows_in(tagged)) == ([1, 2, 4], [2, 4])

    dataset.limit(1).set_values(STATE_FIELD, [{"file": {"hash": "c"}}])
    assert rows_in(dataset) == [3, 2, 4]

    sample_collection(dataset).delete_one({"filepath": "/b.jpg"})  # FiftyOne notes nothing of it.
    dataset.add_sample(sample("a"))
    assert (rows_in(dataset), rows_in(tagged)) == ([3, 4, 1], [4])

    assert erase_vectors(["x"]) == 1
    assert rows_in(dataset) == [3, NOT_EMBEDDED, 1]


def test_entries_follow_a_video_that_is_indexed_again(name, rows_in):
    store = vector_store("model")
    videos = fo.Dataset(name)
    videos.add_sample(sample("clip", "mp4"))
    store.add(["clip"] * 2, VECTOR.repeat(2, 0), [0, 2])
    assert rows_in(videos) == [NOT_EMBEDDED]

    store.finish_video("clip", 0.5, 4)
    assert rows_in(videos) == [1, 2]

    store.add(["clip"], VECTOR, [1])
    store.finish_video("clip", 1, 4)
    assert rows_in(videos) == [1, 3, 2]
    assert entries_of(videos, store).spans.tolist() == [[0, 1], [1, 2], [2, 4]]


def test_what_has_not_changed_is_not_read_again(name, rows_in, monkeypatch):
    vector_store("model").add(["a"], VECTOR)
    dataset = fo.Dataset(name)
    dataset.add_sample(sample("a"))
    assert rows_in(dataset) == [1]

    monkeypatch.delattr(EntryReader, "entries")
    assert rows_in(dataset) == [1]
