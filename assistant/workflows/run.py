"""Runs a workflow."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.assistant.execution.context import PlanContext, check_steps, offered_steps
from agenticvision.assistant.workflows.files import Workflow, path_of, workflows
from agenticvision.assistant.workflows.gates import Verdict
from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.engine.effects import Effect
from agenticvision.engine.rendering import as_text
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of

_running: ContextVar[tuple[Path, ...]] = ContextVar("running", default=())


@dataclass
class WorkflowReport(Report):
    """`results` has what each step said."""

    results: list[str] = field(default_factory=list)
    gates: list[Verdict] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.gates)

    def summary(self) -> list[str]:
        return [*self.results, *map(str, self.gates)] or ["The workflow is empty."]


@step(
    "Run a workflow",
    effects=Effect.READS_WHOLE_STATE
    | Effect.CHANGES_DATA
    | Effect.WRITES_FILES
    | Effect.TAKES_TIME,
    opens_edit=True,
)
def run_workflow(
    samples: SampleCollection,
    workflow: Annotated[str | Path, Field(description="A saved workflow's name, or a YAML file")],
) -> WorkflowReport:
    """Runs a saved plan, with no planner and no questions, and then checks its gates."""
    if not (path := path_of(str(workflow))).exists():
        raise unknown_name("workflow", str(workflow), [each.name for each in workflows()])
    if path in _running.get():
        raise AgenticVisionError(f"The workflow {workflow} calls itself.")
    loaded, bench, report = (
        Workflow.read(path),
        PlanContext(samples),
        WorkflowReport(dataset_of(samples)),
    )
    actions = offered_steps(run_workflow)
    check_steps(loaded.steps, samples, actions)
    token = _running.set((*_running.get(), path))
    try:
        for each in loaded.steps:
            outcome = bench.carry_out(actions[each.action], each)
            report.results.append(f"{each.action}: {as_text(outcome)}")
            report.gates += outcome.gates if isinstance(outcome, WorkflowReport) else []
    finally:
        _running.reset(token)
    report.gates += [gate.judge(bench.samples) for gate in loaded.gates]
    report.dataset, report.processed = dataset_of(bench.samples), len(bench.samples)
    return report
