"""Reads the entries of an annotation file one by one, so that a bad one costs only itself."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, FiniteFloat, TypeAdapter, ValidationError

from agenticvision.curation.ingest.readers.records import Problems, finite_number
from agenticvision.curation.ingest.readers.shapes import Shape

NO_CLASS = "object"
"""The class of an object whose format gives it none."""

_NUMBERS = TypeAdapter(list[FiniteFloat])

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
