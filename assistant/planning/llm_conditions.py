"""The flat conditions in which a language model says which images or boxes a step works on.

Structured output makes a model write out every key of a form, and a scope has dozens.
"""

import json
from datetime import date, datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from agenticvision.assistant.plans import Scope, UnfitError
from agenticvision.assistant.selection.boxes import BoxCount, Boxes
from agenticvision.assistant.selection.ranges import Hours
from agenticvision.core.problems import Problem
from agenticvision.storage.fields import SCORE_FIELD

GUIDE = """"only" lists the conditions that limit a step; all must hold, and [] means every image. \
A value "a|b" means a or b. The keys for images: camera, batch, split, tag, label_state (labelled, \
partly_labelled, unlabelled), degradation ({kinds}), file_name (* matches anything), has_class, \
box_count, quality_score (0-100), date (YYYY-MM-DD), time (HH:MM), first, last, random (how many), \
found (what the search before found). For boxes: box_class, box_side (pixels), box_confidence \
(0-1), box_tag. The key "scope" takes JSON, such as \
{{"any_of":[{{"camera":"a"}},{{"tags":["b"]}}]}}."""

Key = Literal[
    "camera",
    "batch",
    "split",
    "tag",
    "label_state",
    "degradation",
    "file_name",
    "has_class",
    "box_count",
    "quality_score",
    "date",
    "time",
    "first",
    "last",
    "random",
    "found",
    "box_class",
    "box_side",
    "box_confidence",
    "box_tag",
    "scope",
]

_SCOPE_LISTS = {
    "camera": "camera",
    "batch": "batch",
    "split": "splits",
    "tag": "tags",
    "label_state": "states",
    "degradation": "kinds",
    "file_name": "names",
}
_BOX_LISTS = {"box_class": "classes", "box_tag": "tags"}
_BOX_RANGES = {"box_side": "side", "box_confidence": "confidence"}
_AMOUNTS = ("first", "last", "random")
_LIMITS = {"<": "below", "<=": "at_most", ">": "above", ">=": "at_least"}


# Its name is sent to the model, and a docstring would be too.
class Condition(BaseModel):
    key: Key
    op: Literal["=", "!=", "<", "<=", ">", ">="]
    value: str


def conditions_of(scope: Scope | None) -> list[Condition]:
    """Returns conditions that a model can repeat, to keep a step's scope."""
    if scope is None:
        return []
    return [Condition(key="scope", op="=", value=scope.model_dump_json(exclude_defaults=True))]


def scope_of(conditions: list[Condition], takes_boxes: bool) -> Scope | None:
    """Returns the scope in which all the conditions hold.

    Args:
        conditions: What the model wrote.
        takes_boxes: Whether the step can work on boxes. If not, it gets the images that have them.

    Raises:
        UnfitError: If a condition makes no sense.
    """
    parts = [_read(condition) for condition in conditions]
    boxes = _common_boxes([part.boxes for part in parts if part.boxes])
    overall = _amount_in(parts) | _hours_in(parts)

    images = [part.images.model_copy(update=dict.fromkeys(overall)) for part in parts]
    if boxes and not takes_boxes:
        images.append(Scope(having=[BoxCount(**dict(boxes))]))
        boxes = None

    scope = Scope.each_of(*images).model_copy(update=overall | {"boxes": boxes})
    return None if scope.is_everything else scope


def _amount_in(parts: list[Scope]) -> dict[str, Any]:
    """The first five, say, are taken from the images that meet all the other conditions."""
    limited = [part for part in parts if part.amount]
    if len(limited) > 1:
        raise UnfitError("A step can have only one of first, last and random.")
    return limited[0].model_dump(include={*_AMOUNTS, "order_by"}) if limited else {}


def _hours_in(parts: list[Scope]) -> dict[str, Any]:
    """A start and an end make one stretch of the day, which may pass midnight."""
    limits = [limit for part in parts if part.hours for limit in part.hours if limit[1] is not None]
    if sorted(name for name, _ in limits) != ["before", "since"]:
        return {}
    return {"hours": Hours(**dict(limits))}


def _read(condition: Condition) -> Scope:
    written = f"{condition.key} {condition.op} {condition.value}"
    try:
        if condition.op != "!=":
            return _scope_where(condition)

        unwanted = _scope_where(condition.model_copy(update={"op": "="}))
        if unwanted.boxes:
            return Scope(boxes=Boxes(field=unwanted.boxes.field, but_not=[unwanted.boxes]))
        return Scope(but_not=[unwanted])
    except ValidationError as error:
        problem = Problem.first_of(error.errors())
        raise UnfitError(f"I cannot use the condition “{written}”: {problem}.") from None
    except (ValueError, OverflowError) as error:
        raise UnfitError(f"I cannot use the condition “{written}”: {error}.") from None


def _scope_where(condition: Condition) -> Scope:
    key, op, value = condition.key, condition.op, condition.value.strip()
    if not value:
        raise ValueError("it has no value")

    if key in ("box_count", "quality_score", *_BOX_RANGES):
        limits = float(value) if op == "=" else {_LIMITS[op]: float(value)}
        return Scope(**_with_range(key, limits))
    if key == "date":
        return Scope(taken=_period(op, value))
    if key == "time":
        return Scope(hours=_hours(op, value))
    if op != "=":
        raise ValueError(f"{key} takes only = and !=")
    return Scope.model_validate(_with_value(key, value))


def _with_range(key: str, limits: object) -> dict[str, Any]:
    if key == "box_count":
        return {"having": [{"count": limits}]}
    if key == "quality_score":
        return {"numbers": {SCORE_FIELD: limits}}
    return {"boxes": {_BOX_RANGES[key]: limits}}


def _with_value(key: str, value: str) -> Any:
    names = [name.strip() for name in value.split("|")]
    if key in _SCOPE_LISTS:
        return {_SCOPE_LISTS[key]: names[0] if len(names) == 1 else names}
    if key in _BOX_LISTS:
        return {"boxes": {_BOX_LISTS[key]: names}}
    if key == "has_class":
        return {"having": [{"classes": names}]}
    if key == "found":
        is_found = value.lower() != "false"
        return {"found": True} if is_found else {"but_not": [{"found": True}]}
    return json.loads(value) if key == "scope" else {key: int(value)}


def _period(op: str, value: str) -> Any:
    day = date.fromisoformat(value)
    next_day = day + timedelta(days=1)
    periods = {
        "=": {"since": day, "before": next_day},
        "<": {"before": day},
        "<=": {"before": next_day},
        ">": {"since": next_day},
        ">=": {"since": day},
    }
    return periods[op]


def _hours(op: str, value: str) -> Any:
    if op == "=":
        raise ValueError("time takes <, <=, > or >=")
    moment = datetime.strptime(value, "%H:%M").time()
    return {"before": moment} if op.startswith("<") else {"since": moment}


def _common_boxes(parts: list[Boxes]) -> Boxes | None:
    """Returns the boxes that are among all of the parts."""
    if not parts:
        return None

    common = parts[0]
    for part in parts[1:]:
        for name in part.model_dump(exclude_defaults=True):
            common = common.model_copy(update={name: _joined(name, common, part)})
    return common


def _joined(name: str, first: Boxes, second: Boxes) -> Any:
    old, new = getattr(first, name), getattr(second, name)
    if name == "field" or not old:
        return new
    if name in second.measures and old.limits.keys().isdisjoint(new.limits):
        return old.model_copy(update=new.limits)
    if name == "but_not":
        return old + new
    raise UnfitError(f"No box meets two conditions on its {name}; for either, write a|b.")
