"""Steady stretches, the packed timeline, and cutting."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.storage.clips import joined, without
from agenticvision.vision.kinds import LEARNED_KINDS
from agenticvision.vision.timeline import MOST_LOOKS, Look, Timeline, interval_for, steady_runs
from agenticvision.vision.video import Video
from agenticvision.vision.video_clips import write_clip as cut
from support.clips import number_of, write_clip

SUPPORTS = st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)).map(sorted), max_size=5)


def runs_in(marks):
    excess = np.array([1.0 if mark == "#" else -1.0 for mark in marks])
    return [(run.start, run.stop) for run in steady_runs(excess)]


@pytest.mark.parametrize(
    ("marks", "runs"),
    [
        (".", []),
        ("#", [(0, 1)]),
        ("....#....", []),
        ("#........", []),
        ("...##....", [(3, 5)]),
        ("...###..###...", [(3, 11)]),
        ("...###...###", [(3, 6), (9, 12)]),
        ("#.#.#.#.#", [(0, 9)]),
    ],
)
def test_a_flash_is_no_stretch_and_a_short_break_ends_none(marks, runs):
    assert runs_in(marks) == runs


def test_a_level_that_wavers_about_its_threshold_does_not_flicker():
    excess = np.random.default_rng(0).normal(0, 0.1, 600)

    assert np.count_nonzero(np.diff(excess > 0)) > 250
    assert len(steady_runs(excess)) <= 4
    assert steady_runs(excess - 0.15) == []


@given(st.lists(st.floats(-2, 2), min_size=2, max_size=60))
def test_stretches_last_and_so_do_the_gaps_between_them(excess):
    runs = steady_runs(np.array(excess))

    assert all(len(run) >= 2 for run in runs)
    assert all(later.start - earlier.stop >= 3 for earlier, later in pairwise(runs))


def test_a_day_of_video_packs_into_little():
    day = 24 * 3600
    interval = interval_for(day)
    noise = np.random.default_rng(0).uniform(0, 4, (MOST_LOOKS, len(LEARNED_KINDS)))
    looks = [
        Look(number * interval, dict(zip(LEARNED_KINDS, levels, strict=True)), 0, False, [[0]])
        for number, levels in enumerate(noise)
    ]

    packed = Timeline.of(looks, interval, day).pack()

    assert interval * MOST_LOOKS == day
    assert len(packed) < 130_000
    last_look = Timeline.unpack(packed, interval, day).levels[-1]
    assert last_look == pytest.approx(looks[-1].levels, abs=0.01)


@given(SUPPORTS, SUPPORTS)
def test_clips_are_joined_and_taken_apart_as_sets_of_frames_are(supports, holes):
    def frames_of(clips):
        return [number for first, last in clips for number in range(first, last + 1)]

    assert frames_of(joined(supports)) == sorted({*frames_of(supports)})
    assert frames_of(without(supports, holes)) == sorted(
        {*frames_of(supports)} - {*frames_of(holes)}
    )


def numbers_cut(source, first, last):
    target = source.with_name("cut.mp4")
    cut(Video.open(source), first, last, target)
    return [number_of(frame.pixels) + 1 for frame in Video.open(target).frames()]


@pytest.mark.parametrize(
    ("file_name", "options"),
    [("a.mp4", {}), ("a.ts", {"start": 7}), ("a.avi", {"codec": "mpeg4"})],
)
def test_a_cut_has_exactly_its_frames(tmp_path, file_name, options):
    source = write_clip(tmp_path / file_name, **options)

    assert numbers_cut(source, 12, 19) == list(range(12, 20))
    assert numbers_cut(source, 1, 1) == [1]
    assert numbers_cut(source, 48, 60) == [48, 49, 50]


def test_where_the_rate_varies_a_cut_shows_what_the_app_does(tmp_path):
    source = write_clip(tmp_path / "a.mp4", times=[0, 0.1, 0.2, 0.3, 1.5, 1.6, 1.7, 1.8, 1.9, 2])
    rate = Video.open(source).frame_rate
    first, last = round(0.8 * rate) + 1, round(1.2 * rate) + 1

    assert numbers_cut(source, first, last) == [4] * (last - first + 1)
