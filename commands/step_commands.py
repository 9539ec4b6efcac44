"""A command for each step, as `scripts/generate` has described it in `steps.json`.

Nothing here imports a step, so help and mistakes in the arguments are answered at once.
"""

import argparse
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

VALUE_TYPES: dict[str, type] = {kind.__name__: kind for kind in (str, int, float, bool, Path)}

_NUMBERS_IN_WORDS = {"int": "a whole number", "float": "a number"}


@dataclass(frozen=True)
class Option:
    """A step's parameter on the command line.

    Attributes:
        type: The name of one value's type, among `VALUE_TYPES`.
        many: Whether it takes several values.
        required: Whether it is given by position, and not by a flag.
    """

    name: str
    help: str
    type: str
    many: bool
    required: bool
    choices: list[str]

    def add_to(self, parser: argparse.ArgumentParser) -> None:
        # The step applies its own defaults, so an option that is left out sets nothing.
        keywords: dict[str, Any] = {"help": as_help(self.help), "default": argparse.SUPPRESS}
        if self.type == "bool":
            keywords["action"] = argparse.BooleanOptionalAction
        else:
            keywords["type"] = partial(read_value, self.type)
            keywords["choices"] = self.choices or None
        if self.many:
            keywords["nargs"] = "+"

        flag = f"--{self.name.replace('_', '-')}"
        parser.add_argument(self.name if self.required else flag, **keywords)


@dataclass(frozen=True)
class StepCommand:
    """What the command line needs to know of a step. `Step` explains the attributes."""

    name: str
    module: str
    summary: str
    subject: str | None
    creates: bool
    options: list[Option]

    @property
    def subject_name(self) -> str:
        """A step that reads one dataset and fills another has a `dataset` among its options."""
        return "source" if any(option.name == "dataset" for option in self.options) else "dataset"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        if self.subject and not self.creates:
            parser.add_argument(self.subject_name, help="The dataset's name")
        for option in self.options:
            option.add_to(parser)

        if self.creates:
            parser.add_argument(
                "dataset", nargs="?", help="The dataset's name; a new one is created"
            )
            add_dataset_flag(parser)
        if self.subject == "samples":
            parser.add_argument("--view", help="Work only on this saved view")
        if self.creates or not self.subject:
            parser.add_argument("--project", help="The project to work in; AGV_PROJECT by default")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON")


def step_commands() -> list[StepCommand]:
    commands = []
    for stored in json.loads(Path(__file__).with_name("steps.json").read_bytes()):
        options = [Option(**option) for option in stored.pop("options")]
        commands.append(StepCommand(**stored, options=options))
    return commands


def add_dataset_flag(parser: argparse.ArgumentParser) -> None:
    """Lets the dataset be named by `--dataset` as well as by position."""
    parser.add_argument("--dataset", dest="named", metavar="DATASET", help="The same, by flag")


def read_value(type_name: str, text: str) -> Any:
    """Converts an argument. argparse itself would complain of an "invalid int value"."""
    try:
        return VALUE_TYPES[type_name](text)
    except ValueError:
        wanted = _NUMBERS_IN_WORDS[type_name]
        raise argparse.ArgumentTypeError(f"must be {wanted}, not {text!r}") from None


def as_help(text: str) -> str:
    """argparse reads a help text as a format string."""
    return text.replace("%", "%%")
