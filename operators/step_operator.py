"""One operator class, which serves every step."""

from collections.abc import Iterator
from typing import Any

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.operators import types

from agenticvision.core.identity import working_via
from agenticvision.curation.ingest.ingest import ingest
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.rendering import as_json
from agenticvision.engine.reports import Report
from agenticvision.engine.step import Step
from agenticvision.operators.forms import arguments_for, form_for
from agenticvision.operators.text import as_is
from agenticvision.storage.projects import use_project_of

_SECONDS_BETWEEN_UPDATES = 0.25


class StepOperator(foo.Operator):
    step: Step[..., Any]

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(
            name=self.step.name,
            label=f"AgenticVision: {self.step.label}",
            description=self.step.summary,
            dynamic=self.step is ingest,  # The only form that changes as it is filled in.
            execute_as_generator=True,
            allow_delegated_execution=self.step.effects.edits_dataset,
        )

    def resolve_input(self, ctx: foo.ExecutionContext) -> types.Property:
        return form_for(self.step, ctx)

    def execute(self, ctx: foo.ExecutionContext) -> Any:
        arguments = arguments_for(self.step, ctx)
        if not (ctx.delegated or "operator_uri" in ctx.request_params):
            # Only the App can take a stream; other callers would get None in place of the result.
            return as_json(self.step(**arguments))
        with working_via("the App"), use_project_of(ctx.dataset):
            job = BackgroundJob(self.step.label, ctx.dataset_name, lambda: self.step(**arguments))
        if not ctx.delegated:
            return self._stream(ctx, job)
        while not job.is_over(_SECONDS_BETWEEN_UPDATES):
            ctx.set_progress(job.share, job.text)
        outcome = as_json(job.future.result())
        ctx.set_progress(1, "Done")
        return outcome

    def _stream(self, ctx: foo.ExecutionContext, job: BackgroundJob[Any]) -> Iterator[Any]:
        """FiftyOne stops this generator when the tab is closed. The job goes on."""
        yield ctx.trigger("@agenticvision/plugin/watch_job", {"id": str(job.id)})
        while not job.is_over(_SECONDS_BETWEEN_UPDATES):
            yield ctx.ops.set_progress(label=job.text, progress=job.share or None)
        # Raised here, an error would only break the stream off in silence.
        failed = job.future.exception() is not None
        yield _show(ctx, types.Error if failed else types.Notice, job.text.splitlines())
        if failed:
            return
        if isinstance(outcome := job.future.result(), fo.DatasetView):
            yield ctx.ops.set_view(outcome)
        elif isinstance(outcome, Report) and outcome.dataset.name != ctx.dataset_name:
            yield ctx.ops.open_dataset(outcome.dataset.name)
        elif self.step.effects.edits_dataset:
            yield ctx.ops.reload_dataset()
        if isinstance(outcome, Report) and (view := outcome.to_show()) is not None:
            yield ctx.ops.set_view(view)


def operator_for(step: Step[..., Any]) -> type[StepOperator]:
    return type(f"{step.name}_operator", (StepOperator,), {"step": step})


def _show(ctx: foo.ExecutionContext, style: type[types.View], lines: list[str]) -> Any:
    outputs = types.Object()
    for number, line in enumerate(lines):
        outputs.view(f"line{number}", style(label=as_is(line)))
    return ctx.ops.show_output(types.Property(outputs).to_json(), {})
