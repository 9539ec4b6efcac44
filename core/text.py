"""Turns the bytes of users' files into text. Every reader of such a file starts here."""

import codecs
import json
import re
from pathlib import Path
from typing import IO, NamedTuple, cast

from bs4.dammit import UnicodeDammit

from agenticvision.core.errors import NotFoundError

MAX_TEXT_BYTES = 2_000_000_000
"""The largest file that is read whole."""

WESTERN_CODE_PAGE = "cp1252"
"""What Excel and Notepad save in, in Western Europe and the Americas."""

_EMPTY_FILES = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_UNICODE = ("ascii", "utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be")

# Other scripts, taken for a Western code page, give symbols and long runs of accented letters.
_WESTERN_LETTER = "[À-ÖØ-öø-ÿŒœŠšŽž]"
_WESTERN_MARK = "[\u00a0\u00b0\u00b2\u00b5\u00d7\u00a9\u00ab\u00bb\u2013\u2014\u2018-\u201e\u20ac]"
_WESTERN_RUN = re.compile(
    rf"(?<=[A-Za-z]){_WESTERN_LETTER}{{1,2}}(?![^\x00-\x7f])"
    rf"|(?<![^\x00-\x7f]){_WESTERN_LETTER}{{1,2}}(?=[A-Za-z])"
    rf"|(?<![^\x00-\x7f])(?:{_WESTERN_LETTER}|{_WESTERN_MARK})(?![^\x00-\x3f])"
    rf"|(?<=[A-Za-z0-9]){_WESTERN_MARK}(?![^\x00-\x7f])"
)


class EncodingError(ValueError):
    """A file's bytes are not text, or do not show which encoding they are in."""


class LimitError(ValueError):
    """A file is past a stated limit."""


class Text(NamedTuple):
    """Decoded text.

    Attributes:
        assumed_encoding: The code page that it was taken to be in, if nobody had said so.
    """

    content: str
    assumed_encoding: str | None = None


def read_text(path: Path, encoding: str | None = None, limit: int = MAX_TEXT_BYTES) -> str:
    """Returns the text of a file, as `decode` gives it."""
    return decode(read_bytes(path, limit), encoding).content


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """Raises a `LimitError`, without reading the file, if it has more than `limit` bytes."""
    size = path.stat().st_size
    if size > limit:
        raise LimitError(f"it has {size / 1e6:,.1f} MB, and the limit is {limit / 1e6:,g} MB")
    return path.read_bytes()


def decode(data: bytes, encoding: str | None = None, usual: str = WESTERN_CODE_PAGE) -> Text:
    """Decodes UTF-8, or what a byte order mark states, or else a code page.

    Args:
        encoding: The code page, if it is known.
        usual: The Western code page to take otherwise, provided that it gives Western words.

    Raises:
        EncodingError: If the bytes are no text, or are in another code page.
    """
    if data in _EMPTY_FILES:
        return Text("")

    code_page = encoding or usual
    decoded = UnicodeDammit(data, user_encodings=["utf-8", code_page])
    content = decoded.unicode_markup or ""
    if "\0" in content:
        raise EncodingError(
            "it is not text, or is UTF-16 with no byte order mark; save it as UTF-8"
        )
    if decoded.original_encoding in _UNICODE:
        return Text(content)

    if decoded.original_encoding != code_page.lower():
        raise EncodingError(f"its encoding is neither UTF-8 nor {code_page}; save it as UTF-8")
    if encoding:
        return Text(content)
    _require_western(content)
    return Text(content, code_page)


def code_page_named(name: str) -> str:
    """Returns Python's name for an encoding, or raises a `NotFoundError`."""
    try:
        "text".encode(name)
    except (LookupError, ValueError):
        examples = "gbk, big5, cp932, cp949, cp1250 or cp1251"
        raise NotFoundError(f"Unknown encoding {name!r}; name one such as {examples}.") from None
    return codecs.lookup(name).name


def open_as_utf8(path: Path) -> IO[bytes]:
    """Opens a JSON file that is too large to read whole, as UTF-8 with no byte order mark."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    if encoding == "utf-8":
        return path.open("rb")
    return cast(IO[bytes], codecs.EncodedFile(path.open("rb"), "utf-8", encoding))


def _require_western(content: str) -> None:
    remainder = _WESTERN_RUN.sub("", content)
    if foreign := re.search(r"[^\x00-\x7f]", remainder):
        line = remainder.count("\n", 0, foreign.start()) + 1
        raise EncodingError(
            f"line {line} is in a local encoding that the file does not state; save it as UTF-8"
        )
