import fiftyone as fo
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.storage.database import collection
from agenticvision.storage.history import History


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
    assert agv.diff(labelled, 1) == agv.Diff(
        [added], [removed], [first.id], ["note"], [], {"truth": 1}
    )
    agv.commit(labelled, "after")
    back = agv.Diff([removed], [added], [first.id], [], ["note"], {"truth": 1})
    assert agv.diff(labelled, 2, 1) == back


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
    record = collection("agv.versions").find_one({"version.message": "kept"})
    other.delete()
    agv.commit(dataset, "unrelated")
    assert collection(record["snapshot"]["samples"]).count_documents({}) == 0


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
