import random
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import fiftyone as fo
import pytest
from bson import ObjectId
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.progress import on_progress
from agenticvision.engine.run_log import half_done_run
from agenticvision.storage import checkout
from agenticvision.storage.database import collection, dataset_id, sample_collection
from agenticvision.storage.history import History
from agenticvision.storage.rebuilding import Rebuild, draft_collection
from agenticvision.storage.version_store import pages_collection
from benchmarks.large_datasets import CLASSES
from benchmarks.versions import fill, rename_one_box_in


def pages_of(dataset):
    return collection(pages_collection(dataset_id(dataset)))


def box(label):
    return fo.Detection(label=label, bounding_box=[0.1, 0.1, 0.5, 0.5])


@pytest.fixture
def labelled(dataset):
    dataset.set_values("truth", [fo.Detections(detections=[box("boat")]) for _ in range(3)])
    return dataset


def contents(dataset):
    return {sample.id: sample.to_dict(include_private=False) for sample in dataset}


def essence(dataset):
    """Each sample's values, without timestamps and empty fields."""
    return {
        key: {name: v for name, v in values.items() if v is not None and not name.endswith("_at")}
        for key, values in contents(dataset).items()
    }


def test_versions_are_numbered_and_stay_out_of_the_dataset_list(dataset):
    listed = fo.list_datasets()
    saved = [agv.commit(dataset, "first"), agv.commit(dataset.name, "second")]
    assert agv.versions(dataset) == saved
    assert [(v.number, v.message, v.sample_count) for v in saved] == [
        (1, "first", 3),
        (2, "second", 3),
    ]
    assert fo.list_datasets() == listed


def test_diff_finds_what_was_added_removed_and_changed(labelled):
    agv.commit(labelled, "before")
    first, second, _ = labelled
    removed = second.id
    first.truth.detections.append(box("buoy"))
    first.save()
    labelled.delete_samples(removed)
    added = labelled.add_sample(fo.Sample(filepath="new.jpg"))
    labelled.add_sample_field("note", fo.StringField)
    forth = agv.Diff([added], [removed], [first.id], ["note"], [], {"truth": 1}, ANY)
    assert agv.diff(labelled, 1) == forth
    agv.commit(labelled, "after")
    back = agv.Diff([removed], [added], [first.id], [], ["note"], {"truth": 1}, ANY)
    assert agv.diff(labelled, 2, 1) == back


def test_diff_tells_which_boxes_were_added_removed_moved_and_renamed(labelled):
    agv.commit(labelled, "before")
    first, second, third = labelled
    first.truth.detections[0].label = "ferry"
    first.truth.detections[0].bounding_box = [0.2, 0.1, 0.5, 0.5]
    second.truth.detections = [fo.Detection(label="buoy", bounding_box=[0, 0, 0.1, 0.1])]
    third.truth.detections = [box("boat")]  # The same box under a new id.
    for sample in (first, second, third):
        sample.save()

    diff = agv.diff(labelled, 1)

    old_place, new_place = [0.1, 0.1, 0.5, 0.5], [0.2, 0.1, 0.5, 0.5]
    box_id = first.truth.detections[0].id
    edited = agv.BoxChange(first.id, "truth", None, box_id, "ferry", new_place, "boat", old_place)
    assert diff.boxes.moved == diff.boxes.renamed == [edited]
    assert [(box.sample_id, box.label) for box in diff.boxes.added] == [(second.id, "buoy")]
    assert [(box.sample_id, box.earlier_label) for box in diff.boxes.removed] == [
        (second.id, "boat")
    ]
    assert "Boxes: 1 added, 1 removed, 1 moved, 1 renamed." in str(diff)

    counts = [("boat", 3, 1), ("buoy", 0, 1), ("ferry", 0, 1)]
    assert History(labelled).changed_classes(1, None, "truth.detections.label") == counts
    agv.commit(labelled, "after")
    labelled.delete_samples(third)
    assert History(labelled).changed_classes(1, 2, "truth.detections.label") == counts


def test_a_write_that_leaves_the_date_alone_is_saved(dataset):
    agv.commit(dataset, "before")
    sample_collection(dataset).update_one({}, {"$set": {"tags": ["quiet"]}})
    assert History(dataset).ensure_saved("a step").number == 2
    assert History(dataset).ensure_saved("another").number == 2


def test_minus_one_is_the_last_whole_state_that_differs(dataset):
    agv.commit(dataset, "plain")
    dataset.tag_samples("half")
    History(dataset).ensure_saved("a step", partial=True)
    dataset.tag_samples("whole")
    agv.commit(dataset, "tagged")
    agv.commit(dataset, "the same again")

    assert agv.checkout(dataset, -1).message == "plain"
    with pytest.raises(agv.NotFoundError, match="no earlier version"):
        agv.checkout(dataset, -1)

    dataset.tag_samples("another way")
    agv.commit(dataset, "a branch")
    assert agv.checkout(dataset, -1).message == "plain"


