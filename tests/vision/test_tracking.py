"""Linking, filling and voting, on detections that are made up."""

import numpy as np
import pytest

from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.tracking.camera_motion import shift_between, sketch_of
from agenticvision.vision.tracking.filling import fill_between
from agenticvision.vision.tracking.key_frames import KeyFrame, Sightings
from agenticvision.vision.tracking.linking import linked
from agenticvision.vision.tracking.numbering import moments_shown
from agenticvision.vision.tracking.voting import vote
from support.traffic import picture

SIZE = 0.05
PATTERNS = np.random.default_rng(0).integers(0, 256, (20, 8, 8, 3), np.uint8)


def seen(thing, left, top=0.5, confidence=0.9, label="car"):
    return PATTERNS[thing], FoundObject(label, confidence, (left, top, SIZE, SIZE))


def tracks_in(frames, step=0.2, shifts=None):
    """Returns the boxes of each track, by the numbers of their key frames."""
    key_frames = []
    for number, things in enumerate(frames):
        looks = np.array([look for look, _ in things], np.uint8).reshape(-1, 8, 8, 3)
        sightings = Sightings([found for _, found in things], looks)
        key_frames.append(KeyFrame(number * step, sightings, shifts[number] if shifts else (0, 0)))

    tracks = {}
    with linked(key_frames, confidence=0.7) as found:
        for number, boxes in enumerate(found.boxes_at(frame.time for frame in key_frames)):
            for box in boxes:
                tracks.setdefault(box.track, {})[number] = box
    return list(tracks.values())


def test_frames_between_key_frames_are_filled_evenly():
    filled = dict(fill_between([(1, (0, 0, 2, 2)), (3, (2, 4, 4, 2)), (4, (0, 0, 1, 1))]))
    assert filled == {2: (1, 2, 3, 2)}


def test_votes_for_other_classes_count_against_the_winner():
    assert vote([("ship", 0.47), ("ship", 0.83)]) == ("ship", pytest.approx(0.65))
    assert vote([("car", 0.9), ("truck", 0.8), ("truck", 0.7)]) == ("truck", pytest.approx(0.5))


def test_a_track_has_one_class_and_is_carried_by_weak_detections():
    labels = ["car", "truck", "car", "car", "car"]
    confidences = [0.9, 0.8, 0.4, 0.4, 0.9]
    frames = [[seen(0, 0.01 * n, 0.5, confidences[n], labels[n])] for n in range(5)]

    (track,) = tracks_in(frames)
    assert {box.vote.label for box in track.values()} == {"car"}
    assert [box.found.label for box in track.values()] == labels


def test_flickers_and_weak_detections_make_no_track():
    frames = [[seen(0, 0.5, confidence=0.5)] for _ in range(6)]
    frames[2].append(seen(1, 0.1))
    assert tracks_in(frames) == []


@pytest.mark.parametrize(("other", "track_count"), [(0.999, 1), (0.9, 2)])
def test_a_track_is_faint_only_beside_much_clearer_ones(other, track_count):
    frames = [[seen(0, 0.1, confidence=0.8), seen(1, 0.5, confidence=other)] for _ in range(5)]
    assert len(tracks_in(frames)) == track_count


def test_cars_that_move_by_more_than_their_length_are_followed():
    frames = [[seen(0, 0.07 * n), seen(1, 0.9 - 0.07 * n, top=0.58)] for n in range(12)]

    tracks = tracks_in(frames)
    assert [[box.box[1] for box in track.values()] for track in tracks] == [[0.5] * 12, [0.58] * 12]


def test_an_object_is_found_again_behind_an_obstacle():
    frames = [[] if 5 <= n < 12 else [seen(0, 0.02 * n)] for n in range(17)]

    (track,) = tracks_in(frames)
    assert (track[8].found, track[8].box[0]) == (None, pytest.approx(0.16))


def test_a_jolt_of_the_camera_is_allowed_for_and_a_cut_ends_tracks():
    frames = [[seen(0, 0.2 if n < 4 else 0.5)] for n in range(12)]
    shifts = [(0, 0)] * 12
    shifts[4] = (0.3, 0)
    shifts[8] = None
    assert [len(track) for track in tracks_in(frames, shifts=shifts)] == [8, 4]


@pytest.mark.parametrize("step", [1, 5])
def test_the_next_car_in_the_same_place_is_another(step):
    frames = [[seen(0, 0.1), seen(1, 0.3), seen(2 + n, 0.5)] for n in range(5)]
    assert [len(track) for track in tracks_in(frames, step)] == [5, 5, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_tracks_have_no_holes_and_share_no_detection(seed):
    rng = np.random.default_rng(seed)
    frames = [
        [seen(thing, *rng.uniform(0.4, 0.55, 2), rng.uniform(0.4, 1)) for thing in range(count)]
        for count in rng.integers(0, 5, 30)
    ]

    tracks = tracks_in(frames)
    used = [box.found for track in tracks for box in track.values() if box.found]
    assert len(used) == len(set(used)) > 0
    for track in tracks:
        assert list(track) == list(range(min(track), max(track) + 1))
        assert track[min(track)].found and track[max(track)].found


def test_the_background_tells_a_pan_from_a_cut():
    road = picture()
    panned = np.roll(road, 6, axis=1)

    assert shift_between(sketch_of(road), sketch_of(road), []) == (0, 0)
    assert shift_between(sketch_of(road), sketch_of(panned), []) == pytest.approx(
        (6 / 192, 0), abs=0.003
    )
    assert shift_between(sketch_of(road), sketch_of(road[::-1].copy()), []) is None


def test_a_number_stands_for_the_picture_that_is_shown_then():
    key_times = [0, 0.401]
    assert list(moments_shown(range(1, 6), 10, key_times)) == [0, 0.1, 0.2, 0.3, 0.401]

    held = moments_shown(range(1, 6), 10, key_times, [0, 0.03, 0.06, 0.401])
    assert list(held) == [0, 0.06, 0.06, 0.06, 0.401]
