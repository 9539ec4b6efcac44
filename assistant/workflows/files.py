"""Reads, saves and lists the YAML files of workflows."""

import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import Plan, PlanStep
from agenticvision.assistant.workflows.assumptions import without_assumptions
from agenticvision.assistant.workflows.gates import Gate
from agenticvision.core.access import allowed_path
from agenticvision.core.documents import parse_yaml
from agenticvision.core.errors import (
    AgenticVisionError,
    ConflictError,
    InvalidInputError,
    unknown_name,
)
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.problems import problem_in
from agenticvision.core.text import read_text
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project

_SUFFIXES = (".yaml", ".yml")
_NAME = r"\w[\w -]{0,59}"
_LARGEST_FILE_BYTES = 100_000


class Workflow(BaseModel):
    """A plan that is kept as a YAML file, and runs again with no planner and no questions.

    Attributes:
        format: The version of the file's format.
        name: The name of its file, without the suffix.
        description: What it is for. A saved plan has its request here.
        steps: The steps, in the order in which they run.
        gates: The limits that the samples must keep to afterwards.

    Example:
        plan = agv.Plan(steps=[agv.PlanStep(action="describe")])
        path = agv.save_workflow(plan, "overview")
        print(agv.Workflow.read(path).steps)
    """

    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT
    name: str = Field(default="", exclude=True)
    description: str = ""
    steps: list[PlanStep] = []
    gates: list[Gate] = []

    def __str__(self) -> str:
        summary = self.description or ", ".join(planned.action for planned in self.steps)
        return f"{self.name}: {summary}"

    def as_yaml(self) -> bytes:
        content = {"format": FORMAT} | self.model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(content, sort_keys=False, allow_unicode=True).encode()

    @classmethod
    def read(cls, path: Path) -> "Workflow":
        """Reads a workflow's file.

        Raises:
            InvalidInputError: If the file cannot be read, or is not a workflow.
        """
        content = _read_yaml(path)
        if isinstance(content, dict):
            content = {key: value for key, value in content.items() if value is not None}
            if isinstance(content.get("format"), int):
                require_readable(content["format"], str(path))

        try:
            workflow = cls.model_validate(content)
        except ValidationError as error:
            raise InvalidInputError(f"{path} is not a workflow ({problem_in(error)}).") from None
        return workflow.model_copy(update={"name": path.stem})


def save_workflow(plan: Plan, name: str | Path, gates: list[dict[str, Any]] | None = None) -> Path:
    """Saves a plan as a workflow, which `run_workflow` runs with no planner and no questions.

    A folder, file or version that the planner assumed is left out, and worked out on each run.

    Args:
        plan: The plan whose steps to save.
        name: A name in the project, or a path that ends in .yaml.
        gates: Limits that the samples must keep to after the steps. Each has a `figure`, and
            `at_least`, `at_most` or both.

    Returns:
        The path of the file.

    Raises:
        InvalidInputError: If the plan has no steps, or the name or a gate is not valid.
        ConflictError: If a different workflow has this name.

    Example:
        plan = agv.Plan(steps=[agv.PlanStep(action="remove_duplicates")])
        agv.save_workflow(plan, "delivery", gates=[{"figure": "leaks", "at_most": 0}])
    """
    kept = [planned for planned in plan.steps if not has_trait(planned.action, Trait.SAVES_PLAN)]
    if not kept:
        raise InvalidInputError("This plan has no steps to save.")
    steps = [without_assumptions(planned) for planned in kept]
    try:
        workflow = Workflow.model_validate(
            {"description": plan.request, "steps": steps, "gates": gates or []}
        )
    except ValidationError as error:
        raise InvalidInputError(f"Cannot save the workflow ({problem_in(error)}).") from None

    text = workflow.as_yaml()
    path = path_of(str(name))
    if path.exists() and path.read_bytes() != text:
        raise ConflictError(f"The workflow {name} exists; choose another name.")
    write_atomically(path, text)
    return path


def replace_workflow(workflow: Workflow, old_name: str | None) -> None:
    """Saves a workflow under its name, in place of the one that it was edited from, if any."""
    path = path_of(workflow.name)
    old_path = path_of(old_name) if old_name else None
    is_same_file = old_path is not None and path.exists() and path.samefile(old_path)
    if path.exists() and not is_same_file:
        raise ConflictError(f"The workflow {workflow.name} exists; choose another name.")

    write_atomically(path, workflow.as_yaml())
    if old_path and not is_same_file:
        old_path.unlink()


@step("List workflows", effects=Effect.NONE)
def workflows() -> list[Workflow]:
    """Lists the workflows that are saved in the project.

    Returns:
        The workflows, in the order of their names. One whose file cannot be read has no steps, and
        the error as its description.

    Example:
        for workflow in agv.workflows():
            print(workflow)
    """
    listed = []
    for path in sorted(current_project().workflows.glob("*.yaml")):
        try:
            listed.append(Workflow.read(path))
        except AgenticVisionError as error:  # One that is being edited must not stop the planner.
            listed.append(Workflow(name=path.stem, description=str(error)))
    return listed


def workflow_names() -> list[str]:
    return [workflow.name for workflow in workflows()]


def delete_workflow(name: str) -> None:
    """Deletes a workflow that is saved in the project.

    Args:
        name: The workflow's name.

    Raises:
        NotFoundError: If the project has no such workflow.

    Example:
        agv.save_workflow(agv.Plan(steps=[agv.PlanStep(action="describe")]), "draft")
        agv.delete_workflow("draft")
    """
    names = workflow_names()
    if name not in names:
        raise unknown_name("workflow", name, names)
    path_of(name).unlink()


def path_of(name: str) -> Path:
    """Returns the file for a workflow's name in the project, or for a path that ends in .yaml."""
    if name.lower().endswith(_SUFFIXES):
        return allowed_path(Path(name))
    if not re.fullmatch(_NAME, name):
        raise InvalidInputError(
            f"{name!r} cannot name a workflow; use letters, digits, spaces and dashes."
        )
    return current_project().workflows / f"{name}.yaml"


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last of a repeated key, which would drop steps or gates without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]

        seen = set()
        for key in keys:
            if key.value in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value}.")
            seen.add(key.value)
        return node


def _read_yaml(path: Path) -> object:
    try:
        if path.stat().st_size > _LARGEST_FILE_BYTES:
            raise InvalidInputError(f"{path} is too large to be a workflow.")
        return parse_yaml(read_text(path), _UniqueKeyLoader)
    # PyYAML raises a ValueError for a date such as 2024-13-01.
    except (OSError, yaml.YAMLError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"Cannot read {path}: {problem_in(error)}.") from None
