"""A conversation as it is stored: each request, and what became of it."""

import uuid
from typing import Any, Literal, Self

from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, Field

from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.plans import Plan, PlanStep
from agenticvision.assistant.wording import step_in_words
from agenticvision.storage.database import dataset_id, dataset_of
from agenticvision.storage.views import count_samples, load_view, serialised

Status = Literal["planned", "running", "waiting", "done", "skipped", "denied", "failed"]
Box = tuple[str, float, float, float, float]
"""A class name, and x, y, width and height as shares of the image."""

_OPEN_STATUSES = ("planned", "running", "waiting")
_NOT_RUN = "Not run."
_LONGEST_TITLE = 80


class StoredView(BaseModel):
    """A dataset or view, in a form from which another process can build it again."""

    dataset_id: str
    stages: list[dict[str, Any]]

    @classmethod
    def of(cls, samples: SampleCollection) -> Self:
        return cls(dataset_id=str(dataset_id(dataset_of(samples))), stages=serialised(samples))

    def load(self) -> SampleCollection:
        return load_view(self.dataset_id, self.stages)


class Found(StoredView):
    """The samples that an answer is about, and how many they were."""

    count: int

    @classmethod
    def of(cls, samples: SampleCollection) -> Self:
        return cls(**dict(StoredView.of(samples)), count=count_samples(samples))


class PreviewPicture(BaseModel):
    """One image of a preview.

    Attributes:
        path: The image as it is.
        after: The image as the step would make it, if the step changes pixels.
        boxes: The boxes to draw on it.
        caption: The text to show under it.
    """

    path: str
    after: str | None = None
    boxes: list[Box] = []
    caption: str = ""

    def __str__(self) -> str:
        paths = f"{self.path} → {self.after}" if self.after else self.path
        return f"{paths} {self.caption}"


class Preview(BaseModel):
    """What a step would do.

    Attributes:
        count: How many samples it would work on.
        text: What else is worth knowing, besides the step's `sentence`.
        pictures: A few of them.
        rows: A table, with its head first.
    """

    count: int = 0
    text: str = ""
    pictures: list[PreviewPicture] = []
    rows: list[list[str]] = []

    def __str__(self) -> str:
        lines = [self.text] if self.text else []
        lines += [" | ".join(row) for row in self.rows[1:]]
        lines += [str(picture) for picture in self.pictures]
        return "\n".join(lines)


class Shown(BaseModel):
    """What a waiting step's forecast rested on, to tell whether it holds when it is approved.

    Attributes:
        state: A mark of the dataset's last edit.
        digest: A digest of the sentence, and of the samples and labels concerned.
        affected: Those samples.
    """

    state: str
    digest: str
    affected: Found | None = None


class Exchange(BaseModel):
    """Something that the user typed while a step waited, and what the assistant said to it."""

    text: str
    answer: str
    found: Found | None = None


class TurnStep(BaseModel):
    """A step of a plan that is being run, with what has become of it.

    Attributes:
        step: The step, with any changes that the user typed.
        sentence: What it does, in plain words. The counts are renewed when its turn comes.
        origin: Its place in the plan. None if it was added later.
        status: How far it has come.
        approved: Whether the user has approved it.
        reason: Why it needs approval, if it does.
        preview: What it would do; or, once it has run, the samples that it found.
        result: What it said, or why it did not run.
        passed: False if it ran, and a gate failed or its work failed on every sample.
        runs_before: If it changes data, how often the same call had finished when it started.
        shown: While it waits, what the user has been told that it will do.
        found: The samples that its result is about, if it names any.
        download: Where the App serves the files that it wrote.
        undoes: If it is an undo, the ids of the runs that it takes back.
        is_preparatory: Whether it was added only to tell which images the next step gets.
    """

    step: PlanStep
    sentence: str = ""
    origin: int | None = None
    status: Status = "planned"
    approved: bool = False
    reason: str | None = None
    preview: Preview | None = None
    result: str = ""
    passed: bool = True
    runs_before: int | None = None
    shown: Shown | None = None
    found: Found | None = None
    download: str | None = None
    undoes: list[str] = []
    is_preparatory: bool = False

    def __str__(self) -> str:
        return self.sentence or step_in_words(self.step)

    @property
    def is_open(self) -> bool:
        return self.status in _OPEN_STATUSES

    @property
    def was_left_out(self) -> bool:
        """Whether it was denied, or its turn ended before it."""
        return self.status == "denied" or self.result == _NOT_RUN

    def close(self, status: Status, result: str) -> None:
        self.status = status
        self.result = result


