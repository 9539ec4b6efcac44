"""Turns a scope into a FiftyOne view."""

import re
from typing import TYPE_CHECKING, Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.selection.boxes import LABELS_FIELD, Boxes
from agenticvision.assistant.selection.ranges import Range
from agenticvision.assistant.selection.video_parts import clips_in_scope
from agenticvision.assistant.selection.video_times import videos_during
from agenticvision.storage.aggregations import NO_SPLIT, group_counts, value_of
from agenticvision.storage.clips import shows_clips
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.expressions import (
    labels_of,
    labels_root,
    measure_of,
)
from agenticvision.storage.fields import DUPLICATE_FIELD, PARENT_FIELD, severity_field
from agenticvision.storage.label_states import LabelState, LabelStates, image_ids
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import SPLITS, split_tags
from agenticvision.storage.views import (
    by_image,
    count_samples,
    is_generated,
    label_path,
    sample_ids,
    shows_frames,
    shows_whole_samples,
    whole_samples,
)
from agenticvision.vision.kinds import KINDS, PRESENT, Kind

if TYPE_CHECKING:
    from agenticvision.assistant.selection.scope import Scope

_OPERATORS = {"above": "$gt", "at_least": "$gte", "below": "$lt", "at_most": "$lte"}
_NOTHING: Document = {"$expr": False}


def view_of(
    scope: "Scope", samples: SampleCollection, found: SampleCollection | None
) -> SampleCollection:
    """Returns the view of the samples that are in the scope."""
    candidates = found if scope.found and found is not None else samples
    if shows_clips(candidates) and scope.keys - {"found"}:
        return _limited(scope, clips_in_scope(scope.unlimited, candidates, found))
    if is_generated(candidates) and scope.keys - {"found"}:
        return _patches_in(scope, candidates, found)

    cuts_videos = candidates.media_type == "video" and scope.cuts_videos
    conditions = _conditions(scope.without_times if cuts_videos else scope, samples, found)
    view = candidates.match({"$and": conditions}) if conditions else candidates
    if cuts_videos:
        view = videos_during(scope, view, samples, found)
    view = _limited(scope, view)

    if scope.boxes is None:
        return view
    field = scope.boxes.field
    if not view.has_field(field):
        return view.match(_NOTHING)
    label = f"${field}" if labels_root(view, field) == field else "$$this"
    return view.filter_labels(field, _is_among(scope.boxes, label))


def sizes_of(view: SampleCollection, boxes: Boxes | None) -> tuple[int, int | None]:
    """Counts a view's images, and the labels that it shows in the field of `boxes`."""
    if boxes is None:
        is_of_videos = dataset_of(view).media_type == "video"
        return count_samples(view if is_of_videos else whole_samples(view)), None

    images = by_image(view) if is_generated(view) else view
    rows = group_counts(images, {}, {"boxes": {"$sum": {"$size": labels_of(images, boxes.field)}}})
    return (rows[0]["count"], rows[0]["boxes"]) if rows else (0, 0)


