"""Turns a step's parameters into an App form, and the form's values back into arguments."""

from pathlib import Path
from typing import Any

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone.operators import types

from agenticvision.curation.ingest.ingest import ingest
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.registry import AnyStep
from agenticvision.operators.ingest_preview import add_preview
from agenticvision.storage.history import History

_LEFT_EMPTY: tuple[object, ...] = (None, "", [])


def has_preview(step: AnyStep) -> bool:
    """Whether its form changes as it is filled in."""
    return step is ingest


def form_for(step: AnyStep, ctx: foo.ExecutionContext) -> types.Property:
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
        _add_input(form, parameter, ctx.dataset)
        if has_preview(step) and parameter.name == "fps":  # The count depends on it.
            add_preview(form, arguments_for(step, ctx))
    return types.Property(form, view=types.View(label=step.label))


def arguments_for(step: AnyStep, ctx: foo.ExecutionContext) -> dict[str, Any]:
    arguments = {}
    for parameter in step.parameters:
        value = ctx.params.get(parameter.name)
        if parameter.type is Path and isinstance(value, dict):  # It is from the folder picker.
            value = value.get("absolute_path")
        if value not in _LEFT_EMPTY:
            arguments[parameter.name] = value

    if step.creates:
        arguments["dataset"] = ctx.params.get("dataset") or ctx.dataset
    elif step.subject == "samples":
        arguments["samples"] = ctx.target_view()
    elif step.subject == "dataset":
        arguments["dataset"] = ctx.dataset
    return arguments


def _add_input(form: types.Object, parameter: Parameter, dataset: fo.Dataset) -> None:
    name = parameter.name
    options = {
        "label": parameter.label,
        "description": parameter.description,
        "required": parameter.required,
        "default": parameter.default,
    }
    choices = parameter.choices or parameter.examples

    if parameter.type is Path:
        picker = types.FileExplorerView(choose_dir=True, button_label="Browse")
        form.file(name, view=picker, **options)
    elif parameter.is_version:
        form.int(name, view=_version_menu(dataset), **options)
    elif parameter.many:
        form.list(name, types.String(), view=_chips_for(parameter), **options)
    elif choices:
        form.enum(name, choices, view=types.DropdownView(), **options)
    else:
        add = {str: form.str, int: form.int, float: form.float, bool: form.bool}[parameter.type]
        add(name, **options)


def _version_menu(dataset: fo.Dataset) -> types.DropdownView:
    menu = types.DropdownView()
    for version in reversed(History(dataset).versions()):
        menu.add_choice(version.number, label=str(version))
    return menu


def _chips_for(parameter: Parameter) -> types.AutocompleteView:
    chips = types.AutocompleteView(
        multiple=True, allow_user_input=not parameter.choices, allow_duplicates=False
    )
    for choice in parameter.choices or parameter.examples:
        chips.add_choice(choice, label=choice)
    return chips
