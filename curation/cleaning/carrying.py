"""Carries the labels of a copy over to the sample that stays, so that removing it loses none."""

from collections.abc import Sequence
from copy import deepcopy
from math import isnan

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.labels import joined_labels, labels_in
from agenticvision.vision.boxes import Box, box_around, clip, overlaps, shares_inside
from agenticvision.vision.duplicates.placement import Placement

_OVERLAP_OF_ONE_OBJECT = 0.3  # Two people who draw the same small car agree no better.
_OVERLAP_OF_A_CONFLICT = 0.6
_LEAST_SHARE_INSIDE = 0.5
_LEAST_SHARE_SHOWN = 0.98
_WHOLE_IMAGE = (0.0, 0.0, 1.0, 1.0)
_MASK_KEYS = ("mask", "mask_path")
_CARRIED_KINDS = ("Detection", "Polyline", "Keypoint", "Classification")


def label_fields(dataset: fo.Dataset, named: str) -> list[str]:
    """Returns the fields of labels that people made or accepted, and the one that was named."""
    schema = dataset.get_field_schema(embedded_doc_type=fo.Label)
    return [
        name
        for name, field in schema.items()
        if name == named or role_of(field) in (Role.LABELS, None)
    ]


def missing_labels(
    kept: Document, copy: Document, fields: Sequence[str], placement: Placement | None
) -> Document:
    """Returns, by field, the labels of `copy` that `kept` lacks, as they lie in `kept`'s image.

    Args:
        kept: The sample that stays.
        copy: The sample that is to go.
        fields: The fields of labels.
        placement: Where the copy lies in the kept image; None if that is not known.

    Raises:
        SampleError: If a label would be lost all the same, with the reason.
    """
    missing = {}
    for name in fields:
        value = deepcopy(copy.get(name))
        labels = labels_in(value)
        if not labels:
            continue
        if placement is None:
            raise SampleError(f"its {name} has labels, and the two pictures do not fit each other")

        lacking = _lacking(labels_in(kept.get(name)), labels, placement, name)
        if not lacking:
            continue
        if kept.get(name) is None and placement.shared_area < _LEAST_SHARE_SHOWN:
            raise SampleError(f"its {name} labels only a part of the picture that stays")

        is_list = labels[0] is not value
        if is_list:
            labels[:] = lacking
        elif kept.get(name) is not None:
            raise SampleError(f"its {name} differs from that of the copy that stays")
        missing[name] = value
    return missing


def add_labels(sample: Document, missing: Document) -> None:
    """Adds what `missing_labels` returned."""
    for name, value in missing.items():
        held = sample.get(name)
        sample[name] = value if held is None else joined_labels(held, value) or held


def _lacking(
    held: list[Document], labels: list[Document], placement: Placement, name: str
) -> list[Document]:
    """Moves the labels into place, and returns those that have no counterpart."""
    lacking = []
    unmatched = list(held)
    for label in labels:
        _move(label, placement)
        counterpart = _counterpart(label, unmatched)
        if counterpart is None:
            _require_carriable(label, unmatched, placement, name)
            lacking.append(label)
        elif _has_mask(label) and not _has_mask(counterpart):
            raise SampleError(f"its {name} has a mask that the copy that stays lacks")
        else:
            unmatched.remove(counterpart)

    for label in lacking:
        if label.get("bounding_box"):
            label["bounding_box"] = list(clip(_box_of(label)))
    return lacking


def _counterpart(label: Document, held: list[Document]) -> Document | None:
    if label["_cls"] not in _CARRIED_KINDS:
        return next((other for other in held if _content(other) == _content(label)), None)

    rivals = [other for other in held if other.get("label") == label.get("label")]
    if not rivals:
        return None
    (shares,) = overlaps([_box_of(label)], list(map(_box_of, rivals)))
    return rivals[shares.argmax()] if shares.max() > _OVERLAP_OF_ONE_OBJECT else None


def _require_carriable(
    label: Document, held: list[Document], placement: Placement, name: str
) -> None:
    box = _box_of(label)
    ((share_inside,),) = shares_inside([box], [_WHOLE_IMAGE])
    if share_inside < _LEAST_SHARE_INSIDE:
        raise SampleError(f"its {name} labels an object that the copy that stays does not show")

    others = [other for other in held if _box_of(other) != _WHOLE_IMAGE]
    if overlaps([box], list(map(_box_of, others))).max(initial=0) > _OVERLAP_OF_A_CONFLICT:
        raise SampleError(f"its {name} gives an object another class than the copy that stays")

    is_moved = placement.offset > 1 - _LEAST_SHARE_SHOWN or placement.is_flipped
    is_fragile = _has_mask(label) or label["_cls"] == "Keypoint" or label.get("rotation")
    if is_moved and (is_fragile or label["_cls"] not in _CARRIED_KINDS):
        raise SampleError(f"its {name} has shapes that cannot be flipped or cropped")


def _move(label: Document, placement: Placement) -> None:
    if len(label.get("bounding_box") or ()) == 4:
        label["bounding_box"] = list(placement.after(Placement.of_box(*label["bounding_box"])).box)
    for shape in _shapes_of(label):
        shape[:] = [list(placement.of_point(*point)) for point in shape]


def _shapes_of(label: Document) -> list[list[list[float]]]:
    points = label.get("points") or []
    return [points] if label["_cls"] == "Keypoint" else points


def _box_of(label: Document) -> Box:
    """A label of the whole image has the whole image's box. One of no size gets a tiny one."""
    points = [(x, y) for shape in _shapes_of(label) for x, y in shape if not isnan(x + y)]
    box = box_around(points) if points else label.get("bounding_box") or []
    left, top, width, height = box if len(box) == 4 else _WHOLE_IMAGE
    return left, top, max(width, 1e-3), max(height, 1e-3)


def _has_mask(label: Document) -> bool:
    return any(label.get(key) is not None for key in _MASK_KEYS)


def _content(label: Document) -> Document:
    return {key: value for key, value in label.items() if key != "_id"}
