"""Keeps one session with each MCP server, so that a server remembers the calls before."""

import atexit
import logging
import os
import re
import shlex
import tempfile
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TextIO, TypeVar, cast

import anyio
from anyio.from_thread import start_blocking_portal

from agenticvision.assistant.mcp.connection import McpServer, describe_failure
from agenticvision.core.errors import UnavailableError
from agenticvision.storage.projects import current_project

if TYPE_CHECKING:
    from mcp import Client

logger = logging.getLogger(__name__)

T = TypeVar("T")
Request = Callable[["Client"], Awaitable[T]]

_SECONDS_TO_SAY_GOODBYE = 5


class _Session:
    """An open connection. Its event loop has a thread of its own, which outlives the calls."""

    def __init__(self, server: McpServer, log: IO[str]) -> None:
        self._address = _address_of(server)
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            connection = self._portal.wrap_async_context_manager(_connected(server, log))
            self._client = stack.enter_context(connection)
            self._stack = stack.pop_all()

    def send(self, request: Request[T], timeout: float) -> T:
        async def send_in_time() -> T:
            with anyio.fail_after(timeout):
                return await request(self._client)

        return self._portal.call(send_in_time)

    def reaches(self, server: McpServer) -> bool:
        """Tries a harmless request, since a tool's call that fails must not be sent again."""
        if self._address != _address_of(server):
            return False
        try:
            self.send(lambda client: client.list_tools(cache_mode="bypass"), server.timeout)
        except Exception:
            logger.warning("The MCP server %s has gone; it gets a new session.", server.name)
            return False
        return True

    def close(self) -> None:
        with suppress(Exception):  # A server that has died cannot say goodbye.
            self._stack.close()


class _Line:
    """The line to one server. It takes one call at a time, and opens a session where it must."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._session: _Session | None = None
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115

    def send(self, server: McpServer, request: Request[T]) -> T:
        with self._lock:
            try:
                return self._session_with(server).send(request, server.timeout)
            except Exception as error:
                raise UnavailableError(describe_failure(server, error, self._log)) from None

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._log.close()

    def _session_with(self, server: McpServer) -> _Session:
        if self._session and not self._session.reaches(server):
            self._session.close()
            self._session = None

        self._log.truncate(0)  # Only what it says from now on explains a failure.
        self._session = self._session or _Session(server, self._log)
        return self._session


_lines: dict[tuple[Path, str], _Line] = {}
_lines_lock = threading.Lock()


def send(server: McpServer, request: Request[T]) -> T:
    """Returns what `request` gets from one of the current project's servers."""
    for name in server.variables:
        if name not in os.environ:
            raise UnavailableError(f"The MCP server {server.name} needs {name} in the environment.")

    key = (current_project().folder, server.name)
    with _lines_lock:
        if key not in _lines:
            _lines[key] = _Line()
        line = _lines[key]
    return line.send(server, request)


def close_session(name: str) -> None:
    """Ends the session with one of the current project's servers, if there is one."""
    with _lines_lock:
        line = _lines.pop((current_project().folder, name), None)
    if line:
        line.close()


@atexit.register
def close_sessions() -> None:
    """Ends every session, and so stops the servers that we started."""
    while _lines:
        _, line = _lines.popitem()
        line.close()


def _address_of(server: McpServer) -> tuple[str, dict[str, str]]:
    return server.target, {name: os.environ[name] for name in server.variables}


@asynccontextmanager
async def _connected(server: McpServer, log: IO[str]) -> AsyncIterator["Client"]:
    from mcp import Client

    with anyio.fail_after(server.timeout) as limit:
        async with AsyncExitStack() as stack:
            if re.match("https?://", server.target):
                transport = await _http_transport(server, stack)
            else:
                transport = _stdio_transport(server, log)
            client = await stack.enter_async_context(Client(transport))

            limit.deadline = float("inf")  # The limit is on opening and closing.
            try:
                yield client
            finally:
                limit.deadline = anyio.current_time() + _SECONDS_TO_SAY_GOODBYE


async def _http_transport(server: McpServer, stack: AsyncExitStack) -> Any:
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    headers = {}
    if server.variables:
        headers["Authorization"] = f"Bearer {os.environ[server.variables[0]]}"
    http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
    return streamable_http_client(server.target, http_client=http, keep_open_on_network_error=True)


def _stdio_transport(server: McpServer, log: IO[str]) -> Any:
    from mcp import StdioServerParameters, stdio_client

    program, *arguments = shlex.split(server.target)
    keys = {name: os.environ[name] for name in server.variables}
    parameters = StdioServerParameters(command=program, args=arguments, env=keys)
    return stdio_client(parameters, cast(TextIO, log))
