"""Runs a workflow."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.assistant.execution.checks import check_steps
from agenticvision.assistant.execution.context import PlanContext, offered_steps
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import PlanStep
from agenticvision.assistant.workflows.assumptions import with_assumptions, with_free_folder
from agenticvision.assistant.workflows.files import Workflow, path_of, workflow_names
from agenticvision.assistant.workflows.gates import Verdict
from agenticvision.assistant.workflows.repeating import EarlierRuns, without_renamed_classes
from agenticvision.assistant.workflows.resuming import WorkflowProgress
from agenticvision.core.errors import (
    AgenticVisionError,
    InvalidInputError,
    NotFoundError,
    unknown_name,
)
from agenticvision.curation.checking.check import CheckReport
from agenticvision.engine.edit import Edit, editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.registry import AnyStep
from agenticvision.engine.rendering import as_text
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.views import count_samples, has_samples

# A workflow holds the dataset's lock throughout, and its gates may rate every image.
_OWN_EFFECTS = Effect.READS_WHOLE_STATE | Effect.ADDS_RESULTS | Effect.TAKES_TIME
_ANY_EFFECT = ~Effect.NONE
# The other steps run again after a stop, since later ones may work on what they find.
_NOT_REPEATED = Effect.CHANGES_DATA | Effect.WRITES_FILES
_NEED_A_FIT_SET = ("export", "train")

_running_workflows: ContextVar[tuple[Path, ...]] = ContextVar("workflows", default=())


@dataclass
class WorkflowReport(Report):
    """What a workflow did, and whether the samples passed its gates.

    Attributes:
        results: What each step said, in order.
        gates: Each gate with the `value` that was measured, and whether it `passed`.
        failed_steps: The names of the steps whose work failed on every sample, and `check` if it
            found problems.

    Example:
        plan = agv.Plan(steps=[agv.PlanStep(action="describe")])
        agv.save_workflow(plan, "not empty", gates=[{"figure": "samples", "at_least": 1}])
        report = agv.run_workflow(dataset, "not empty")
        print(report.passed, report.gates[0].value)
    """

    results: list[str] = field(default_factory=list)
    gates: list[Verdict] = field(default_factory=list)
    failed_steps: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        """False if a gate or a step failed. The command then exits with 2."""
        return not self.failed_steps and all(verdict.passed for verdict in self.gates)

    def summary(self) -> list[str]:
        failures = [f"FAILED: the step {name} did not pass." for name in self.failed_steps]
        return [*self.results, *failures, *map(str, self.gates)] or ["The workflow is empty."]

    def add_outcome(self, action: str, outcome: object) -> None:
        """Adds what one of the workflow's steps returned."""
        self.results.append(f"{action}: {as_text(outcome)}")
        if not isinstance(outcome, Report):
            return

        if outcome.dataset is self.dataset:
            self.saved_version = self.saved_version or outcome.saved_version
        if isinstance(outcome, WorkflowReport):
            self.gates += outcome.gates
            self.failed_steps += outcome.failed_steps
        elif not outcome.passed:
            self.failed_steps.append(action)


def _effects_of_step(action: AnyStep, planned: PlanStep) -> Effect:
    return action.effects_of(dict(action.check(with_assumptions(planned, None).params)))


def _effects_of_workflow(arguments: Mapping[str, Any]) -> Effect:
    """A workflow has the effects of its steps. One that cannot be read may have any."""
    actions = offered_steps(run_workflow)
    effects = _OWN_EFFECTS
    try:
        with _opened(str(arguments.get("workflow", ""))) as workflow:
            check_workflow(workflow, None)
            for planned in workflow.steps:
                effects |= _effects_of_step(actions[planned.action], planned)
    except AgenticVisionError:
        return _ANY_EFFECT
    return effects


