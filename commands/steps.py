"""A command for each step, derived from its declaration."""

import argparse
import json
from contextlib import nullcontext
from typing import Any

from fiftyone.core.collections import SampleCollection

from agenticvision.engine.parameters import Parameter
from agenticvision.engine.rendering import as_json, as_text
from agenticvision.engine.reports import Report
from agenticvision.engine.step import Step
from agenticvision.storage.database import load_dataset
from agenticvision.storage.projects import use_project
from agenticvision.storage.views import load_saved_view


def add_arguments(parser: argparse.ArgumentParser, step: Step[..., Any]) -> None:
    if step.subject and not step.creates:
        parser.add_argument("dataset", help="The dataset's name")
    for parameter in step.parameters:
        _add_parameter(parser, parameter)
    if step.creates:
        parser.add_argument("dataset", nargs="?", help="The dataset's name; a new one is created")
        parser.add_argument("--dataset", dest="named", metavar="DATASET", help="The same, by flag")
    if step.subject == "samples":
        parser.add_argument("--view", help="Work only on this saved view")
    if step.creates or not step.subject:
        parser.add_argument("--project", help="The project to work in; AGV_PROJECT by default")
    parser.add_argument("--json", action="store_true", help="Print the result as JSON")


def _add_parameter(parser: argparse.ArgumentParser, parameter: Parameter) -> None:
    note = "" if parameter.default in (None, "") else f" (default: {parameter.default})"
    options: dict[str, Any] = {"help": parameter.description + note, "default": argparse.SUPPRESS}
    if parameter.type is bool:
        options["action"] = argparse.BooleanOptionalAction
    else:
        options |= {"type": parameter.type, "choices": parameter.choices or None}
    if parameter.many:
        options["nargs"] = "+"
    flag = f"--{parameter.name.replace('_', '-')}"
    parser.add_argument(parameter.name if parameter.required else flag, **options)


def run_step(step: Step[..., Any], options: argparse.Namespace) -> int:
    arguments = {p.name: getattr(options, p.name) for p in step.parameters if p.name in options}
    if step.subject:
        name = getattr(options, "named", None) or options.dataset
        arguments[step.subject] = samples_in(name, options) if step.subject == "samples" else name
    with use_project(name) if (name := getattr(options, "project", None)) else nullcontext():
        outcome = step(**arguments)
    print(json.dumps(as_json(outcome)) if options.json else as_text(outcome))
    return 2 if isinstance(outcome, Report) and not outcome.passed else 0


def samples_in(name: str, options: argparse.Namespace) -> SampleCollection:
    return load_saved_view(name, options.view) if options.view else load_dataset(name)
