"""The commands and their arguments.

Each command names its handler as "module:function" within this package. Only the handler of the
command that was given is imported, since most of them load FiftyOne, which takes seconds.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from agenticvision import __version__
from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.step_commands import (
    add_dataset_flag,
    as_help,
    read_value,
    step_commands,
)

AddCommand = Callable[[str, str, str], ArgumentParser]
"""Takes a command's name, summary and handler, and returns its parser."""

INGEST_OPTIONS = (
    *("batch", "tags", "fps", "pattern", "timezone", "manifest", "start", "end", "rates"),
    *("changes_only", "videos", "camera", "licence", "encoding"),
)
"""The options of `ingest` that `watch` takes too."""

_DEFAULT_PORT = 5151


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="agv", description="Prepares image datasets in FiftyOne.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, summary: str, handler: str) -> ArgumentParser:
        subparser = subparsers.add_parser(name, help=as_help(summary), description=summary)
        subparser.set_defaults(handler=handler)
        return subparser

    _add_app_commands(add_command)
    _add_assistant_commands(add_command)
    _add_watch_command(add_command)
    _add_installation_commands(add_command)
    _add_step_commands(add_command)
    return parser


def load_handler(name: str) -> Callable[[Namespace], ExitCode]:
    return resolve_name(f"{__package__}.{name}")


def _add_app_commands(add_command: AddCommand) -> None:
    start = add_command(
        "start", "Runs every step on a folder, or on a demo, and opens the App.", "app:run_start"
    )
    start.add_argument("folder", nargs="?", type=Path, help="A folder of images")
    start.add_argument("--dataset", help="The dataset's name; the folder's by default")
    start.add_argument("--no-app", action="store_true", help="Stop when the dataset is ready")

    app = add_command(
        "app", "Opens the FiftyOne App with the plugin, behind a login.", "app:run_app"
    )
    app.add_argument("dataset", nargs="?", help="The dataset to open first")
    app.add_argument(
        "--login",
        choices=("link", "tokens", "clerk"),
        default="link",
        help="A token in the printed link; a token for each user; or Clerk",
    )
    app.add_argument("--host", default="127.0.0.1", help="The address to listen on")
    app.add_argument("--url", help="The address under which users reach it")

    for command in (start, app):
        command.add_argument(
            "--port",
            type=partial(read_value, "int"),
            default=_DEFAULT_PORT,
            help="The port to listen on",
        )
        command.add_argument("--no-browser", action="store_true", help="Only print the address")
        command.add_argument(
            "--data",
            type=Path,
            action="append",
            default=[],
            help="A folder that the App may read and export to; can be repeated",
        )


def _add_assistant_commands(add_command: AddCommand) -> None:
    plan = add_command(
        "plan", "Shows the steps for a request in plain words.", "assistant:run_plan"
    )
    plan.add_argument("request", help="What to do, in plain words")
    plan.add_argument("dataset", nargs="?", help="A dataset to check the plan against")

    run = add_command(
        "run", "Has the assistant carry out a request in plain words.", "assistant:run_request"
    )
    run.add_argument("request", nargs="?", help="What to do, in plain words")
    run.add_argument("dataset", nargs="?", help="Its name; needless if there is only one")
    run.add_argument("--yes", action="store_true", help="Approve every step")
    run.add_argument("--conversation", metavar="ID", help="Go on with an earlier one")

    for command in (plan, run):
        add_dataset_flag(command)
        command.add_argument("--view", help="Work only on this saved view")
        command.add_argument("--deep", action="store_true", help="Spend more on planning")
        command.add_argument("--save", metavar="NAME", help="Save the plan as a workflow")

    add_command(
        "mcp",
        "Serves the steps and workflows over MCP, on standard input and output.",
        "assistant:run_mcp",
    )


def _add_watch_command(add_command: AddCommand) -> None:
    watch = add_command(
        "watch",
        "Takes in each finished recording in a folder, and runs a workflow on it.",
        "watch:run_watch",
    )
    watch.add_argument("folder", type=Path, help="The folder that the recorders write to")
    watch.add_argument("dataset", nargs="?", help="The dataset's name; the folder's by default")
    add_dataset_flag(watch)
    watch.add_argument("--workflow", help="A saved workflow's name, or a YAML file")
    watch.add_argument("--once", action="store_true", help="Take what is finished now, and stop")
    watch.add_argument("--project", help="The project to work in; AGV_PROJECT by default")

    seconds = partial(read_value, "float")
    watch.add_argument("--interval", type=seconds, default=2, help="Seconds between two looks; 2")
    watch.add_argument(
        "--settle", type=seconds, default=10, help="Seconds that a file must stay unchanged; 10"
    )

    ingest = next(command for command in step_commands() if command.name == "ingest")
    for option in ingest.options:
        if option.name in INGEST_OPTIONS:
            option.add_to(watch)


def _add_installation_commands(add_command: AddCommand) -> None:
    setup = add_command(
        "setup",
        "Installs MongoDB if FiftyOne brought none, and the plugin.",
        "installation:run_setup",
    )
    setup.add_argument("--models", action="store_true", help="Download the default models now")
    setup.add_argument("--browser", action="store_true", help="Install browser-use, for collect")

    add_command("doctor", "Checks the installation, and says how to mend it.", "doctor:run_doctor")

    bundle = add_command(
        "bundle", "Packs everything for a server with no internet.", "bundle:run_bundle"
    )
    bundle.add_argument("folder", type=Path, help="A new folder")
    bundle.add_argument(
        "--extras",
        nargs="+",
        default=[],
        choices=("collect", "iqa", "open-clip", "ray", "spandrel", "yolo"),
        help="The optional parts to pack as well",
    )


def _add_step_commands(add_command: AddCommand) -> None:
    for command in step_commands():
        subparser = add_command(command.name, command.summary, "steps:run_step")
        subparser.set_defaults(step_command=command)
        command.add_arguments(subparser)
