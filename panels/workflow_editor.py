"""The dialog in which a workflow is edited."""

from dataclasses import dataclass
from typing import Any

import fiftyone as fo
from pydantic import BaseModel, TypeAdapter, ValidationError

from agenticvision.assistant.actions import actions
from agenticvision.assistant.phrasebook import entry_of
from agenticvision.assistant.planning.builtin.scopes import parse
from agenticvision.assistant.plans import Params, PlanStep, Scope
from agenticvision.assistant.workflows.files import Workflow, path_of, replace_workflow
from agenticvision.assistant.workflows.gates import FIGURES, Figure, Gate
from agenticvision.assistant.workflows.run import check_workflow
from agenticvision.core.errors import AgenticVisionError, InvalidInputError, unknown_name
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.registry import AnyStep
from agenticvision.panels.request import Request
from agenticvision.storage.sample_state import fingerprint


class DraftStep(BaseModel):
    """A step as the dialog holds it. A value whose text is untouched is saved exactly as it was.

    Attributes:
        saved: The step as the file has it. None for one that was added.
        texts: Its values as they are typed, with a line for each member of a list.
        selection: Its selection in words. It is empty for all samples.
    """

    action: str
    saved: PlanStep | None = None
    texts: dict[str, str] = {}
    selection: str = ""


class DraftGate(BaseModel):
    figure: Figure
    at_least: str = ""
    at_most: str = ""


class Draft(BaseModel):
    """A workflow as the dialog holds it.

    Attributes:
        opened_as: The name under which it is saved. None for a new one.
        revision: Tells whether somebody else has saved it since.
    """

    name: str = ""
    description: str = ""
    steps: list[DraftStep] = []
    gates: list[DraftGate] = []
    opened_as: str | None = None
    revision: str = ""


@dataclass(frozen=True)
class Input:
    name: str
    label: str
    description: str
    choices: tuple[str, ...]
    default: str
    is_list: bool


@dataclass(frozen=True)
class OfferedStep:
    name: str
    label: str
    takes_selection: bool
    inputs: list[Input]


@dataclass(frozen=True)
class Editor:
    draft: Draft
    steps: list[OfferedStep]
    figures: dict[Figure, str]


def editor(_: Request, name: str | None) -> Editor:
    """Opens a saved workflow, or an empty one."""
    draft = Draft() if name is None else _draft_of(_read(name))
    return Editor(draft, [_offered(action) for action in actions().values()], FIGURES)


def save(request: Request, draft: dict[str, Any]) -> str:
    """Checks all of a draft before it writes any of it, and returns the workflow's name."""
    edited = Draft.model_validate(draft)
    if not (edited.steps or edited.gates):
        raise InvalidInputError("Add a step or a gate first.")
    if edited.opened_as and _revision_of(_read(edited.opened_as)) != edited.revision:
        if edited.name.strip() == edited.opened_as:
            raise InvalidInputError(
                "Somebody has changed this workflow since you opened it. Give yours another name."
            )
        edited.opened_as = None  # Theirs stays.

    workflow = Workflow(
        name=edited.name.strip(),
        description=edited.description.strip(),
        steps=[_step_of(*numbered, request.dataset) for numbered in enumerate(edited.steps, 1)],
        gates=[_gate_of(*numbered) for numbered in enumerate(edited.gates, 1)],
    )
    _require_name(workflow.name)
    replace_workflow(workflow, edited.opened_as)
    return workflow.name


def _require_name(name: str) -> None:
    if not name or "." in name:
        raise InvalidInputError("Name the workflow, with letters, digits, spaces and dashes.")


def _read(name: str) -> Workflow:
    _require_name(name)
    return Workflow.read(path_of(name))


def _revision_of(workflow: Workflow) -> str:
    return fingerprint(workflow.as_yaml().decode())


