"""FiftyOne's own server, made ready to stand behind the guard.

Run as a program, with a socket's path and the public port, it is one user's server.
"""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable

import hypercorn.asyncio
from hypercorn.config import Config
from starlette.types import ASGIApp, Receive, Scope, Send

from agenticvision.core.access import data_folders
from agenticvision.server.tracebacks import without_tracebacks
from agenticvision.server.view_dialog import mended_script

_KEEP_ALIVE_SECONDS = 75


def confine() -> None:
    """From here on, steps in this process and its children reach only the data folders."""
    folders = data_folders()
    folders[-1].mkdir(parents=True, exist_ok=True)
    os.environ["AGV_CONFINED"] = "true"
    os.environ["FIFTYONE_DEFAULT_LOCAL_PATH"] = str(folders[0])
    os.environ.setdefault("FIFTYONE_ALLOW_LEGACY_ORCHESTRATORS", "true")  # It offers "Schedule".


def fiftyone_app(port: int) -> ASGIApp:
    os.environ["FIFTYONE_SERVER"] = "1"  # FiftyOne reads it as its server is imported.
    from fiftyone.server.app import app
    from fiftyone.server.events import set_port

    from agenticvision.server.entrance import EVENTS_ROUTE, connect_tab
    from agenticvision.server.hand_edits import following_hand_edits
    from agenticvision.storage.app_identity import keep_dataset_identity
    from agenticvision.storage.view_stages import build_only_view_stages
    from agenticvision.storage.workspace import keep_workspaces_apart

    build_only_view_stages()
    keep_dataset_identity()
    keep_workspaces_apart()
    app.debug = False
    set_port(port)
    # It warns at every start that a MongoDB without replicas has to be polled.
    logging.getLogger("fiftyone.operators.store.notification_service").setLevel(logging.ERROR)

    async def serve_request(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == "/media":
            # FiftyOne's middleware adds headers that only pages need, and slows every thumbnail.
            await app.router(scope, receive, send)
        elif scope.get("path") == EVENTS_ROUTE:
            await connect_tab(app, scope, receive, without_tracebacks(send))
        elif script := mended_script(scope.get("path", "")):
            await script(scope, receive, send)
        else:
            await app(scope, receive, without_tracebacks(send))

    return following_hand_edits(serve_request)


def serve(app: ASGIApp, bind: str, wait_for_end: Callable[[], object] | None = None) -> None:
    """Serves until the process is told to stop, or until `wait_for_end` returns."""
    config = Config()
    config.bind = [bind]
    config.loglevel = "WARNING"
    config.graceful_timeout = 1
    config.keep_alive_timeout = _KEEP_ALIVE_SECONDS
    asyncio.run(_serve(app, config, wait_for_end))


async def _serve(app: ASGIApp, config: Config, wait_for_end: Callable[[], object] | None) -> None:
    stopped = asyncio.Event()
    loop = asyncio.get_running_loop()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(signal_number, stopped.set)

    def stop_after(wait: Callable[[], object]) -> None:
        wait()
        loop.call_soon_threadsafe(stopped.set)

    if wait_for_end:
        threading.Thread(target=stop_after, args=[wait_for_end], daemon=True).start()
    await hypercorn.asyncio.serve(app, config, shutdown_trigger=stopped.wait)  # type: ignore[arg-type]


def _wait_for_guard_to_end() -> None:
    """The guard holds the other end of our standard input, which closes when it ends."""
    os.read(0, 1)


if __name__ == "__main__":
    socket_path, public_port = sys.argv[1:]
    serve(fiftyone_app(int(public_port)), f"unix:{socket_path}", _wait_for_guard_to_end)
