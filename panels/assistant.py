"""The assistant panel."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import actions
from agenticvision.assistant.conversation.conversation import Conversation, conversations_on
from agenticvision.assistant.conversation.turns import Preview, Turn, TurnStep
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.planning.planner import planner_name
from agenticvision.assistant.plans import PlanStep
from agenticvision.assistant.workflows import files as workflows
from agenticvision.core.errors import InvalidInputError, NotFoundError, unknown_name
from agenticvision.curation.quality import statistics
from agenticvision.curation.reporting.charts.chart import Chart
from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.reporting.charts.quality import judgement_histograms, severity_chart
from agenticvision.curation.reporting.charts.restoration import change_charts
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.restoration.report import report_on
from agenticvision.engine.reports import Report
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.views import serialised

_CONVERSATIONS_LISTED = 10


@dataclass(frozen=True)
class ShownStep:
    """A `TurnStep`, with its label and its scope in words."""

    step: PlanStep
    label: str
    where: str | None
    status: str
    reason: str | None
    preview: Preview | None
    result: str


@dataclass(frozen=True)
class ShownTurn:
    request: str
    thoughts: list[str]
    answer: str | None
    tasks: list[ShownStep]
    has_found: bool


@dataclass(frozen=True)
class AssistantState:
    """The id and title of each recent conversation, and the one that is open, if any."""

    planner: str
    conversations: list[tuple[str, str]]
    id: str | None = None
    state: str | None = None
    turns: list[ShownTurn] = field(default_factory=list)


@dataclass(frozen=True)
class StartedTurn:
    """The conversation's id, and that of the job in which it goes on."""

    id: str
    job: str


def state(request: Request, id: str | None = None) -> AssistantState:
    """Without an id, it opens the newest conversation if that is unfinished. "" opens none."""
    titles = dict(conversations_on(request.dataset))
    listed = list(titles.items())[:_CONVERSATIONS_LISTED]
    wanted_id = next(iter(titles), "") if id is None else id
    if wanted_id not in titles:
        return AssistantState(planner_name(), listed)

    conversation = Conversation(request.dataset, wanted_id)
    if id is None and conversation.state in ("done", "failed"):
        return AssistantState(planner_name(), listed)
    turns = [_shown_turn(turn) for turn in conversation.turns]
    return AssistantState(planner_name(), listed, wanted_id, conversation.state, turns)


def say(request: Request, id: str | None, text: str, deep: bool, outside: bool) -> StartedTurn:
    conversation = Conversation(request.samples, id or None)
    conversation.begin(text)
    return _start(request, conversation, partial(conversation.say, text, deep, outside))


def reply(request: Request, id: str, verdict: str, text: str = "") -> StartedTurn:
    conversation = Conversation(request.dataset, id)
    replies: dict[str, Callable[[], Conversation]] = {
        "approve": conversation.approve,
        "approve_all": partial(conversation.approve, everything=True),
        "deny": conversation.deny,
        "change": partial(conversation.change, text),
        "resume": conversation.resume,
    }
    if verdict not in replies:
        raise unknown_name("reply", verdict, replies)
    return _start(request, conversation, replies[verdict])


def charts(request: Request, id: str, turn: int, task: int) -> list[Chart]:
    """Draws a step's samples as they are now."""
    stored_turn = _turn_of(request, id, turn)
    step = stored_turn.tasks[task].step
    if step.action not in _CHARTS_AFTER:
        return []
    samples = PlanContext(stored_turn.samples.load()).subject_of(step)
    return _CHARTS_AFTER[step.action](samples)


def found(request: Request, id: str, turn: int) -> list[Document]:
    """Returns the stages of the view that a request has found."""
    view = _turn_of(request, id, turn).found
    if view is None:
        raise NotFoundError("This request has found no samples to show.")
    return serialised(view.load())


def save_workflow(request: Request, id: str, turn: int, name: str) -> str:
    if "." in name:
        raise InvalidInputError("Give the workflow a name, and not a file.")
    plan = _turn_of(request, id, turn).as_run()
    return workflows.save_workflow(plan, name.strip()).stem


def _turn_of(request: Request, conversation_id: str, index: int) -> Turn:
    return Conversation(request.dataset, conversation_id).turns[index]


def _start(
    request: Request, conversation: Conversation, go_on: Callable[[], Conversation]
) -> StartedTurn:
    def work() -> str:
        return go_on().answer or "It waits for your approval."

    return StartedTurn(conversation.id, request.start_job("Assistant", work))


def _shown_turn(turn: Turn) -> ShownTurn:
    tasks = [_shown_step(task) for task in turn.tasks]
    return ShownTurn(turn.request, turn.thoughts, turn.answer, tasks, turn.found is not None)


def _shown_step(task: TurnStep) -> ShownStep:
    return ShownStep(
        step=task.step,
        label=actions()[task.step.action].label,
        where=str(task.step.where) if task.step.where else None,
        status=task.status,
        reason=task.reason,
        preview=task.preview,
        result=task.result,
    )


def _severity_charts(samples: SampleCollection) -> list[Chart]:
    counts = statistics.current_severities(samples)
    return [severity_chart(counts)] if counts else []


def _restoration_charts(samples: SampleCollection) -> list[Chart]:
    return change_charts(report_on(Report(dataset_of(samples)), samples))


def _overview_charts(samples: SampleCollection) -> list[Chart]:
    return overview_charts(describe(samples))


def _class_chart(samples: SampleCollection) -> list[Chart]:
    return _overview_charts(samples)[:1]


_CHARTS_AFTER: dict[str, Callable[[SampleCollection], list[Chart]]] = {
    "augment": _class_chart,
    "collect": _class_chart,
    "describe": _overview_charts,
    "ingest": _class_chart,
    "restore": _restoration_charts,
    "score_quality": judgement_histograms,
    "split": _class_chart,
    "standardize_labels": _class_chart,
    "tag_degradations": _severity_charts,
}
