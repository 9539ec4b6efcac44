"""A server for each user, since FiftyOne's keeps one view and selection for all of its browsers."""

import asyncio
import os
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import anyio
import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agenticvision.server import fiftyone_app
from agenticvision.server.team import User
from agenticvision.storage.jobs import recent_jobs

Header = tuple[bytes, bytes]

# These are the same for everyone, and make up most requests.
_SHARED_PATHS = ("/media", "/assets/", "/datasets/assets/", "/plugins/")
_DROPPED_HEADERS = {
    b"authorization",
    b"connection",
    b"cookie",
    b"date",
    b"keep-alive",
    b"server",
    b"transfer-encoding",
}
_MOST_IDLE_SECONDS = 30 * 60
_MOST_SECONDS_TO_START = 180
_JOBS_SEARCHED = 200


class _UserServer:
    """A process that listens on a socket, in a folder that only our account can enter."""

    def __init__(self, user: User, socket_folder: Path, port: int) -> None:
        self.last_used = time.monotonic()
        self._socket = socket_folder / uuid.uuid4().hex[:12]

        command = [sys.executable, "-P", "-m", fiftyone_app.__name__, str(self._socket), str(port)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, env=_environment_of(user))

        # No connection is kept: a server may close one just as a request is sent down it.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._transport = httpx.AsyncHTTPTransport(uds=str(self._socket), limits=limits)

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    async def send(self, request: httpx.Request) -> httpx.Response:
        self.last_used = time.monotonic()
        with anyio.fail_after(_MOST_SECONDS_TO_START):
            while self.is_alive and not self._socket.exists():
                await asyncio.sleep(0.1)
        return await self._transport.handle_async_request(request)


class UserServerProxy:
    """Hands each request to its user's server, which starts on first use."""

    def __init__(self, shared_app: ASGIApp, socket_folder: Path, port: int) -> None:
        self._shared_app = shared_app
        self._socket_folder = socket_folder
        self._port = port
        self._servers: dict[User, _UserServer] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"].startswith(_SHARED_PATHS):
            return await self._shared_app(scope, receive, send)

        try:
            request = await _forwarded_request(scope, receive)
            reply = await self._server_of(scope["user"]).send(request)
        except ClientDisconnect:
            return None
        except (httpx.TransportError, TimeoutError):
            failure = PlainTextResponse("Your server has stopped; try again.", 502)
            return await failure(scope, receive, send)

        response = StreamingResponse(_body_of(reply), reply.status_code)
        response.raw_headers = _forwarded_headers(reply.headers.raw)
        try:
            return await response(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await reply.aclose()

    def _server_of(self, user: User) -> _UserServer:
        self._stop_idle_servers()
        if user not in self._servers or not self._servers[user].is_alive:
            self._servers[user] = _UserServer(user, self._socket_folder, self._port)
        return self._servers[user]

    def _stop_idle_servers(self) -> None:
        """An open tab asks for its jobs every few seconds, and so keeps its server."""
        for user, server in list(self._servers.items()):
            if time.monotonic() - server.last_used <= _MOST_IDLE_SECONDS:
                continue
            if _has_running_job(user):
                server.last_used = time.monotonic()
            else:
                del self._servers[user]
                server.process.terminate()


def _environment_of(user: User) -> dict[str, str]:
    environment = os.environ | {
        "AGV_USER": user.name,
        "AGV_ROLE": "admin" if user.is_admin else "member",
    }
    if not user.is_admin:
        # The guard would refuse "Schedule", so it is not offered.
        environment["FIFTYONE_ALLOW_LEGACY_ORCHESTRATORS"] = "false"
    return environment


def _has_running_job(user: User) -> bool:
    return any(job.is_running and job.author == user.name for job in recent_jobs(_JOBS_SEARCHED))


async def _forwarded_request(scope: Scope, receive: Receive) -> httpx.Request:
    target = scope["raw_path"]
    if scope["query_string"]:
        target += b"?" + scope["query_string"]
    return httpx.Request(
        scope["method"],
        httpx.URL("http://app", raw_path=target),
        headers=_forwarded_headers(scope["headers"]),
        content=await Request(scope, receive).body(),
    )


def _forwarded_headers(headers: Iterable[Header]) -> list[Header]:
    return [
        (name.lower(), value) for name, value in headers if name.lower() not in _DROPPED_HEADERS
    ]


async def _body_of(reply: httpx.Response) -> AsyncIterator[bytes]:
    try:
        async for piece in reply.aiter_raw():
            yield piece
    except httpx.TransportError:  # Its server has ended.
        return
