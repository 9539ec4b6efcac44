"""The labels.json of FiftyOne's formats for detection and for classification."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, FiniteFloat

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.class_tables import ClassEntry, attach_classes
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import label_attributes, read_objects
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape


class _Detection(BaseModel):
    label: int | str
    bounding_box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    confidence: FiniteFloat | None = None
    attributes: dict[str, Any] | None = None


def read_fiftyone_labels(delivery: Delivery) -> None:
    files = {
        path: content
        for path, content in delivery.json_files()
        if path not in delivery.understood and _is_fiftyones(content)
    }
    # A split whose images are all background does not show which of the two formats it is in.
    has_boxes = any(_has_boxes(content["labels"]) for content in files.values())

    tables = {}
    for path, content in files.items():
        delivery.understood.add(path)
        classes = list(map(str, content["classes"] or ()))
        delivery.add_classes(classes)

        labels = {name: value for name, value in content["labels"].items() if value is not None}
        if has_boxes:
            _read_detections(delivery, path, labels, classes)
        else:
            tables[path] = _class_entries(Problems(delivery, path), labels, classes)
    attach_classes(delivery, tables)


def _is_fiftyones(content: Any) -> bool:
    return (
        isinstance(content, dict)
        and isinstance(content.get("labels"), dict)
        and isinstance(content.get("classes", ""), list | None)
    )


def _has_boxes(labels: Mapping[str, Any]) -> bool:
    listed = (label for value in labels.values() for label in _as_list(value))
    return any(isinstance(label, dict) and "bounding_box" in label for label in listed)


def _read_detections(
    delivery: Delivery, path: Path, labels: Mapping[str, Any], classes: Sequence[str]
) -> None:
    problems = Problems(delivery, path)
    for name, value in labels.items():
        shapes, is_partial = read_objects(problems, name, _as_list(value), partial(_box, classes))
        delivery.attach(name, Annotation(path, shapes), is_partial)


def _box(classes: Sequence[str], given: Any) -> list[Shape]:
    detection = _Detection.model_validate(given)
    attributes = label_attributes(detection.attributes or {})
    if detection.confidence is not None:
        attributes["confidence"] = detection.confidence
    return [Shape(_class_of(detection.label, classes), detection.bounding_box, attributes)]


def _class_entries(
    problems: Problems, labels: Mapping[str, Any], classes: Sequence[str]
) -> list[ClassEntry]:
    entries = []
    for name, value in labels.items():
        with problems.reading(name):
            given = (one.get("label") if isinstance(one, dict) else one for one in _as_list(value))
            entries.append(ClassEntry(name, [_class_of(label, classes) for label in given]))
    return entries


def _class_of(label: Any, classes: Sequence[str]) -> str:
    """A label is a class's name, or its place in the list."""
    if isinstance(label, str) or (isinstance(label, int) and not classes):
        return str(label)
    if isinstance(label, int) and 0 <= label < len(classes):
        return classes[label]
    raise ValueError(f"class {label} is not in the class list")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
