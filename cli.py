"""The `agv` command: a subcommand for each step, and `start`, `app` and `setup`."""

import argparse
import json
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agenticvision import __version__
from agenticvision.commands.installation import install_plugin, repair_opencv
from agenticvision.core.errors import AgenticVisionError

if TYPE_CHECKING:
    from agenticvision.curation.step import Parameter, Step

# FiftyOne is imported inside the functions: until `agv setup` has mended OpenCV, it may not load.


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["setup"]:
            repair_opencv()
        options = _parser().parse_args(words)
        options.run(options)
    except AgenticVisionError as error:
        print(f"agv: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except ImportError as error:
        if error.name != "cv2":
            raise
        print(f"agv: OpenCV does not load ({error}); run `agv setup`.", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    from agenticvision.curation.catalogue import STEPS

    parser = argparse.ArgumentParser(prog="agv", description="Prepares image datasets in FiftyOne.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, run: Any) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        return subparser

    start = command(
        "start", "Runs every step on a folder, or on a demo, and opens the App.", _start
    )
    start.add_argument("folder", nargs="?", type=Path, help="A folder of images")
    start.add_argument("--dataset", help="The dataset's name; the folder's by default")
    start.add_argument("--no-app", action="store_true", help="Stop when the dataset is ready")
    app = command("app", "Opens the FiftyOne App with the plugin.", _app)
    app.add_argument("dataset", nargs="?")
    for opener in (start, app):
        opener.add_argument("--port", type=int, default=5151)
        opener.add_argument("--no-browser", action="store_true", help="Only print the address")
    command("setup", "Installs MongoDB if FiftyOne brought none, and the plugin.", _setup)
    for step in STEPS:
        _add_arguments(command(step.name, step.summary, partial(_run_step, step)), step)
    return parser


def _add_arguments(parser: argparse.ArgumentParser, step: "Step[..., Any]") -> None:
    if step.subject and not step.creates:
        parser.add_argument("dataset", help="The dataset's name")
    for parameter in step.parameters:
        _add_parameter(parser, parameter)
    if step.creates:
        parser.add_argument(
            "dataset", nargs="?", help="The dataset's name; the folder's by default"
        )
        parser.add_argument("--dataset", dest="named", metavar="DATASET", help="The same, by flag")
    if step.subject == "samples":
        parser.add_argument("--view", help="Work only on this saved view")
    parser.add_argument("--json", action="store_true", help="Print the result as JSON")


def _add_parameter(parser: argparse.ArgumentParser, parameter: "Parameter") -> None:
    note = "" if parameter.default is None else f" (default: {parameter.default})"
    options: dict[str, Any] = {"help": parameter.description + note, "default": argparse.SUPPRESS}
    if parameter.type is bool:
        options["action"] = argparse.BooleanOptionalAction
    else:
        options |= {"type": parameter.type, "choices": parameter.choices or None}
    if parameter.many:
        options["nargs"] = "+"
    flag = f"--{parameter.name.replace('_', '-')}"
    parser.add_argument(parameter.name if parameter.required else flag, **options)


def _run_step(step: "Step[..., Any]", options: argparse.Namespace) -> None:
    from agenticvision.curation.database import load_saved_view
    from agenticvision.curation.outcomes import as_json, as_text

    arguments = {p.name: getattr(options, p.name) for p in step.parameters if p.name in options}
    if step.subject:
        view = getattr(options, "view", None)
        name = getattr(options, "named", None) or options.dataset
        arguments[step.subject] = load_saved_view(name, view) if view else name
    outcome = step(**arguments)
    print(json.dumps(as_json(outcome)) if options.json else as_text(outcome))


def _start(options: argparse.Namespace) -> None:
    from agenticvision.commands.app import open_app, start

    name = start(options.folder, options.dataset)
    if not options.no_app:
        open_app(name, options.port, browser=not options.no_browser)


def _app(options: argparse.Namespace) -> None:
    from agenticvision.commands.app import open_app

    open_app(options.dataset, options.port, browser=not options.no_browser)


def _setup(options: argparse.Namespace) -> None:
    from agenticvision.curation.mongodb import ensure_mongodb

    ensure_mongodb()
    print(f"The database is ready, and the plugin is in {install_plugin()}.")
