"""The assistant panel."""

from collections.abc import Callable
from functools import partial

from agenticvision.assistant.actions import actions
from agenticvision.assistant.conversation.conversation import Conversation, conversations_on
from agenticvision.assistant.conversation.turns import Turn
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.mcp import client as mcp_client
from agenticvision.assistant.planning.planner import planner_name
from agenticvision.assistant.workflows import files as workflows
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.settings import settings
from agenticvision.curation.quality import statistics
from agenticvision.curation.reporting.charts.chart import Chart
from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.reporting.charts.quality import judgement_histograms, severity_chart
from agenticvision.curation.reporting.charts.restoration import change_charts
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.restoration.report import report_on
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.reports import Report
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.views import serialised

_SHOW_CLASSES = ("describe", "augment", "split", "standardize_labels", "collect", "ingest")


def state(request: Request, id: str | None = None) -> Document:
    """Without an id, that of the newest conversation if it is unfinished. "" is for none."""
    earlier = conversations_on(request.dataset)
    answer: Document = {"planner": planner_name(), "conversations": earlier[:10]}
    if (
        id is None
        and earlier
        and Conversation(request.dataset, earlier[0][0]).state not in ("done", "failed")
    ):
        id = earlier[0][0]
    if not id or id not in dict(earlier):
        return answer
    talk = Conversation(request.dataset, id)
    return answer | {"id": id, "state": talk.state, "turns": list(map(_shown, talk.turns))}


def _shown(turn: Turn) -> Document:
    tasks = [
        task.model_dump()
        | {
            "label": actions()[task.step.action].label,
            "where": task.step.where and str(task.step.where),
        }
        for task in turn.tasks
    ]
    shown = {
        "request": turn.request,
        "thoughts": turn.thoughts,
        "answer": turn.answer,
        "tasks": tasks,
    }
    return shown | {"hasFound": turn.found is not None}


def say(request: Request, id: str | None, text: str, deep: bool, outside: bool) -> Document:
    talk = Conversation(request.samples, id or None)
    talk.begin(text)
    return _in_the_background(request, talk, partial(talk.say, text, deep, outside))


def reply(request: Request, id: str, verdict: str, text: str = "") -> Document:
    talk = Conversation(request.dataset, id)
    replies: dict[str, Callable[[], Conversation]] = {
        "approve": talk.approve,
        "approve_all": partial(talk.approve, everything=True),
        "deny": talk.deny,
        "change": partial(talk.change, text),
        "resume": talk.resume,
    }
    return _in_the_background(request, talk, replies[verdict])


def _in_the_background(
    request: Request, talk: Conversation, work: Callable[[], Conversation]
) -> Document:
    job = BackgroundJob(
        "Assistant", request.dataset.name, lambda: work().answer or "It waits for your approval."
    )
    return {"id": talk.id, "job": str(job.id)}


def charts(request: Request, id: str, turn: int, task: int) -> list[Chart]:
    """Of the step's samples, as they are now."""
    stored = Conversation(request.dataset, id).turns[turn]
    step = stored.tasks[task].step
    samples = PlanContext(stored.samples.load()).subject_of(step)
    made: list[Chart] = []
    if step.action == "tag_degradations" and (counts := statistics.current_severities(samples)):
        made = [severity_chart(counts)]
    elif step.action == "score_quality":
        made = judgement_histograms(samples)
    elif step.action == "restore":
        made = change_charts(report_on(Report(request.dataset), samples))
    elif step.action in _SHOW_CLASSES:
        made = overview_charts(describe(samples))[: None if step.action == "describe" else 1]
    return made


def found(request: Request, id: str, turn: int) -> list[Document]:
    if not (view := Conversation(request.dataset, id).turns[turn].found):
        raise AgenticVisionError("This request has found no samples to show.")
    return serialised(view.load())


def save_workflow(request: Request, id: str, turn: int, name: str) -> str:
    plan = Conversation(request.dataset, id).turns[turn].as_run()
    if "." in name:
        raise AgenticVisionError("Give the workflow a name, and not a file.")
    return workflows.save_workflow(plan, name.strip()).stem


def tools(_: Request) -> Document:
    can_edit = settings().role == "admin"
    servers = [
        each if can_edit else each.model_copy(update={"target": ""})
        for each in mcp_client.mcp_servers()
    ]
    saved = [{"name": each.name, "description": each.description} for each in workflows.workflows()]
    return {"servers": servers, "workflows": saved, "canEdit": can_edit}


def save_server(
    _: Request, name: str, target: str, variables: list[str], timeout: float, was: str | None = None
) -> None:
    mcp_client.add_mcp_server(name, target, variables, timeout)
    if was and was != name:
        mcp_client.remove_mcp_server(was)


def delete_server(_: Request, name: str) -> None:
    mcp_client.remove_mcp_server(name)


def delete_workflow(_: Request, name: str) -> None:
    workflows.delete_workflow(name)
