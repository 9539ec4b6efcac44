"""The commands and their arguments."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agenticvision import __version__
from agenticvision.assistant.catalogue import STEPS
from agenticvision.commands import assistant, steps
from agenticvision.commands.doctor import default_models, doctor
from agenticvision.commands.installation import install_plugin
from agenticvision.curation.collect.websites import install_browser_agent
from agenticvision.server import team
from agenticvision.storage.mongodb import ensure_mongodb

Command = Callable[[str, str, Callable[[argparse.Namespace], int | None]], argparse.ArgumentParser]


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="agv", description="Prepares image datasets in FiftyOne.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, run: object) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        return subparser

    for add in (_add_app, _add_assistant, _add_upkeep):
        add(command)
    for step in (*STEPS, *team.STEPS):
        steps.add_arguments(command(step.name, step.summary, partial(steps.run_step, step)), step)
    return parser


def _add_app(command: Command) -> None:
    start = command(
        "start", "Runs every step on a folder, or on a demo, and opens the App.", _start
    )
    start.add_argument("folder", nargs="?", type=Path, help="A folder of images")
    start.add_argument("--dataset", help="The dataset's name; the folder's by default")
    start.add_argument("--no-app", action="store_true", help="Stop when the dataset is ready")
    app = command("app", "Opens the FiftyOne App with the plugin, behind a login.", _app)
    app.add_argument("dataset", nargs="?")
    logins = "A token in the printed link; a token for each user; or Clerk"
    app.add_argument("--login", choices=("link", "tokens", "clerk"), default="link", help=logins)
    app.add_argument("--host", default="127.0.0.1", help="The address to listen on")
    app.add_argument("--url", help="The address under which users reach it")
    for opener in (start, app):
        opener.add_argument("--port", type=int, default=5151)
        opener.add_argument("--no-browser", action="store_true", help="Only print the address")
        reach = "A folder that the App may read and export to; can be repeated"
        opener.add_argument("--data", type=Path, action="append", default=[], help=reach)


def _add_assistant(command: Command) -> None:
    plan = command("plan", "Shows the steps for a request in plain words.", assistant.show_plan)
    plan.add_argument("request")
    plan.add_argument("dataset", nargs="?", help="A dataset to check the plan against")
    run = command(
        "run", "Has the assistant carry out a request in plain words.", assistant.converse
    )
    run.add_argument("request", nargs="?")
    run.add_argument("dataset", nargs="?", help="Its name; needless if there is only one")
    run.add_argument("--yes", action="store_true", help="Approve every step")
    run.add_argument("--conversation", metavar="ID", help="Go on with an earlier one")
    for asker in (plan, run):
        asker.add_argument("--dataset", dest="named", metavar="DATASET", help="The same, by flag")
        asker.add_argument("--view", help="Work only on this saved view")
        asker.add_argument("--deep", action="store_true", help="Spend more on planning")
        asker.add_argument("--save", metavar="NAME", help="Save the plan as a workflow")
    command("mcp", "Serves the steps and workflows over MCP, on standard input and output.", _mcp)


def _add_upkeep(command: Command) -> None:
    setup = command("setup", "Installs MongoDB if FiftyOne brought none, and the plugin.", _setup)
    setup.add_argument("--models", action="store_true", help="Download the default models now")
    setup.add_argument("--browser", action="store_true", help="Install browser-use, for collect")
    command("doctor", "Checks the installation, and says how to mend it.", lambda _: doctor())
    bundle = command("bundle", "Packs everything for a server with no internet.", _bundle)
    bundle.add_argument("folder", type=Path, help="A new folder")
    bundle.add_argument("--extras", nargs="+", default=[], choices=("iqa", "ray", "yolo"))


def _start(options: argparse.Namespace) -> None:
    from agenticvision.commands.app import open_app, start

    name = start(options.folder, options.dataset)
    if not options.no_app:
        given = [options.folder] if options.folder and options.folder.is_dir() else []
        open_app(name, options.port, not options.no_browser, options.data + given)


def _app(options: argparse.Namespace) -> None:
    from agenticvision.commands.app import open_app

    hosting = options.login, options.host, options.url
    open_app(options.dataset, options.port, not options.no_browser, options.data, *hosting)


def _mcp(_: argparse.Namespace) -> None:
    from agenticvision.assistant.mcp_tools import serve

    serve()


def _setup(options: argparse.Namespace) -> None:
    ensure_mongodb()
    print(f"The database is ready, and the plugin is in {install_plugin()}.")
    for each in default_models() if options.models else ():
        print(f"{each.name} is in {each.fetch()}.")
    if options.browser:
        print(f"browser-use is in {install_browser_agent()}.")


def _bundle(options: argparse.Namespace) -> None:
    from agenticvision.commands.bundle import bundle

    print(f"Copy {bundle(options.folder, options.extras)} to the server, and run its ./install.")
