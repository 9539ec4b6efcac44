import shutil
from datetime import datetime

import fiftyone as fo
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.curation.sampling.diversity import pick_varied
from agenticvision.curation.sampling.stratify import assign_splits
from support.footage import add_frames, numbered, photos
from support.meanwhile import before_writing
from support.photos import photo, save
from support.toy_sets import box, toy_set

SHARES = np.array([0.7, 0.15, 0.15])


@given(st.integers(0, 999))
@pytest.mark.slow
def test_each_split_gets_its_share_of_each_class(seed):
    rng = np.random.default_rng(seed)
    counts = np.c_[np.ones(200), rng.poisson([3, 1, 0.1], (200, 3))]
    homes = np.array(assign_splits(counts, SHARES, rng))
    got = np.stack([counts[homes == split].sum(axis=0) for split in range(3)]) / counts.sum(axis=0)
    assert np.abs(got - SHARES[:, None]).max() < 0.08


@pytest.mark.parametrize("class_count", [1000, 500, 300])
def test_rare_classes_do_not_upset_the_shares(class_count):
    counts = np.c_[np.ones(1000), np.eye(class_count)[np.arange(1000) % class_count]]
    homes = np.array(assign_splits(counts, SHARES, np.random.default_rng(0)))

    assert np.abs(np.bincount(homes) - 1000 * SHARES).max() <= 5
    assert counts[homes == 0, 1:].any(axis=0).sum() >= min(class_count, 700)


@pytest.mark.parametrize("seed", range(3))
def test_train_gets_most_of_the_classes_of_a_small_delivery(seed):
    days = [[size, 7 * size, 0, 0] for size in (17, 83, 87, 62, 74, 51)]
    clips = [[size, size, 3 * size, size == 2] for size in (9, 3, 3, 3, 2, 1, 1, 1, 1, 1, 1)]
    counts = np.array(days + clips, float)
    homes = np.array(assign_splits(counts, SHARES, np.random.default_rng(seed)))

    assert (counts[homes == 0].sum(axis=0) / counts.sum(axis=0) > 0.55).all()
    assert set(homes) == {0, 1, 2}


@given(st.lists(st.integers(1, 500), min_size=3, max_size=8))
def test_no_split_is_empty_if_there_are_groups_enough(sizes):
    homes = assign_splits(np.array(sizes, float)[:, None], SHARES, np.random.default_rng(0))
    assert set(homes) == {0, 1, 2}


@pytest.mark.slow
def test_videos_days_and_duplicates_stay_on_one_side(name, tmp_path):
    dataset = fo.Dataset(name)
    add_frames(dataset, tmp_path, numbered("{}.png", 30), photos(30))
    dataset.limit(10).set_values("video_filepath", ["a.mp4", "b.mp4"] * 5)
    days = [datetime(2024, 5, 1 + hour % 2, hour) for hour in range(10)]
    dataset.skip(10).limit(10).set_values("captured_at", days)
    dataset.add_sample(fo.Sample(filepath=shutil.copy(tmp_path / "29.png", tmp_path / "copy.png")))
    for seed in range(3):
        report = agv.split(dataset, seed=seed)
        homes = [home for (home,) in dataset.values("tags")]
        for group in (homes[:10:2], homes[1:10:2], homes[10:20:2], homes[11:20:2], homes[29:]):
            assert len(set(group)) == 1
        assert report.groups == 14 and report.splits == dataset.count_sample_tags()


def test_other_shares_and_fields_replace_the_splits_under_a_version(name, tmp_path):
    dataset = toy_set(name, tmp_path, [("test", "red")] * 8)
    dataset.tag_samples("pier")
    dataset.set_values("site", list("aabbccdd"))
    report = agv.split(dataset, by="site", shares={"train": 3, "val": 1})
    assert dataset.count_sample_tags() == {"train": 6, "val": 2, "pier": 8}
    assert len(dataset.match_tags("val").distinct("site")) == 1
    assert agv.split(dataset, by="site", shares={"train": 3, "val": 1}).processed == 0
    agv.checkout(dataset, report.saved_version)
    assert dataset.count_sample_tags() == {"test": 8, "pier": 8}
    with pytest.raises(agv.AgenticVisionError, match="did you mean camera_day"):
        agv.split(dataset, by="cameraday")


