"""Plans as YAML files, which run again with no planner."""

import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agenticvision.assistant.plans import Plan, PlanStep
from agenticvision.assistant.workflows.gates import Gate
from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.records import problem_in
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project

_SUFFIXES = (".yaml", ".yml")
_LARGEST_FILE = 100_000


class _Loader(yaml.SafeLoader):
    """PyYAML keeps the last of a repeated key, which would drop steps or gates without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value}.")
            seen.add(key.value)
        return node


class Workflow(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT
    name: str = Field(default="", exclude=True)
    description: str = ""
    steps: list[PlanStep] = []
    gates: list[Gate] = []

    def __str__(self) -> str:
        return f"{self.name}: {self.description or ', '.join(each.action for each in self.steps)}"

    @classmethod
    def read(cls, path: Path) -> "Workflow":
        try:
            if path.stat().st_size > _LARGEST_FILE:
                raise AgenticVisionError(f"{path} is too large to be a workflow.")
            content = yaml.load(path.read_bytes(), _Loader)
            if isinstance(content, dict):
                content = {key: value for key, value in content.items() if value is not None}
                if isinstance(content.get("format"), int):
                    require_readable(content["format"], str(path))
            workflow = cls.model_validate(content)
        except ValidationError as error:
            raise AgenticVisionError(f"{path} is not a workflow ({problem_in(error)}).") from None
        except (OSError, yaml.YAMLError, ValueError, RecursionError) as error:  # As for 2024-13-01.
            raise AgenticVisionError(
                f"Cannot read {path}: {' '.join(str(error).split())}"
            ) from None
        return workflow.model_copy(update={"name": path.stem})


def save_workflow(plan: Plan, name: str | Path, gates: list[dict[str, Any]] | None = None) -> Path:
    """Saves a plan in the project, or to a path that ends in .yaml. It replaces no other file."""
    if not plan.steps:
        raise AgenticVisionError("This plan has no steps to save.")
    steps = [each.model_copy(update={"why": ""}) for each in plan.steps]
    try:
        workflow = Workflow.model_validate(
            {"description": plan.request, "steps": steps, "gates": gates or []}
        )
    except ValidationError as error:
        raise AgenticVisionError(f"Cannot save the workflow ({problem_in(error)}).") from None
    content = {"format": FORMAT} | workflow.model_dump(mode="json", exclude_defaults=True)
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True).encode()
    if (path := path_of(str(name))).exists() and path.read_bytes() != text:
        raise AgenticVisionError(f"The workflow {name} exists; choose another name.")
    write_atomically(path, text)
    return path


@step("List workflows", effects=Effect.NONE)
def workflows() -> list[Workflow]:
    """Lists the workflows that are saved in the project."""
    listed = []
    for path in sorted(current_project().workflows.glob("*.yaml")):
        try:
            listed.append(Workflow.read(path))
        except AgenticVisionError as error:  # One that is being edited must not stop the planner.
            listed.append(Workflow(name=path.stem, description=str(error)))
    return listed


def delete_workflow(name: str) -> None:
    """Deletes one that is saved in the project."""
    if name not in (names := [each.name for each in workflows()]):
        raise unknown_name("workflow", name, names)
    path_of(name).unlink()


def path_of(name: str) -> Path:
    if name.lower().endswith(_SUFFIXES):
        return allowed_path(Path(name))
    if not re.fullmatch(r"\w[\w -]{0,59}", name):
        raise AgenticVisionError(
            f"{name!r} cannot name a workflow; use letters, digits, spaces and dashes."
        )
    return current_project().workflows / f"{name}.yaml"
