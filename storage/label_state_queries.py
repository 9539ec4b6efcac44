"""The rules of `LabelStates.of`, as expressions that the database works out for a whole sample."""

from collections.abc import Iterable
from typing import Any

from agenticvision.storage.aggregations import value_of
from agenticvision.storage.database import Document
from agenticvision.storage.label_state_fields import NO_VALUE, SPELLINGS, LabelState, StateFields
from agenticvision.storage.labels import ACCEPTED, MODEL_LABELLED, REJECTED, TAKEN_PREFIX

Expression = Any

_LABELLED = LabelState.LABELLED.value
_PARTLY_LABELLED = LabelState.PARTLY_LABELLED.value
_UNLABELLED = LabelState.UNLABELLED.value

# These are conditions on the label `$$this`.
_TAGS = {"$ifNull": ["$$this.tags", []]}
_STARTS_AS_TAKEN = {"$eq": [{"$indexOfBytes": ["$$tag", TAKEN_PREFIX]}, 0]}
_IS_TAKEN = {"$anyElementTrue": [{"$map": {"input": _TAGS, "as": "tag", "in": _STARTS_AS_TAKEN}}]}
_IS_WAITING = {"$not": [{"$or": [{"$in": [REJECTED, _TAGS]}, _IS_TAKEN]}]}
_IS_CONFIRMED = {"$and": [{"$in": [ACCEPTED, _TAGS]}, _IS_WAITING]}
_IS_MODEL_LABELLED = {"$in": [MODEL_LABELLED, _TAGS]}


class StateExpressions:
    """The expressions for one field's state, and for the facts behind it."""

    def __init__(self, fields: StateFields) -> None:
        self._fields = fields
        self._own = self._labels_of({fields.labels} & fields.roots.keys())
        self._predictions = self._labels_of(fields.predictions)
        self._fixes = self._labels_of(fields.fixes)

    @property
    def state(self) -> Expression:
        return {"$ifNull": [self.mark, self.unmarked_state]}

    @property
    def unmarked_state(self) -> Expression:
        """The state that the sample has if no user has set one."""
        is_held_up = [
            self.stored("has_unread_shapes"),
            *(value_of(name) for name in self._fields.conflicts),
            _count({"$concatArrays": [self._predictions, self._fixes]}, _IS_CONFIRMED),
        ]
        waiting = _count(self._predictions, _IS_WAITING)
        taken = _count(self._predictions, _IS_TAKEN)
        are_all_rejected = {"$and": [self.has_predictions, {"$not": [taken]}]}
        without_value = _first_of(
            (waiting, _PARTLY_LABELLED),
            ({"$and": [self._fields.rejection_empties, are_all_rejected]}, _LABELLED),
            otherwise=_UNLABELLED,
        )
        return _first_of(
            ({"$or": is_held_up}, _PARTLY_LABELLED),
            ({"$eq": [self.size, NO_VALUE]}, without_value),
            ({"$eq": [self.origin, "people"]}, _LABELLED),
            ({"$not": [{"$or": [waiting, _count(self._fixes, _IS_WAITING)]}]}, _LABELLED),
            (_count(self._own, _IS_MODEL_LABELLED), _PARTLY_LABELLED),
            ({"$lt": [waiting, {"$size": self._predictions}]}, _PARTLY_LABELLED),
            otherwise=_LABELLED,
        )

    @property
    def mark(self) -> Expression:
        """The state that a user has set, if it still holds."""
        is_cleared = {"$and": [{"$in": [self.visible, [None, ""]]}, self.stored("shown")]}
        return _first_of(
            (self.is_entered, self.visible_state),
            ({"$or": [is_cleared, self._has_lapsed]}, None),
            otherwise=self.stored("mark"),
        )

    @property
    def is_entered(self) -> Expression:
        """Whether a user has entered a state since we last wrote the visible field."""
        return {"$and": [{"$ne": [self.visible, self.stored("shown")]}, self.visible_state]}

    @property
    def visible(self) -> Expression:
        return value_of(self._fields.visible) if self._fields.visible else None

    @property
    def visible_state(self) -> Expression:
        """The state that the visible field names, or null."""
        states = [*(state.value for state in SPELLINGS.values()), None]
        position = {"$indexOfArray": [list(SPELLINGS), {"$toLower": self.visible}]}
        return {"$arrayElemAt": [states, position]}  # An unknown text is at -1, which is the last.

    @property
    def origin(self) -> Expression:
        count = {"$size": self._own}
        is_by_model = [
            {"$not": [value_of(self._fields.delivery_path)]},
            count,
            {"$eq": [_count(self._own, _IS_MODEL_LABELLED), count]},
        ]
        likely = {"$cond": [{"$and": is_by_model}, "model", "people"]}
        return {"$ifNull": [self.stored("origin"), likely]}

    @property
    def size(self) -> Expression:
        size: Expression = NO_VALUE
        for name in reversed(self._fields.values):
            size = {"$cond": [value_of(name), {"$size": self._labels_of([name])}, size]}
        return size

    @property
    def has_predictions(self) -> Expression:
        return {"$size": self._predictions}

    def stored(self, name: str) -> Expression:
        """An attribute of the sample's `LabelRecord`, or null."""
        return value_of(f"{self._fields.record_path}.{name}")

    @property
    def _has_lapsed(self) -> Expression:
        marked_size = self.stored("marked_size")
        has_grown = {"$gt": [self.size, marked_size]}
        was_cleared = {"$and": [{"$eq": [self.size, NO_VALUE]}, {"$ne": [marked_size, NO_VALUE]}]}
        return _first_of(
            ({"$eq": [marked_size, None]}, False),
            ({"$eq": [self.stored("mark"), _UNLABELLED]}, has_grown),
            otherwise=was_cleared,
        )

    def _labels_of(self, names: Iterable[str]) -> Expression:
        lists = []
        for name in names:
            root = self._fields.roots[name]
            if root == name:
                lists.append({"$cond": [f"${root}", [f"${root}"], []]})
            else:
                lists.append({"$ifNull": [f"${root}", []]})
        return {"$concatArrays": lists}


def _count(labels: Expression, condition: Document) -> Expression:
    return {"$size": {"$filter": {"input": labels, "cond": condition}}}


def _first_of(*cases: tuple[Expression, Expression], otherwise: Expression) -> Expression:
    """To the database, null and a count of 0 are false."""
    branches = [{"case": condition, "then": result} for condition, result in cases]
    return {"$switch": {"branches": branches, "default": otherwise}}
