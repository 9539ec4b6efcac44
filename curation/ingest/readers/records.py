"""Reads a file's records one at a time, so that an odd one costs only itself."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import crowd_flag, storable
from agenticvision.storage.shapes import GROUP, TRACK

_MOST_REPORTS_A_FILE = 50
_LARGEST_INTEGER = 2**63 - 1  # MongoDB holds none above it.
_TRUTH = {"true": True, "false": False}


class Problems:
    """Reports the records of one file that cannot be read, and counts them."""

    def __init__(self, delivery: Delivery, path: Path) -> None:
        self._delivery = delivery
        self._path = path
        self.count = 0

    @contextmanager
    def reading(self, record: str) -> Iterator[None]:
        """Reports a `ValueError` under the record's name, such as "object 3", and goes on."""
        try:
            yield
        except ValueError as error:
            self.report(f"{record}: {problem_in(error)}")

    def report(self, problem: str) -> None:
        self.count += 1
        if self.count <= _MOST_REPORTS_A_FILE:
            self._delivery.skip(self._path, problem)
        elif self.count == _MOST_REPORTS_A_FILE + 1:
            self._delivery.skip(self._path, "it has more such records, which are not listed")


def items_of(value: object) -> list[Any]:
    """Returns a list as it is. Anything else that a file has in its place holds no items."""
    return value if isinstance(value, list) else []


def finite_number(value: object) -> float | None:
    """Returns a number, or the one that a text spells, or else None."""
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value) if math.isfinite(float(value)) else None
    return None


def whole_number(value: object) -> int | None:
    number = finite_number(value)
    if number is None or not number.is_integer() or abs(number) > _LARGEST_INTEGER:
        return None
    return value if isinstance(value, int) else int(number)


Side = Annotated[float | None, BeforeValidator(finite_number)]
"""An image's width or height. The image itself tells one that the file garbles."""


def typed(text: str) -> bool | int | float | str:
    """Gives an XML attribute the type that it spells. A code such as 007 stays text."""
    if text.lower() in _TRUTH:
        return _TRUTH[text.lower()]

    number = finite_number(text)
    if number is None:
        return text
    if "." in text:
        return number
    with suppress(ValueError):
        if str(int(text)) == text and abs(number) < _LARGEST_INTEGER:
            return int(text)
    return text


def label_attributes(given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a tool's attributes, with its score, track, group and crowd flag under our names."""
    others = dict(given)
    known = crowd_flag({name: value for name, value in given.items() if name != "attributes"})
    for theirs, ours, convert in (
        ("confidence", "confidence", finite_number),
        ("score", "confidence", finite_number),
        ("track_id", TRACK, whole_number),
        (GROUP, GROUP, whole_number),
    ):
        if ours not in known and (value := convert(others.get(theirs))) is not None:
            known[ours] = value
            del others[theirs]

    if others.get("iscrowd") is not None:
        known.setdefault("iscrowd", 0)
    if "ignore" in others and not crowd_flag({"ignore": others["ignore"]}):
        del others["ignore"]
    return storable(others) | known
