"""`split`, `check` and `thin` know that the frames of a track show one object."""

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from support.tracked import LENGTH, frames_of, lane, tracked, tracked_video, tracks_in

pytestmark = pytest.mark.slow


def unlike_any(number):
    """No two frames are copies, so only their names and tracks relate them."""
    return (
        np.random.default_rng(number)
        .integers(0, 255, (12, 16, 3), np.uint8)
        .repeat(8, 0)
        .repeat(8, 1)
    )


def sides_of_tracks(dataset):
    frames = frames_of(dataset)
    return [
        {tag for number in track for tag in frames[number].tags} - {"split_gap"}
        for track in tracks_in(dataset, "ground_truth").values()
    ]


def leaks(dataset):
    return [problem for problem in agv.check(dataset).problems if problem.kind == "leaks"]


def test_a_cut_video_keeps_each_track_on_one_side(name, tmp_path):
    lanes = [lane(n, range(start, start + 7)) for n, start in enumerate(range(1, 25, 4), 1)]
    dataset = tracked(name, tmp_path, lanes, "stills", "ground_truth", unlike_any)
    for number, still in frames_of(dataset).items():
        still.tags = ["train"] if number <= 19 else ["val"] if number > 22 else []
        still.save()
    (problem,) = leaks(dataset)
    assert ("of one track" in problem.text, problem.count) == (True, 4)

    report = agv.split(dataset, shares={"train": 0.8, "val": 0.2})
    assert max(map(len, sides_of_tracks(dataset))) == 1
    assert (min(report.splits.values()) > 0, report.leaks, leaks(dataset)) == (True, [], [])
    assert agv.split(dataset, shares={"train": 0.8, "val": 0.2}).processed == 0


def test_a_track_through_all_frames_leaves_them_in_train(name, tmp_path):
    dataset = tracked(
        name, tmp_path, [lane(1, range(1, LENGTH + 1))], "stills", "ground_truth", unlike_any
    )
    report = agv.split(dataset)
    assert report.splits == {"train": LENGTH, "val": 0, "test": 0}
    assert "tracks are too long" in str(report)


def test_videos_that_share_a_track_stay_together(name, tmp_path):
    dataset = fo.Dataset(name)
    shared = lane(1, range(1, 5))
    for number in range(5):
        lanes = [shared if number < 2 else lane(1, range(1, 5))]
        path = tmp_path / f"{number}.mp4"
        tags = ["val" if number == 1 else "train"]
        dataset.add_sample(
            tracked_video(path, lanes, "ground_truth", [0, 0.1, 0.2, 0.3], tags=tags)
        )
    (problem,) = leaks(dataset)
    assert problem.view.values("id") == dataset.limit(2).values("id")

    for seed in range(2):
        report = agv.split(dataset, shares={"train": 0.6, "val": 0.4}, seed=seed)
        first, second, *_ = dataset.values("tags")
        assert (first, report.splits, report.groups) == (second, {"train": 3, "val": 2}, 4)
    assert agv.check(dataset).passed


@pytest.mark.parametrize(("by", "keep", "untracked"), [("scene", 4, 0), ("track", 3, 6)])
def test_thinning_keeps_a_few_frames_of_each_track(name, tmp_path, by, keep, untracked):
    lanes = [lane(1, range(1, 21)), lane(2, range(2, 6)), lane(3, range(23, 27))]
    dataset = tracked(name, tmp_path, lanes, "stills", "ground_truth", unlike_any)
    agv.thin(dataset, keep, by)

    assert min(dataset.count_values("ground_truth.detections.index").values()) == 3
    assert len(dataset) <= 8 + untracked
    assert dataset.values("ground_truth.detections").count([]) == untracked
