"""`agv app` and `agv start`."""

import os
import re
import socket
import tempfile
import webbrowser
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlencode

from agenticvision.commands.demo import DEMO_DATASET, make_demo
from agenticvision.commands.installation import install_plugin
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.settings import settings
from agenticvision.curation.ingest.ingest import ingest
from agenticvision.curation.prepare import prepare
from agenticvision.server.desks import Desks
from agenticvision.server.fiftyone_app import confine, fiftyone_app, run
from agenticvision.server.guard import Guard
from agenticvision.server.logins import ClerkLogin, LinkLogin, Login, TokenLogin
from agenticvision.storage.database import collection, load_dataset
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.workspace import WORKSPACE, workspace_of


def start(folder: Path | None, name: str | None) -> str:
    """Takes a folder, or else the demo, through the main job. Returns the dataset's name."""
    report = ingest(folder, name) if folder else ingest(make_demo(), name or DEMO_DATASET)
    print(report)
    if len(report.dataset):
        print(prepare(report.dataset))
    return str(report.dataset.name)


def open_app(
    name: str | None,
    port: int,
    browser: bool,
    data: list[Path],
    login: Literal["link", "tokens", "clerk"] = "link",
    host: str = "127.0.0.1",
    url: str | None = None,
) -> None:
    """Serves the App behind the guard, until it is interrupted. `url` is its public address."""
    for missing in (each for each in data if not os.path.isdir(os.path.expanduser(each))):
        raise AgenticVisionError(f"{missing} is not a folder.")
    folders = [str(each.expanduser().resolve()) for each in data]
    for cut in (each for each in folders if os.pathsep in each):  # It would name another folder.
        raise AgenticVisionError(f"A data folder cannot have {os.pathsep!r} in its path: {cut}.")
    if not 0 < port < 2**16:
        raise AgenticVisionError("Choose a --port from 1 to 65535.")
    local = (f"http://{each}:{port}" for each in ("localhost", "127.0.0.1", "[::1]"))
    origins = [_origin(each) for each in (url, *local) if each]
    ensure_mongodb()
    collection("datasets").find_one()  # Holds the database open, for the users' servers too.
    install_plugin()
    os.environ["AGV_DATA_DIRS"] = os.pathsep.join([*folders, settings().data_dirs])
    confine()
    entry: Login = (
        ClerkLogin(origins)
        if login == "clerk"
        else (TokenLogin if login == "tokens" else LinkLogin)(port)
    )
    link, query = f"{origins[0]}/", {"token": entry.token} if isinstance(entry, LinkLogin) else {}
    if name:
        workspace_of(load_dataset(name))
        link, query = (
            f"{link}datasets/{quote(name, safe='')}",
            {"workspace": WORKSPACE.lower()} | query,
        )
    link = f"{link}?{urlencode(query)}".rstrip("?")
    with tempfile.TemporaryDirectory(prefix="agv-") as sockets:
        app = fiftyone_app(port)
        guard = Guard(app if login == "link" else Desks(app, Path(sockets), port), entry, origins)
        listener = _listening(host, port)  # Before the link is shown, so that it works at once.
        print(f"The App is at {link}\nPress Ctrl+C to stop it.", flush=True)
        if browser:
            webbrowser.open(link)
        run(guard, f"fd://{listener.detach()}")


def _origin(url: str) -> str:
    """As a browser writes it."""
    if not (found := re.fullmatch(r"(https?)://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?/*", url.lower())):
        raise AgenticVisionError(f"Write --url like https://vision.example.org, not {url}.")
    return found[0].rstrip("/").removesuffix({"http": ":80", "https": ":443"}[found[1]])


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise AgenticVisionError(
            f"Cannot listen on {host}:{port} ({error}); choose another --port."
        ) from None
