"""The assistant panel."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import actions
from agenticvision.assistant.conversation.conversation import Conversation, conversations_on
from agenticvision.assistant.conversation.turns import Found, Preview, Turn, TurnStep
from agenticvision.assistant.planning.planner import planner_name
from agenticvision.assistant.workflows import files as workflows
from agenticvision.core.errors import ConflictError, InvalidInputError, NotFoundError, unknown_name
from agenticvision.curation.quality import statistics
from agenticvision.curation.reporting.charts.chart import Chart, Pick
from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.reporting.charts.quality import judgement_histograms, severity_chart
from agenticvision.curation.reporting.charts.restoration import change_charts
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.restoration.report import report_on
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.reports import Report, counted
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.views import (
    count_samples,
    is_generated,
    noun_of,
    patches_field,
    sample_ids,
    serialised,
)

_CONVERSATIONS_LISTED = 10
_MOST_SAMPLES_PICKED = 2000  # A pick lists their ids. More are shown as a view.

# The last job of each conversation that this server has worked on, for a tab that is reloaded.
_jobs: dict[str, BackgroundJob[str]] = {}


@dataclass(frozen=True)
class ShownStep:
    """A `TurnStep` in words.

    Attributes:
        digest: Names what the user has been shown, so that only that can be approved.
        found: How many samples it has found, or would work on while it waits.
    """

    label: str
    sentence: str
    why: str
    status: str
    reason: str | None
    preview: Preview | None
    result: str
    digest: str | None
    found: int
    download: str | None


@dataclass(frozen=True)
class ShownExchange:
    text: str
    answer: str
    found: int


@dataclass(frozen=True)
class ShownTurn:
    request: str
    is_question: bool
    thoughts: list[str]
    tasks: list[ShownStep]
    exchanges: list[ShownExchange]
    answer: str | None


@dataclass(frozen=True)
class Progress:
    id: str
    share: float
    text: str


@dataclass(frozen=True)
class AssistantState:
    """The id and title of each recent conversation, and the one that is open, if any.

    Attributes:
        job: The progress of the conversation's job, while that runs on this server.
        failure: Why that job has ended early, if the conversation itself does not say.
    """

    planner: str
    conversations: list[tuple[str, str]]
    id: str | None = None
    state: str | None = None
    turns: list[ShownTurn] = field(default_factory=list)
    job: Progress | None = None
    failure: str | None = None


@dataclass(frozen=True)
class StartedTurn:
    """The conversation's id, and that of the job in which it goes on."""

    id: str
    job: str


@dataclass(frozen=True)
class FoundSamples:
    """Either a pick of some samples, or the stages of their view."""

    pick: Pick | None = None
    stages: list[Document] = field(default_factory=list)


def state(request: Request, id: str | None = None) -> AssistantState:
    """Without an id, it opens the newest conversation if that is unfinished. "" opens none."""
    titles = dict(conversations_on(request.dataset))
    listed = list(titles.items())[:_CONVERSATIONS_LISTED]
    wanted_id = next(iter(titles), "") if id is None else id
    if wanted_id not in titles:
        return AssistantState(planner_name(), listed)

    # The job is looked at first, so that one which has ended comes with its last turn.
    job = _jobs.get(wanted_id)
    progress = Progress(job.id, job.share, job.text) if job and not job.future.done() else None
    failure = job.text if job and not progress and job.future.exception() else None

    conversation = Conversation(request.dataset, wanted_id)
    standing = "running" if progress else conversation.state
    if id is None and standing in ("done", "failed"):
        return AssistantState(planner_name(), listed)
    turns = [_shown_turn(turn) for turn in conversation.turns]
    return AssistantState(planner_name(), listed, wanted_id, standing, turns, progress, failure)


def subject(request: Request) -> str:
    """Counts what a request would work on, as in "5 images"."""
    samples = request.selection
    noun = "box" if patches_field(samples) else noun_of(samples)
    return counted(count_samples(samples), noun)


def say(
    request: Request, id: str | None, text: str, deep: bool, outside: bool, seen: str | None = None
) -> StartedTurn:
    conversation = Conversation(request.selection, id or None)
    conversation.begin(text)
    _require_seen(conversation, seen)
    return _start(request, conversation, partial(conversation.say, text, deep, outside))


