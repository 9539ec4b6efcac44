"""FiftyOne's own server, made ready to stand behind the guard."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from hypercorn.asyncio import serve
from hypercorn.config import Config
from starlette.types import ASGIApp, Receive, Scope, Send

from agenticvision.core.access import data_folders


def confine() -> None:
    """From here on, steps in this process and its children reach only the data folders."""
    data_folders()[-1].mkdir(parents=True, exist_ok=True)
    os.environ.update(AGV_CONFINED="true", FIFTYONE_DEFAULT_LOCAL_PATH=str(data_folders()[0]))
    os.environ.setdefault("FIFTYONE_ALLOW_LEGACY_ORCHESTRATORS", "true")  # Offers "Schedule".


def fiftyone_app(port: int) -> ASGIApp:
    os.environ["FIFTYONE_SERVER"] = "1"
    from fiftyone.core.stages import ViewStage
    from fiftyone.server.app import app
    from fiftyone.server.events import set_port

    build = ViewStage._from_dict.__func__

    def build_stage(cls: Any, stored: dict[str, Any]) -> Any:
        """FiftyOne would build any class that a request names, `subprocess.Popen` included."""
        module, _, name = str(stored["_cls"]).rpartition(".")
        kind = getattr(sys.modules.get(module), name, None)
        if not (isinstance(kind, type) and issubclass(kind, ViewStage)):
            raise ValueError(f"{stored['_cls']} is not a view stage")
        return build(cls, stored)

    ViewStage._from_dict = classmethod(build_stage)
    app.debug = False
    set_port(port)
    # It warns at every start that a MongoDB without replicas has to be polled.
    logging.getLogger("fiftyone.operators.store.notification_service").setLevel(logging.ERROR)

    async def serve_request(scope: Scope, receive: Receive, send: Send) -> None:
        # FiftyOne's middleware adds headers that only pages need, and slows every thumbnail.
        await (app.router if scope.get("path") == "/media" else app)(scope, receive, send)

    return serve_request


def run(app: ASGIApp, bind: str, is_over: Callable[[], object] | None = None) -> None:
    """Until the process is told to stop, or `is_over`, which blocks, returns."""
    config = Config()
    config.bind, config.loglevel, config.graceful_timeout = [bind], "WARNING", 1
    config.keep_alive_timeout = 75

    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for each in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(each, stop.set)
        if is_over:
            threading.Thread(
                target=lambda: (is_over(), loop.call_soon_threadsafe(stop.set)), daemon=True
            ).start()
        await serve(app, config, shutdown_trigger=stop.wait)  # type: ignore[arg-type]

    asyncio.run(main())


if __name__ == "__main__":  # One user's server. Its input closes when the guard ends.
    run(fiftyone_app(int(sys.argv[2])), f"unix:{sys.argv[1]}", lambda: os.read(0, 1))
