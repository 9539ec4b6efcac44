"""Reads a file's records one at a time, so that an odd one costs only itself."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
)

from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.shapes import Shape, crowd_flag, storable
from agenticvision.storage.shapes import GROUP, TRACK

NO_CLASS = "object"
"""The class of an object whose format gives it none."""

_NUMBERS = TypeAdapter(list[FiniteFloat])
_LARGEST_INTEGER = 2**63 - 1  # MongoDB holds none above it.
_TRUTH = {"true": True, "false": False}

_Given = TypeVar("_Given")


class Entry(BaseModel):
    """A record of an annotation file. Tools write a name such as 7 without its quotes."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class ImageShapes(NamedTuple):
    """The shapes of one image, and whether it has others that could not be read."""

    shapes: list[Shape]
    is_partial: bool


def read_objects(
    problems: Problems,
    image_name: str,
    objects: Iterable[_Given],
    parse: Callable[[_Given], Iterable[Shape]],
) -> ImageShapes:
    """Parses the objects that a file has for one image, and reports the bad ones."""
    shapes: list[Shape] = []
    count_before = problems.count
    for number, given in enumerate(objects, 1):
        with problems.reading(f"object {number} of {image_name}"):
            shapes += list(parse(given))
    return ImageShapes(shapes, is_partial=problems.count > count_before)


def cells_in(line: str) -> list[str]:
    """Splits a line of numbers at commas, semicolons or spaces. It may end with a separator."""
    bare = line.replace('"', "").strip().rstrip(",;")
    return re.split(r"\s*[,;]\s*|\s+", bare)


def flag_in(cell: str) -> bool | None:
    """Returns None for a cell that is neither 1 nor 0, as any spreadsheet may spell them."""
    number = finite_number(cell.replace(",", "."))
    if number in (0, 1):
        return number == 1
    return {"true": True, "false": False}.get(cell.casefold())


def numbers_in(texts: Iterable[str]) -> list[float]:
    """Raises a `ValueError` that names the first text which is no finite number."""
    given = [text.strip() for text in texts]
    try:
        return _NUMBERS.validate_python(given)
    except ValidationError as error:
        raise ValueError(f"{error.errors()[0]['input']!r} is not a number") from None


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