def reply(
    request: Request, id: str, verdict: str, text: str = "", seen: str | None = None
) -> StartedTurn:
    conversation = Conversation(request.selection, id)
    replies: dict[str, Callable[[], Conversation]] = {
        "approve": conversation.approve,
        "approve_all": partial(conversation.approve, everything=True),
        "deny": conversation.deny,
        "cancel": conversation.cancel,
        "change": partial(conversation.change, text),
        "resume": conversation.resume,
    }
    if verdict not in replies:
        raise unknown_name("reply", verdict, replies)
    _require_seen(conversation, seen)
    return _start(request, conversation, replies[verdict])


def charts(request: Request, id: str, turn: int, task: int) -> list[Chart]:
    """Draws a step's samples as they are now."""
    stored_turn = _turn_of(request, id, turn)
    step = stored_turn.tasks[task].step
    if step.action not in _CHARTS_AFTER:
        return []
    return _CHARTS_AFTER[step.action](stored_turn.load_context().view_of(step))


def found(
    request: Request, id: str, turn: int, task: int | None = None, exchange: int | None = None
) -> FoundSamples:
    """Returns the samples of a step, or of the answer to a question that was typed meanwhile."""
    stored_turn = _turn_of(request, id, turn)
    if task is not None:
        stored = _found_by(stored_turn.tasks[task], stored_turn)
    else:
        stored = stored_turn.exchanges[exchange or 0].found
    if stored is None:
        raise NotFoundError("This request has found no samples to show.")

    view = stored.load()
    if dataset_of(view).name != request.dataset.name:
        raise NotFoundError(f"These samples are in the dataset {dataset_of(view).name}.")
    if is_generated(view) or is_generated(request.view) or stored.count > _MOST_SAMPLES_PICKED:
        return FoundSamples(stages=serialised(view))

    ids = [str(sample_id) for sample_id in sample_ids(view)]
    label = f"the assistant's {counted(len(ids), 'sample')}"
    return FoundSamples(Pick.where(label, {"$in": [{"$toString": "$_id"}, ids]}))


def save_workflow(request: Request, id: str, turn: int, name: str) -> str:
    if "." in name:
        raise InvalidInputError("Give the workflow a name, and not a file.")
    plan = _turn_of(request, id, turn).as_run()
    return workflows.save_workflow(plan, name.strip()).stem


def _turn_of(request: Request, conversation_id: str, index: int) -> Turn:
    return Conversation(request.dataset, conversation_id).turns[index]


def _require_seen(conversation: Conversation, seen: str | None) -> None:
    """Keeps a second click, or one in a stale tab, from approving a step that it has not shown."""
    job = _jobs.get(conversation.id)
    if job and not job.future.done():
        raise ConflictError("The assistant is still at work in this conversation.")

    waiting = conversation.pending
    if waiting and waiting.shown and waiting.shown.digest != seen:
        raise ConflictError("Another step is waiting by now. Look at it, and answer again.")


def _start(
    request: Request, conversation: Conversation, go_on: Callable[[], Conversation]
) -> StartedTurn:
    def work() -> str:
        return go_on().answer or "It waits for your approval."

    job = _jobs[conversation.id] = BackgroundJob("Assistant", request.dataset.name, work)
    return StartedTurn(conversation.id, job.id)


def _found_by(task: TurnStep, turn: Turn) -> Found | None:
    if task.status == "waiting":
        return task.shown.affected if task.shown else None

    # Release 0.1.0 kept only what a whole request had found, and pictures of it with the step.
    has_only_pictures = task.preview and not (task.sentence or task.preview.text)
    if task.preview and has_only_pictures and turn.found:
        return Found(**dict(turn.found), count=task.preview.count)
    return task.found


def _shown_turn(turn: Turn) -> ShownTurn:
    exchanges = [
        ShownExchange(said.text, said.answer, said.found.count if said.found else 0)
        for said in turn.exchanges
    ]
    tasks = [_shown_step(task, turn) for task in turn.tasks]
    return ShownTurn(turn.request, turn.is_question, turn.reasoning, tasks, exchanges, turn.answer)


def _shown_step(task: TurnStep, turn: Turn) -> ShownStep:
    samples = _found_by(task, turn)
    return ShownStep(
        label=actions()[task.step.action].label,
        sentence=str(task),
        why=task.step.why,
        status=task.status,
        reason=task.reason,
        preview=task.preview,
        result=task.result,
        digest=task.shown.digest if task.shown else None,
        found=samples.count if samples else 0,
        download=task.download,
    )


def _severity_charts(samples: SampleCollection) -> list[Chart]:
    counts = statistics.current_severities(samples)
    return [severity_chart(counts, noun=noun_of(samples))] if counts else []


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