def test_a_version_with_missing_data_is_an_error_and_nothing_changes(labelled):
    agv.commit(labelled, "lost")
    labelled.tag_samples("present")
    pages_of(labelled).drop()
    present = contents(labelled)

    for step in (agv.checkout, agv.diff):
        with pytest.raises(agv.StorageError, match=r"Version 1 of .* cannot be read"):
            step(labelled, 1)
    assert contents(labelled) == present
    assert len(agv.versions(labelled)) == 1


def test_a_damaged_version_does_not_count_as_saving_the_present(labelled):
    agv.commit(labelled, "lost")
    original = essence(labelled)
    pages_of(labelled).drop()

    saved = History(labelled).ensure_saved("a step")
    labelled.clear()
    agv.checkout(labelled, saved.number)
    assert essence(labelled) == original


def test_checkout_keeps_what_people_edit_meanwhile(labelled):
    agv.commit(labelled, "original")
    labelled.tag_samples("later")
    labelled.set_values("truth.detections.label", [["ferry"]] * 3)
    labelled.set_values("note", ["later"] * 3)
    first, second, third = labelled
    edits = []

    def edit_once(*_):
        if not edits:
            first.truth.detections.append(box("drawn"))
            first.tags.append("mine")
            first.save()
            second["note"] = "mine"
            second.save()
            labelled.delete_samples(third)
            edits.append(labelled.add_sample(fo.Sample("new.jpg", own=1)))

    with on_progress(edit_once):
        agv.checkout(labelled, 1)

    assert [sample.id for sample in labelled] == [first.id, second.id, *edits]
    assert labelled.values("truth.detections.label") == [["boat", "drawn"], ["boat"], None]
    assert labelled.values("tags") == [["mine"], [], []]
    assert labelled.values("note") == [None, "mine", None]
    assert labelled.values("own") == [None, None, 1]


@pytest.mark.parametrize(
    ("path", "value"), [("truth.detections.label", ["ferry"]), ("tags", ["the same for all"])]
)
def test_checkout_keeps_an_edit_made_just_before_its_write(labelled, monkeypatch, path, value):
    agv.commit(labelled, "original")
    labelled.set_values(path, [value] * 3)
    writes_for = checkout._TableCheckout._writes_for

    def edit_after_reading(*arguments):
        monkeypatch.setattr(checkout._TableCheckout, "_writes_for", writes_for)
        writes = writes_for(*arguments)
        labelled.limit(1).tag_samples("mine")
        return writes

    monkeypatch.setattr(checkout._TableCheckout, "_writes_for", edit_after_reading)
    agv.checkout(labelled, 1)
    assert labelled.values("tags") == [["mine"], [], []]
    assert labelled.distinct("truth.detections.label") == ["boat"]


def test_samples_come_back_in_their_places_with_the_indexes(labelled):
    labelled.create_index("truth.detections.label")
    ids, indexes = labelled.values("id"), labelled.get_index_information()
    agv.commit(labelled, "three")
    labelled.delete_samples(ids[:2])

    agv.checkout(labelled, 1)
    assert labelled.values("id") == ids
    assert labelled.get_index_information() == indexes


@pytest.mark.parametrize("moment", ["keeps_the_order", "_copy_indexes"])
def test_an_edit_made_while_samples_come_back_is_kept(labelled, monkeypatch, moment):
    agv.commit(labelled, "three")
    labelled.delete_samples(labelled.first())
    edited = labelled.last()
    original = getattr(Rebuild, moment)

    def edit_first(rebuild):
        edited.truth.detections.append(box("drawn"))
        edited.save()
        return original(rebuild)

    monkeypatch.setattr(Rebuild, moment, edit_first)
    agv.checkout(labelled, 1)
    assert labelled.count_values("truth.detections.label") == {"boat": 3, "drawn": 1}
    assert draft_collection(dataset_id(labelled)).count_documents({}) == 0


def test_a_checkout_keeps_an_order_that_is_not_that_of_the_ids(labelled):
    backwards = labelled.sort_by("id", reverse=True).clone()
    ids = backwards.values("id")
    agv.commit(backwards, "three")
    backwards.delete_samples(ids[-1])

    agv.checkout(backwards, 1)
    assert backwards.values("id") == ids


