"""One operator class, which serves every step: for programs, and for workers.

The App draws a step's form itself, and starts its job through `panels/steps.py`.
"""

from functools import partial
from typing import Any

import fiftyone.operators as foo
from fiftyone.core.collections import SampleCollection
from fiftyone.operators import types

from agenticvision.core.access import distrust_samples
from agenticvision.core.grants import team_folders
from agenticvision.core.identity import working_via
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.registry import AnyStep
from agenticvision.engine.rendering import as_json
from agenticvision.operators.forms import arguments_for, form_for
from agenticvision.operators.running import TARGET_MARK, run_on_target
from agenticvision.storage.projects import use_project_of
from agenticvision.storage.schedule import scheduled_job_id

_SECONDS_BETWEEN_UPDATES = 0.25


class StepOperator(foo.Operator):
    step: AnyStep

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(
            name=self.step.name,
            label=f"AgenticVision: {self.step.label}",
            description=self.step.summary,
            allow_delegated_execution=self.step.effects.edits_dataset,
        )

    def resolve_input(self, ctx: foo.ExecutionContext) -> types.Property:
        form = form_for(self.step, ctx.params, ctx.dataset, samples=None)
        if self.step.subject == "samples":
            form.view_target(ctx, allow_selected_labels=False, action_description="Work on")
        return types.Property(form, view=types.View(label=self.step.label))

    def resolve_run_name(self, ctx: foo.ExecutionContext) -> str:
        return self.step.label

    def execute(self, ctx: foo.ExecutionContext) -> dict[str, Any]:
        arguments = arguments_for(self.step, ctx.params, ctx.dataset, self._samples(ctx))
        if ctx.delegated:
            return self._run_in_worker(ctx, arguments)
        return as_json(self.step(**arguments))

    def _samples(self, ctx: foo.ExecutionContext) -> SampleCollection | None:
        return ctx.target_view() if self.step.subject == "samples" else None

    def _run_in_worker(
        self, ctx: foo.ExecutionContext, arguments: dict[str, Any]
    ) -> dict[str, Any]:
        if team_folders():  # It works for a team's App, whose members can edit the paths.
            distrust_samples()

        work = partial(run_on_target, self.step, arguments, ctx.params.get(TARGET_MARK))
        with working_via("the App"), use_project_of(ctx.dataset):
            job = BackgroundJob(self.step.label, ctx.dataset_name, work, scheduled_job_id(ctx))
        while not job.is_over(_SECONDS_BETWEEN_UPDATES):
            ctx.set_progress(job.share, job.text)

        result = as_json(job.future.result())
        ctx.set_progress(1, "Done")
        return result


def operator_for(step: AnyStep) -> type[StepOperator]:
    return type(f"{step.name}_operator", (StepOperator,), {"step": step})
