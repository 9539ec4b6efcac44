"""The labels of a CVAT task: its classes, with their attributes and skeletons.

CVAT drops an attribute that its task does not declare, so these are gathered from what is written.
"""

import cmath
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from agenticvision.curation.export.attributes import attribute_text
from agenticvision.curation.export.text import add_texts
from agenticvision.storage.database import Document
from agenticvision.storage.shapes import Skeleton

_MOST_CHOICES = 20  # An attribute with more different words than this is free text.
_NO_CHOICE = "__undefined__"
_NUMBER_RANGE = ("-1000000000", "1000000000")
_TEMPLATE_CENTRE = 50 + 50j  # A skeleton's template is drawn on a square of 100 by 100.
_TEMPLATE_RADIUS = 40


@dataclass
class _AttributeUse:
    """The types and the first few values that an attribute has had."""

    types: set[type] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)

    def add(self, value: Any) -> None:
        self.types.add(type(value))
        if len(self.texts) <= _MOST_CHOICES:
            self.texts.add(attribute_text(value))

    def definition(self, name: str, is_mutable: bool) -> Document:
        """A shape that lacks the attribute gets its default in CVAT, so that says nothing."""
        if self.types == {bool}:
            input_type, default, values = "checkbox", "false", ["false"]
        elif self.types <= {int, float}:
            step = "1" if self.types == {int} else "0.000001"
            input_type, default, values = "number", "", [*_NUMBER_RANGE, step]
        elif self.types == {str} and len(self.texts) <= _MOST_CHOICES and self._are_choices():
            choices = [_NO_CHOICE, *sorted(self.texts - {_NO_CHOICE})]
            input_type, default, values = "select", _NO_CHOICE, choices
        else:
            input_type, default, values = "text", "", [""]

        return {
            "name": name,
            "mutable": is_mutable,
            "input_type": input_type,
            "default_value": default,
            "values": values,
        }

    def _are_choices(self) -> bool:
        """Choices are listed one to a line."""
        return all(text and text == text.strip() and text.isprintable() for text in self.texts)


class TaskLabels:
    """Gathers what a task must declare to take the labels that were written.

    Args:
        are_mutable: Whether an attribute may change along a track.
    """

    def __init__(self, classes: Iterable[str], are_mutable: bool = False) -> None:
        self._are_mutable = are_mutable
        self._attributes: dict[str, dict[str, _AttributeUse]] = {}
        self._skeletons: dict[str, Skeleton] = {}
        self._tags: dict[str, set[str]] = defaultdict(set)
        for name in classes:
            self._attributes[name] = defaultdict(_AttributeUse)

    def add(
        self, name: str, tag: str, attributes: Mapping[str, Any], skeleton: Skeleton | None
    ) -> None:
        """Notes an element of this class."""
        self._tags[name].add(tag)
        uses = self._attributes.setdefault(name, defaultdict(_AttributeUse))
        for attribute, value in attributes.items():
            uses[attribute].add(value)

        known = self._skeletons.get(name)
        if skeleton and (known is None or len(skeleton.names) > len(known.names)):
            self._skeletons[name] = skeleton

    def write(self, path: Path) -> None:
        """Writes them as the JSON that CVAT's API and its editor of raw labels take."""
        definitions = list(map(self._definition, self._attributes))
        path.write_text(json.dumps(definitions, indent=2, ensure_ascii=False), encoding="utf-8")

    def element(self) -> Element:
        """Returns them as the `labels` of a file's `meta`."""
        element = Element("labels")
        for name in self._attributes:
            element.extend(_label_elements(self._definition(name)))
        return element

    def _definition(self, name: str) -> Document:
        uses = self._attributes[name].items()
        attributes = [use.definition(key, self._are_mutable) for key, use in uses]
        label_type = "tag" if self._tags[name] == {"tag"} else "any"
        definition: Document = {"name": name, "type": label_type, "attributes": attributes}

        if skeleton := self._skeletons.get(name):
            points = [
                {"name": point, "type": "points", "attributes": []} for point in skeleton.names
            ]
            definition |= {"type": "skeleton", "sublabels": points, "svg": _template(skeleton)}
        return definition


def _label_elements(definition: Document, parent: str | None = None) -> Iterator[Element]:
    label = add_texts(Element("label"), {"name": definition["name"], "type": definition["type"]})
    attributes = SubElement(label, "attributes")
    for attribute in definition["attributes"]:
        texts = attribute | {
            "mutable": str(attribute["mutable"]),
            "values": "\n".join(attribute["values"]),
        }
        add_texts(SubElement(attributes, "attribute"), texts)

    if "svg" in definition:
        add_texts(label, {"svg": definition["svg"]})
    if parent is not None:
        add_texts(label, {"parent": parent})
    yield label

    for sublabel in definition.get("sublabels", ()):
        yield from _label_elements(sublabel, definition["name"])


def _template(skeleton: Skeleton) -> str:
    """Returns the SVG that holds a skeleton's edges. Its points stand on a circle."""
    step = math.tau / len(skeleton.names)
    places = [
        _TEMPLATE_CENTRE + cmath.rect(_TEMPLATE_RADIUS, index * step)
        for index in range(len(skeleton.names))
    ]

    def place_of(index: int, x_name: str, y_name: str) -> dict[str, str]:
        return {x_name: f"{places[index].real:.2f}", y_name: f"{places[index].imag:.2f}"}

    elements = []
    for start, end in skeleton.edges:
        ends = place_of(start, "x1", "y1") | place_of(end, "x2", "y2")
        nodes = {"data-node-from": str(start + 1), "data-node-to": str(end + 1)}
        elements.append(Element("line", {**ends, "data-type": "edge", **nodes}))

    for index, name in enumerate(skeleton.names):
        circle = {"r": "1.5", **place_of(index, "cx", "cy"), "data-type": "element node"}
        ids = {"data-element-id": str(index + 1), "data-node-id": str(index + 1)}
        elements.append(Element("circle", {**circle, **ids, "data-label-name": name}))

    texts = (ElementTree.tostring(each, "unicode", short_empty_elements=False) for each in elements)
    return "".join(texts)