def as_list(values: str | list[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else values or []


def name_condition(pattern: str) -> Document:
    """Returns the query for the files whose name fits a pattern with * and ?."""
    name = re.escape(pattern).replace(r"\*", r"[^/\\]*").replace(r"\?", r"[^/\\]")
    return {"filepath": {"$regex": rf"(^|[/\\]){name}(\.\w+)?$", "$options": "i"}}


def called_condition(word: str, dataset: fo.Dataset) -> Document:
    """Returns the query for the images that have the word in one of their names."""
    pattern = rf"(?<![a-z]){re.escape(word)}(?![a-z])"
    if re.search(pattern, dataset.name, re.I):
        return {}
    fields = ("camera", "batch", "tags")
    return {"$or": [{field: {"$regex": pattern, "$options": "i"}} for field in fields]}


def split_condition(split: str) -> Document:
    if split == NO_SPLIT:
        return {"tags": {"$nin": split_tags(*SPLITS)}}
    return {"tags": {"$in": split_tags(split)}}


def _patches_in(
    scope: "Scope", patches: SampleCollection, found: SampleCollection | None
) -> SampleCollection:
    """A patch has none of its image's fields, so the choice is made among the images."""
    owners_view = whole_samples(patches) if shows_frames(patches) else by_image(patches)
    chosen = view_of(scope.model_copy(update={"found": False}), owners_view, found)
    if scope.boxes:
        label_ids = chosen.values(label_path(chosen, scope.boxes.field, "id"), unwind=True)
        return select_ids(patches, [ObjectId(label_id) for label_id in label_ids])

    owners = set(sample_ids(chosen))
    return select_ids(patches, [patch for patch, owner in image_ids(patches) if owner in owners])


def _limited(scope: "Scope", view: SampleCollection) -> SampleCollection:
    if scope.random:
        return view.take(scope.random, seed=0)
    if not scope.amount:
        return view

    if scope.order_by:
        if not view.has_field(scope.order_by):
            return view.match(_NOTHING)
        order = [(scope.order_by, 1 if scope.first else -1), ("_id", 1)]
        return view.exists(scope.order_by).sort_by(order, create_index=False).limit(scope.amount)
    if scope.last:
        return view.skip(max(count_samples(view) - scope.last, 0))
    return view.limit(scope.amount)


def _conditions(
    scope: "Scope", samples: SampleCollection, found: SampleCollection | None
) -> list[Document]:
    def whole(part: "Scope") -> Document:
        if part.amount or part.found:
            return {"_id": {"$in": sample_ids(whole_samples(view_of(part, samples, found)))}}
        return {"$and": _conditions(part, samples, found) or [{}]}

    conditions = [
        *_source_conditions(scope),
        *_degradation_conditions(scope),
        *_label_conditions(scope, samples),
        *([scope.time_filter.condition()] if scope.time_filter else []),
        *(called_condition(word, dataset_of(samples)) for word in scope.called),
        *map(whole, scope.all_of),
    ]
    if scope.any_of:
        conditions.append({"$or": [whole(part) for part in scope.any_of]})
    if scope.but_not:
        conditions.append({"$nor": [whole(part) for part in scope.but_not]})
    return conditions


def _source_conditions(scope: "Scope") -> list[Document]:
    listed = {"tags": scope.tags, "batch": as_list(scope.batch), "camera": as_list(scope.camera)}
    conditions: list[Document] = [
        {field: {"$in": values}} for field, values in listed.items() if values
    ]
    conditions += [{field: {"$in": values}} for field, values in scope.values.items()]
    for field, limits in scope.numbers.items():
        conditions.append({"$expr": _is_within(f"${field}", limits)})

    if scope.splits:
        conditions.append({"$or": [split_condition(split) for split in scope.splits]})
    if scope.names:
        conditions.append({"$or": [name_condition(pattern) for pattern in scope.names]})
    if scope.augmented:
        conditions.append({PARENT_FIELD: {"$ne": None}})
    if scope.duplicate:
        conditions.append({DUPLICATE_FIELD: {"$ne": None}})
    return conditions


def _degradation_conditions(scope: "Scope") -> list[Document]:
    conditions: list[Document] = []
    if scope.kinds:
        conditions.append({"$or": [_has(kind) for kind in scope.kinds]})
    if scope.clean:
        conditions.append(_has_exactly([]))
    elif scope.groups:
        conditions.append({"$or": [_has_exactly(group) for group in scope.groups]})
    return conditions


def _has(kind: Kind) -> Document:
    return {severity_field(kind): {"$gte": int(PRESENT)}}


def _has_exactly(kinds: list[Kind]) -> Document:
    return {"$and": [_has(kind) if kind in kinds else {"$nor": [_has(kind)]} for kind in KINDS]}


def _label_conditions(scope: "Scope", samples: SampleCollection) -> list[Document]:
    dataset = dataset_of(samples)
    conditions: list[Document] = []
    for boxes in scope.having:
        labels = labels_of(dataset, boxes.field)
        count = {"$size": {"$filter": {"input": labels, "cond": _is_among(boxes, "$$this")}}}
        conditions.append({"$expr": _is_within(count, boxes.count)})
    if scope.unlabelled and dataset.has_field(LABELS_FIELD):
        conditions.append({LABELS_FIELD: None})

    if scope.states:
        states = [LabelState(state) for state in scope.states]
        in_state = {"$expr": LabelStates(dataset, LABELS_FIELD).condition(*states)}
        if not shows_whole_samples(samples):  # A state follows from labels that the view may hide.
            in_state = {"_id": {"$in": sample_ids(dataset.match(in_state))}}
        conditions.append(in_state)
    return conditions


def _is_among(boxes: Boxes, label: str) -> Document:
    """Returns the expression that holds if `label` is one of the boxes."""
    tests = [_is_within(measure_of(name, label), limits) for name, limits in boxes.measures.items()]
    if boxes.classes:
        tests.append({"$in": [f"{label}.label", {"$literal": boxes.classes}]})
    if boxes.tags:
        tags = {"$ifNull": [f"{label}.tags", []]}
        tests.append({"$size": {"$setIntersection": [tags, {"$literal": boxes.tags}]}})

    if boxes.any_of:
        tests.append({"$or": [_is_among(part, label) for part in boxes.any_of]})
    tests += [{"$not": [_is_among(part, label)]} for part in boxes.but_not]
    return {"$and": [value_of(label.removeprefix("$")), *tests]}


def _is_within(number: Any, limits: Range) -> Document:
    """To MongoDB, null and NaN are less than any number."""
    tests = [{_OPERATORS[name]: [number, limit]} for name, limit in limits.limits.items()]
    return {"$and": [{"$isNumber": number}, {"$gte": [number, -1e308]}, *tests]}