class Turn(BaseModel):
    """One request, and what became of it.

    Attributes:
        id: Marks the runs that are made for it.
        request: The request, as it was typed.
        samples: What its steps work on.
        found: What the last search or detection gave.
        deep: Whether to spend more on planning.
        outside: Whether the user wants data from outside.
        approved: Whether the user approved its plan in advance.
        is_question: Whether it only asks to be told something, and so leaves the dataset as it is.
        plan: The plan, once it has been made.
        tasks: The steps as they are run, which may be more than the plan has.
        thoughts: The assistant's reasoning, as it went.
        changes: What the user typed instead of approving.
        answer: What the assistant said in the end. None until the turn is over.
        undo: The version from before its first change.
        paused_at: The version that held the dataset when it last began to wait, after a change.
        exchanges: The changes and questions that were typed while its steps waited.
        given_up_for: The plan of the new request that was typed while a step waited.
    """

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    request: str
    samples: StoredView
    found: StoredView | None = None
    deep: bool = False
    outside: bool = False
    approved: bool = False
    is_question: bool = False
    plan: Plan | None = None
    tasks: list[TurnStep] = []
    thoughts: list[str] = []
    changes: list[str] = []
    answer: str | None = None
    undo: int | None = None
    paused_at: int | None = None
    exchanges: list[Exchange] = []
    given_up_for: Plan | None = None

    @property
    def title(self) -> str:
        """The start of the request in quotes, for the message of a version."""
        return f"“{self.request[:_LONGEST_TITLE]}”"

    @property
    def task(self) -> TurnStep | None:
        """The first step that is still open."""
        return next((task for task in self.tasks if task.is_open), None)

    @property
    def is_waiting(self) -> bool:
        return self.task is not None and self.task.status == "waiting"

    @property
    def reasoning(self) -> list[str]:
        """Its thoughts, less those that were answers to something typed."""
        answers = {exchange.answer for exchange in self.exchanges}
        return [thought for thought in self.thoughts if thought not in answers]

    def answer_to(self, text: str, answer: str, found: Found | None = None) -> None:
        """Answers something that was typed while a step waited."""
        self.exchanges.append(Exchange(text=text, answer=answer, found=found))
        self.thoughts.append(answer)

    def load_context(self) -> PlanContext:
        return PlanContext(self.samples.load(), self.found.load() if self.found else None)

    def store_context(self, context: PlanContext) -> None:
        self.samples = StoredView.of(context.samples)
        self.found = None if context.found is None else StoredView.of(context.found)

    def place_of(self, task: TurnStep) -> int:
        """Finds a task by its identity, since two tasks may be equal."""
        return next(place for place, other in enumerate(self.tasks) if other is task)

    def replace_task(self, task: TurnStep, replacements: list[TurnStep]) -> None:
        place = self.place_of(task)
        self.tasks[place : place + 1] = replacements

    def skip_open_tasks(self) -> None:
        for task in self.tasks:
            if task.is_open:
                task.close("skipped", _NOT_RUN)

    def as_run(self) -> Plan:
        """Returns the plan with the user's changes, and without what they denied."""
        assert self.plan is not None
        steps = self.steps(with_denied=False)
        return self.plan.model_copy(update={"steps": steps, "notes": self.changes})

    def steps(self, with_denied: bool) -> list[PlanStep]:
        """Returns its steps as a plan would hold them.

        A step that was split into groups is one again, since other data will have other groups.
        """
        by_origin: dict[int, TurnStep] = {}
        for place, task in enumerate(self.tasks):
            if task.is_preparatory:
                continue
            origin = -1 - place if task.origin is None else task.origin
            if origin not in by_origin or by_origin[origin].status == "denied":
                by_origin[origin] = task

        tasks = [task for task in by_origin.values() if with_denied or task.status != "denied"]
        return [_ungrouped(task.step) for task in tasks]


def _ungrouped(step: PlanStep) -> PlanStep:
    ungrouped = step.model_copy(deep=True)
    if ungrouped.where:
        ungrouped.where.groups = []
        if ungrouped.where.is_everything:
            ungrouped.where = None
    return ungrouped
