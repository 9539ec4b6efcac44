"""`agv app` and `agv start`."""

import os
import re
import socket
import tempfile
import webbrowser
from argparse import Namespace
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlencode

import fiftyone as fo

from agenticvision.commands.demo import DEMO_DATASET, make_demo
from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.installation import install_plugin
from agenticvision.core.errors import InvalidInputError, NotFoundError, UnavailableError
from agenticvision.core.settings import settings
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.ingest.ingest import ingest
from agenticvision.curation.prepare import prepare
from agenticvision.engine.reports import Report
from agenticvision.server.fiftyone_app import confine, fiftyone_app, serve
from agenticvision.server.guard import Guard
from agenticvision.server.logins import ClerkLogin, LinkLogin, Login, TokenLogin
from agenticvision.server.sharing import open_to_team
from agenticvision.server.user_servers import UserServerProxy
from agenticvision.storage.database import load_dataset
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.views import has_samples
from agenticvision.storage.workspace import WORKSPACE, workspace_of

LoginKind = Literal["link", "tokens", "clerk"]

_LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_ORIGIN = re.compile(r"(?P<scheme>https?)://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def run_start(options: Namespace) -> ExitCode:
    report = _ingest_and_prepare(options.folder, options.dataset)
    if not options.no_app:
        data = list(options.data)
        if options.folder and options.folder.is_dir():
            data.append(options.folder)
        open_app(report.dataset.name, options.port, not options.no_browser, data)
    return ExitCode.OK if report.passed else ExitCode.NOT_PASSED


def run_app(options: Namespace) -> ExitCode:
    open_app(
        options.dataset,
        options.port,
        browser=not options.no_browser,
        data=options.data,
        login_kind=options.login,
        host=options.host,
        url=options.url,
    )
    return ExitCode.OK


def open_app(
    name: str | None,
    port: int,
    browser: bool,
    data: list[Path],
    login_kind: LoginKind = "link",
    host: str = "127.0.0.1",
    url: str | None = None,
) -> None:
    """Serves the App behind the guard, until it is interrupted.

    Args:
        name: The dataset that the printed link opens.
        port: The port to listen on.
        browser: Whether to open the link in a browser.
        data: Folders that the App may read and write, beside those of `AGV_DATA_DIRS`.
        login_kind: How users sign in.
        host: The address to listen on.
        url: The address under which users reach the App.
    """
    folders = [_data_folder(folder) for folder in data]
    origins = _origins(url, port)

    ensure_mongodb()
    fo.list_datasets()  # This holds the database open, for the users' servers too.
    install_plugin()
    os.environ["AGV_DATA_DIRS"] = os.pathsep.join([*folders, settings().data_dirs])
    confine()
    if login_kind != "link":
        open_to_team()

    login = _login(login_kind, port, origins)
    link = _link(origins[0], name, login)
    with tempfile.TemporaryDirectory(prefix="agv-") as socket_folder:
        app = fiftyone_app(port)
        if login_kind != "link":
            app = UserServerProxy(app, Path(socket_folder), port)
        guard = Guard(app, login, origins)

        listener = _listen(host, port)  # Before the link is shown, so that it works at once.
        print(f"The App is at {link}\nPress Ctrl+C to stop it.", flush=True)
        if browser:
            webbrowser.open(link)
        serve(guard, f"fd://{listener.detach()}")


def _ingest_and_prepare(folder: Path | None, name: str | None) -> Report:
    """Works on the demo if there is no folder. Returns the report of the last step that ran."""
    ingested = ingest(folder, name) if folder else ingest(make_demo(), name or DEMO_DATASET)
    print(ingested)
    if not (ingested.passed and has_samples(ingested.dataset)):
        return ingested

    if not folder:
        print(find_duplicates(ingested.dataset))  # So that the overview shows the demo's leak.
    prepared = prepare(ingested.dataset)
    print(prepared)
    return prepared


def _data_folder(given: Path) -> str:
    folder = os.path.realpath(os.path.expanduser(given))
    if not os.path.isdir(folder):
        raise NotFoundError(f"{given} is not a folder.")
    if os.pathsep in folder:  # In `AGV_DATA_DIRS`, it would read as two other folders.
        raise InvalidInputError(f"A data folder cannot have {os.pathsep!r} in its path: {folder}.")
    return folder


def _origins(url: str | None, port: int) -> list[str]:
    """Returns those under which the App is served, with the public one first."""
    if not 0 < port < 2**16:
        raise InvalidInputError("Choose a --port from 1 to 65535.")
    local = [_origin(f"http://{host}:{port}") for host in _LOCAL_HOSTS]
    return [_origin(url), *local] if url else local


def _origin(url: str) -> str:
    """Writes an address as a browser does in the `Origin` header."""
    origin = url.lower().rstrip("/")
    match = _ORIGIN.fullmatch(origin)
    if not match:
        raise InvalidInputError(f"Write --url like https://vision.example.org, not {url}.")
    return origin.removesuffix(_DEFAULT_PORTS[match["scheme"]])


def _login(kind: LoginKind, port: int, origins: list[str]) -> Login:
    if kind == "clerk":
        return ClerkLogin(origins)
    return TokenLogin(port) if kind == "tokens" else LinkLogin(port)


def _link(origin: str, dataset_name: str | None, login: Login) -> str:
    address = f"{origin}/"
    query = {}
    if dataset_name:
        workspace_of(load_dataset(dataset_name))
        address += f"datasets/{quote(dataset_name, safe='')}"
        query["workspace"] = WORKSPACE.lower()
    if isinstance(login, LinkLogin):
        query["token"] = login.token
    return f"{address}?{urlencode(query)}" if query else address


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UnavailableError(
            f"Cannot listen on {host}:{port} ({error}); choose another --port."
        ) from None