@step(
    "Run a workflow",
    effects=_ANY_EFFECT,
    effects_for=_effects_of_workflow,
    opens_edit=True,
    footage=Footage.ANY,
)
def run_workflow(
    samples: SampleCollection,
    workflow: Annotated[str | Path, Field(description="A saved workflow's name, or a YAML file")],
) -> WorkflowReport:
    """Runs a saved plan, with no planner and no questions, and then checks its gates.

    All of its steps are checked before the first one runs. Other steps on the dataset wait until
    it has finished. If it is stopped or fails a gate, the next run renames no label twice. A
    `check` that does not pass holds back the exports and training that follow it. An export that
    names no folder goes to a new one on each run, and one whose folder holds an earlier export to a
    numbered one beside it.

    Args:
        samples: The dataset or view to work on.

    Returns:
        What each step said, and each gate's verdict. A gate that fails raises no error: it makes
        the report's `passed` false.

    Raises:
        NotFoundError: If there is no such workflow, or it names something that does not exist.
        InvalidInputError: If the file is not a workflow, or a step's arguments are not valid.

    Example:
        plan = agv.Plan(steps=[agv.PlanStep(action="find_duplicates")])
        agv.save_workflow(plan, "weekly", gates=[{"figure": "leaks", "at_most": 0}])
        print(agv.run_workflow(dataset, "weekly").passed)
    """
    context = PlanContext(samples)
    report = WorkflowReport(dataset_of(samples))

    # The edit only holds the workflow's own record. Each step opens one for its changes.
    with _opened(str(workflow)) as loaded, editing(samples, shared=True) as edit:
        _run_steps(loaded, context, edit, report)
        report.gates += [gate.judge(context.samples) for gate in loaded.gates]

        earlier = EarlierRuns.on(samples)
        earlier.note_verdict(loaded.steps, samples, report.passed)
        earlier.save(edit)

    report.processed = count_samples(context.samples)
    if dataset_of(context.samples) is not report.dataset:
        report.dataset = dataset_of(context.samples)
        report.saved_version = None
    return report


def require_workflow(name: str) -> None:
    """Raises what `run_workflow` would, for a workflow that is unknown or not valid."""
    with _opened(name) as workflow:
        check_workflow(workflow, None)


def check_workflow(workflow: Workflow, samples: SampleCollection | None) -> None:
    """Checks the steps against their parameters, and against the samples if any are given.

    A step that has run on these samples before may have removed the class or tag that it names.
    """
    actions = offered_steps(run_workflow)
    check_steps([with_assumptions(planned, None) for planned in workflow.steps], None, actions)
    if samples is None:
        return

    earlier = EarlierRuns.on(samples)
    for planned in workflow.steps:
        has_finished = earlier.has_finished(planned)
        due = without_renamed_classes(with_assumptions(planned, samples), samples, has_finished)
        with suppress(*([NotFoundError] if has_finished else [])):
            check_steps([due] if due else [], samples, actions)
        if has_trait(planned.action, Trait.SUPPLIES_DATA):
            return  # What follows works on data that is not there yet.


def _run_steps(
    workflow: Workflow, context: PlanContext, edit: Edit, report: WorkflowReport
) -> None:
    actions = offered_steps(run_workflow)
    progress = WorkflowProgress(edit, workflow.steps)
    check_workflow(workflow, None if progress.resume_at else context.samples)

    is_fit = True
    for place, planned in enumerate(workflow.steps):
        action = actions[planned.action]
        effects = _effects_of_step(action, planned)
        if place < progress.resume_at and effects & _NOT_REPEATED:
            report.add_outcome(planned.action, "It had finished before the workflow stopped.")
            continue
        if planned.action in _NEED_A_FIT_SET and not is_fit:
            report.add_outcome(planned.action, "It was not run, since the check did not pass.")
            continue
        if Effect.CHANGES_DATA in effects:
            progress.note_start_of(place)

        outcome = _carry_out(action, planned, context)
        report.add_outcome(planned.action, outcome)
        if isinstance(outcome, CheckReport):
            is_fit = outcome.passed
        if Effect.CHANGES_DATA in effects and isinstance(outcome, Report) and outcome.saved_version:
            earlier = EarlierRuns.on(edit.dataset)
            earlier.note_finished(planned)
            earlier.save(edit)


def _carry_out(action: AnyStep, planned: PlanStep, context: PlanContext) -> object:
    earlier = EarlierRuns.on(context.samples)
    completed = with_free_folder(with_assumptions(planned, context.samples))
    due = without_renamed_classes(completed, context.samples, earlier.has_finished(planned))
    if due is None:
        return "Its classes have been renamed already."

    not_renamed = earlier.still_to_rename(planned, context.samples)
    if not_renamed is context.samples:
        return context.carry_out(action, due)
    if not has_samples(not_renamed):
        return "It had finished in the run that did not pass."
    return PlanContext(not_renamed, context.found).carry_out(action, due)


@contextmanager
def _opened(name: str) -> Iterator[Workflow]:
    """Reads a workflow, and refuses to open it again from within."""
    path = path_of(name)
    if not path.exists():
        raise unknown_name("workflow", name, workflow_names())
    if path in _running_workflows.get():
        raise InvalidInputError(f"The workflow {name} calls itself.")

    token = _running_workflows.set((*_running_workflows.get(), path))
    try:
        yield Workflow.read(path)
    finally:
        _running_workflows.reset(token)
