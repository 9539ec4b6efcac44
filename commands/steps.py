"""Runs the step that a command names."""

import json
from argparse import Namespace
from contextlib import nullcontext
from importlib import import_module
from typing import Any

from fiftyone.core.collections import SampleCollection

from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.step_commands import StepCommand
from agenticvision.engine.rendering import as_json, as_text
from agenticvision.storage.database import load_dataset
from agenticvision.storage.projects import use_project
from agenticvision.storage.views import load_saved_view


def run_step(options: Namespace) -> ExitCode:
    command: StepCommand = options.step_command
    step = getattr(import_module(command.module), command.name)
    arguments = _arguments_for(command, options)

    project = getattr(options, "project", None)
    with use_project(project) if project else nullcontext():
        outcome = step(**arguments)

    print(json.dumps(as_json(outcome)) if options.json else as_text(outcome))
    return exit_code_for(outcome)


def exit_code_for(outcome: object) -> ExitCode:
    """Any result that has a `passed` decides the code by it."""
    return ExitCode.OK if getattr(outcome, "passed", True) else ExitCode.NOT_PASSED


def dataset_name_in(options: Namespace) -> str | None:
    return getattr(options, "named", None) or options.dataset


def load_samples(dataset_name: str, view_name: str | None) -> SampleCollection:
    return load_saved_view(dataset_name, view_name) if view_name else load_dataset(dataset_name)


def _arguments_for(command: StepCommand, options: Namespace) -> dict[str, Any]:
    given = vars(options)
    arguments = {
        option.name: given[option.name] for option in command.options if option.name in given
    }
    if command.subject == "samples":
        arguments["samples"] = load_samples(given[command.subject_name], options.view)
    elif command.subject:
        arguments[command.subject] = dataset_name_in(options)
    return arguments
