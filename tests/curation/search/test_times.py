"""Which seconds of a video a filter on time takes."""

from datetime import UTC, datetime, time, timedelta

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.search.filters import SearchFilter
from agenticvision.curation.search.moments import entries_during
from agenticvision.storage.entry_table import Entries
from agenticvision.storage.times import TimeFilter
from agenticvision.storage.video_windows import END, complement, intersection, union

HOUR = 3600
times_of_day = st.none() | st.builds(time, st.integers(0, 23), st.sampled_from([0, 30]))
windows = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5))).map(
    lambda parts: union((start, start + length) for start, length in parts)
)


def covers(listed, second):
    return any(start <= second < end for start, end in listed)


@given(
    times_of_day,
    times_of_day,
    # London's clocks go forward on the first of these days, and back on the second.
    st.sampled_from([datetime(2026, 3, 28, 22, 7), datetime(2026, 10, 24, 22, 7)]),
    st.sampled_from(["UTC", "Europe/London", "Asia/Kolkata"]),
    st.sampled_from([(), (7,)]),
)
@example(time(1, 30), time(3), datetime(2026, 10, 24, 22, 7), "Europe/London", ())
def test_the_windows_are_the_seconds_at_which_it_holds(since, before, start, zone, weekdays):
    limits = TimeFilter(daily_since=since, daily_before=before, weekdays=weekdays, zone=zone)
    found = limits.windows(start, 6 * HOUR)
    for second in range(0, 6 * HOUR, 420):
        assert covers(found, second) == limits.holds_at(start + timedelta(seconds=second))


def test_hours_pass_midnight_in_their_zone():
    night = SearchFilter.given(hours="22:00-06:00", timezone="Asia/Tokyo").times
    start = datetime(2026, 3, 1, 12, tzinfo=UTC)
    assert night.windows(start, 30 * HOUR) == [(HOUR, 9 * HOUR), (25 * HOUR, END)]


@given(windows, windows)
def test_windows_combine_as_sets_do(first, second):
    for moment in range(26):
        in_first, in_second = covers(first, moment), covers(second, moment)
        assert covers(intersection(first, second), moment) == (in_first and in_second)
        assert covers(union([*first, *second]), moment) == (in_first or in_second)
        assert covers(complement(first), moment) != in_first


def test_a_frame_that_stands_for_long_is_cut_to_each_window():
    ids = np.array([b"a", b"b", b"b", b"c"], "S24")
    spans = np.array([[0, 9], [0, 2], [2, 60], [0, 9]], float)
    cut = entries_during(Entries(ids, ids, np.arange(4), spans), {"b": [(5, 10), (50, END)]})
    assert cut.rows.tolist() == [0, 2, 2, 3]
    assert cut.spans.tolist() == [[0, 9], [5, 10], [50, 60], [0, 9]]


def test_a_time_with_an_offset_is_that_moment():
    limits = SearchFilter.given(since="2026-03-01T09:00+01:00", hours="8-24", timezone="UTC")
    assert str(limits) == "taken since 2026-03-01 08:00, between 08:00 and midnight (UTC)"
    assert SearchFilter.given(**{"timezone": "UTC"} | limits.arguments()) == limits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"since": "01/03/2026"}, "Write since as 2026-03-01"),
        ({"since": "2026-03-01", "before": "2026-03-01"}, "For one day"),
        ({"hours": "8"}, "Write hours as"),
        ({"hours": "8-25"}, "Write hours as"),
        ({"hours": "8:00-8:00"}, "end when they begin"),
        ({"timezone": "Europe/Londn"}, "did you mean Europe/London"),
    ],
)
def test_an_unreadable_limit_is_refused(arguments, message):
    with pytest.raises(AgenticVisionError, match=message):
        SearchFilter.given(**arguments)
