"""What a plan is."""

from dataclasses import dataclass, field
from typing import Any, Literal

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ConfigDict, field_validator

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.storage.database import dataset_of
from agenticvision.vision.kinds import KINDS, PRESENT, Kind

Mode = Literal["autonomous", "specified", "hybrid"]


class UnfitError(AgenticVisionError):
    """A plan cannot run as it is. The message becomes the planner's question."""


class Scope(BaseModel):
    """Which of the samples a step works on. Every part that is given must hold.

    Attributes:
        kinds: They have one of these degradations.
        groups: Their degradations are exactly one of these combinations.
        clean: They have none.
        tags: They have one of these tags, such as a split.
        found: The last step that finds samples, such as a search, has found them.
        but_not: They are in none of these.
    """

    model_config = ConfigDict(extra="forbid")

    kinds: list[Kind] = []
    groups: list[list[Kind]] = []
    clean: bool = False
    tags: list[str] = []
    batch: str | None = None
    camera: str | None = None
    unlabelled: bool = False
    found: bool = False
    but_not: list["Scope"] = []

    @field_validator("kinds", "tags", mode="before")
    @classmethod
    def _take_one_for_a_list(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("but_not")
    @classmethod
    def _name_some(cls, spared: list["Scope"]) -> list["Scope"]:
        if any(each.found or each == Scope() for each in spared):
            raise ValueError("each needs kinds, clean, tags, batch, camera or unlabelled")
        return spared

    def __str__(self) -> str:
        groups = " and ".join(self.groups[0]) if len(self.groups) == 1 else "other degradations"
        parts = {
            f"with {' or '.join(self.kinds)}": self.kinds,
            f"with {groups}": self.groups,
            "with no degradation": self.clean,
            "without labels": self.unlabelled,
            "that were found": self.found,
        }
        named = {
            "tagged": " or ".join(self.tags),
            "of batch": self.batch,
            "from camera": self.camera,
        }
        texts = [text.replace("_", " ") for text, given in parts.items() if given]
        texts += [f"{k} {v}" for k, v in named.items() if v]
        texts += [f"except {each}" for each in self.but_not]
        return "images " + ", ".join(texts)

    @staticmethod
    def both(first: "Scope | None", second: "Scope | None") -> "Scope | None":
        """Where they speak of the same thing, the second holds."""
        if not (first and second):
            return first or second
        given = {name: value for name, value in second if value}
        return first.model_copy(update=given | {"but_not": first.but_not + second.but_not})

    @property
    def needs_rating(self) -> bool:
        return any(each.kinds or each.groups or each.clean for each in (self, *self.but_not))

    def check(self, dataset: fo.Dataset) -> None:
        for each in self.but_not:
            each.check(dataset)
        for name, values in (
            ("tags", self.tags),
            ("batch", [self.batch]),
            ("camera", [self.camera]),
        ):
            for value in filter(None, values):
                if value not in (
                    known := dataset.distinct(name) if dataset.has_field(name) else []
                ):
                    raise unknown_name(name.removesuffix("s"), value, known)

    def of(self, samples: SampleCollection) -> SampleCollection:
        """It takes no account of `found`, and expects the degradations to be rated."""
        conditions = self._conditions(samples)
        return samples.match({"$and": conditions}) if conditions else samples

    def _conditions(self, samples: SampleCollection) -> list[Any]:
        has = {kind: {f"severity_{kind}": {"$gte": int(PRESENT)}} for kind in KINDS}
        lacks = {kind: {"$nor": [condition]} for kind, condition in has.items()}
        groups = [[]] if self.clean else self.groups
        exactly = [
            {"$and": [has[k] if k in group else lacks[k] for k in KINDS]} for group in groups
        ]
        conditions: list[Any] = [
            {"$or": some} for some in ([has[k] for k in self.kinds], exactly) if some
        ]
        conditions += [{"tags": {"$in": self.tags}}] if self.tags else []
        conditions += [{k: v} for k, v in (("batch", self.batch), ("camera", self.camera)) if v]
        if self.unlabelled and dataset_of(samples).has_field("ground_truth"):
            conditions.append({"ground_truth": None})
        spared = [{"$and": each._conditions(samples) or [{}]} for each in self.but_not]
        return conditions + [{"$nor": spared}] * bool(spared)


class PlanStep(BaseModel):
    """`action` is the name of a step, and `why` the planner's reason for it."""

    model_config = ConfigDict(extra="forbid")

    action: str
    params: dict[str, Any] = {}
    where: Scope | None = None
    why: str = ""

    def __str__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        return f"{self.action}({values})" + (f" on {self.where}" if self.where else "")


class Plan(BaseModel):
    """
    Attributes:
        question: What the planner needs to know, if it has no steps or has left something out.
        unclear: The parts of the request that it did not understand.
        notes: What it assumed or remembered.
        recalled: The changes that the user made to an earlier plan, and that this one has too.
        planner: "built-in", or the name of the language model.
    """

    request: str = ""
    mode: Mode = "autonomous"
    steps: list[PlanStep] = []
    question: str | None = None
    unclear: list[str] = []
    notes: list[str] = []
    recalled: list[str] = []
    planner: str = "built-in"

    def __str__(self) -> str:
        steps = [f"{number}. {step}" for number, step in enumerate(self.steps, 1)]
        heading = [f"A plan in {self.mode} mode, by the {self.planner} planner:"] * bool(steps)
        return "\n".join([*heading, *steps, *self.notes, *filter(None, [self.question])])


class McpTool(BaseModel):
    """One that an MCP server offers."""

    server: str
    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass
class Situation:
    """What a planner knows besides the request.

    Attributes:
        facts: About the samples; empty if there are none.
        history: The conversation so far: each request, and its answer.
        last_steps: Those of the last plan, to which a follow-up refers.
        precedents: Approved plans for similar requests.
        undo: The version from before the conversation's last change.
        deep: Whether to spend more on planning.
        outside: Whether the user wants data from outside.
    """

    facts: dict[str, Any] = field(default_factory=dict)
    history: list[tuple[str, str]] = field(default_factory=list)
    last_steps: list[PlanStep] = field(default_factory=list)
    precedents: list[Plan] = field(default_factory=list)
    workflows: list[str] = field(default_factory=list)
    tools: list[McpTool] = field(default_factory=list)
    undo: int | None = None
    deep: bool = False
    outside: bool = False
