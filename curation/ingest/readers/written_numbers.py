"""Coordinates as a program in another locale writes them into XML or text."""

import math
import re
from collections.abc import Iterable

_GROUPED_BY_COMMAS = re.compile(r"[-+]?[1-9]\d?,\d{3}(\.\d*)?")
_GROUPED_BY_POINTS = re.compile(r"[-+]?[1-9]\d?\.\d{3}(,\d*)?")
_GROUPING_MARKS = re.compile("(?<=\\d)[ '\u00a0\u202f\u2019](?=\\d{3})")


class WrittenNumbers:
    """Tells from all of a file's numbers what a comma in one of them means.

    Args:
        coordinates: As they are written.
        sizes: The image's width and height, likewise. These have no fractions, so a mark in one of
            them separates thousands.
    """

    def __init__(self, coordinates: Iterable[str] = (), sizes: Iterable[str] = ()) -> None:
        size_texts = [text.strip() for text in sizes]
        texts = [text.strip() for text in coordinates] + size_texts

        self._has_decimal_commas = any(
            "," in text and not _GROUPED_BY_COMMAS.fullmatch(text) for text in texts
        )
        self._groups_by_points = any(map(_is_grouped_size, size_texts)) or (
            self._has_decimal_commas
            and all(_GROUPED_BY_POINTS.fullmatch(text) for text in texts if "." in text)
        )
        self._groups_by_commas = not self._has_decimal_commas and (
            any("," in text for text in size_texts) or any("." in text for text in texts)
        )

    def parse(self, text: str | None, name: str) -> float:
        """Raises a `ValueError` that has the value's `name`, if it is no number or is ambiguous."""
        written = (text or "").strip()
        if not written:
            raise ValueError(f"{name} is missing")

        plain = _GROUPING_MARKS.sub("", written).replace("\u2212", "-")
        if self._groups_by_points and _GROUPED_BY_POINTS.fullmatch(plain):
            plain = plain.replace(".", "")
        if self._has_decimal_commas or self._groups_by_points:
            plain = plain.replace(",", ".")
        elif self._groups_by_commas:
            plain = plain.replace(",", "")
        elif _GROUPED_BY_COMMAS.fullmatch(plain):
            raise ValueError(
                f"{name} is {written}, whose comma may mark thousands or a fraction; "
                "write it without a comma"
            )

        try:
            number = float(plain)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"{name} is {written[:40]}, which is not a number")
        return number

    def size(self, text: str | None) -> float | None:
        """Returns None for a width or height that cannot be read, since the image tells it."""
        try:
            return self.parse(text, "the size")
        except ValueError:
            return None


def _is_grouped_size(text: str) -> bool:
    """No image is 1.920 pixels wide. "64.000" is more likely a small one, written with zeros."""
    return bool(_GROUPED_BY_POINTS.fullmatch(text)) and not re.fullmatch(r"\d\d\.000", text)
