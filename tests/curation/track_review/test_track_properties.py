"""What must hold for any track: of splitting, joining, carrying and picking frames."""

from dataclasses import replace

import numpy as np
import pytest
from bson import ObjectId
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.sampling.tracks_apart import parted_rows
from agenticvision.curation.track_review import verdicts
from agenticvision.curation.track_review.sightings import Sighting, carried
from agenticvision.storage.moments import Moment
from agenticvision.vision.tracking.filling import fill_between
from agenticvision.vision.tracking.varied_frames import Glimpse, varied_frames

VIDEO = ObjectId()
RATE = 20
places = st.tuples(*[st.floats(0.2, 0.4)] * 4)


def moment(number):
    return Moment(VIDEO, "a.mp4", number, (number - 1) / RATE)


def no_filling(earlier, later):
    return []


def filling(earlier, later):
    return [moment(number) for number in range(earlier.number + 1, later.number)]


def track_of(keys, index=1, has_record=True):
    identity = {"label": "car", "index": index, "instance": {"_id": ObjectId()}, "tags": []}
    return [
        Sighting(
            moment(number),
            identity | {"_id": ObjectId(), "bounding_box": list(box), "keyframe": number in keys},
            box if has_record else None,
        )
        for number, box in sorted([*keys.items(), *fill_between(sorted(keys.items()))])
    ]


def key_frames(steps=st.integers(1, 6)):  # noqa: B008
    def numbered(pairs):
        numbers = np.cumsum([step for step, _ in pairs]).tolist()
        return dict(zip(numbers, (box for _, box in pairs), strict=True))

    return st.lists(st.tuples(steps, places), min_size=2, max_size=8).map(numbered)


def moved(track, place, shift):
    box = (np.array(track[place].box) + shift).tolist()
    return [*track[:place], track[place].with_values({"bounding_box": box}), *track[place + 1 :]]


def boxes(track):
    return np.array([sighting.box for sighting in track])


def facts(track):
    names = ("_id", "bounding_box", "label", "index", "instance", "tags")
    return [(each.moment, *(each.detection[name] for name in names)) for each in track]


@given(key_frames(), st.data())
def test_a_split_loses_nothing_and_a_join_takes_it_back(keys, data):
    track = track_of(keys)
    frame = data.draw(st.integers(min(keys) + 1, max(keys)))
    earlier, later = verdicts.split_at(track, frame, 9)

    assert [each.moment for each in earlier + later] == [each.moment for each in track]
    assert (boxes(earlier + later) == boxes(track)).all()
    assert (later[0].moment.number, earlier[-1].is_key, later[0].is_key) == (frame, True, True)
    assert {each.detection["index"] for each in later} == {9}
    assert later[0].detection["instance"] != earlier[0].detection["instance"]
    assert facts(verdicts.joined([earlier, later], filling)) == facts(track)


@given(key_frames(), st.integers(0, 60))
def test_a_split_that_leaves_a_part_empty_is_refused(keys, past):
    for frame in (min(keys) - past, max(keys) + 1 + past):
        with pytest.raises(InvalidInputError, match="one part empty"):
            verdicts.split_at(track_of(keys), frame, 9)


@given(key_frames(), key_frames(), st.integers(0, 50), st.sampled_from([filling, no_filling]))
def test_a_join_has_one_box_on_each_frame(keys, other_keys, delay, between):
    first = track_of(dict.fromkeys(keys, (0.3,) * 4))
    second = track_of({number + delay: (0.32,) * 4 for number in other_keys}, index=2)
    whole = verdicts.joined([first, second], between)

    numbers = sorted({each.moment.number for each in first + second})
    if between is filling:
        numbers = list(range(numbers[0], numbers[-1] + 1))
    assert [each.moment.number for each in whole] == numbers
    assert {each.detection["index"] for each in whole} == {1}
    assert set(map(repr, facts(first))) <= set(map(repr, facts(whole)))
    assert carried(whole) == whole


def test_two_objects_that_are_there_at_once_are_not_joined():
    left, right = (track_of(dict.fromkeys([1, 5], (x, 0.1, 0.1, 0.1))) for x in (0.1, 0.7))
    with pytest.raises(InvalidInputError, match="different places on the frames from 1 to 5"):
        verdicts.joined([left, right], filling)


def test_each_part_of_a_split_votes_on_its_own_class():
    track = [
        each.with_values({"detected_label": label, "detected_confidence": 0.5})
        for each, label in zip(track_of(dict.fromkeys([1, 2, 3], (0.3,) * 4)), "aab", strict=True)
    ]
    parts = verdicts.split_at(track, 3, 2)
    assert [[each.detection["label"] for each in part] for part in parts] == [["a", "a"], ["b"]]


