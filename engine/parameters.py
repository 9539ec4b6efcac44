"""A step's parameters, as its signature states them, and the check of arguments against them."""

import inspect
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from agenticvision.core.errors import AgenticVisionError, InvalidInputError, unknown_name
from agenticvision.core.problems import Problem, is_plain, shown

VERSION_NUMBER = "version number"
"""Annotates a parameter for which the App offers the dataset's versions."""

Seed = Annotated[int, Field(ge=0, lt=2**32, description="The same seed gives the same result")]


@dataclass(frozen=True)
class Parameter:
    """A parameter, as a form or a command line needs to know it.

    Attributes:
        type: The type of one value: str, int, float, bool or Path.
        many: Whether it takes a list of values.
        pairs: Whether those values are "name=value", and make a dictionary.
    """

    name: str
    label: str
    description: str
    type: type
    many: bool
    pairs: bool
    choices: tuple[str, ...]
    examples: tuple[str, ...]
    is_version: bool
    required: bool
    default: Any

    @classmethod
    def of(cls, name: str, field: FieldInfo) -> "Parameter":
        value_type = _first_member(field.annotation)
        pairs = get_origin(value_type) is dict
        many = pairs or get_origin(value_type) is list
        if pairs:
            value_type = str
        elif many:
            value_type = _first_member(get_args(value_type)[0])
        choices = get_args(value_type) if get_origin(value_type) is Literal else ()

        return cls(
            name=name,
            label=field.title or name.replace("_", " ").capitalize(),
            description=field.description or "",
            type=str if choices else value_type,
            many=many,
            pairs=pairs,
            choices=choices,
            examples=tuple(field.examples or ()),
            is_version=VERSION_NUMBER in field.metadata,
            required=field.is_required(),
            default=None if field.is_required() else field.default,
        )

    def gather(self, value: Any) -> Any:
        """Takes one value for a list of one, and "name=value" texts for a dictionary."""
        if self.many and isinstance(value, str | int | Path | BaseModel | SampleCollection):
            value = [value]
        if self.pairs and isinstance(value, list):
            return dict(self._split_pair(pair) for pair in value)
        if self.many and self.type is str and isinstance(value, list):
            return [str(item) if isinstance(item, Path) else item for item in value]
        return value

    def _split_pair(self, pair: object) -> tuple[str, str]:
        name, equals_sign, value = str(pair).partition("=")
        if not equals_sign:
            raise InvalidInputError(f"Write {self.name} as name=value, not as {shown(pair)}.")
        return name.strip(), value


def model_of(step_name: str, parameters: Mapping[str, inspect.Parameter]) -> type[BaseModel]:
    """Makes the pydantic model that checks a step's arguments."""
    fields: dict[str, Any] = {}
    for name, parameter in parameters.items():
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[name] = parameter.annotation, default
    return create_model(step_name, __config__=ConfigDict(arbitrary_types_allowed=True), **fields)


def refuse_unknown(step_name: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise unknown_name(f"parameter of {step_name},", name, known)


def as_error(step_name: str, findings: Sequence[ErrorDetails]) -> AgenticVisionError:
    """Words the first of pydantic's findings for the user."""
    problem = Problem.first_of(findings)
    name, *inner_place = problem.place
    first = findings[0]
    if first["type"] == "missing" and not inner_place:
        return InvalidInputError(f"{step_name} needs {name}.")
    if first["type"] == "literal_error" and isinstance(first["input"], str):
        choices = re.findall(r"'([^']+)'", first["ctx"]["expected"])
        return unknown_name(f"value for {name},", first["input"], choices)

    if is_plain(problem.value) and not inner_place:
        reason = problem.rule if problem.is_own_wording else f"it {problem.rule}"
        return InvalidInputError(
            f"{step_name} cannot take {name}={shown(problem.value)}: {reason}."
        )
    return InvalidInputError(f"{step_name} cannot take this: {problem}.")


def _first_member(annotation: Any) -> Any:
    """Forms and commands offer a union's first member; the others are for the SDK."""
    if get_origin(annotation) in (Union, UnionType):
        annotation = next(member for member in get_args(annotation) if member is not NoneType)
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
