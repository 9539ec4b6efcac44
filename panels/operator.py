"""The one operator through which the panels call the server."""

from collections.abc import Callable
from typing import Any

import fiftyone.operators as foo
from pydantic_core import to_json

from agenticvision.core.errors import as_sentence, unknown_name
from agenticvision.core.identity import working_via
from agenticvision.panels import (
    assistant,
    compare,
    header,
    labels,
    overview,
    projects,
    quality,
    restoration,
    review,
    search,
    upload,
    versions,
)
from agenticvision.panels.request import Request
from agenticvision.storage.projects import use_project_of

_FUNCTIONS: tuple[Callable[..., object], ...] = (
    overview.figures,
    quality.degradations, quality.metric, quality.breakdown, quality.past_threshold,
    restoration.figures, restoration.distributions,
    compare.comparison, compare.judge,
    search.has_index, search.find_hits, search.save_view, search.tag,
    labels.class_names, labels.propose, labels.apply,
    review.queue, review.judge, review.accept,
    versions.history, versions.difference, versions.save, versions.restore,
    assistant.state, assistant.say, assistant.reply, assistant.charts, assistant.found,
    assistant.tools, assistant.save_server, assistant.delete_server,
    assistant.save_workflow, assistant.delete_workflow,
    projects.cards, projects.save, projects.join, projects.delete,
    upload.receive,
    header.account, header.steps, header.recent_jobs, header.cancel,
)  # fmt: skip
CALLS = {f"{each.__module__.rpartition('.')[2]}.{each.__name__}": each for each in _FUNCTIONS}


class PanelCall(foo.Operator):
    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name="panel_call", unlisted=True)

    def execute(self, ctx: foo.ExecutionContext) -> dict[str, Any]:
        try:
            if (name := ctx.params["call"]) not in CALLS:
                raise unknown_name("call", name, CALLS)
            with working_via("the App"), use_project_of(ctx.dataset):
                answer = CALLS[name](Request(ctx), **ctx.params.get("arguments", {}))
            # As text, or FiftyOne would walk through it all, and rewrite what looks like BSON.
            return {"answer": to_json(answer, inf_nan_mode="null", fallback=str).decode()}
        except Exception as error:
            return {"problem": as_sentence(error)}
