"""What a plan is, and what a planner knows when it makes one."""

from dataclasses import dataclass, field
from typing import Any, Literal

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ConfigDict, field_validator

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.storage.database import Document, dataset_of
from agenticvision.vision.kinds import KINDS, PRESENT, Kind

Mode = Literal["autonomous", "specified", "hybrid"]
Params = dict[str, Any]

BUILT_IN_PLANNER = "built-in"
LABELS_FIELD = "ground_truth"
"""The field that holds a dataset's labels, where a step names no other."""


class UnfitError(InvalidInputError):
    """A plan cannot run as it is. The message becomes the planner's question."""


class Scope(BaseModel):
    """Says which of the samples a step of a plan works on. Every part that is given must hold.

    Attributes:
        kinds: They have one of these degradations.
        groups: Their degradations are exactly one of these combinations.
        clean: They have no degradation.
        tags: They have one of these tags, such as a split.
        batch: They came in this delivery.
        camera: They are from this camera.
        unlabelled: Their `ground_truth` is empty.
        found: The last step that finds samples, such as a search, has found them.
        but_not: They are in none of these scopes.

    Example:
        hazy = agv.Scope(kinds=["haze"], but_not=[agv.Scope(tags=["test"])])
        print(agv.PlanStep(action="restore", where=hazy))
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
    def _accept_single_value(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("but_not")
    @classmethod
    def _require_conditions(cls, spared: list["Scope"]) -> list["Scope"]:
        if any(scope.found or scope.is_everything for scope in spared):
            raise ValueError("each needs kinds, clean, tags, batch, camera or unlabelled")
        return spared

    def __str__(self) -> str:
        parts = self._degradations_in_words()
        if self.unlabelled:
            parts.append("without labels")
        if self.found:
            parts.append("that were found")
        if self.tags:
            parts.append(f"tagged {' or '.join(self.tags)}")
        if self.batch:
            parts.append(f"of batch {self.batch}")
        if self.camera:
            parts.append(f"from camera {self.camera}")
        parts += [f"except {scope}" for scope in self.but_not]
        return "images " + ", ".join(parts)

    @staticmethod
    def both(first: "Scope | None", second: "Scope | None") -> "Scope | None":
        """Joins two scopes. Where they speak of the same thing, the second holds."""
        if first is None or second is None:
            return first or second
        given = {name: value for name, value in second if value}
        return first.model_copy(update=given | {"but_not": first.but_not + second.but_not})

    @property
    def is_everything(self) -> bool:
        """Whether it has no condition at all."""
        return self == Scope()

    @property
    def needs_rating(self) -> bool:
        """Whether it goes by the samples' degradations."""
        return any(scope.kinds or scope.groups or scope.clean for scope in (self, *self.but_not))

    def parts(self) -> list["Scope"]:
        """Returns a scope for each condition.

        Somebody who spares "the test set and the dark ones" means either, and not both at once.
        """
        return [Scope(**{name: value}) for name, value in self if value]

    def check(self, dataset: fo.Dataset) -> None:
        """Raises `NotFoundError` for a tag, batch or camera that the dataset does not have."""
        for scope in self.but_not:
            scope.check(dataset)
        for tag in self.tags:
            _require_value(dataset, "tags", "tag", tag)
        _require_value(dataset, "batch", "batch", self.batch)
        _require_value(dataset, "camera", "camera", self.camera)

    def of(self, samples: SampleCollection) -> SampleCollection:
        """Returns the view of the samples that are in the scope.

        It takes no account of `found`, and expects the degradations to have been rated.
        """
        conditions = self._conditions(samples)
        return samples.match({"$and": conditions}) if conditions else samples

    def _degradations_in_words(self) -> list[str]:
        degradations = []
        if self.kinds:
            degradations.append(" or ".join(self.kinds))
        if len(self.groups) == 1:
            degradations.append(" and ".join(self.groups[0]))
        elif self.groups:
            degradations.append("other degradations")
        if self.clean:
            degradations.append("no degradation")
        return [f"with {words.replace('_', ' ')}" for words in degradations]

    def _conditions(self, samples: SampleCollection) -> list[Document]:
        conditions: list[Document] = []
        if self.kinds:
            conditions.append({"$or": [_has(kind) for kind in self.kinds]})
        if self.clean:
            conditions.append(_has_exactly([]))
        elif self.groups:
            conditions.append({"$or": [_has_exactly(group) for group in self.groups]})

        if self.tags:
            conditions.append({"tags": {"$in": self.tags}})
        if self.batch:
            conditions.append({"batch": self.batch})
        if self.camera:
            conditions.append({"camera": self.camera})
        if self.unlabelled and dataset_of(samples).has_field(LABELS_FIELD):
            conditions.append({LABELS_FIELD: None})

        if self.but_not:
            spared = [{"$and": scope._conditions(samples) or [{}]} for scope in self.but_not]
            conditions.append({"$nor": spared})
        return conditions


