"""Says which images, or which of their boxes, a step works on."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ConfigDict, PositiveInt, field_validator, model_validator

from agenticvision.assistant.selection import checking, queries, wording
from agenticvision.assistant.selection.boxes import BoxCount, Boxes
from agenticvision.assistant.selection.ranges import WEEKDAYS, Hours, Period, Range
from agenticvision.storage.fields import SCORE_FIELD
from agenticvision.storage.times import TimeFilter
from agenticvision.vision.kinds import Kind

Split = Literal["train", "val", "test", "none"]
State = Literal["labelled", "partly_labelled", "unlabelled"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_AMOUNT_KEYS = ("first", "last", "random", "order_by")
_LISTS_OF_CHOICES = {
    "kinds", "stretches", "tags", "splits", "batch", "camera", "states", "weekdays", "names",
}  # fmt: skip
_LISTS_THAT_ADD_UP = ("having", "all_of", "but_not")


class Scope(BaseModel):
    """Says which of the samples a step of a plan works on. Every part that is given must hold.

    With `boxes` it picks boxes, in the images that its other parts pick. Without, it picks images.
    Dates and times are those of `captured_at`, in FiftyOne's time zone, which is UTC by default.
    A video is picked if any moment of it is.

    Attributes:
        kinds: They have one of these degradations.
        groups: Their degradations are exactly one of these combinations.
        clean: They have no degradation.
        stretches: Of videos, only the stretches that have one of these degradations.
        tags: They have one of these tags.
        splits: They are in one of these splits; "none" stands for no split.
        batch: They came in this delivery, or in one of these.
        camera: They are from this camera, or from one of these.
        unlabelled: Their `ground_truth` is empty.
        states: Their labels are in one of these states.
        augmented: They are copies that `augment` made.
        duplicate: They are a copy of another of the samples, which is its group's original.
        having: They have these boxes. Each entry takes the keys of `boxes`, and a `count`.
        numbers: For each of these fields, such as `quality_score`, their value is in the range.
        values: For each of these fields, such as `scene`, they have one of the values.
        taken: They were taken `since` and `before` these moments.
        hours: They were taken `since` and `before` these times of day.
        weekdays: They were taken on one of these days.
        names: Their file's name fits one of these patterns, with or without its extension.
        called: Each of these words is in the name of their camera, batch, tag or dataset. A plan
            that was made without a dataset has it for a name such as that in "the harbour shots".
        found: The last step that finds samples, such as a search, has found them.
        any_of: They are in one of these scopes.
        all_of: They are in each of these scopes.
        but_not: They are in none of these scopes.
        first: Only the first so many of the images that the other parts pick.
        last: Only the last so many.
        random: Only so many, which are drawn at random, and are the same each time.
        order_by: The field by whose rising values `first` and `last` go.
        boxes: Only these boxes, by `classes`, `side`, `confidence` and more.

    Example:
        hazy = agv.Scope(kinds=["haze"], but_not=[agv.Scope(splits=["test"])])
        print(agv.PlanStep(action="restore", where=hazy))
        specks = agv.Scope(boxes={"side": {"below": 10}}, first=100)
        print(specks.counted(dataset))
    """

    model_config = ConfigDict(extra="forbid")

    kinds: list[Kind] = []
    groups: list[list[Kind]] = []
    clean: bool = False
    stretches: list[Kind] = []
    tags: list[str] = []
    splits: list[Split] = []
    batch: str | list[str] | None = None
    camera: str | list[str] | None = None
    unlabelled: bool = False
    states: list[State] = []
    augmented: bool = False
    duplicate: bool = False
    having: list[BoxCount] = []
    numbers: dict[str, Range] = {}
    values: dict[str, list[str | bool]] = {}
    taken: Period | None = None
    hours: Hours | None = None
    weekdays: list[Weekday] = []
    names: list[str] = []
    called: list[str] = []
    found: bool = False
    any_of: list["Scope"] = []
    all_of: list["Scope"] = []
    but_not: list["Scope"] = []
    first: PositiveInt | None = None
    last: PositiveInt | None = None
    random: PositiveInt | None = None
    order_by: str | None = None
    boxes: Boxes | None = None

    @field_validator(
        "kinds",
        "stretches",
        "tags",
        "splits",
        "states",
        "having",
        "weekdays",
        "names",
        mode="before",
    )
    @classmethod
    def _accept_single_value(cls, given: object) -> object:
        return [given] if isinstance(given, str | dict | BoxCount) else given

    @field_validator("any_of", "all_of", "but_not")
    @classmethod
    def _require_images(cls, parts: list["Scope"]) -> list["Scope"]:
        if any(part.is_everything for part in parts):
            raise ValueError("each needs a condition, such as tags, batch or camera")
        if any(part.boxes for part in parts):
            raise ValueError("each picks images; for those with certain boxes, use having")
        return parts

    @model_validator(mode="after")
    def _require_one_amount(self) -> Self:
        if len(list(filter(None, [self.first, self.last, self.random]))) > 1:
            raise ValueError("give only one of first, last and random")
        if self.order_by and not (self.first or self.last):
            raise ValueError("order_by needs first or last")
        return self

    def __str__(self) -> str:
        return wording.in_words(self)

    @staticmethod
    def both(first: "Scope | None", second: "Scope | None") -> "Scope | None":
        """Joins two scopes. Where they speak of the same thing, the second holds."""
        if first is None or second is None:
            return first or second

        given = second._given()
        if second.amount:
            given = dict.fromkeys(_AMOUNT_KEYS) | given
        return first.model_copy(update=given | {"but_not": first.but_not + second.but_not})

    @staticmethod
    def each_of(*scopes: "Scope") -> "Scope":
        """Returns the scope of the images that are in all of these."""
        scopes = tuple(scope for scope in scopes if not scope.is_everything)
        if len(scopes) == 1:
            return scopes[0].model_copy()

        parts: dict[str, Any] = {name: [] for name in _LISTS_THAT_ADD_UP}
        for scope in scopes:
            given = scope._given()
            if scope.amount or given.keys() & (parts.keys() - set(_LISTS_THAT_ADD_UP)):
                parts["all_of"].append(scope)
                continue
            for name, value in given.items():
                parts[name] = parts[name] + value if name in _LISTS_THAT_ADD_UP else value
        return Scope(**parts)

    @staticmethod
    def either(*scopes: "Scope") -> "Scope":
        """Returns the scope of the images that are in any of these."""
        if len(scopes) == 1:
            return scopes[0]
        if any(scope.is_everything for scope in scopes):
            return Scope()

        keys = {key for scope in scopes for key in scope.keys}
        if len(keys) > 1 or not keys <= _LISTS_OF_CHOICES:
            return Scope(any_of=list(scopes))
        (key,) = keys
        values = [value for scope in scopes for value in queries.as_list(getattr(scope, key))]
        return Scope.model_validate({key: list(dict.fromkeys(values))})

    @property
    def keys(self) -> set[str]:
        """The names of the parts that are given."""
        return set(self._given())

    @property
    def is_everything(self) -> bool:
        """Whether it has no condition at all."""
        return not self._given()

    @property
    def amount(self) -> int | None:
        """The most images that it picks, if it has such a limit."""
        return self.first or self.last or self.random

    @property
    def images(self) -> "Scope":
        """The same scope without its choice of boxes."""
        return self.model_copy(update={"boxes": None})

    @property
    def unlimited(self) -> "Scope":
        """The same scope without its limit on the number."""
        return self.model_copy(update=dict.fromkeys(_AMOUNT_KEYS))

    @property
    def needs_rating(self) -> bool:
        """Whether it goes by the samples' degradations."""
        return any(scope.keys & {"kinds", "groups", "clean", "stretches"} for scope in self.walk())

    @property
    def needs_scores(self) -> bool:
        """Whether it goes by the samples' quality scores."""
        return any(SCORE_FIELD in (*scope.numbers, scope.order_by) for scope in self.walk())

    @property
    def needs_comparing(self) -> bool:
        """Whether it goes by which samples are duplicates."""
        return any(scope.duplicate for scope in self.walk())

    @property
    def needs_found(self) -> bool:
        """Whether it goes by what an earlier step has found."""
        return any(scope.found for scope in self.walk())

    @property
    def needs_times(self) -> bool:
        """Whether it goes by when the samples were taken."""
        return any(scope.time_filter for scope in self.walk())

    @property
    def cuts_videos(self) -> bool:
        """Whether it may mean only a part of a video."""
        return self.needs_times or any(scope.stretches for scope in self.walk())

    @property
    def time_filter(self) -> TimeFilter:
        """Its own limits on time, without those of the scopes within it."""
        return TimeFilter(
            since=self.taken.since if self.taken else None,
            before=self.taken.before if self.taken else None,
            daily_since=self.hours.since if self.hours else None,
            daily_before=self.hours.before if self.hours else None,
            weekdays=tuple(WEEKDAYS.index(day) + 1 for day in self.weekdays),
        )

    @property
    def without_times(self) -> "Scope":
        """The same scope without its limits on time, and without the scopes within it."""
        lists: dict[str, Any] = {name: [] for name in ("weekdays", "any_of", "all_of", "but_not")}
        return self.model_copy(update={"taken": None, "hours": None, **lists})

    def walk(self) -> Iterator["Scope"]:
        """Yields itself, and every scope within it."""
        yield self
        for part in (*self.any_of, *self.all_of, *self.but_not):
            yield from part.walk()

    def parts(self) -> list["Scope"]:
        """Returns a scope for each condition."""
        given = self._given()
        amount = {name: given.pop(name) for name in _AMOUNT_KEYS if name in given}
        parts = [{name: value} for name, value in given.items()] + ([amount] if amount else [])
        return [Scope(**part) for part in parts]

    def check(self, dataset: fo.Dataset) -> None:
        """Raises `NotFoundError` for a class, tag, camera or other name that the dataset lacks."""
        checking.check(self, dataset)

    def of(
        self, samples: SampleCollection, found: SampleCollection | None = None
    ) -> SampleCollection:
        """Returns the view of the samples that are in the scope, with only its boxes.

        It expects the degradations to have been rated. Without `found`, all samples count as found.
        """
        return queries.view_of(self, samples, found)

    def counted(self, samples: SampleCollection, found: SampleCollection | None = None) -> str:
        """Returns words such as "73 person boxes in 22 images of batch vendorB"."""
        images, boxes = queries.sizes_of(self.of(samples, found), self.boxes)
        return wording.in_words(self, images, boxes)

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self if value}
