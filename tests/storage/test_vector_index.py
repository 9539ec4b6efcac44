"""Packed vectors with an exact second ranking, on stores that need no database."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.storage import search_ranking, vector_index
from agenticvision.storage.entry_table import Entries
from agenticvision.storage.id_arrays import id_array
from agenticvision.storage.search_moments import moments
from agenticvision.storage.search_ranking import best_matches
from agenticvision.storage.vector_codes import Query, packed
from agenticvision.storage.vectors import NOT_EMBEDDED, VectorStore

COUNT = 3000
KEYS = [f"{number:024}" for number in range(COUNT)]


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def cameras(spread, dimensions=126):
    """Three fixed cameras, whose vectors lie `spread` apart, and queries far and near."""
    rng = np.random.default_rng(0)
    views = unit(rng.normal(size=(3, dimensions)) + rng.normal(size=dimensions))
    vectors = unit(
        views.repeat(COUNT // 3, 0) + spread * unit(rng.normal(size=(COUNT, dimensions)))
    )
    vectors = vectors.astype(np.float16).astype(np.float32)
    return vectors, [*unit(rng.normal(size=(3, dimensions))), *unit(vectors[::1100])]


def opened(path):
    store = VectorStore(path)
    store.rows_a_block = 512
    return store


def entries_in(store):
    return Entries.of(id_array(KEYS), store.rows_of(KEYS))


def places(matches):
    return [int(match.sample_id) for match in matches]


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_EXACT_ROWS", 0)
    monkeypatch.setattr(search_ranking, "_FIRST_LOOKED_UP", 0)


@pytest.fixture
def store(tmp_path):
    return opened(tmp_path / "store.sqlite")


@pytest.mark.parametrize("spread", [0.05, 3])
def test_estimates_are_unbiased_and_know_their_error(spread):
    vectors, queries = cameras(spread)
    block = packed(vectors)
    for query in queries:
        scores, errors = Query.of(query).estimate(block.copy())
        in_errors = (scores - vectors @ query) / errors
        assert abs(in_errors.mean()) < 0.25 and 0.5 < in_errors.std() < 1.25


@pytest.mark.parametrize("spread", [0.05, 3])
def test_the_best_are_the_exact_ones_though_few_are_looked_up(store, spread, monkeypatch):
    vectors, queries = cameras(spread)
    store.add(KEYS, vectors)
    entries = entries_in(store)
    monkeypatch.setattr(search_ranking, "_MOST_LOOKED_UP", 300)

    for query in queries:
        exact = vectors @ query
        for reverse, best in [(False, np.sort(exact)[::-1]), (True, np.sort(exact))]:
            found = best_matches(entries, store, query, 10, reverse)
            np.testing.assert_allclose([match.score for match in found], best[:10], atol=1e-6)
            np.testing.assert_allclose(exact[places(found)], best[:10], atol=1e-6)


def test_only_the_given_entries_are_ranked(store):
    vectors, (query, *_) = cameras(1)
    store.add(KEYS[:2900], vectors[:2900])
    found = best_matches(entries_in(store).of_samples(KEYS[1::7]), store, query, None)
    assert places(found) == sorted(range(1, 2900, 7), key=lambda place: -vectors[place] @ query)


def test_the_best_moments_are_the_exact_ones(store):
    vectors, queries = cameras(0.5)
    store.add(KEYS, vectors)
    video_ids = id_array(KEYS[::100]).repeat(100)
    starts = np.arange(COUNT) % 100.0
    entries = Entries.of(video_ids, store.rows_of(KEYS), spans=np.c_[starts, starts + 1])

    for query in queries:
        exact = islice(moments(vectors @ query, video_ids), 5)
        found = best_matches(entries, store, query, 5)
        assert [match.row for match in found] == [entries.rows[moment.best] for moment in exact]


def test_a_store_of_the_first_release_opens_whole(tmp_path):
    vectors, (query, *_) = cameras(1)
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as old, old:
        old.executescript(
            "CREATE TABLE vectors (hash TEXT, timestamp REAL, vector BLOB NOT NULL,"
            " UNIQUE (hash, timestamp));"
            "CREATE TABLE videos (hash TEXT UNIQUE, fps REAL, duration REAL);"
            "INSERT INTO videos VALUES ('clip', 2, 9); PRAGMA user_version = 1;"
        )
        blobs = [vector.astype("<f2").tobytes() for vector in vectors]
        old.executemany("INSERT INTO vectors VALUES (?, 0, ?)", zip(KEYS, blobs, strict=True))

    store = opened(tmp_path / "old.sqlite")
    assert places(best_matches(entries_in(store), store, query, 1)) == [np.argmax(vectors @ query)]
    store.finish_video("clip", 5, 9, region="car park")
    assert [store.indexed_rate("clip", region) for region in ("", "car park", "sky")] == [2, 5, 2]


def test_a_torn_block_is_packed_again(store):
    vectors, (query, *_) = cameras(1)
    store.add(KEYS, vectors)
    before = best_matches(entries_in(store), store, query, 10)
    for number in range(3):
        store.block_path(number).write_bytes(b"torn")
    assert best_matches(entries_in(store), store, query, 10) == before


def test_several_connections_add_and_search_at_once(tmp_path):
    vectors, _ = cameras(1)

    def add_and_find(first):
        own = opened(tmp_path / "store.sqlite")
        own.add(KEYS[first : first + 500], vectors[first : first + 500])
        return places(best_matches(entries_in(own), own, vectors[first], 1))

    with ThreadPoolExecutor(3) as threads:
        found = list(threads.map(add_and_find, range(0, COUNT, 500)))
    assert found == [[first] for first in range(0, COUNT, 500)]


def test_erasing_leaves_no_copy_and_moves_no_other_row(store, tmp_path):
    vectors, _ = cameras(1)
    gone = KEYS[700]
    store.add(KEYS, vectors)
    store.add([f"{gone}#0.1,0.1,0.5,0.5", f"{KEYS[1]}#{gone}"], -vectors[:2])
    entries = entries_in(store)
    best_matches(entries, store, vectors[700], 1)
    block_before = store.block_path(1).read_bytes()

    assert opened(tmp_path / "store.sqlite").erase([gone]) == 3
    files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    erased = [vectors[700], -vectors[0], -vectors[1]]
    assert not any(vector.astype("<f2").tobytes() in files for vector in erased)
    assert block_before not in files and gone.encode() not in files

    store.add(["later"], vectors[:1])
    assert store.rows_of(["later"]) == COUNT + 3
    assert np.array_equal(
        entries_in(store).rows, np.where(np.arange(COUNT) == 700, NOT_EMBEDDED, entries.rows)
    )
    assert 700 not in places(best_matches(entries_in(store), store, vectors[700], 10))


@given(st.lists(st.tuples(st.floats(-1, 1, width=32), st.integers(0, 2)), min_size=1))
def test_moments_come_best_first_and_never_touch_or_span_videos(frames):
    scores, videos = map(np.array, zip(*sorted(frames, key=lambda frame: frame[1]), strict=True))
    found = list(moments(scores, videos))
    assert scores[found[0][0]] == scores.max()
    assert all(scores[a[0]] >= scores[b[0]] for a, b in pairwise(found))
    assert all(
        first <= best <= last and videos[first] == videos[last] for best, first, last in found
    )
    in_time = pairwise(sorted(found, key=lambda moment: moment[1]))
    assert all(b[1] > a[2] + 1 or videos[a[2]] != videos[b[1]] for a, b in in_time)


def test_neighbouring_hits_are_one_moment_unless_time_lies_between_them():
    scores = np.array([0, 0, 0.8, 1, 0.9, 0.3, 0, 0, 0.7, 0, 0])
    assert list(moments(scores, np.zeros(11)))[:2] == [(3, 2, 4), (8, 8, 8)]

    starts = np.array([0, 1, 2, 3, 60, 61, 62, 63, 64, 65, 66])
    found = moments(scores, np.zeros(11), np.c_[starts, starts + 1])
    assert list(found)[:2] == [(3, 2, 3), (4, 4, 4)]