@pytest.mark.slow
def test_a_view_follows_the_splits_around_it_and_transformed_copies_stay_together(name, tmp_path):
    dataset = toy_set(name, tmp_path, [("test", "red")] + [(None, "red")] * 7)
    dataset.limit(4).set_values("video_filepath", ["a.mp4"] * 4)
    agv.split(dataset.skip(1))
    assert dataset.limit(4).count_sample_tags() == {"test": 4}
    dataset.untag_samples(["train", "val", "test"])
    agv.augment(dataset, ["VerticalFlip"])
    derived = agv.transform(dataset, ["HorizontalFlip"]).dataset
    assert agv.split(derived, by="nothing").groups == 8
    assert derived.values("tags")[:8] == derived.values("tags")[8:]
    derived.delete()


@pytest.mark.slow
def test_copies_of_held_out_images_are_not_trained_on(name, tmp_path):
    dataset = toy_set(name, tmp_path, [(None, "red")] * 10)
    agv.augment(dataset, ["CutMix"])
    report = agv.split(dataset, by=[])
    training = set(dataset.match_tags("train").values("agv_state.file.hash"))
    for copy in dataset.exists("augmented_from"):
        is_clean = set(copy.augmentation["roots"]) <= training
        assert copy.tags == (["train"] if is_clean else [])
    assert report.withheld > 0


def test_picks_cover_what_is_not_covered():
    corners = np.eye(4, dtype=np.float32)
    vectors = corners[[0, 0, 0, 1, 1, 2, 3]]
    assert pick_varied(vectors, corners[3:], np.float32([1, 2, 1, 1, 1, 3, 9]), 3) == [5, 1, 3]


@pytest.mark.slow
def test_select_prefers_the_varied_and_the_doubtful(name, tmp_path):
    scenes = [photo("china")[:, shift:] for shift in (0, 4, 8)]
    scenes += [photo("motorcycle"), photo("astronaut"), np.zeros((300, 400, 3), np.uint8)]
    dataset = fo.Dataset(name)
    paths = (save(tmp_path / f"{n}.jpg", pixels) for n, pixels in enumerate(scenes))
    dataset.add_samples([fo.Sample(filepath=str(path)) for path in paths])
    sureness = [0.99, 0.5, 0.99, 0.99, 0.99, 0.5]
    guesses = [fo.Detections(detections=[box("boat", confidence=c)]) for c in sureness]
    dataset.set_values("auto_labels", guesses)
    dataset.set_values("ground_truth", [None] * 4 + [fo.Detections(), None])
    ids, picked = dataset.values("id"), agv.select(dataset, 2)
    assert set(picked.ids) == {ids[1], ids[3]} == set(dataset.match_tags("to_label").values("id"))
    dataset.delete_sample_field("auto_labels")
    assert agv.select(dataset, 1).ids == dataset.match_tags("to_label").values("id")


def test_tags_and_splits_given_during_a_split_stay(name, tmp_path):
    dataset = toy_set(name, tmp_path, [(None, "red")] * 4)

    def edit_by_hand():
        dataset.limit(1).tag_samples("test")
        dataset.skip(1).limit(1).tag_samples("pier")

    with before_writing("tags", edit_by_hand):
        report = agv.split(dataset, by=[], shares={"train": 1})
    assert dataset.values("tags") == [["test"], ["train", "pier"], ["train"], ["train"]]
    assert [skipped.sample_id for skipped in report.skipped] == [dataset.first().id]


@pytest.mark.slow
def test_a_group_follows_a_split_given_while_duplicates_are_sought(name, tmp_path):
    dataset = toy_set(name, tmp_path, [(None, "red")] * 4)
    dataset.limit(2).set_values("video_filepath", ["a.mp4"] * 2)

    with before_writing("agv_state", lambda: dataset.limit(1).tag_samples("test")):
        agv.split(dataset, shares={"train": 1})
    assert dataset.values("tags") == [["test"], ["test"], ["train"], ["train"]]


@pytest.mark.slow
def test_tags_given_during_a_selection_stay(dataset):
    dataset.set_values("auto_labels", [fo.Detections() for _ in dataset])
    dataset.set_values("ground_truth", [fo.Detections(), fo.Detections(), None])
    dataset.limit(1).tag_samples("to_label")

    with (
        before_writing("quality_score", lambda: dataset.skip(1).limit(1).tag_samples("to_label")),
        before_writing("tags", lambda: dataset.tag_samples("pier")),
    ):
        agv.select(dataset, 1)
    assert dataset.values("tags") == [["pier"], ["to_label", "pier"], ["pier", "to_label"]]
