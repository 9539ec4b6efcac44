"""A step is declared once, as a typed function. Its form and its command are derived from that."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.engine.locks import dataset_lock
from agenticvision.storage.database import dataset_of, load_dataset, reload_if_stale
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.projects import use_project_of

P = ParamSpec("P")
R = TypeVar("R")

VERSION_NUMBER = "version number"
"""Annotates a parameter for which the App offers the dataset's versions."""

Seed = Annotated[int, Field(ge=0, lt=2**32, description="The same seed gives the same result")]


@dataclass(frozen=True)
class Parameter:
    """A parameter as a form or a command line needs to know it.

    Attributes:
        type: Of one value: str, int, float, bool or Path.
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
        kind = _first_of(field.annotation)
        if pairs := get_origin(kind) is dict:
            kind = list[str]
        if many := get_origin(kind) is list:
            kind = _first_of(get_args(kind)[0])
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        required = field.is_required()
        return cls(
            name=name,
            label=field.title or name.replace("_", " ").capitalize(),
            description=field.description or "",
            type=str if choices else kind,
            many=many,
            pairs=pairs,
            choices=choices,
            examples=tuple(field.examples or ()),
            is_version=VERSION_NUMBER in field.metadata,
            required=required,
            default=None if required else field.default,
        )

    def gather(self, value: Any) -> Any:
        """Takes one value for a list of one, and "name=value" texts for a dictionary."""
        if self.many and isinstance(value, str | int | Path | BaseModel | SampleCollection):
            value = [value]
        if self.pairs and isinstance(value, list):
            for lone in (pair for pair in value if "=" not in str(pair)):
                raise AgenticVisionError(f"Write {self.name} as name=value, not as {lone!r}.")
            return {name.strip(): item for name, _, item in (str(p).partition("=") for p in value)}
        if self.many and self.type is str and isinstance(value, list):
            return [str(item) if isinstance(item, Path) else item for item in value]
        return value


def _first_of(kind: Any) -> Any:
    """Forms and commands offer a union's first member; the others are for the SDK."""
    if get_origin(kind) in (Union, UnionType):
        return next(member for member in get_args(kind) if member is not NoneType)
    return kind


class Step(Generic[P, R]):
    """A function that checks its arguments against its own annotations before it runs.

    Attributes:
        subject: The argument that it works on: "samples" for a dataset or view, "dataset", or None.
            A dataset's name will do for either.
        model: The other arguments, as a pydantic model.
        writes: Whether it can change the dataset.
        exclusive: Whether it waits until no other such step is at work on the dataset.
        creates: Whether it takes the name of a dataset that does not exist yet.
        in_app: Whether the App offers it.
    """

    def __init__(
        self,
        function: Callable[P, R],
        label: str,
        writes: bool,
        creates: bool,
        in_app: bool,
        shares: bool,
    ) -> None:
        functools.update_wrapper(self, function)
        self.name = function.__name__
        self.label = label
        self.summary = inspect.cleandoc(function.__doc__ or "").split("\n\n")[0].replace("\n", " ")
        self.writes = writes
        self.exclusive = writes and not shares
        self.creates = creates
        self.in_app = in_app
        self._function: Callable[..., R] = function
        self._signature = inspect.signature(function)
        self.subject = next(
            (s for s in ("samples", "dataset") if s in self._signature.parameters), None
        )
        fields: dict[str, Any] = {
            name: (each.annotation, ... if each.default is each.empty else each.default)
            for name, each in self._signature.parameters.items()
            if name != self.subject
        }
        self.model: type[BaseModel] = create_model(
            self.name, __config__=ConfigDict(arbitrary_types_allowed=True), **fields
        )
        self.parameters = [Parameter.of(*entry) for entry in self.model.model_fields.items()]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        self._refuse_unknown(kwargs, self._signature.parameters)
        arguments = self._signature.bind(*args, **kwargs).arguments
        if self.subject is None:
            return self._function(**dict(self.check(arguments)))
        subject = arguments.pop(self.subject, None)
        checked = self.check(arguments)
        subject = self._resolve(subject)
        samples = None if isinstance(subject, str | None) else subject
        with use_project_of(samples), dataset_lock(samples if self.exclusive else None, self.label):
            return self._function(**{self.subject: subject}, **dict(checked))

    def __repr__(self) -> str:
        return f"<step {self.name}>"

    def check(self, arguments: dict[str, Any], partly: bool = False) -> BaseModel:
        """With `partly`, required parameters may be missing."""
        parameters = {parameter.name: parameter for parameter in self.parameters}
        self._refuse_unknown(arguments, parameters)
        listed = {name: parameters[name].gather(value) for name, value in arguments.items()}
        try:
            return self.model.model_validate(listed)
        except ValidationError as error:
            if not (
                problems := [e for e in error.errors() if not (partly and e["type"] == "missing")]
            ):
                return self.model.model_construct(**listed)
            problem = problems[0]
            parameter, given = parameters[str(problem["loc"][0])], problem["input"]
            if problem["type"] == "missing":
                raise AgenticVisionError(f"{self.name} needs {parameter.name}.") from None
            if problem["type"] == "literal_error":
                choices = re.findall(r"'(\w+)'", problem["ctx"]["expected"])
                raise unknown_name(f"value for {parameter.name},", str(given), choices) from None
            raise AgenticVisionError(
                f"{self.name} cannot take {parameter.name}={given!r}: "
                f"{problem['msg'].removeprefix('Value error, ')}."
            ) from None

    def _refuse_unknown(self, given: Iterable[str], known: Collection[str]) -> None:
        for name in (each for each in given if each not in known):
            raise unknown_name(f"parameter of {self.name},", name, known)

    def _resolve(self, subject: object) -> Any:
        ensure_mongodb()
        if self.creates and isinstance(subject, str | None):
            return load_dataset(subject) if subject and fo.dataset_exists(subject) else subject
        if isinstance(subject, str):
            subject = load_dataset(subject)
        if isinstance(subject, fo.Dataset if self.subject == "dataset" else SampleCollection):
            reload_if_stale(dataset_of(subject))
            return subject
        wanted = "a whole dataset" if self.subject == "dataset" else "a dataset or a view"
        raise AgenticVisionError(
            f"{self.name} works on {wanted}, not on a {type(subject).__name__}."
        )


def step(
    label: str,
    *,
    writes: bool = True,
    creates: bool = False,
    in_app: bool = True,
    shares: bool = False,
) -> Callable[[Callable[P, R]], Step[P, R]]:
    """Declares a step. Annotate each parameter with a `pydantic.Field` that describes it.

    One that `shares` writes in a way that no other step at work on the dataset can disturb.
    """
    return lambda function: Step(function, label, writes, creates, in_app, shares)
