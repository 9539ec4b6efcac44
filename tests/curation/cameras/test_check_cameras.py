"""`check_cameras`, and the steps that set its faulty frames aside."""

from datetime import timedelta
from unittest.mock import patch

import fiftyone as fo
import pytest

import agenticvision as agv
from agenticvision.curation.cameras import looking
from agenticvision.curation.cameras.strips import slots_of
from agenticvision.curation.cameras.time_axis import UNDATED, axis_for, days_of
from agenticvision.curation.training_rule import training_images
from support.cameras import MIDNIGHT, add_day, card, shifted, troubled_day
from support.clips import write_clip
from support.footage import add_frames, fixed_camera, numbered, photos
from support.toy_sets import box

FRAMES, FAULTS = troubled_day()


@pytest.fixture
def pier(name, tmp_path):
    dataset = fo.Dataset(name)
    add_day(dataset, tmp_path, FRAMES)
    return dataset


def test_a_selection_is_judged_against_its_camera_and_hand_verdicts_stay(pier):
    report = agv.check_cameras(pier[12:13])
    assert report.cameras == {"pier": {"moved": 1}} and pier.count("camera_fault") == 1

    with patch.object(looking, "packed_glimpse", side_effect=AssertionError("decoded again")):
        report = agv.check_cameras(pier)
    assert pier.values("camera_fault") == FAULTS
    assert report.view.values("camera_fault") == list(filter(None, FAULTS))
    assert agv.check_cameras(pier).saved_version is None

    by_hand = ["blocked", *FAULTS[1:12], None, *FAULTS[13:]]
    pier.set_values("camera_fault", by_hand)
    assert agv.check_cameras(pier).by_hand == 2 and pier.values("camera_fault") == by_hand


@pytest.mark.slow
def test_without_a_camera_it_goes_by_the_scenes_of_each_folder(name, tmp_path):
    dataset = fo.Dataset(name)
    camera = add_frames(dataset, tmp_path / "a", numbered("{}.png", 24), FRAMES)
    pile = add_frames(dataset, tmp_path / "b", numbered("{}.png", 9), [*photos(8), card()])
    agv.find_scenes(dataset)

    assert agv.check_cameras(dataset).without_usual_picture == 9
    assert camera.values("camera_fault") == FAULTS
    assert pile.values("camera_fault") == [None] * 8 + ["no_signal"]


@pytest.mark.slow
def test_faulty_frames_are_set_aside(pier):
    paths = pier.values("filepath")
    faulty = {path for path, fault in zip(paths, FAULTS, strict=True) if fault}
    pier.set_values("ground_truth", [fo.Detections(detections=[box("car")]) for _ in paths])
    saved = agv.commit(pier, "all").number

    assert faulty <= set(agv.thin(pier, keep=10, by="camera").removed)  # Though never checked.
    agv.checkout(pier, saved)
    assert agv.remove_broken(pier).removed == [paths[3]]

    agv.check_cameras(pier)
    assert training_images(pier, "ground_truth").left_out == {"camera_fault": 6}
    assert not training_images(pier, "ground_truth", ["camera_fault"]).left_out
    assert set(agv.remove_broken(pier, camera_faults=True).removed) == faulty - {paths[3]}


@pytest.mark.slow
def test_videos_get_their_stretches_and_only_useless_ones_are_removed(name, tmp_path):
    def seconds(frames):
        return [frame for frame in frames for _ in range(10)]

    frames = fixed_camera(1, 56)
    clips = [frames[start : start + 8] for start in range(0, 56, 8)]
    clips[2] = [card()] * 8
    clips[4][3:] = map(shifted, clips[4][3:])
    dataset = fo.Dataset(name)
    for hour, clip in enumerate(clips):
        path = write_clip(tmp_path / f"{hour}.mp4", seconds(clip))
        time = MIDNIGHT + timedelta(hours=hour)
        dataset.add_sample(fo.Sample(filepath=str(path), camera="pier", captured_at=time))

    agv.check_cameras(dataset)
    assert dataset.values("camera_fault") == [None, None, "no_signal", None, "moved", None, None]
    assert dataset.to_clips("camera_fault_stretches").values("support") == [[1, 80], [31, 80]]

    slots = slots_of(dataset, axis_for(dataset, "2026-03-01"), ["pier"], None)["pier"]
    sights = [(slot.sight.fault, slot.sight.frame) for slot in slots.values()]
    assert sights[2:5] == [("no_signal", 1), (None, 1), ("moved", 31)]
    assert agv.remove_broken(dataset, camera_faults=True).removed == [str(tmp_path / "2.mp4")]


def test_a_day_is_summed_up_slot_by_slot(name):
    def sample(number, minutes, boxes, **fields):
        time = None if minutes is None else MIDNIGHT + timedelta(minutes=minutes)
        cars = fo.Detections(detections=[box("car") for _ in range(boxes)])
        return fo.Sample(f"/{number}.jpg", camera="$pier", captured_at=time, cars=cars, **fields)

    dataset = fo.Dataset(name)
    ids = dataset.add_samples(
        [
            sample(0, 0, 3, quality_score=80.0),
            sample(1, 1, 0, quality_score=20.0, camera_fault="glare"),
            sample(2, 24 * 60 - 1, 1),
            sample(3, 24 * 60, 1),
            sample(4, None, 1),
            sample(5, None, 2),
        ]
    )
    assert days_of(dataset) == [UNDATED, "2026-03-01", "2026-03-02"]

    def slots_on(day):
        return slots_of(dataset, axis_for(dataset, day), ["$pier"], "cars")["$pier"]

    first, last = slots_on("2026-03-01").values()
    assert (first.quality, first.objects, first.faults) == (50, {"car": 1.5}, {"glare": 1})
    assert (first.sight.id, last.sight.id, last.quality) == (ids[1], ids[2], None)
    assert [slot.sight.id for slot in slots_on("2026-03-02").values()] == [ids[3]]
    assert {place: slot.sight.id for place, slot in slots_on(UNDATED).items()} == dict(
        enumerate(ids[4:])
    )
