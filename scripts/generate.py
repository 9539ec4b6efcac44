"""Writes the files that follow from the registry of steps, for tools that cannot run it.

Editors and mypy read `sdk.py`, FiftyOne reads `fiftyone.yml`, and `agv` reads `commands/steps.json`
so that it can answer before FiftyOne is imported.
"""

import ast
import inspect
import json
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import yaml
from packaging.requirements import Requirement

from agenticvision import __version__
from agenticvision.assistant.catalogue import STEPS as PROJECT_STEPS
from agenticvision.commands.step_commands import VALUE_TYPES, Option, StepCommand
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.registry import AnyStep, load_steps
from agenticvision.plugin import BROWSER_OPERATORS, OPERATORS, PANELS
from agenticvision.server.catalogue import STEPS as TEAM_STEPS

ROOT = Path(__file__).resolve().parents[1]
STEPS = load_steps(*PROJECT_STEPS, *TEAM_STEPS)


def generated_files() -> dict[Path, str]:
    """Returns what each generated file should hold."""
    return {
        ROOT / "sdk.py": _sdk(),
        ROOT / "fiftyone.yml": _manifest(),
        ROOT / "commands" / "steps.json": _commands(),
    }


def _sdk() -> str:
    """Keeps the names that are imported already, and adds the steps and their results."""
    present = ast.parse((ROOT / "sdk.py").read_text("utf-8"))
    modules = {
        alias.name: statement.module
        for statement in present.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }
    for step in STEPS:
        modules[step.name] = step.function.__module__
        for result in _our_classes_in(inspect.signature(step.function).return_annotation):
            modules[result.__name__] = result.__module__

    lines = [f'"""{ast.get_docstring(present)}\n"""']
    lines += [f"from {module} import {name}" for name, module in modules.items()]
    lines.append(f"__all__ = {list(modules)}")
    source = _ruff("\n".join(lines), "check", "--select", "I,RUF022", "--fix")
    return _ruff(source, "format")


def _our_classes_in(annotation: object) -> Iterator[type]:
    if isinstance(annotation, type) and annotation.__module__.startswith("agenticvision."):
        yield annotation
    for argument in get_args(annotation):
        yield from _our_classes_in(argument)


def _ruff(source: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", "sdk.py"]
    return subprocess.check_output(command, input=source, encoding="utf-8", cwd=ROOT)


def _manifest() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (fiftyone,) = (line for line in project["dependencies"] if Requirement(line).name == "fiftyone")
    manifest = {
        "name": "@agenticvision/plugin",
        "description": project["description"],
        "version": __version__,
        "fiftyone": {"version": fiftyone.removeprefix("fiftyone")},
        "js_bundle": "panels/web/bundle.js",
        "operators": [*(operator().config.name for operator in OPERATORS), *BROWSER_OPERATORS],
        "panels": list(PANELS),
    }
    return "# Written by scripts/generate.\n" + yaml.safe_dump(manifest, sort_keys=False, width=100)


def _commands() -> str:
    commands = [asdict(_command_for(step)) for step in STEPS]
    return json.dumps(commands, indent=2, ensure_ascii=False) + "\n"


def _command_for(step: AnyStep) -> StepCommand:
    return StepCommand(
        name=step.name,
        module=step.function.__module__,
        summary=step.summary,
        subject=step.subject,
        creates=step.creates,
        options=[_option_for(parameter) for parameter in step.parameters],
    )


def _option_for(parameter: Parameter) -> Option:
    if parameter.type not in VALUE_TYPES.values():
        raise TypeError(f"A command cannot take {parameter.name}, which is a {parameter.type}.")

    default = "" if parameter.default in (None, "") else f" (default: {parameter.default})"
    return Option(
        name=parameter.name,
        help=parameter.description + default,
        type=parameter.type.__name__,
        many=parameter.many,
        required=parameter.required,
        choices=list(parameter.choices),
    )


def main() -> None:
    for path, text in generated_files().items():
        if not path.exists() or path.read_text("utf-8") != text:
            path.write_text(text, "utf-8")
            print(f"Wrote {path.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