@given(key_frames(st.integers(2, 6)), st.data(), st.floats(0.01, 0.1))
def test_a_correction_redraws_the_boxes_up_to_the_next_key_frames(keys, data, shift):
    track = track_of(keys)
    place = data.draw(st.integers(0, len(track) - 1))
    edited = moved(track, place, [shift, 0, 0, shift])
    result = carried(edited)

    expected = boxes(track_of(keys | {track[place].moment.number: edited[place].box}))
    is_beside_a_key = not track[place].is_key and any(
        each.is_key for each in track[place - 1 : place + 2]
    )
    assert is_beside_a_key or np.allclose(boxes(result), expected)
    assert (result[place].box, result[place].is_key) == (edited[place].box, True)
    assert [each.has_tag("corrected") for each in result].count(True) == 1
    assert carried(result) == result
    assert carried(track) == track


@given(key_frames(st.integers(3, 6)), st.data())
def test_a_key_frame_carries_also_with_no_record(keys, data):
    track = track_of(keys, has_record=False)
    number = data.draw(st.sampled_from(sorted(keys)))
    edited = moved(track, number - min(keys), [0.05, 0, 0, 0])
    expected = track_of(keys | {number: edited[number - min(keys)].box})
    assert np.allclose(boxes(carried(edited)), boxes(expected))


@given(key_frames(st.integers(2, 6)))
def test_what_the_app_has_filled_in_is_no_correction(keys):
    track = track_of(keys)
    in_app = track_of(keys | {min(keys): (0.5, 0.5, 0.1, 0.1)})
    edited = [replace(new, placed=old.placed) for new, old in zip(in_app, track, strict=True)]
    result = carried(edited)
    assert np.allclose(boxes(result), boxes(in_app))
    assert [each.is_key for each in result] == [each.is_key for each in track]


@given(st.integers(0, 39), st.floats(0.01, 0.1))
def test_among_key_frames_a_correction_fades_out(place, shift):
    track = track_of({n: (0.005 * n, 0.3, 0.2, 0.2) for n in range(1, 41)})
    result = carried(moved(track, place, [0, shift, 0, 0]))

    distances = np.abs(np.arange(40) - place) / RATE
    shifts = boxes(result) - boxes(track)
    assert np.allclose(shifts[:, 1], shift * (1 - distances / 0.5).clip(0))
    assert np.allclose(shifts[:, [0, 2, 3]], 0)


@given(st.integers(1, 38))
def test_mending_one_stray_box_leaves_its_neighbours(place):
    right = {n: (0.005 * n, 0.3, 0.2, 0.2) for n in range(1, 41)}
    track = track_of(right | {place + 1: (0.005 * (place + 1), 0.4, 0.2, 0.2)})
    assert np.allclose(boxes(carried(moved(track, place, [0, -0.1, 0, 0]))), list(right.values()))


@given(st.integers(0, 39), st.integers(0, 39))
def test_no_correction_moves_an_earlier_one(first, second):
    track = carried(moved(track_of(dict.fromkeys(range(1, 41), (0.3,) * 4)), first, [0.1, 0, 0, 0]))
    result = carried(moved(track, second, [0, 0.1, 0, 0]))
    assert first == second or result[first].box == track[first].box


spans = st.lists(st.tuples(st.integers(0, 80), st.integers(1, 60)), min_size=1, max_size=10)


@given(spans, st.integers(1, 6))
def test_every_track_keeps_its_few_frames(spans, count):
    tracks = [
        [Glimpse(n, (n / 200, 0.3, 0.2, 0.2), 1, n % 3 == 0) for n in range(start, start + length)]
        for start, length in spans
    ]
    picked = varied_frames(tracks, count)
    assert len(picked) <= count * len(tracks)
    for track in tracks:
        frames = sorted(picked.intersection(glimpse.frame for glimpse in track))
        assert len(frames) >= min(count, len(track))
        assert count < 3 or len(track) < 20 or frames[-1] - frames[0] > len(track) / 3


def test_tracks_share_their_frames_and_a_stop_gets_few():
    moving = [Glimpse(n, (min(n, 30) / 50, 0.3, 0.1, 0.1), 1, True) for n in range(300)]
    picked = varied_frames([moving] * 7, 6)
    assert len(picked) == 6
    assert sum(frame <= 30 for frame in picked) >= 3


@given(spans, st.lists(st.sampled_from(["train", "val", "test"]), min_size=7, max_size=7))
def test_no_track_is_left_in_two_splits(spans, names):
    splits = {row: names[row // 20] for row in range(140)}
    tracks = [range(start, start + length) for start, length in spans]
    gap = parted_rows(tracks, splits, splits, {"train": 0.7, "val": 0.2, "test": 0.1})

    assert all(len({splits[row] for row in track if row not in gap}) <= 1 for track in tracks)
    assert all(splits[row] != "test" for row in gap)
