"""`track` on frames that are samples of their own."""

from datetime import datetime, timedelta

import fiftyone as fo
import numpy as np
import pytest
from PIL import Image

import agenticvision as agv
from agenticvision.storage.tracks import list_tracks, read_boxes
from support.clips import write_clip
from support.traffic import box_of, car_at, picture, scene_at

pytestmark = [pytest.mark.usefixtures("detector"), pytest.mark.slow]

MORNING = datetime(2026, 3, 1, 8)


def stills_of(name, folder, pictures, **fields):
    """They are added last to first, so that the dataset's order tells nothing."""
    samples = []
    for number, pixels in enumerate(pictures):
        path = folder / f"{number + 5}.png"
        Image.fromarray(pixels).save(path)
        samples.append(fo.Sample(path, **{key: values[number] for key, values in fields.items()}))

    stills = fo.Dataset(name)
    stills.add_samples(samples[::-1])
    return stills


def lengths_of(stills):
    return [track.box_count for track in list_tracks(stills, "auto_labels")]


def test_frames_of_a_video_are_linked_and_filled_in(name, tmp_path, detector):
    clip = write_clip(tmp_path / "road.mp4", [scene_at(number / 10) for number in range(11)])
    stills = agv.ingest(clip, name, fps=10).dataset

    report = agv.track(stills, ["car"])

    (car,) = list_tracks(stills, "auto_labels")
    boxes = list(read_boxes(stills, car))
    assert (report.processed, detector.calls) == (11, 6)
    assert [box.is_keyframe for box in boxes] == [True, False] * 5 + [True]
    assert boxes[5].box == pytest.approx(box_of(car_at(0.5)), abs=0.015)

    again = agv.track(stills, ["car"])
    assert (again.unchanged, again.saved_version, detector.calls) == (11, None, 6)

    agv.checkout(stills, report.saved_version)
    assert not stills.has_field("auto_labels")


def test_numbered_stills_are_linked_in_the_order_of_their_numbers(name, tmp_path):
    stills = stills_of(name, tmp_path, [scene_at(number / 10) for number in range(8)])
    agv.track(stills)

    car, _ = list_tracks(stills, "auto_labels")
    lefts = [box.box[0] for box in read_boxes(stills, car)]
    assert lengths_of(stills) == [8, 8]
    assert lefts == sorted(lefts)


@pytest.mark.parametrize(("seconds", "lengths"), [(1, [4]), (10, [4]), (60, [1, 1, 1, 1])])
def test_stills_that_are_too_far_apart_are_not_linked(name, tmp_path, seconds, lengths):
    pictures = [picture(boat=(50 + 2 * number, 50)) for number in range(4)]
    times = [MORNING + timedelta(seconds=seconds * number) for number in range(4)]
    stills = stills_of(name, tmp_path, pictures, camera=["pier"] * 4, captured_at=times)

    report = agv.track(stills)

    assert lengths_of(stills) == lengths
    assert len(stills.distinct("auto_labels.detections.index")) == len(lengths)
    assert ("too far apart" in str(report)) == (len(lengths) > 1)


def test_two_cameras_and_unrelated_photos_are_not_linked(name, tmp_path):
    pictures = [picture(car=(50, 50)) for _ in range(4)]
    is_road = pictures[3][..., 1] > 0
    pictures[3][is_road] = 220 - pictures[3][is_road]
    stills = stills_of(name, tmp_path, pictures, camera=["pier", "gate", "gate", "gate"])

    agv.track(stills)
    assert sorted(lengths_of(stills)) == [1, 1, 2]


def test_a_box_that_somebody_judged_joins_its_track_as_it_is(name, tmp_path):
    stills = stills_of(name, tmp_path, [scene_at(number / 10) for number in range(4)])
    agv.auto_label(stills, ["car"])
    still = stills.last()
    judged = still.auto_labels.detections[0]
    judged.tags = ["accepted"]
    judged.bounding_box = place = np.add(judged.bounding_box, 0.01).tolist()
    still.save()

    agv.track(stills, ["car"])

    (car,) = list_tracks(stills, "auto_labels")
    assert (car.box_count, car.tags) == (4, {"accepted": 1})
    assert stills.count("auto_labels.detections") == 4
    assert list(next(read_boxes(stills, car)).box) == place
