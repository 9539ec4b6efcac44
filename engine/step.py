"""A step is declared once, as a typed function with its effects.

Its argument checks, lock, version, form, command, MCP tool and need for approval follow from that.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ValidationError

from agenticvision.core.access import trusts_samples
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.full_disk import explaining_full_disk
from agenticvision.core.settings import fixed_settings
from agenticvision.engine.calls import StepCall, calling
from agenticvision.engine.edit import editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage, StillsRule, refusal
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.parameters import Parameter, as_error, model_of, refuse_unknown
from agenticvision.engine.reports import Report
from agenticvision.storage.database import dataset_of, load_dataset, reload_if_stale
from agenticvision.storage.fiftyone_files import guard_fiftyone_files
from agenticvision.storage.mongodb import ensure_mongodb, explaining_database_errors
from agenticvision.storage.projects import use_project_of
from agenticvision.storage.roles import migrate_roles
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.views import GET_FRAMES, stages_of

P = ParamSpec("P")
R = TypeVar("R")

EffectsRule = Callable[[Mapping[str, Any]], Effect]


@dataclass(eq=False, repr=False)
class Step(Generic[P, R]):
    """A function that checks its arguments against its annotations, and runs inside an edit.

    See `step` for what is declared. The rest is read off the function.

    Attributes:
        summary: The first paragraph of its docstring.
        subject: The argument that it works on: "samples" for a dataset or view, "dataset", or None.
            A dataset's name will do for either.
        model: The other arguments, as a pydantic model.
        parameters: The same, for forms and commands.
    """

    function: Callable[P, R]
    label: str
    effects: Effect
    effects_for: EffectsRule | None
    creates: bool
    opens_edit: bool
    in_app: bool
    footage: Footage
    takes_images: bool
    needs_stills: StillsRule | None
    for_video: str | None

    def __post_init__(self) -> None:
        functools.update_wrapper(self, self.function)
        self.name = self.function.__name__
        first_paragraph = inspect.cleandoc(self.function.__doc__ or "").split("\n\n")[0]
        self.summary = first_paragraph.replace("\n", " ")

        self._signature = inspect.signature(self.function)
        declared = dict(self._signature.parameters)
        self.subject = next((name for name in ("samples", "dataset") if name in declared), None)
        declared.pop(self.subject or "", None)
        self.model = model_of(self.name, declared)
        self.parameters = [Parameter.of(*entry) for entry in self.model.model_fields.items()]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        refuse_unknown(self.name, kwargs, self._signature.parameters)
        given = self._signature.bind_partial(*args, **kwargs).arguments
        subject = given.pop(self.subject or "", None)

        with fixed_settings(), explaining_full_disk(), explaining_database_errors():
            if not trusts_samples():
                guard_fiftyone_files()
            if isinstance(subject, SampleCollection):
                self.require_fit(subject)  # Mending the arguments would not help.
            arguments = dict(self.check(given))
            subject = self._resolve(subject) if self.subject else None
            samples = subject if isinstance(subject, SampleCollection) else None
            if samples is not None:
                self.require_fit(samples, arguments)

            effects = self.effects_of(arguments)
            call = StepCall(self.name, self.label, effects, self._key(samples, arguments))
            if self.subject:
                arguments[self.subject] = subject
            with calling(call):
                return self._run(samples, arguments, effects)

    def __repr__(self) -> str:
        return f"<step {self.name}>"

    def effects_of(self, arguments: Mapping[str, Any]) -> Effect:
        """Returns the effects that a call with these arguments has."""
        return self.effects_for(arguments) if self.effects_for else self.effects

    def require_fit(
        self, samples: SampleCollection, arguments: Mapping[str, Any] | None = None
    ) -> None:
        """Refuses video that the step does not take: with these checked arguments, or with any."""
        given = Footage.of(samples)
        if self.subject != "samples":
            return
        if not given and not self.takes_images and samples.media_type is not None:
            raise InvalidInputError(
                f"{self.name} works on videos, and these are {samples.media_type} samples. "
                'ingest keeps videos as they are with videos="whole".'
            )
        if not given:
            return
        if given not in self.footage:
            raise refusal(self.name, self.footage, given, self.for_video)
        if arguments and self.needs_stills and (reason := self.needs_stills(arguments)):
            raise InvalidInputError(f"{reason} {GET_FRAMES}")

    def key_of(self, samples: SampleCollection, arguments: Mapping[str, Any]) -> str:
        """Returns the key under which the runs of a call with these arguments are recorded."""
        return self._key(samples, dict(self.check(arguments)))

    def check(self, arguments: Mapping[str, Any], partly: bool = False) -> BaseModel:
        """Returns the arguments, converted and with their defaults.

        With `partly`, required ones may be missing.
        """
        parameters = {parameter.name: parameter for parameter in self.parameters}
        refuse_unknown(self.name, arguments, parameters)
        gathered = {name: parameters[name].gather(value) for name, value in arguments.items()}
        try:
            return self.model.model_validate(gathered)
        except ValidationError as error:
            findings = [
                finding
                for finding in error.errors()
                if not (partly and finding["type"] == "missing")
            ]
            if findings:
                raise as_error(self.name, findings) from None
            return self.model.model_construct(**gathered)

    def _resolve(self, subject: object) -> Any:
        ensure_mongodb()
        if self.creates and _is_new_name(subject):
            return subject
        if isinstance(subject, str):
            subject = load_dataset(subject)

        if isinstance(subject, fo.Dataset if self.subject == "dataset" else SampleCollection):
            reload_if_stale(dataset_of(subject))
            migrate_roles(dataset_of(subject))
            return subject
        wanted = "a whole dataset" if self.subject == "dataset" else "a dataset or a view"
        raise InvalidInputError(
            f"{self.name} works on {wanted}, not on a {type(subject).__name__}."
        )

    def _key(self, samples: SampleCollection | None, arguments: Mapping[str, Any]) -> str:
        stages = [] if samples is None else stages_of(samples)
        return fingerprint(self.name, stages, _comparable(arguments))

    def _run(
        self, samples: SampleCollection | None, arguments: Mapping[str, Any], effects: Effect
    ) -> R:
        run: Callable[[], R] = functools.partial(self.function, **arguments)
        if samples is None:
            return run()

        with use_project_of(samples):
            if effects.edits_dataset and not self.opens_edit:
                return _run_in_edit(samples, run)
            if Effect.READS_WHOLE_STATE in effects:
                with dataset_lock(samples, self.label):
                    return run()
            return run()


def step(
    label: str,
    *,
    effects: Effect,
    effects_for: EffectsRule | None = None,
    creates: bool = False,
    opens_edit: bool = False,
    in_app: bool = True,
    footage: Footage = Footage.NONE,
    takes_images: bool = True,
    needs_stills: StillsRule | None = None,
    for_video: str | None = None,
) -> Callable[[Callable[P, R]], Step[P, R]]:
    """Declares a step. Annotate each of its parameters with a `pydantic.Field` that describes it.

    A step that states an effect on its dataset runs inside an edit, which `edit_of` returns.

    Args:
        label: Its name for people.
        effects: All that it can do beyond returning a result.
        effects_for: Gives the effects of one call, if some arguments make it do less.
        creates: Whether it takes the name of a dataset that does not exist yet.
        opens_edit: Whether it calls `editing` itself, because its dataset may not exist yet or
            must not stay locked for all of its work.
        in_app: Whether the App, the assistant and MCP offer it.
        footage: The kinds of video that it takes as `samples`. Any other is refused at once.
        takes_images: False if it works on video alone.
        needs_stills: Says why one call cannot take video, if some arguments rule that out.
        for_video: The step that does its work on video, for the refusal to name.
    """

    def declare(function: Callable[P, R]) -> Step[P, R]:
        return Step(
            function=function,
            label=label,
            effects=effects,
            effects_for=effects_for,
            creates=creates,
            opens_edit=opens_edit or creates,
            in_app=in_app,
            footage=footage,
            takes_images=takes_images,
            needs_stills=needs_stills,
            for_video=for_video,
        )

    return declare


def _is_new_name(subject: object) -> bool:
    """None stands for a name that the step chooses itself."""
    return subject is None or (isinstance(subject, str) and not fo.dataset_exists(subject))


def _run_in_edit(samples: SampleCollection, run: Callable[[], R]) -> R:
    with editing(samples) as edit:
        outcome = run()
        if isinstance(outcome, Report) and outcome.dataset is edit.dataset:
            edit.complete(outcome)
        return outcome


def _comparable(value: Any) -> Any:
    """Returns an argument as JSON that is the same each time that it is given."""
    if isinstance(value, SampleCollection):
        return [dataset_of(value).name, stages_of(value)]
    if isinstance(value, Mapping):
        return {str(key): _comparable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_comparable(item) for item in value]
    return repr(value)
