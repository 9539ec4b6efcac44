"""Patterns for the end of a file's path, such as "{camera}/%Y-%m-%d/%H%M%S.mp4"."""

import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from unicodedata import normalize

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.ingest.capture.named_fields import is_taken
from agenticvision.curation.ingest.capture.record import CAMERA_FIELD, FieldValue, Reading
from agenticvision.storage.expressions import TIME_FIELD

_TOKEN = re.compile(r"\{[^{}/]*\}|%-?.?|\*\*/|\*+|[^{}%*]+|.", re.S)
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%e": "%d", "%h": "%b"}
_TWO_DIGIT_CODES = "mdHIMS"
_OTHER_CODES = {
    "Y": r"\d{4}",
    "y": r"\d\d",
    "j": r"\d{3}",
    "f": r"\d{1,6}",
    "s": r"\d{9,10}(?:\d{3}){0,3}",
    "b": "[a-z]{3}",
    "B": "[a-z]{3,9}",
    "a": "[a-z]{3}",
    "A": "[a-z]{6,9}",
    "p": "[ap]m",
    "z": r"z|[-+]\d\d:?\d\d",
}
_FIELD_TYPES: dict[str, tuple[type[FieldValue], str]] = {
    "": (str, "[^/]+?"),
    "d": (int, r"\d{1,18}"),
    "f": (float, r"-?\d{1,18}(?:\.\d+)?"),
}
_ANY_SUFFIX = r"(?:\.[a-z\d]{2,5})?"
_MOST_OPEN_PARTS = 10  # Each multiplies the ways in which a name can fail to match.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class PathPattern:
    """A pattern of `{field}` names, strftime's codes, `*` and `**/`.

    Attributes:
        field_types: Its fields, apart from the camera.

    Raises:
        InvalidInputError: If the text is no pattern, or gives only a part of a date.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.field_types: dict[str, type[FieldValue]] = {}
        self._field_groups: dict[str, str] = {}
        self._code_groups: dict[str, str] = {}
        self._codes_in_this_part: set[str] = set()

        plain = normalize("NFC", text.strip()).replace("\\", "/").removeprefix("./").lstrip("/")
        plain = re.sub("%.", lambda code: _SHORTHANDS.get(code[0], code[0]), plain)
        tokens = _TOKEN.findall(plain)
        self._check_open_parts(tokens)
        self._part_count = None if "**/" in tokens else plain.count("/") + 1

        neighbours = zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)
        pieces = "".join(self._translate(*triple) for triple in neighbours)
        self._check_codes(self._code_groups)
        # It may start within a name, but not within a number.
        self._regex = re.compile(rf"(?:(?<!\d)|(?!\d)){pieces}{_ANY_SUFFIX}$", re.I)

    def read(self, path: str) -> Reading | None:
        """Returns None if the path does not match, or if its digits make no date."""
        ending = "/".join(path.split("/")[-self._part_count :]) if self._part_count else path
        match = self._regex.search(normalize("NFC", ending))
        if not match:
            return None
        try:
            time = _time_of({code: match[group] for code, group in self._code_groups.items()})
        except ValueError:
            return None

        texts = {name: match[group] for name, group in self._field_groups.items()}
        fields = {name: kind(texts[name]) for name, kind in self.field_types.items()}
        return Reading(texts.get(CAMERA_FIELD), time, fields)

    def misfit(self, example: str) -> InvalidInputError:
        """Returns the error for a pattern that fits no file, such as the one at this path."""
        ending = "/".join(example.split("/")[-max(self._part_count or 0, 2) :])
        return self._refusal(f"fits none of the files. One ends in {ending}")

    def _translate(self, before: str, token: str, after: str) -> str:
        if token in ("{", "}"):
            raise self._refusal("has a brace without its partner")
        if token == "**/":
            return "(?:[^/]+/)*?"
        if token.startswith("*"):
            return "[^/]*?"
        if token.startswith("{"):
            return self._field(token[1:-1])
        if token.startswith("%") and token != "%%":
            is_glued = any(text[:1] == "%" for text in (before, after))
            return self._code(token, is_glued)

        if "/" in token:
            self._codes_in_this_part = set()
        return re.escape("%" if token == "%%" else token)

    def _field(self, content: str) -> str:
        name, _, spec = content.strip().partition(":")
        name = CAMERA_FIELD if name.lower() == CAMERA_FIELD else name
        if name == TIME_FIELD:
            raise self._refusal(f"names {TIME_FIELD}; spell the time in codes such as %Y%m%d")
        if spec not in _FIELD_TYPES:
            raise self._refusal(f"has {{{content}}}; only :d and :f may follow a name")

        kind, shape = _FIELD_TYPES[spec]
        if name in ("", "_"):
            return shape
        if is_taken(name):
            raise self._refusal(f"has {{{name}}}, which cannot name a field of yours; rename it")
        if name in self._field_groups:
            return f"(?P={self._field_groups[name]})"

        self._field_groups[name] = f"field{len(self._field_groups)}"
        if name != CAMERA_FIELD:
            self.field_types[name] = kind
        return f"(?P<{self._field_groups[name]}>{shape})"

    def _code(self, token: str, is_glued: bool) -> str:
        """A name overrules its folders. If it has a start and an end, the start counts."""
        code = token.lstrip("%-")
        if code and code in _TWO_DIGIT_CODES:
            shape = r"\d\d" if is_glued and "-" not in token else r"\d\d?"
        elif code in _OTHER_CODES:
            shape = _OTHER_CODES[code]
        else:
            raise self._refusal(f"has the unknown code {token}; write %% for a percent sign")

        if code in self._codes_in_this_part:
            return f"(?:{shape})"
        self._codes_in_this_part.add(code)
        self._code_groups[code] = f"{self._code_groups.get(code, code)}_"
        return f"(?P<{self._code_groups[code]}>{shape})"

    def _check_open_parts(self, tokens: list[str]) -> None:
        is_open = [token[0] in "{*" and ":" not in token for token in tokens]
        if not tokens:
            raise self._refusal("is empty")
        if sum(is_open) > _MOST_OPEN_PARTS:
            raise self._refusal(f"has more than {_MOST_OPEN_PARTS} fields and stars")
        for (first, is_first_open), (second, is_second_open) in pairwise(
            zip(tokens, is_open, strict=True)
        ):
            if is_first_open and is_second_open and first != "**/":
                raise self._refusal(f"has nothing between {first} and {second} to tell them apart")

    def _check_codes(self, codes: Collection[str]) -> None:
        def has(letters: str) -> bool:
            return any(letter in codes for letter in letters)

        if not codes or has("s"):
            return
        lacks = {
            "year (%Y)": not has("Yy"),
            "month (%m)": not has("mbBj"),
            "day (%d)": not has("dj"),
            "hour (%H)": has("M") and not has("HI"),
            "minutes (%M)": has("S") and not has("M"),
            "AM or PM (%p)": has("I") and not has("p"),
        }
        if missing := [part for part, is_lacking in lacks.items() if is_lacking]:
            raise self._refusal(f"gives a time with no {' and no '.join(missing)}")

    def _refusal(self, problem: str) -> InvalidInputError:
        return InvalidInputError(f"The pattern {self.text!r} {problem}.")


def _time_of(texts: dict[str, str]) -> date | datetime | None:
    if digits := texts.get("s"):
        fraction = float(f"0.{digits[10:] or texts.get('f', '')}0")
        return _EPOCH + timedelta(seconds=int(digits[:10]) + fraction)
    if not texts:
        return None

    if "p" in texts and "H" in texts and 1 <= int(texts["H"]) <= 12:
        texts["I"] = texts.pop("H")  # With %H, strptime would pass over "PM".
    form = "|".join(f"%{code}" for code in texts)
    moment = datetime.strptime("|".join(texts.values()).upper(), form)
    return moment if texts.keys() & {"H", "I"} else moment.date()
