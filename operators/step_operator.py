"""One operator class, which serves every step."""

import logging
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.operators import types

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation import progress
from agenticvision.curation.outcomes import as_json, as_text
from agenticvision.curation.reports import Report
from agenticvision.curation.step import Step
from agenticvision.operators.forms import arguments_for, form_for

logger = logging.getLogger(__name__)


class StepOperator(foo.Operator):
    step: Step[..., Any]

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(
            name=self.step.name,
            label=f"AgenticVision: {self.step.label}",
            description=self.step.summary,
            dynamic=True,
            execute_as_generator=True,
            allow_delegated_execution=self.step.writes,
        )

    def resolve_input(self, ctx: foo.ExecutionContext) -> types.Property:
        return form_for(self.step, ctx)

    def execute(self, ctx: foo.ExecutionContext) -> Any:
        arguments = arguments_for(self.step, ctx)
        if _called_by_the_app(ctx):
            return self._stream(ctx, lambda: self.step(**arguments))
        if not ctx.delegated:
            return as_json(self.step(**arguments))
        with progress.listening(lambda share, label: ctx.set_progress(share, label)):
            return as_json(self.step(**arguments))

    def _stream(self, ctx: foo.ExecutionContext, work: Callable[[], Any]) -> Iterator[Any]:
        """Works in a thread of its own: FiftyOne stops a generator when the tab is closed."""
        updates: queue.SimpleQueue[tuple[float, str] | None] = queue.SimpleQueue()

        def work_aloud() -> Any:
            with progress.listening(lambda share, label: updates.put((share, label))):
                return work()

        thread = ThreadPoolExecutor(1)
        future = thread.submit(work_aloud)
        future.add_done_callback(lambda _: updates.put(None))
        thread.shutdown(wait=False)
        yield ctx.ops.set_progress(label="Starting…")
        for share, label in iter(updates.get, None):
            yield ctx.ops.set_progress(label=label, progress=share)
        try:
            outcome = future.result()
        except Exception as error:  # Raised here, it would only break the stream off in silence.
            if not isinstance(error, AgenticVisionError):
                logger.exception("%s failed", self.step.name)
            yield _show(ctx, types.Error, [str(error) or type(error).__name__])
            return
        yield _show(ctx, types.Notice, as_text(outcome).splitlines())
        if isinstance(outcome, fo.DatasetView):
            yield ctx.ops.set_view(outcome)
        elif isinstance(outcome, Report) and outcome.dataset.name != ctx.dataset_name:
            yield ctx.ops.open_dataset(outcome.dataset.name)
        elif self.step.writes:
            yield ctx.ops.reload_dataset()
        if (view := getattr(outcome, "view", None)) is not None:
            yield ctx.ops.set_view(view)


def operator_for(step: Step[..., Any]) -> type[StepOperator]:
    return type(f"{step.name}_operator", (StepOperator,), {"step": step})


def _called_by_the_app(ctx: foo.ExecutionContext) -> bool:
    """Only the App can take a stream; other callers would get None in place of the result."""
    return "operator_uri" in ctx.request_params and not ctx.delegated


def _show(ctx: foo.ExecutionContext, style: type[types.View], lines: list[str]) -> Any:
    outputs = types.Object()
    for number, line in enumerate(lines):
        outputs.view(f"line{number}", style(label=line))
    return ctx.ops.show_output(types.Property(outputs).to_json(), {})