def test_checkout_brings_back_the_very_bytes_so_that_pages_are_shared(labelled):
    labelled.set_values("extra", [{"a.b": 1, "c": 2}] * 3)
    agv.commit(labelled, "original")
    for path, value in [("note", "new"), ("truth.seen", True), ("extra", {"c": 2, "a.b": 0})]:
        labelled.set_values(path, [value] * 3)
        agv.checkout(labelled, 1)
        page_count = pages_of(labelled).count_documents({})
        agv.commit(labelled, "original again")
        assert pages_of(labelled).count_documents({}) == page_count


def test_checkout_swaps_the_values_of_a_unique_index(dataset):
    dataset.set_values("serial", [1, 2, 3])
    agv.commit(dataset, "in order")
    dataset.set_values("serial", [2, 1, 3])
    dataset.create_index("serial", unique=True)
    agv.checkout(dataset, 1)
    assert dataset.sort_by("id").values("serial") == [1, 2, 3]
    assert dataset.get_index_information()["serial"]["unique"]


def test_commit_waits_for_a_step_and_sees_its_whole_result(dataset):
    waits = threading.Event()

    def commit():
        with on_progress(lambda *_: waits.set()):
            return agv.commit(dataset, "meanwhile")

    with ThreadPoolExecutor(1) as thread, dataset_lock(dataset, "A step"):
        dataset.limit(1).tag_samples("done")
        committing = thread.submit(commit)
        assert waits.wait(30)
        dataset.tag_samples("done")
    assert agv.diff(dataset, committing.result().number).changed == []


def test_commit_settles_a_stopped_checkout(dataset):
    agv.commit(dataset, "plain")
    dataset.tag_samples("later")

    def cancel(*_):
        raise agv.CancelledError("Stopped.")

    with on_progress(cancel), pytest.raises(agv.CancelledError):
        agv.checkout(dataset, 1)
    assert half_done_run(dataset).step == "checkout"
    agv.commit(dataset, "as it is")
    assert half_done_run(dataset) is None


@pytest.mark.slow
def test_a_version_costs_what_changed_and_pruning_frees_it(name, monkeypatch):
    def stored_bytes():
        return sum(len(page["data"]) for page in pages_of(dataset).find())

    monkeypatch.setenv("AGV_AUTOMATIC_VERSIONS", "1")
    dataset = fo.Dataset(name)
    fill(dataset, 2000, random.Random(0))
    ids = dataset.values("_id")
    agv.commit(dataset, "delivered")
    first_bytes = stored_bytes()

    for edit in range(10):
        rename_one_box_in(dataset, [ids[edit * 190]], f"edit {edit}")
        agv.commit(dataset, "one label")
    assert stored_bytes() < 1.02 * first_bytes
    assert len(agv.diff(dataset, 1, 11).boxes.renamed) == 10
    read = History(dataset).read(3, [ids[380], ids[190], ObjectId()])
    labels = [sample["ground_truth"]["detections"][0]["label"] for sample in read]
    assert labels[0] == "edit 1" and labels[1] in CLASSES

    kept_bytes = stored_bytes()
    rename_one_box_in(dataset, ids, "a mistake")
    History(dataset).ensure_saved("a step")
    assert stored_bytes() > kept_bytes
    sample_collection(dataset).delete_many({})
    History(dataset).ensure_saved("another step")
    assert stored_bytes() == kept_bytes
    agv.checkout(dataset, 11)
    assert dataset.values("_id") == ids


def test_writing_equal_values_is_no_change(labelled):
    labelled.set_values("score", [float("nan"), 1.0, None])
    agv.commit(labelled, "before")
    labelled.set_values("score", [float("nan"), 1.0, None])
    labelled.set_values("truth", labelled.values("truth"))
    assert agv.diff(labelled, 1).changed == []


def test_checkout_restores_labels_schema_and_classes_and_keeps_unsaved_work(labelled):
    labelled.classes = {"truth": ["boat"]}
    agv.commit(labelled, "original")
    original, held = essence(labelled), labelled.first()
    held.truth.detections.append(box("buoy"))
    held.save()
    labelled.rename_sample_field("truth", "renamed")
    labelled.set_values("serial", [1, 2, 3])
    labelled.create_index("serial", unique=True)
    labelled.classes = {}
    edited = essence(labelled)

    agv.checkout(labelled, 1)
    assert essence(labelled) == original
    assert len(held.truth.detections) == 1
    assert labelled.classes == {"truth": ["boat"]}
    assert not labelled.has_field("renamed")
    assert "filepath" in labelled.list_indexes()

    assert agv.versions(labelled)[-1].automatic
    agv.checkout(labelled, 2)
    assert essence(labelled) == edited
    assert len(agv.versions(labelled)) == 2


