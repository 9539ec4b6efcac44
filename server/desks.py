"""A server for each user, since FiftyOne's keeps one view and selection for all of its browsers."""

import asyncio
import os
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator
from pathlib import Path

import anyio
import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agenticvision.engine.jobs import recent_jobs
from agenticvision.server.team import User

# These are the same for everyone, and make up most requests.
_SHARED = ("/media", "/assets/", "/datasets/assets/", "/plugins/")
_NOT_PASSED = {
    b"connection",
    b"keep-alive",
    b"transfer-encoding",
    b"cookie",
    b"authorization",
    b"date",
    b"server",
}
_IDLE_FOR, _LONGEST_START = 1800, 180  # Seconds.


class _Desk:
    """It listens on a socket in a folder that only we can enter."""

    def __init__(self, user: User, folder: Path, port: int) -> None:
        self.socket, self.last_used = folder / uuid.uuid4().hex[:12], time.monotonic()
        who = {"AGV_USER": user.name, "AGV_ROLE": "admin" if user.is_admin else "member"}
        if not user.is_admin:  # The guard would refuse "Schedule", so it is not offered.
            who["FIFTYONE_ALLOW_LEGACY_ORCHESTRATORS"] = "false"
        command = [
            sys.executable,
            "-P",
            "-m",
            "agenticvision.server.fiftyone_app",
            self.socket,
            str(port),
        ]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | who)  # type: ignore[arg-type]
        # No connection is kept: a server may close one just as a request is sent down it.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self.transport = httpx.AsyncHTTPTransport(uds=str(self.socket), limits=limits)

    async def send(self, request: httpx.Request) -> httpx.Response:
        self.last_used = time.monotonic()
        with anyio.fail_after(_LONGEST_START) as waiting:
            while not self.socket.exists() and self.process.poll() is None:
                await asyncio.sleep(0.1)
            waiting.deadline = float("inf")
            return await self.transport.handle_async_request(request)


class Desks:
    """Hands each request to its user's server, which starts on first use."""

    def __init__(self, shared: ASGIApp, folder: Path, port: int) -> None:
        self._shared, self._folder, self._port = shared, folder, port
        self._desks: dict[User, _Desk] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"].startswith(_SHARED):
            return await self._shared(scope, receive, send)
        try:
            request = httpx.Request(
                scope["method"],
                httpx.URL(
                    "http://app",
                    raw_path=b"?".join(filter(None, [scope["raw_path"], scope["query_string"]])),
                ),
                headers=[pair for pair in scope["headers"] if pair[0] not in _NOT_PASSED],
                content=await Request(scope, receive).body(),
            )
            reply = await self._desk_of(scope["user"]).send(request)
        except ClientDisconnect:
            return None
        except (httpx.TransportError, TimeoutError):
            return await PlainTextResponse("Your server has stopped; try again.", 502)(
                scope, receive, send
            )
        response = StreamingResponse(_body_of(reply), reply.status_code)
        response.raw_headers = [
            (k.lower(), v) for k, v in reply.headers.raw if k.lower() not in _NOT_PASSED
        ]
        try:
            return await response(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await reply.aclose()

    def _desk_of(self, user: User) -> _Desk:
        self._close_idle()
        if user not in self._desks or self._desks[user].process.poll() is not None:
            self._desks[user] = _Desk(user, self._folder, self._port)
        return self._desks[user]

    def _close_idle(self) -> None:
        """An open tab asks for its jobs every few seconds, and so keeps its server."""
        for user, desk in list(self._desks.items()):
            if time.monotonic() - desk.last_used > _IDLE_FOR:
                if any(job.is_running and job.author == user.name for job in recent_jobs(200)):
                    desk.last_used = time.monotonic()
                else:
                    self._desks.pop(user).process.terminate()


async def _body_of(reply: httpx.Response) -> AsyncIterator[bytes]:
    try:
        async for piece in reply.aiter_raw():
            yield piece
    except httpx.TransportError:  # Its server has ended.
        return
