"""Properties of the pages that versions share, and of the merge of edits made by hand."""

import random

import bson
import pytest
from bson import ObjectId
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agenticvision.storage import pages
from agenticvision.storage.database import collection
from agenticvision.storage.merging import merged
from agenticvision.storage.pages import DamagedPageError, PageStore, paths_in
from agenticvision.storage.tables import StoredTable

STATES = st.dictionaries(st.integers(0, 40), st.sampled_from(["/a.jpg", "/b.jpg", "c" * 90]))


@pytest.fixture
def stored(name, monkeypatch):
    """A collection for pages, with limits that a few documents reach."""
    monkeypatch.setattr(pages, "_DOCUMENTS_PER_PAGE", 4)
    monkeypatch.setattr(pages, "_MOST_BYTES_PER_PAGE", 300)
    monkeypatch.setattr(pages, "_LONGEST_CHAIN", 3)
    yield collection(name)
    collection(name).drop()


def id_for(number):
    return ObjectId(f"{number:024x}")


def encoded(state):
    return [bson.encode({"_id": id_for(number), "text": state[number]}) for number in sorted(state)]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STATES, min_size=2, max_size=6))
def test_every_state_reads_back_whichever_others_are_deleted(stored, states):
    tables = [StoredTable(PageStore(stored))]
    for state in states:
        tables.append(tables[-1].successor(encoded(state)))
    earlier, later = tables[-2:]
    before, after = states[-2:]
    keys = [page.key for page in (*earlier.pages, *later.pages)]
    PageStore(stored).keep_only(keys)

    assert list(earlier.documents(earlier.pages)) == encoded(before)
    assert list(later.documents(later.pages)) == encoded(after)
    assert list(later.find(map(id_for, range(0, 50, 3)))) == [
        id_for(number) for number in sorted(after) if number % 3 == 0
    ]
    assert [pair.id for pair in earlier.differences(later)] == [
        id_for(number)
        for number in sorted(before | after)
        if before.get(number) != after.get(number)
    ]
    texts = {*before.values(), *after.values()}
    assert PageStore(stored).paths(keys) == {text.encode() for text in texts if text[0] == "/"}


def test_a_damaged_page_is_never_read_as_data(stored):
    table = StoredTable(PageStore(stored)).successor(encoded({1: "a boat"}))
    page = stored.find_one(table.pages[0].key)
    stored.replace_one(
        {"_id": page["_id"]}, page | {"data": page["data"].replace(b"boat", b"goat")}
    )
    with pytest.raises(DamagedPageError):
        list(table.documents(table.pages))


def test_a_large_page_costs_only_what_differs(name):
    rng = random.Random(0)
    state = {1: rng.randbytes(1_500_000)}
    first = StoredTable(PageStore(collection(name))).successor(encoded(state))
    second = first.successor(encoded({1: b"inserted" + state[1]}))
    assert len(collection(name).find_one(second.pages[0].key)["data"]) < 2000
    collection(name).drop()


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=400))
def test_a_path_is_found_in_any_field(text):
    path = f"/{text}"
    for document in ({"filepath": path}, {"labels": [{"n": 0.0, "mask_path": path}]}):
        assert path.encode() in paths_in(bson.encode(document))


LABELS = st.dictionaries(st.integers(0, 4), st.sampled_from(["boat", "buoy"]))


@given(LABELS, LABELS, LABELS)
def test_a_merge_keeps_each_edit_and_takes_all_else_from_the_target(base, edited, target):
    def sample(labels):
        return {"detections": [{"_id": key, "label": label} for key, label in labels.items()]}

    result = merged(sample(base), sample(edited), sample(target))

    labels = {label["_id"]: label["label"] for label in result["detections"]}
    for key in range(5):
        was_edited = base.get(key) != edited.get(key)
        assert labels.get(key) == (edited if was_edited else target).get(key)