def _draft_of(workflow: Workflow) -> Draft:
    steps = [
        DraftStep(
            action=step.action,
            saved=step,
            texts={name: _as_text(value) for name, value in step.params.items()},
            selection=str(step.where or ""),
        )
        for step in workflow.steps
    ]
    gates = [
        DraftGate(
            figure=gate.figure, at_least=_as_text(gate.at_least), at_most=_as_text(gate.at_most)
        )
        for gate in workflow.gates
    ]
    return Draft(
        name=workflow.name,
        description=workflow.description,
        steps=steps,
        gates=gates,
        opened_as=workflow.name,
        revision=_revision_of(workflow),
    )


def _offered(action: AnyStep) -> OfferedStep:
    inputs = [
        Input(
            name=parameter.name,
            label=parameter.label,
            description=parameter.description,
            choices=("yes", "no") if parameter.type is bool else parameter.choices,
            default=_default_of(action, parameter),
            is_list=parameter.many,
        )
        for parameter in action.parameters
    ]
    return OfferedStep(action.name, action.label, action.subject == "samples", inputs)


def _default_of(action: AnyStep, parameter: Parameter) -> str:
    if parameter.name == entry_of(action.name).new_folder:
        return "A new one on each run"
    return _as_text(parameter.default)


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "\n".join(map(_member_as_text, value))
    if isinstance(value, dict):
        return "\n".join(f"{name}={_pair_value(item)}" for name, item in value.items())
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _member_as_text(member: Any) -> str:
    """An operation is written as it can be typed: Rotate(limit=10)."""
    if not (isinstance(member, dict) and "name" in member):
        return str(member)
    values = ", ".join(f"{name}={value!r}" for name, value in member.get("params", {}).items())
    return f"{member['name']}({values})" if values else str(member["name"])


def _pair_value(value: Any) -> str:
    """A class that is split has its new names between bars."""
    if isinstance(value, dict):
        value = [f"{name}: {meaning}" if meaning else name for name, meaning in value.items()]
    return "|".join(map(str, value)) if isinstance(value, list) else _as_text(value)


def _step_of(number: int, draft: DraftStep, dataset: fo.Dataset) -> PlanStep:
    action = actions().get(draft.action)
    try:
        if action is None:
            raise unknown_name("step", draft.action, actions())
        step = PlanStep(
            action=draft.action, params=_params_of(action, draft), where=_scope_of(draft, dataset)
        )
        check_workflow(Workflow(steps=[step]), None)
    except AgenticVisionError as error:
        label = f", {action.label}" if action else ""
        raise InvalidInputError(f"Step {number}{label}: {error}") from error
    return step


def _params_of(action: AnyStep, draft: DraftStep) -> Params:
    saved = draft.saved.params if draft.saved else {}
    params = {}
    for parameter in action.parameters:
        text = draft.texts.get(parameter.name, "")
        if parameter.name in saved and text == _as_text(saved[parameter.name]):
            params[parameter.name] = saved[parameter.name]
        elif text.strip():
            params[parameter.name] = _value_of(action, parameter, text.strip())
    return params


def _value_of(action: AnyStep, parameter: Parameter, text: str) -> Any:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    value = parameter.gather(lines) if parameter.many else text
    action.check({parameter.name: value}, partly=True)
    if parameter.many or parameter.type not in (bool, int, float):
        return value
    return TypeAdapter(parameter.type).validate_python(value)


def _scope_of(draft: DraftStep, dataset: fo.Dataset) -> Scope | None:
    saved = draft.saved.where if draft.saved else None
    if draft.selection == str(saved or ""):
        return saved
    if not draft.selection.strip():
        return None

    scope = parse(draft.selection, dataset)
    if scope.is_everything:
        raise InvalidInputError(f"I cannot tell which samples “{draft.selection}” are.")
    return scope


def _gate_of(number: int, draft: DraftGate) -> Gate:
    given = {name: text for name, text in draft if text.strip()}
    try:
        gate = Gate.model_validate(given)
    except ValidationError:
        raise InvalidInputError(
            f"Gate {number}: give a number as its lowest value, its highest, or both."
        ) from None

    if gate.at_least is not None and gate.at_most is not None and gate.at_least > gate.at_most:
        raise InvalidInputError(f"Gate {number}: nothing can be {gate.limits}.")
    return gate
