"""Reads the lists in a JSON file entry by entry, where all of it would not fit in memory."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import ijson

from agenticvision.core.documents import MAX_DEPTH, too_deep
from agenticvision.core.text import open_as_utf8

_Events = Iterator[tuple[str, Any]]


class NotStreamableError(Exception):
    """A file is not strict JSON in Unicode. Reading it whole may work, or will name the fault."""


def stream_lists(path: Path, takers: Mapping[str, Callable[[Any], None]]) -> set[str]:
    """Hands each entry of the lists in a JSON object to the taker of that list's name.

    Returns:
        The names of those lists that the file has. It has none unless it is an object.

    Raises:
        NotStreamableError: If it has a fault of syntax, a NaN, or an integer beyond 64 bits.
        LimitError: If it is nested too deeply.
        ValueError: If it breaks off.
    """
    with open_as_utf8(path) as file:
        try:
            return _take_lists(ijson.basic_parse(file, use_float=True), takers)
        except (ijson.JSONError, UnicodeError) as error:
            if "premature EOF" in str(error):
                raise ValueError("it breaks off, and may have been copied only in part") from None
            raise NotStreamableError from error


def _take_lists(events: _Events, takers: Mapping[str, Callable[[Any], None]]) -> set[str]:
    found: set[str] = set()
    if next(events)[0] != "start_map":
        return found

    for event, name in events:
        if event == "end_map":
            continue

        event, value = next(events)
        if event != "start_array" or name not in takers:
            _pass_over(event, events)
            continue

        found.add(name)
        for event, value in events:
            if event == "end_array":
                break
            takers[name](_value(event, value, events, depth=2))
    return found


def _value(event: str, value: Any, events: _Events, depth: int) -> Any:
    """Builds the value that starts with this event. ijson's own builder has no limit on depth."""
    if depth > MAX_DEPTH:
        raise too_deep()

    if event == "start_array":
        items = []
        for event, value in events:
            if event == "number":
                items.append(value)
            elif event == "end_array":
                return items
            else:
                items.append(_value(event, value, events, depth + 1))

    if event == "start_map":
        entries: dict[str, Any] = {}
        for event, key in events:
            if event == "end_map":
                return entries
            entries[key] = _value(*next(events), events, depth + 1)
    return value


def _pass_over(event: str, events: _Events) -> None:
    depth = int(event.startswith("start_"))
    while depth:
        event, _ = next(events)
        depth += event.startswith("start_") - event.startswith("end_")
        if depth > MAX_DEPTH:
            raise too_deep()
