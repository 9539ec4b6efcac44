"""The steps that a plan can hold, and what follows from their declarations."""

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.execution.checks import check_steps
from agenticvision.assistant.execution.context import offered_steps
from agenticvision.assistant.phrasebook import entry_of
from agenticvision.assistant.plans import Params, PlanStep
from agenticvision.assistant.workflows.run import run_workflow
from agenticvision.assistant.workflows.saving import save_as_workflow
from agenticvision.engine.effects import Effect
from agenticvision.engine.registry import AnyStep


def actions() -> dict[str, AnyStep]:
    """Returns the steps that a plan can hold, by name."""
    return offered_steps(run_workflow, save_as_workflow)


def action_of(step: PlanStep) -> AnyStep:
    """Returns the declared step that a step of a checked plan names."""
    return actions()[step.action]


def check(steps: list[PlanStep], samples: SampleCollection | None) -> None:
    """Raises the error of the first step that does not fit its parameters or the samples."""
    check_steps(steps, samples, actions())


def arguments_of(step: PlanStep) -> Params:
    """Returns a step's arguments as it will get them: converted, and with their defaults."""
    return dict(action_of(step).check(step.params))


def effects_of(step: PlanStep) -> Effect:
    """Returns the effects that a step has with its arguments. They alone decide on approval."""
    return action_of(step).effects_of(arguments_of(step))


def has_parameter(step: PlanStep, name: str) -> bool:
    return name in action_of(step).model.model_fields


def step_before(step: PlanStep) -> PlanStep | None:
    """Returns the step that shows what this one will work on, if the phrasebook names one."""
    declared = entry_of(step.action).preceded_by
    if declared is None:
        return None

    earlier = PlanStep(action=declared.action, why=declared.why)
    earlier.params = {
        name: value for name, value in step.params.items() if has_parameter(earlier, name)
    }
    return earlier
