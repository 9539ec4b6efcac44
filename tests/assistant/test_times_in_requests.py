"""Cameras and times in requests, for a search and for any other step."""

from datetime import datetime

import fiftyone as fo
import pytest

from agenticvision.assistant.planning.builtin.planner import draft
from agenticvision.assistant.planning.builtin.scopes import selection_in
from agenticvision.assistant.planning.builtin.selecting import dates, scanning
from agenticvision.assistant.planning.completion import complete
from agenticvision.assistant.plans import Situation, UnfitError
from agenticvision.assistant.selection.inventory import Inventory

pytestmark = pytest.mark.slow

KNOWN = Inventory(
    classes=["car", "van"],
    cameras=["cam01", "cam02"],
    days=(datetime(2026, 3, 1), datetime(2026, 3, 5)),
    is_all_dated=True,
)
YESTERDAY_AT_8 = "taken on 4 March 2026 between 08:00 and 09:00 (UTC)"
LAST_NIGHT = "taken on 4 March 2026 between 20:00 and 06:00 the next day (UTC)"


@pytest.fixture(autouse=True)
def on_a_thursday(monkeypatch):
    monkeypatch.setattr(dates, "shown_now", lambda: datetime(2026, 3, 5, 14))
    monkeypatch.setattr(fo.config, "timezone", None)
    scanning._scanned.cache_clear()


def words_for(text):
    return str(selection_in(text, KNOWN).require_whole(KNOWN).scope).removeprefix("images taken ")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("between 8 and 9", "between 08:00 and 09:00"),
        ("between 22 and 4", "between 22:00 and 04:00"),
        ("between 8 and 10pm", "between 20:00 and 22:00"),
        ("between 11 and 2pm", "between 11:00 and 14:00"),
        ("between 11 and 2am", "between 23:00 and 02:00"),
        ("between 9am and 5", "between 09:00 and 17:00"),
        ("from 8 to 9", "between 08:00 and 09:00"),
        ("between 8 and 9 yesterday", "on 4 March 2026 between 08:00 and 09:00"),
        ("yesterday 8-9", "on 4 March 2026 between 08:00 and 09:00"),
        ("on 2 March between 8 and 9", "on 2 March 2026 between 08:00 and 09:00"),
        ("yesterday evening between 8 and 9", "on 4 March 2026 between 20:00 and 21:00"),
        ("from 11pm to 2am yesterday", "on 4 March 2026 between 23:00 and 02:00 the next day"),
        ("between 10 and 2 last night", "on 4 March 2026 between 22:00 and 02:00 the next day"),
        ("between 2 and 3 last night", "on 5 March 2026 between 02:00 and 03:00"),
        ("last night after 11", "on 4 March 2026 between 23:00 and 06:00 the next day"),
        ("the night of 2 March", "on 2 March 2026 between 20:00 and 06:00 the next day"),
        ("this morning", "on 5 March 2026 between 05:00 and 12:00"),
        ("since last night", "from 4 March 2026, 20:00 on"),
        ("last Monday", "on 2 March 2026"),
        ("between 2 and 4 March 2026", "from 2 March 2026 to 4 March 2026"),
        ("from 2 to 4 March", "from 2 March 2026 to 4 March 2026"),
    ],
)
def test_hours_are_read_with_their_day(text, words):
    assert words_for(text) == f"{words} (UTC)"


@pytest.mark.parametrize(
    "text", ["between 9 and 5", "between 8 and 9 CET", "between 8 and 8", "boxes between 8 and 20"]
)
def test_unclear_hours_are_asked_about(text):
    with pytest.raises(UnfitError):
        words_for(text)


def test_the_zone_is_that_of_the_app(monkeypatch):
    monkeypatch.setattr(fo.config, "timezone", "Asia/Tokyo")
    assert words_for("after 9pm") == "between 21:00 and midnight (Asia/Tokyo)"
    with pytest.raises(UnfitError, match="in Asia/Tokyo"):
        words_for("after 21:00 UTC")


@pytest.mark.usefixtures("name")
@pytest.mark.parametrize(
    ("request_", "plan"),
    [
        (
            "a white van on cam01 between 8 and 9 yesterday",
            f"search(text='white van') on images from camera cam01, {YESTERDAY_AT_8}",
        ),
        (
            "label cam02's frames from last night",
            f"auto_label() on images from camera cam02, {LAST_NIGHT}",
        ),
        (
            "find a red bus at night",
            "search(text='red bus') on images taken between 20:00 and 06:00 (UTC)",
        ),
        ("search the tracks for a small boat", "search(text='small boat', among='tracks')"),
        ("find a dog on the tracks", "search(text='dog on the tracks')"),
        (
            "search all datasets for a bus on cam01 between 22:00 and 04:00",
            "search_all(text='bus', camera=['cam01'], hours='22:00-04:00')",
        ),
    ],
)
def test_it_is_planned(request_, plan):
    steps = complete(draft(request_, Situation(inventory=KNOWN)), None).steps
    assert "; ".join(map(str, steps)) == plan