def _has(kind: Kind) -> Document:
    return {f"severity_{kind}": {"$gte": int(PRESENT)}}


def _has_exactly(kinds: list[Kind]) -> Document:
    return {"$and": [_has(kind) if kind in kinds else {"$nor": [_has(kind)]} for kind in KINDS]}


def _require_value(dataset: fo.Dataset, field_name: str, noun: str, value: str | None) -> None:
    if not value:
        return
    known = dataset.distinct(field_name) if dataset.has_field(field_name) else []
    if value not in known:
        raise unknown_name(noun, value, known)


class PlanStep(BaseModel):
    """One step of a plan or a workflow.

    Attributes:
        action: The name of the step, such as "restore".
        params: Its arguments, without the samples.
        where: Which of the samples it works on; None for all of them.
        why: The planner's reason for it.
        assumed: The values that the planner filled in, since the request gave none.

    Example:
        step = agv.PlanStep(action="restore", params={"kinds": ["haze"]})
        print(agv.Plan(steps=[step]))
    """

    model_config = ConfigDict(extra="forbid")

    action: str
    params: Params = {}
    where: Scope | None = None
    why: str = ""
    assumed: Params = {}

    def is_assumed(self, name: str) -> bool:
        """Whether a parameter still has the value that the planner filled in."""
        return name in self.assumed and self.params.get(name) == self.assumed[name]

    def __str__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        call = f"{self.action}({values})"
        return f"{call} on {self.where}" if self.where else call


class Plan(BaseModel):
    """The steps that carry out a request. Pass it to `run`, or save it with `save_workflow`.

    Attributes:
        request: The request, as it was typed.
        mode: "autonomous" if the request states only a goal, "specified" if it leaves nothing
            open, and "hybrid" if it fixes a part.
        steps: The steps, in the order in which they run.
        question: What the planner needs to know, if it has no steps or has left something out.
        unclear: The parts of the request that it did not understand.
        notes: What it assumed or remembered.
        recalled: The changes that the user made to an earlier plan, and that this one has too.
        planner: "built-in", or the name of the language model.

    Example:
        plan = agv.Plan(steps=[agv.PlanStep(action="find_duplicates")])
        print(agv.run(plan, dataset).answer)
    """

    request: str = ""
    mode: Mode = "autonomous"
    steps: list[PlanStep] = []
    question: str | None = None
    unclear: list[str] = []
    notes: list[str] = []
    recalled: list[str] = []
    planner: str = BUILT_IN_PLANNER

    def __str__(self) -> str:
        lines = []
        if self.steps:
            lines.append(f"A plan in {self.mode} mode, by the {self.planner} planner:")
        lines += [f"{number}. {step}" for number, step in enumerate(self.steps, 1)]
        lines += self.notes
        if self.question:
            lines.append(self.question)
        return "\n".join(lines)


class McpTool(BaseModel):
    """A tool that an MCP server offers, with the JSON Schema of its arguments."""

    server: str
    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass(frozen=True)
class Facts:
    """What a planner is told about the samples.

    Attributes:
        samples: How many there are.
        has_boxes: Whether they are labelled with boxes.
        classes: The number of labels of each of the first classes.
        splits: The number of samples in each split.
        batches: The names of the first deliveries.
        needs_attention: What `describe` finds wrong with them.
    """

    samples: int
    has_boxes: bool
    classes: dict[str, int]
    splits: dict[str, int]
    batches: list[str]
    needs_attention: list[str]


@dataclass
class Situation:
    """What a planner knows besides the request.

    Attributes:
        facts: The facts about the samples, if it was given any.
        history: The conversation so far: each request, and its answer.
        last_steps: The steps of the last plan, to which a follow-up refers.
        precedents: Approved plans for similar requests.
        workflows: The names of the project's workflows.
        tools: The tools of the project's MCP servers.
        deep: Whether to spend more on planning.
        outside: Whether the user wants data from outside.
    """

    facts: Facts | None = None
    history: list[tuple[str, str]] = field(default_factory=list)
    last_steps: list[PlanStep] = field(default_factory=list)
    precedents: list[Plan] = field(default_factory=list)
    workflows: list[str] = field(default_factory=list)
    tools: list[McpTool] = field(default_factory=list)
    deep: bool = False
    outside: bool = False
