"""Puts the complaints of validators and parsers into plain words.

Each function returns a clause with no full stop, to fit inside a sentence of ours.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError

import yaml
from pydantic import AfterValidator, ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

from agenticvision.core.errors import first_line

if TYPE_CHECKING:
    import jsonschema

Place = tuple[str | int, ...]
"""The names and list positions that lead to a value."""

_LONGEST_TEXT_SHOWN = 60
_NAMED_VALUES = "names with values"

# By the start of pydantic's type of error, as in "int_parsing", or by JSON Schema's name.
_KINDS = {
    "string": "text",
    "int": "a whole number",
    "integer": "a whole number",
    "float": "a number",
    "number": "a number",
    "bool": "true or false",
    "boolean": "true or false",
    "path": "a path",
    "list": "a list",
    "tuple": "a list",
    "set": "a list",
    "array": "a list",
    "dict": _NAMED_VALUES,
    "model": _NAMED_VALUES,
    "dataclass": _NAMED_VALUES,
    "object": _NAMED_VALUES,
    "datetime": "a date and time",
    "date": "a date",
    "callable": "a function",
    "null": "empty",
}
_CLASSES = {
    "Path": "a path",
    "Dataset": "a dataset",
    "SampleCollection": "a dataset or view",
    "Sample": "a sample",
    "Model": "a trained model",
}

# Each is filled in from the error's context.
_RULES = {
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "finite_number": "must be a finite number",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "string_pattern_mismatch": "has characters that are not allowed",
    "string_unicode": "has characters that cannot be stored",
    "too_short": "must have at least {min_length} entries",
    "too_long": "must have at most {max_length} entries",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "spelling": "must be {wording}",
    "missing": "is missing",
    "missing_argument": "is missing",
    "extra_forbidden": "is not a known name",
    "unexpected_keyword_argument": "is not a known name",
}
_RULES_THAT_NEED_NO_VALUE = ("is missing", "is not a known name", "must not be empty")

# JSON Schema's keywords, as pydantic's type of error and the name of its limit.
_SCHEMA_RULES = {
    "exclusiveMinimum": ("greater_than", "gt"),
    "minimum": ("greater_than_equal", "ge"),
    "exclusiveMaximum": ("less_than", "lt"),
    "maximum": ("less_than_equal", "le"),
    "multipleOf": ("multiple_of", "multiple_of"),
    "minLength": ("string_too_short", "min_length"),
    "maxLength": ("string_too_long", "max_length"),
    "minItems": ("too_short", "min_length"),
    "maxItems": ("too_long", "max_length"),
}

# Among the names in an error's place, pydantic puts that of the union's member which it tried.
_UNION_MEMBER = re.compile(r"str|int|float|bool|none|callable|constrained-\w+|[\w-]+\[.*\]")


@dataclass(frozen=True)
class Problem:
    """What is wrong with one value.

    Attributes:
        rule: What the value must be, such as "must be at most 60". Or else `is_own_wording`, and
            it is a whole clause that one of our validators has written.
    """

    place: Place
    rule: str
    value: object
    is_own_wording: bool = False

    @classmethod
    def first_of(cls, findings: Sequence[ErrorDetails]) -> "Problem":
        """Takes the first value that pydantic found wrong. For a union it has several findings."""
        related = [found for found in findings if _union_of(found) == _union_of(findings[0])]
        # A member that took the value for its own kind says more than those that did not.
        finding = max(related, key=lambda found: (len(_place_of(found)), not _kind_of(found)))
        place = _place_of(finding)

        if finding["type"] == "value_error":
            return cls(place, first_line(finding["ctx"]["error"]), finding["input"], True)
        if _kind_of(finding):
            kinds = [_kind_of(found) for found in related if _place_of(found) == place]
            return cls(place, f"must be {_any_of(list(filter(None, kinds)))}", finding["input"])
        return cls(place, _rule(finding["type"], finding.get("ctx", {})), finding["input"])

    def __str__(self) -> str:
        subject = _in_words(self.place)
        if self.is_own_wording:
            return f"{subject}: {self.rule}" if subject else self.rule

        clause = f"{subject or 'it'} {self.rule}"
        if self.rule in _RULES_THAT_NEED_NO_VALUE or not self.rule.startswith("must be"):
            return clause
        return f"{clause}, not {shown(self.value)}"


def problem_in(error: BaseException) -> str:
    """Says what is wrong with what was being read. Other errors give their first line."""
    if isinstance(error, ValidationError):
        findings = error.errors()
        if findings[0]["type"] == "json_invalid":
            if "recursion limit" in findings[0]["ctx"]["error"]:
                return "it is nested too deeply"
            line = re.search(r"line (\d+)", findings[0]["ctx"]["error"])
            return _syntax_problem(int(line[1]) if line else 1, "commas, quotes and brackets")
        return str(Problem.first_of(findings))

    if isinstance(error, json.JSONDecodeError):
        return _syntax_problem(error.lineno, "commas, quotes and brackets")
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return _syntax_problem(error.problem_mark.line + 1, "indentation, quotes and brackets")
    if isinstance(error, ParseError):
        return _syntax_problem(error.position[0], "tags and quotes")
    if isinstance(error, yaml.reader.ReaderError):
        return "it holds a control character"
    if isinstance(error, UnicodeDecodeError):
        return "it is not text in UTF-8"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return first_line(error)


def schema_problem_in(error: "jsonschema.ValidationError") -> str:
    """Says what is wrong with a value that does not fit its JSON Schema."""
    place = tuple(error.absolute_path)
    given: Any = error.instance
    wanted: Any = error.validator_value
    schema: Any = error.schema

    match error.validator:
        case "required":
            place += (next(name for name in wanted if name not in given),)
            rule = _RULES["missing"]
        case "additionalProperties":
            place += (next(name for name in given if name not in schema.get("properties", ())),)
            rule = _RULES["extra_forbidden"]
        case "type":
            names = [wanted] if isinstance(wanted, str) else wanted
            rule = f"must be {_any_of([_KINDS[name] for name in names])}"
        case "enum":
            rule = f"must be {_any_of([shown(choice) for choice in wanted])}"
        case str(keyword) if keyword in _SCHEMA_RULES:
            kind, limit = _SCHEMA_RULES[keyword]
            rule = _rule(kind, {limit: wanted})
        case _:
            rule = "is not in the form that is needed"
    return str(Problem(place, rule, given))


def spelt_as(pattern: str, wording: str) -> AfterValidator:
    """Annotates text that must match a pattern. Users are told the `wording`, not the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise PydanticCustomError("spelling", "must be {wording}", {"wording": wording})
        return text

    return AfterValidator(check)


