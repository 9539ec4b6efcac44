"""One operator class, which serves every step."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.operators import types

from agenticvision.core.access import distrust_samples
from agenticvision.core.grants import team_folders
from agenticvision.core.identity import working_via
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.registry import AnyStep
from agenticvision.engine.rendering import as_json
from agenticvision.engine.reports import Report
from agenticvision.operators.forms import arguments_for, form_for, has_preview
from agenticvision.operators.text import escape_markdown
from agenticvision.storage.projects import use_project_of

_SECONDS_BETWEEN_UPDATES = 0.25


class StepOperator(foo.Operator):
    step: AnyStep

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(
            name=self.step.name,
            label=f"AgenticVision: {self.step.label}",
            description=self.step.summary,
            dynamic=has_preview(self.step),
            execute_as_generator=True,
            allow_delegated_execution=self.step.effects.edits_dataset,
        )

    def resolve_input(self, ctx: foo.ExecutionContext) -> types.Property:
        return form_for(self.step, ctx)

    def execute(self, ctx: foo.ExecutionContext) -> Any:
        if ctx.delegated:
            return self._run_in_worker(ctx)
        if "operator_uri" in ctx.request_params:
            return self._stream(ctx, self._start_job(ctx))
        # Only the App can take a stream. Other callers would get None in place of the result.
        return as_json(self.step(**arguments_for(self.step, ctx)))

    def _start_job(self, ctx: foo.ExecutionContext) -> BackgroundJob[Any]:
        work = partial(self.step, **arguments_for(self.step, ctx))
        with working_via("the App"), use_project_of(ctx.dataset):
            return BackgroundJob(self.step.label, ctx.dataset_name, work)

    def _run_in_worker(self, ctx: foo.ExecutionContext) -> dict[str, Any]:
        if team_folders():  # It works for a team's App, whose members can edit the paths.
            distrust_samples()

        job = self._start_job(ctx)
        while not job.is_over(_SECONDS_BETWEEN_UPDATES):
            ctx.set_progress(job.share, job.text)
        result = as_json(job.future.result())
        ctx.set_progress(1, "Done")
        return result

    def _stream(self, ctx: foo.ExecutionContext, job: BackgroundJob[Any]) -> Iterator[Any]:
        """FiftyOne stops this generator when the tab is closed. The job goes on."""
        yield ctx.trigger("@agenticvision/plugin/watch_job", {"id": job.id})
        while not job.is_over(_SECONDS_BETWEEN_UPDATES):
            yield ctx.ops.set_progress(label=job.text, progress=job.share or None)

        # Raised here, an error would only break the stream off in silence.
        if job.future.exception():
            yield _show_text(ctx, types.Error, job.text)
        else:
            yield from self._show_outcome(ctx, job)

    def _show_outcome(self, ctx: foo.ExecutionContext, job: BackgroundJob[Any]) -> Iterator[Any]:
        yield _show_text(ctx, types.Notice, job.text)
        yield from self._update_grid(ctx, job.future.result())

    def _update_grid(self, ctx: foo.ExecutionContext, outcome: object) -> Iterator[Any]:
        if isinstance(outcome, fo.DatasetView):
            yield ctx.ops.set_view(outcome)
        elif isinstance(outcome, Report) and outcome.dataset.name != ctx.dataset_name:
            yield ctx.ops.open_dataset(outcome.dataset.name)
        elif self.step.effects.edits_dataset:
            yield ctx.ops.reload_dataset()

        view = outcome.to_show() if isinstance(outcome, Report) else None
        if view is not None:
            yield ctx.ops.set_view(view)


def operator_for(step: AnyStep) -> type[StepOperator]:
    return type(f"{step.name}_operator", (StepOperator,), {"step": step})


def _show_text(ctx: foo.ExecutionContext, style: type[types.View], text: str) -> Any:
    outputs = types.Object()
    for number, line in enumerate(text.splitlines()):
        outputs.view(f"line{number}", style(label=escape_markdown(line)))
    return ctx.ops.show_output(types.Property(outputs).to_json(), {})
