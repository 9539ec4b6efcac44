"""Turns a step's parameters into an App form, and the form's values back into arguments."""

from pathlib import Path
from typing import Any

import fiftyone.operators as foo
from fiftyone.operators import types

from agenticvision.curation.ingest.ingest import ingest
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.step import Step
from agenticvision.operators.ingest_preview import add_preview
from agenticvision.storage.history import History


def form_for(step: Step[..., Any], ctx: foo.ExecutionContext) -> types.Property:
    form = types.Object()
    form.view("summary", types.Notice(label=step.summary))
    if step.subject == "samples":
        form.view_target(ctx, allow_selected_labels=False, action_description="Work on")
    if step.creates:
        form.str(
            "dataset",
            label="Dataset",
            description="The dataset to add to; a new name creates one",
            default=ctx.dataset_name,
        )
    for parameter in step.parameters:
        _add_input(form, parameter, ctx)
        if step is ingest and parameter.name == "fps":
            add_preview(form, arguments_for(step, ctx))
    return types.Property(form, view=types.View(label=step.label))


def arguments_for(step: Step[..., Any], ctx: foo.ExecutionContext) -> dict[str, Any]:
    arguments = {}
    for parameter in step.parameters:
        value = ctx.params.get(parameter.name)
        if parameter.type is Path and isinstance(value, dict):
            value = value.get("absolute_path")
        if value not in (None, "", []):
            arguments[parameter.name] = value
    if step.subject is None:
        return arguments
    if step.creates:
        return arguments | {"dataset": ctx.params.get("dataset") or ctx.dataset}
    return arguments | {
        step.subject: ctx.target_view() if step.subject == "samples" else ctx.dataset
    }


def _add_input(form: types.Object, parameter: Parameter, ctx: foo.ExecutionContext) -> None:
    name = parameter.name
    common = {
        "label": parameter.label,
        "description": parameter.description,
        "required": parameter.required,
        "default": parameter.default,
    }
    if parameter.type is Path:
        form.file(
            name, view=types.FileExplorerView(choose_dir=True, button_label="Browse"), **common
        )
    elif parameter.is_version:
        menu = types.DropdownView()
        for version in reversed(History(ctx.dataset).versions()):
            menu.add_choice(version.number, label=str(version))
        form.int(name, view=menu, **common)
    elif parameter.many:
        chips = types.AutocompleteView(
            multiple=True, allow_user_input=not parameter.choices, allow_duplicates=False
        )
        for choice in parameter.choices or parameter.examples:
            chips.add_choice(choice, label=choice)
        form.list(name, types.String(), view=chips, **common)
    elif parameter.examples:
        menu = types.DropdownView()
        form.enum(name, parameter.examples, view=menu, **common)
    elif parameter.choices:
        form.enum(name, parameter.choices, view=types.DropdownView(), **common)
    else:
        add = {str: form.str, int: form.int, float: form.float, bool: form.bool}[parameter.type]
        add(name, **common)