def is_plain(value: object) -> bool:
    """Whether `shown` gives the value itself, and not only its kind."""
    return isinstance(value, str | int | float | PurePath)


def shown(value: object) -> str:
    """Quotes a value that a user gave. Of a list or the like it gives only the kind."""
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return _NAMED_VALUES
    if isinstance(value, list | tuple | set):
        return "a list"
    if not is_plain(value):
        return "something else"

    text = str(value)
    if len(text) > _LONGEST_TEXT_SHOWN:
        text = f"{text[:_LONGEST_TEXT_SHOWN]}…"
    return text if isinstance(value, int | float) else repr(text)


def _rule(kind: str, context: Mapping[str, Any]) -> str:
    if context.get("min_length") == 1:
        return "must not be empty"
    limits = {name: _limit_in_words(limit) for name, limit in context.items()}
    return _RULES.get(kind, "is not valid").format_map(limits)


def _limit_in_words(limit: object) -> str:
    return f"{limit:,.12g}" if isinstance(limit, int | float) else str(limit).replace("'", "")


def _kind_of(finding: ErrorDetails) -> str | None:
    """Returns the kind of value that was wanted, if the one given is of another kind."""
    if finding["type"] in _RULES:
        return None
    context = finding.get("ctx", {})
    class_name = context.get("class") or context.get("class_name")
    return _CLASSES.get(class_name or "") or _KINDS.get(finding["type"].partition("_")[0])


def _is_union_member(part: str | int, finding: ErrorDetails) -> bool:
    is_class_tried = part == finding.get("ctx", {}).get("class_name")
    return is_class_tried or bool(_UNION_MEMBER.fullmatch(str(part)))


def _union_of(finding: ErrorDetails) -> Place:
    """Returns the place of the outermost union that a finding lies in, or else its own."""
    for depth, part in enumerate(finding["loc"]):
        if _is_union_member(part, finding):
            return finding["loc"][:depth]
    return finding["loc"]


def _place_of(finding: ErrorDetails) -> Place:
    parts = [part for part in finding["loc"] if not _is_union_member(part, finding)]
    if parts[-1:] == ["[key]"]:
        parts[-2:] = ["a name"]
    return tuple(parts)


def _in_words(place: Place) -> str:
    """Gives, for example, "at_most in entry 2 in gates"."""
    parts = [f"entry {part + 1}" if isinstance(part, int) else part for part in place]
    return " in ".join(part[:_LONGEST_TEXT_SHOWN] for part in reversed(parts))


def _any_of(choices: Sequence[str]) -> str:
    *others, last = dict.fromkeys(choices)
    return f"{', '.join(others)} or {last}" if others else last


def _syntax_problem(line: int, marks: str) -> str:
    return f"there is a mistake at or before line {line}; check the {marks}"
