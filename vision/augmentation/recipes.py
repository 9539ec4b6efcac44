"""Checks operations as users write them, and turns them into something that can be run."""

import ast
import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.core.problems import problem_in
from agenticvision.vision.augmentation.library import LibraryOperation, transforms
from agenticvision.vision.augmentation.limits import MAX_OPERATIONS
from agenticvision.vision.augmentation.mixing import CutMix, MixUp, Mosaic
from agenticvision.vision.augmentation.operation import OwnOperation, RandomSource
from agenticvision.vision.augmentation.pasting import CopyPaste
from agenticvision.vision.augmentation.reframing import Reframe
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.augmentation.weather import WEATHER

OperationSpec = str | dict[str, Any]
"""`{"name": "Resize", "params": {"width": 128, …}}`, or `"Resize(width=128, …)"`."""

_OWN_OPERATIONS = {
    operation.__name__: operation
    for operation in (CutMix, MixUp, Mosaic, CopyPaste, Reframe, *WEATHER)
}
_SPEC_KEYS = ("name", "params")
_PARAMETER_SYNONYMS = {"angle": "limit", "degrees": "limit"}

# By these short names people mean a plain factor, and albumentations has a scale of its own.
# The values are the slope and the offset that lead from the one to the other.
_PLAIN_FACTORS = {
    ("RandomGamma", "gamma"): (100, 0),
    ("RandomScale", "scale"): (1, -1),
    ("ShiftScaleRotate", "scale"): (1, -1),
}
_RANGE_ANNOTATION = re.compile(r"tuple\[(int|float|[\w.]*Annotated\[.*\]), \1\]")


class _Call(NamedTuple):
    name: str
    params: dict[str, Any]


class Recipe:
    """Operations that are applied to a scene in turn.

    Attributes:
        operations: Each operation with its exact names. They can be given to a step again.

    Raises:
        InvalidInputError: If an operation cannot be read, or lacks or cannot take a parameter.
        NotFoundError: If there is no such operation or parameter.
    """

    def __init__(self, specs: Sequence[OperationSpec]) -> None:
        if len(specs) > MAX_OPERATIONS:
            raise InvalidInputError(f"Give {MAX_OPERATIONS} operations at most, not {len(specs)}.")

        calls = [_with_exact_names(_parse(spec)) for spec in specs]
        self.operations = [call._asdict() for call in calls]
        self._steps = [_build(call) for call in calls]

    @property
    def classes(self) -> set[str]:
        """The classes that its operations name."""
        aimed_steps = [step for step in self._steps if isinstance(step, CopyPaste | Reframe)]
        return {name for step in aimed_steps for name in step.classes}

    @property
    def is_repeatable(self) -> bool:
        """Whether an image and a seed fix where its pixels go, whatever its labels are."""
        return all(step.is_repeatable for step in self._steps)

    @property
    def mixes_images(self) -> bool:
        return any(step.mixes_images for step in self._steps)

    @property
    def pastes_in_place(self) -> bool:
        """Whether it takes objects from other frames of an image's scene."""
        return any(isinstance(step, CopyPaste) and not step.anywhere for step in self._steps)

    @property
    def pastes_bare_boxes(self) -> bool:
        """Whether it may take an object that has only a box, and have it outlined."""
        return any(isinstance(step, CopyPaste) and step.segment for step in self._steps)

    @property
    def needs_picture(self) -> bool:
        """Whether an operation has to know the bars and captions."""
        return any(step.needs_picture for step in self._steps)

    @property
    def changes_light(self) -> bool:
        return any(step.changes_light for step in self._steps)

    def __call__(self, scene: Scene, source: RandomSource) -> Scene:
        for step in self._steps:
            scene = step(scene, source)
        return scene


def _parse(spec: OperationSpec) -> _Call:
    if isinstance(spec, dict):
        return _parse_dictionary(spec)

    name, bracket, arguments = spec.partition("(")
    if not bracket:
        return _Call(name, {})
    try:
        return _Call(name, _parse_keywords(f"({arguments}"))
    except (SyntaxError, ValueError):
        raise InvalidInputError(
            f"Cannot read the operation {spec!r}; write it like GaussianBlur(sigma=2.1)."
        ) from None


def _parse_dictionary(spec: Mapping[str, Any]) -> _Call:
    unknown_keys = [key for key in spec if key not in _SPEC_KEYS]
    if unknown_keys:
        raise unknown_name("key of an operation,", unknown_keys[0], _SPEC_KEYS)

    name = spec.get("name")
    params = spec.get("params") or {}
    if not isinstance(name, str) or not isinstance(params, dict):
        raise InvalidInputError(
            "An operation needs a name, and its params must be names with values."
        )
    return _Call(name, params)


def _parse_keywords(bracketed: str) -> dict[str, Any]:
    """Reads text such as "(sigma=2.1, p=0.5)". It takes only literals, so it runs no code."""
    call = ast.parse(f"operation{bracketed}", mode="eval").body
    if not isinstance(call, ast.Call) or call.args:
        raise ValueError("expected only arguments with names")
    return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}


def _with_exact_names(call: _Call) -> _Call:
    """Returns the call as the operation's class takes it."""
    classes = transforms() | _OWN_OPERATIONS
    name = _exact_operation(call.name, classes)
    parameters = inspect.signature(classes[name]).parameters

    params = {}
    for given, value in call.params.items():
        parameter = _exact_parameter(name, given, parameters)
        params[parameter.name] = _exact_value(name, given, value, parameter)

    for parameter in parameters.values():
        if parameter.default is parameter.empty and parameter.name not in params:
            raise InvalidInputError(f"{name} needs the parameter {parameter.name}.")
    return _Call(name, params)


def _exact_operation(given: str, classes: Mapping[str, Any]) -> str:
    by_lower_case = {name.lower(): name for name in classes}
    letters = re.sub(r"[\s_-]", "", given.lower())
    if letters not in by_lower_case:
        raise unknown_name("operation", given, classes)
    return by_lower_case[letters]


def _exact_parameter(
    operation: str, given: str, parameters: Mapping[str, inspect.Parameter]
) -> inspect.Parameter:
    synonym = _PARAMETER_SYNONYMS.get(given, given)
    for spelling in (given, f"{given}_limit", f"{given}_range", synonym):
        if spelling in parameters:
            return parameters[spelling]
    raise unknown_name(f"parameter of {operation},", given, parameters)


def _exact_value(operation: str, given: str, value: Any, parameter: inspect.Parameter) -> Any:
    conversion = _PLAIN_FACTORS.get((operation, given))
    if conversion and np.asarray(value).dtype.kind in "if":
        value = np.polyval(conversion, value).tolist()

    # To albumentations one number is the far end of a range, so 2.1 would be 0 to 2.1.
    takes_range = _RANGE_ANNOTATION.search(str(parameter.annotation))
    if takes_range and type(value) in (int, float):
        return [value, value]
    return value


def _build(call: _Call) -> OwnOperation | LibraryOperation:
    try:
        if call.name in _OWN_OPERATIONS:
            return _OWN_OPERATIONS[call.name](**call.params)
        return LibraryOperation(call.name, call.params)
    except (ValueError, TypeError, OverflowError) as error:
        # albumentations wraps pydantic's error in one of its own.
        cause = error.__cause__ if isinstance(error.__cause__, ValidationError) else error
        raise InvalidInputError(f"{call.name} cannot take this: {problem_in(cause)}.") from None
