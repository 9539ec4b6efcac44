"""A conversation as it is stored: each request, and what became of it."""

from typing import Any, Literal

from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel

from agenticvision.assistant.plans import Plan, PlanStep, Scope
from agenticvision.storage import database
from agenticvision.storage.views import load_view, serialised

Status = Literal["planned", "running", "waiting", "done", "skipped", "denied", "failed"]


class StoredView(BaseModel):
    dataset_id: str
    stages: list[dict[str, Any]]

    @classmethod
    def of(cls, samples: SampleCollection) -> "StoredView":
        owner = str(database.dataset_id(database.dataset_of(samples)))
        return cls(dataset_id=owner, stages=serialised(samples))

    def load(self) -> SampleCollection:
        return load_view(self.dataset_id, self.stages)


class PreviewPicture(BaseModel):
    """An image, and with `after` or `boxes` as it would be. A box is [name, x, y, w, h]."""

    path: str
    after: str | None = None
    boxes: list[tuple[str, float, float, float, float]] = []
    caption: str = ""


class Preview(BaseModel):
    """What a step would do, to `count` samples. `rows` are a table, with its head first."""

    count: int = 0
    text: str = ""
    pictures: list[PreviewPicture] = []
    rows: list[list[str]] = []

    def __str__(self) -> str:
        pictures = [
            " → ".join(filter(None, [p.path, p.after])) + f" {p.caption}" for p in self.pictures
        ]
        return "\n".join(filter(None, [self.text, *map(" | ".join, self.rows[1:]), *pictures]))


class TurnStep(BaseModel):
    """A step of a plan that is being run. `origin` is its place in the plan, if it has one.

    It has not `passed` if it ran, and a gate failed.
    """

    step: PlanStep
    origin: int | None = None
    status: Status = "planned"
    approved: bool = False
    reason: str | None = None
    preview: Preview | None = None
    result: str = ""
    passed: bool = True


class Turn(BaseModel):
    """
    Attributes:
        samples: What its steps work on; `found` is what the last search or detection gave.
        thoughts: The agent's reasoning, as it went.
        changes: What the user typed instead of approving.
        answer: Set when it is over.
        undo: The version from before its first change.
    """

    request: str
    samples: StoredView
    found: StoredView | None = None
    deep: bool = False
    outside: bool = False
    approved: bool = False
    plan: Plan | None = None
    tasks: list[TurnStep] = []
    thoughts: list[str] = []
    changes: list[str] = []
    answer: str | None = None
    undo: int | None = None

    @property
    def task(self) -> TurnStep | None:
        """The one whose turn it is."""
        return next(
            (each for each in self.tasks if each.status in ("planned", "running", "waiting")), None
        )

    def place_of(self, task: TurnStep) -> int:
        """By identity, since two tasks may be equal."""
        return next(place for place, each in enumerate(self.tasks) if each is task)

    def as_run(self) -> Plan:
        """The plan with the user's changes, and without what they denied."""
        assert self.plan is not None
        return self.plan.model_copy(
            update={"steps": self.steps(denied=False), "notes": self.changes}
        )

    def steps(self, denied: bool) -> list[PlanStep]:
        """A step that was split into groups is one again: other data will have other groups."""
        by_origin: dict[int, TurnStep] = {}
        for place, task in enumerate(self.tasks):
            origin = -1 - place if task.origin is None else task.origin
            if origin not in by_origin or by_origin[origin].status == "denied":
                by_origin[origin] = task
        return [_ungrouped(t.step) for t in by_origin.values() if denied or t.status != "denied"]


def _ungrouped(step: PlanStep) -> PlanStep:
    where = step.where and step.where.model_copy(update={"groups": []})
    return step.model_copy(update={"where": None if where == Scope() else where}, deep=True)
