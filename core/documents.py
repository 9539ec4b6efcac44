"""Parses users' JSON, YAML and XML, and refuses what would take too much time or memory."""

import json
import re
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import yaml
from pydantic_core import from_json

from agenticvision.core.text import LimitError

MAX_DEPTH = 200
"""How deeply values may be nested. It is the limit of pydantic's JSON parser."""

MAX_YAML_BYTES = 2_000_000
"""The largest YAML file, as it is and with its aliases written out."""

_LINE_START = re.compile(r"(?m)^[- \xa0]*(\w+:[ \xa0]*)?")
_SEPARATOR_BYTES = 2  # What an empty value takes up: a comma and a space.


@dataclass
class _Extent:
    """The size and depth that a YAML value has once its aliases are written out."""

    anchor: str | None = None
    size: int = _SEPARATOR_BYTES
    depth: int = 0


def parse_json(text: str) -> Any:
    """Raises a `LimitError` or a `json.JSONDecodeError`."""
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise too_deep() from None
        line = re.search(r"line (\d+)", str(error))
        lines_before = int(line[1]) - 1 if line else 0
        raise json.JSONDecodeError(str(error), "\n" * lines_before, lines_before) from None


def parse_yaml(text: str, loader: type[Any] = yaml.CSafeLoader) -> Any:
    """Raises a `LimitError` or a `yaml.YAMLError`."""
    # Text that was copied from a web page has non-breaking spaces where YAML needs plain ones.
    text = _LINE_START.sub(lambda match: match[0].replace("\xa0", " "), text)
    try:
        _require_bounded(text, loader)
    except yaml.MarkedYAMLError as error:
        # The scanner reads ahead, and may reach its own limit before we reach ours.
        raise too_deep() if "nesting depth" in str(error.problem) else error from None
    return yaml.load(text, loader)


def parse_xml(text: str) -> ElementTree.Element:
    """Returns the root. Raises a `LimitError` or an `ElementTree.ParseError`."""
    if "<!ENTITY" in text:
        raise LimitError("it defines XML entities, which are not allowed")
    root = ElementTree.fromstring(text.lstrip())

    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
        if not level:
            return root
    raise too_deep()


def too_deep() -> LimitError:
    return LimitError(f"it is nested too deeply; the limit is {MAX_DEPTH} levels")


def _require_bounded(text: str, loader: type[Any]) -> None:
    """Measures the document unbuilt, since a few aliases can stand for billions of values."""
    anchored: dict[str | None, _Extent] = {}
    parents = [_Extent()]
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append(_Extent(event.anchor, depth=1))
            anchored[event.anchor] = _Extent(size=MAX_YAML_BYTES)  # Inside itself it never ends.
            if len(parents) - 1 > MAX_DEPTH:
                raise too_deep()
            continue

        if isinstance(event, yaml.CollectionEndEvent):
            value = parents.pop()
            anchored[value.anchor] = value
        elif isinstance(event, yaml.ScalarEvent):
            value = _Extent(size=len(event.value) + _SEPARATOR_BYTES)
            anchored[event.anchor] = value
        elif isinstance(event, yaml.AliasEvent):
            value = anchored.get(event.anchor, _Extent())
        else:
            continue

        parent = parents[-1]
        parent.size += value.size
        parent.depth = max(parent.depth, value.depth + 1)
        if value.depth > MAX_DEPTH:
            raise too_deep()
        if parent.size > MAX_YAML_BYTES:
            limit = f"{MAX_YAML_BYTES / 1e6:g} MB"
            raise LimitError(f"with its aliases written out, it is past the limit of {limit}")
