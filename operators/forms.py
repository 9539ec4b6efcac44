"""Turns a step's parameters into a form, and the form's values back into arguments."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from fiftyone.operators import types

from agenticvision.curation.cleaning.remove_duplicates import remove_duplicates
from agenticvision.curation.export.export import VIDEO_FORMATS, export
from agenticvision.curation.export.formats import BOX_FORMATS
from agenticvision.curation.ingest.extract_frames import extract_frames
from agenticvision.curation.ingest.ingest import ingest
from agenticvision.curation.training_rule import CAMERA_FAULT, training_images
from agenticvision.engine.downloads import suggested_destination
from agenticvision.engine.footage import Footage
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.registry import AnyStep
from agenticvision.engine.reports import counted
from agenticvision.operators.duplicates import add_duplicates
from agenticvision.operators.ingest_preview import add_preview
from agenticvision.storage.history import History

Values = Mapping[str, Any]
"""What a form holds, by the names of its fields."""

_LEFT_EMPTY: tuple[object, ...] = (None, "", [])
_ONLY_FOR_IMAGES = {
    "count": ("average",),
    "export": ("media", "targets_only"),
    "score_quality": ("metrics",),
    "tag_degradations": ("perceiver",),
}
_WRITTEN_SUFFIXES = {"export": "", "report": ".html", "send_for_labelling": ""}


def has_preview(step: AnyStep) -> bool:
    """Whether its form changes as it is filled in."""
    return step in (ingest, remove_duplicates)


def form_for(
    step: AnyStep, values: Values, dataset: fo.Dataset | None, samples: SampleCollection | None
) -> types.Object:
    form = types.Object()
    if step.creates:
        form.str(
            "dataset",
            label="Dataset",
            description="The dataset to add to; a new name creates one",
            default=None if dataset is None else dataset.name,
        )

    if samples is not None:
        _add_left_out(form, step, values, samples)

    for parameter in _parameters_for(step, samples):
        _add_input(form, parameter, _default_for(step, parameter, dataset), dataset)
        if step is ingest and parameter.name == "fps":  # The count depends on it.
            add_preview(form, parameters_in(step, values))

    if step is remove_duplicates and samples is not None:
        add_duplicates(form, samples, values)
    return form


def _parameters_for(step: AnyStep, samples: SampleCollection | None) -> list[Parameter]:
    """For videos, a form leaves out what only images can be given."""
    if samples is None or not Footage.of(samples):
        return step.parameters

    parameters = []
    for parameter in step.parameters:
        if step is export and parameter.name == "format":
            parameter = replace(
                parameter, examples=(*VIDEO_FORMATS, *BOX_FORMATS), default="fiftyone"
            )
        if parameter.name not in _ONLY_FOR_IMAGES.get(step.name, ()):
            parameters.append(parameter)
    return parameters


def _add_left_out(
    form: types.Object, step: AnyStep, values: Values, samples: SampleCollection
) -> None:
    """The button counts the whole target, but a step with `include` takes only finished images."""
    if all(parameter.name != "include" for parameter in step.parameters):
        return
    field = values.get("field") or "ground_truth"
    if samples.media_type != "image" or not samples.has_field(field):
        return

    left_out = training_images(samples, field, map(str, values.get("include") or ())).left_out
    if left_out:
        kind = "unfinished or faulty" if CAMERA_FAULT in left_out else "unfinished"
        images = counted(sum(left_out.values()), f"{kind} image")
        label = f"Left out, unless you choose them under Include: {images}."
        form.view("left_out", types.Notice(label=label))


def parameters_in(step: AnyStep, values: Values) -> dict[str, Any]:
    """Returns the values that were filled in, without the samples or the dataset."""
    given = {}
    for parameter in step.parameters:
        value = values.get(parameter.name)
        if parameter.type is Path and isinstance(value, dict):  # It is from a folder picker.
            value = value.get("absolute_path")
        if value not in _LEFT_EMPTY:
            given[parameter.name] = value
    return given


def arguments_for(
    step: AnyStep, values: Values, dataset: fo.Dataset | None, samples: SampleCollection | None
) -> dict[str, Any]:
    arguments = parameters_in(step, values)
    if step.creates:
        arguments["dataset"] = values.get("dataset") or dataset
    elif step.subject == "samples":
        arguments["samples"] = samples
    elif step.subject == "dataset":
        arguments["dataset"] = dataset
    return arguments


def _default_for(step: AnyStep, parameter: Parameter, dataset: fo.Dataset | None) -> Any:
    """What is written goes to our own data folder, so that nobody needs to know a path."""
    if step is extract_frames and parameter.name == "dataset" and dataset is not None:
        return f"{dataset.name}-frames"
    if parameter.name != "dest" or step.name not in _WRITTEN_SUFFIXES or dataset is None:
        return parameter.default

    path = suggested_destination(dataset.name, _WRITTEN_SUFFIXES[step.name])
    return {"absolute_path": str(path)}


def _add_input(
    form: types.Object, parameter: Parameter, default: Any, dataset: fo.Dataset | None
) -> None:
    name = parameter.name
    options = {
        "label": parameter.label,
        "description": parameter.description,
        "required": parameter.required,
        "default": default,
    }
    choices = parameter.choices or parameter.examples

    if parameter.type is Path:
        form.file(name, view=types.FileExplorerView(choose_dir=True), **options)
    elif parameter.is_version and dataset is not None:
        form.int(name, view=_version_menu(dataset), **options)
    elif parameter.many:
        form.list(name, types.String(), view=_chips_for(parameter), **options)
    elif choices:
        menu = _menu({choice: choice.replace("_", " ") for choice in choices})
        form.enum(name, choices, view=menu, **options)
    elif parameter.type is bool and default is None:
        form.bool(name, view=_menu({True: "yes", False: "no"}), **options)
    else:
        add = {str: form.str, int: form.int, float: form.float, bool: form.bool}[parameter.type]
        add(name, **options)


def _version_menu(dataset: fo.Dataset) -> types.DropdownView:
    newest_first = reversed(History(dataset).versions())
    return _menu({version.number: str(version) for version in newest_first})


def _menu(labels: Mapping[Any, str]) -> types.DropdownView:
    menu = types.DropdownView()
    for value, label in labels.items():
        menu.add_choice(value, label=label)
    return menu


def _chips_for(parameter: Parameter) -> types.AutocompleteView:
    chips = types.AutocompleteView(multiple=True, allow_user_input=not parameter.choices)
    for choice in parameter.choices or parameter.examples:
        chips.add_choice(choice, label=choice)
    return chips
