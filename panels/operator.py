"""The one operator through which the panels call the server."""

from collections.abc import Callable
from typing import Any

import fiftyone.operators as foo
from pydantic_core import to_json

from agenticvision.core.errors import as_sentence, unknown_name
from agenticvision.core.identity import working_via
from agenticvision.panels import (
    assistant,
    assistant_tools,
    cameras,
    compare,
    fitness,
    header,
    home,
    labels,
    overview,
    projects,
    quality,
    restoration,
    review,
    search,
    steps,
    teaching,
    timeline,
    tracks,
    upload,
    versions,
    workflow_editor,
)
from agenticvision.panels.request import Request
from agenticvision.storage.projects import use_project_of

PanelFunction = Callable[..., object]
"""Takes the `Request`, and then the call's arguments by name."""

_FUNCTIONS: tuple[PanelFunction, ...] = (
    assistant.charts,
    assistant.found,
    assistant.reply,
    assistant.save_workflow,
    assistant.say,
    assistant.state,
    assistant.subject,
    assistant_tools.delete_server,
    assistant_tools.delete_workflow,
    assistant_tools.save_server,
    assistant_tools.tools,
    cameras.day,
    cameras.set_region,
    compare.comparison,
    compare.judge,
    fitness.has_changed,
    fitness.verdict,
    header.account,
    header.cancel,
    header.status,
    header.steps,
    home.contents,
    home.ensure_dataset,
    home.workspace,
    labels.apply,
    labels.class_names,
    labels.propose,
    overview.figures,
    overview.stages,
    projects.back_up,
    projects.delete,
    projects.join,
    projects.save,
    quality.breakdown,
    quality.degradations,
    quality.metric,
    quality.past_threshold,
    quality.tag_past_threshold,
    quality.threshold_pick,
    restoration.distributions,
    restoration.figures,
    review.accept,
    review.judge,
    review.queue,
    search.choices,
    search.find_hits,
    search.save_view,
    search.shown_hits,
    search.tag,
    steps.card,
    steps.folder,
    steps.form,
    steps.opening,
    steps.start,
    teaching.accept_all,
    teaching.again,
    teaching.batch,
    teaching.finish,
    teaching.judge,
    teaching.rename,
    teaching.take_for_editing,
    timeline.clips,
    timeline.of_video,
    timeline.stretches,
    tracks.accept,
    tracks.carry,
    tracks.judge,
    tracks.sheet,
    tracks.strips,
    tracks.undo,
    upload.add,
    upload.is_added,
    upload.preview,
    upload.receive,
    versions.difference,
    versions.history,
    versions.restore,
    versions.save,
    workflow_editor.editor,
    workflow_editor.save,
)


def _call_name(function: PanelFunction) -> str:
    """Returns the name by which the browser calls it, such as "review.judge"."""
    module_name = function.__module__.rpartition(".")[2]
    return f"{module_name}.{function.__name__}"


CALLS = {_call_name(function): function for function in _FUNCTIONS}


class PanelCall(foo.Operator):
    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name="panel_call", unlisted=True)

    def execute(self, ctx: foo.ExecutionContext) -> dict[str, Any]:
        try:
            return {"answer": _answer(ctx)}
        except Exception as error:
            return {"problem": as_sentence(error)}


def _answer(ctx: foo.ExecutionContext) -> str:
    name = ctx.params["call"]
    if name not in CALLS:
        raise unknown_name("call", name, CALLS)

    with working_via("the App"), use_project_of(ctx.dataset):
        answer = CALLS[name](Request(ctx), **ctx.params.get("arguments", {}))
    # As text, or FiftyOne would walk through it all and rewrite whatever looks like BSON.
    return to_json(answer, inf_nan_mode="null", fallback=str).decode()