def test_an_empty_dataset_can_be_saved_and_gone_back_to(name):
    dataset = fo.Dataset(name)
    agv.commit(dataset, "empty")
    dataset.add_sample(fo.Sample(filepath="a.jpg"))
    agv.checkout(dataset, 1)
    assert len(dataset) == 0
    agv.checkout(dataset, 2)
    assert len(dataset) == 1


def test_frame_labels_are_versioned_too(name):
    dataset, video = fo.Dataset(name), fo.Sample(filepath="clip.mp4")
    video.frames[1]["objects"] = fo.Detections(detections=[box("car")])
    dataset.add_sample(video)
    agv.commit(dataset, "one car")
    dataset.clear_frames()
    assert agv.diff(dataset, 1).changed == [video.id]
    agv.checkout(dataset, 1)
    assert dataset.count("frames.objects.detections") == 1

    dataset.clear_frames()
    dataset.first().frames[1]["objects"] = fo.Detections(detections=[box("bus")])
    dataset.first().save()
    with History(dataset).opened(1, dataset) as earlier:
        assert earlier.distinct("frames.objects.detections.label") == ["car"]
    agv.checkout(dataset, 1)
    assert dataset.distinct("frames.objects.detections.label") == ["car"]


def test_old_automatic_versions_are_pruned_and_numbers_never_change(dataset, monkeypatch):
    monkeypatch.setenv("AGV_AUTOMATIC_VERSIONS", "2")
    agv.commit(dataset, "mine")
    for round_number in range(4):
        dataset.tag_samples(f"round{round_number}")
        History(dataset).ensure_saved("a step")
    assert [version.number for version in agv.versions(dataset)] == [1, 4, 5]
    dataset.tag_samples("unsaved")
    agv.checkout(dataset, 4)  # Saving the unsaved tag must not prune the version asked for.
    assert dataset.distinct("tags") == ["round0", "round1", "round2"]


def test_work_that_checkout_saved_is_never_pruned(dataset, monkeypatch):
    monkeypatch.setenv("AGV_AUTOMATIC_VERSIONS", "1")
    agv.commit(dataset, "start")
    dataset.tag_samples("by hand")
    agv.checkout(dataset, 1)
    for tag in "abc":
        dataset.tag_samples(tag)
        History(dataset).ensure_saved("a step")
    assert [version.number for version in agv.versions(dataset)] == [1, 2, 5]


def test_history_follows_a_rename_and_goes_with_a_deletion(dataset):
    other = dataset.clone()
    agv.commit(other, "kept")
    other.name = f"{dataset.name}-renamed"
    assert [version.message for version in agv.versions(other)] == ["kept"]
    pages = pages_of(other)
    other.delete()
    agv.commit(dataset, "unrelated")
    assert pages.count_documents({}) == 0


def test_clear_errors(dataset):
    agv.commit(dataset, "only")
    with pytest.raises(agv.AgenticVisionError, match="no version 7; it has 1"):
        agv.checkout(dataset, 7)
    with pytest.raises(agv.AgenticVisionError, match="whole dataset"):
        agv.commit(dataset.limit(1), "a view")


EDITS = {
    "add": lambda dataset: dataset.add_sample(fo.Sample(filepath="more.jpg")),
    "delete": lambda dataset: dataset.delete_samples(dataset.limit(1)),
    "tag": lambda dataset: dataset.skip(1).tag_samples("seen"),
    "number": lambda dataset: dataset.set_values("number", list(range(len(dataset)))),
    "drop": lambda dataset: dataset.delete_sample_field("number", error_level=2),
}


@pytest.mark.slow
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*EDITS, "commit", "checkout"]), min_size=4, max_size=10))
def test_no_edit_ever_changes_a_version(labelled, actions):
    dataset = labelled.clone()
    saved = {agv.commit(dataset, "start").number: essence(dataset)}
    for action in actions:
        if action == "commit":
            saved[agv.commit(dataset, "step").number] = essence(dataset)
        elif action == "checkout":
            agv.checkout(dataset, 1)
        else:
            EDITS[action](dataset)
    for number, then in saved.items():
        now, difference = essence(dataset), agv.diff(dataset, number)
        assert set(difference.added) == now.keys() - then.keys()
        assert set(difference.removed) == then.keys() - now.keys()
        assert set(difference.changed) == {k for k in now.keys() & then.keys() if now[k] != then[k]}
        agv.checkout(dataset, number)
        assert essence(dataset) == then
    dataset.delete()


def test_a_removed_sample_that_the_program_still_holds_stops_no_step(dataset, folder):
    agv.commit(dataset, "Three")
    held = fo.Sample(filepath=str(folder / "later.png"))
    dataset.add_sample(held)
    kept = dataset.first()

    agv.checkout(dataset, 1)
    agv.tag(dataset, "seen")

    assert held.id not in dataset.values("id")
    assert kept.tags == ["seen"]
