"""What a plan is, and what a planner knows when it makes one."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from agenticvision.assistant.selection.boxes import LABELS_FIELD as LABELS_FIELD
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.assistant.selection.scope import Scope as Scope
from agenticvision.core.errors import InvalidInputError

Mode = Literal["autonomous", "specified", "hybrid"]
Params = dict[str, Any]

BUILT_IN_PLANNER = "built-in"


class UnfitError(InvalidInputError):
    """A plan cannot run as it is. The message becomes the planner's question."""


class NotUnderstoodError(UnfitError):
    """A request has words that no step or selection uses.

    Attributes:
        words: Those words, as they were typed.
    """

    def __init__(self, words: list[str], advice: str = "") -> None:
        self.words = list(dict.fromkeys(words))
        quoted = ", ".join(f"“{each}”" for each in self.words)
        advice = advice or "Can you put that another way, or leave it out?"
        super().__init__(f"I did not understand {quoted}, so I have planned nothing. {advice}")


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
        question: What the planner needs to know, if it has no steps.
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
        splits: The number of samples in each split.
        needs_attention: What `describe` finds wrong with them.
        are_videos: Whether they are videos or clips.
    """

    samples: int
    has_boxes: bool
    splits: dict[str, int]
    needs_attention: list[str]
    are_videos: bool = False


@dataclass
class Situation:
    """What a planner knows besides the request.

    Attributes:
        facts: The facts about the samples, if it was given any.
        inventory: The names of their dataset's classes, cameras and other parts.
        history: The conversation so far: each request, and its answer.
        last_steps: The steps of the last plan, to which a follow-up refers.
        last_run: The last request that was no question, with the steps that were not left out.
        precedents: Approved plans for similar requests.
        workflows: The names of the project's workflows.
        tools: The tools of the project's MCP servers.
        deep: Whether to spend more on planning.
        outside: Whether the user wants data from outside.
    """

    facts: Facts | None = None
    inventory: Inventory | None = None
    history: list[tuple[str, str]] = field(default_factory=list)
    last_steps: list[PlanStep] = field(default_factory=list)
    last_run: Plan | None = None
    precedents: list[Plan] = field(default_factory=list)
    workflows: list[str] = field(default_factory=list)
    tools: list[McpTool] = field(default_factory=list)
    deep: bool = False
    outside: bool = False
