"""Stands in front of every route. Nothing but the sign-in pages is open without a session."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agenticvision.core.access import PathPolicy
from agenticvision.server.logins import Login, NotListedError
from agenticvision.server.media import MediaPolicy
from agenticvision.server.pages import PAGES, Pages
from agenticvision.server.team import User

_PLUGIN_FILE = re.compile(r"(?:/[^./][^/]*)+\.(?:js|css|svg|png|jpe?g|gif|woff2?|wasm)")
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
}
_LARGEST_OPERATOR_CALL = 200_000_000


class Guard:
    """Passes the user on to `app` in the scope. `origins` are those under which it is served."""

    def __init__(self, app: ASGIApp, login: Login, origins: Collection[str]) -> None:
        self._app, self._login, self._origins = app, login, origins
        self._hosts = {urlsplit(each).netloc for each in origins}
        self._pages, self._media, self._reach = Pages(login, origins), MediaPolicy(), PathPolicy()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = Request(scope, receive)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                if scope["path"].rstrip("/") == "/media":  # An uploaded page must not run as ours.
                    headers["Content-Security-Policy"] = "sandbox"
                    headers["Cross-Origin-Resource-Policy"] = "same-origin"
            elif scope["path"] == "/graphql":
                self._media.notice(message.get("body", b""))
            await send(message)

        answer = self._refusal_of_strangers(request) or await self._answer(request)
        if answer is None and scope["path"].startswith("/operators/"):
            answer, receive = await self._screen_operator(request, scope["user"])
        return await (answer or self._app)(scope, receive, send_guarded)

    def _refusal_of_strangers(self, request: Request) -> Response | None:
        headers = request.headers
        if headers.get("host", "").lower() not in self._hosts:
            return _refusal("This server does not answer to that name; see --url.", 421)
        is_link = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
        is_embedded = (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_link
        )
        if is_embedded or ("origin" in headers and headers["origin"] not in self._origins):
            return _refusal("Requests from other sites are refused.")
        return None

    async def _answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        path = request.scope["path"]
        if path in PAGES:
            return await self._pages.serve(request)
        if request.method == "GET" and "token" in request.query_params:
            return await self._pages.follow_link(request)
        try:
            user = await self._login.user_for(self._login.token_in(request))
        except NotListedError as error:
            return self._pages.not_listed(str(error))
        if (
            user is None
            and request.method == "GET"
            and "text/html" in request.headers.get("accept", "")
        ):
            return RedirectResponse(
                f"/sign-in?next={quote(f'{path}?{request.url.query}'.rstrip('?'))}", 303
            )
        if user is None:
            return _refusal("Sign in first.", 401)
        request.scope["user"] = user
        if path.rstrip("/") == "/media":
            given = request.query_params.getlist("filepath")
            if len(given) != 1 or not await self._media.allows(given[0]):
                return _refusal("This file is in no data folder and no dataset.")
        elif path.startswith("/plugins/") and not _PLUGIN_FILE.fullmatch(path):
            return _refusal("Only a plugin's scripts, styles and pictures are served.")
        return self._pages.app_page(request)

    async def _screen_operator(
        self, request: Request, user: User
    ) -> tuple[Response | None, Receive]:
        """Two of FiftyOne's own operators list any folder, and run any Python."""
        if int(request.headers.get("content-length", 0)) > _LARGEST_OPERATOR_CALL:
            return _refusal("This request is too large.", 413), request.receive
        unread = [{"type": "http.request", "body": (body := await request.body())}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        try:
            call = json.loads(body)
            is_listing = "list_files" in call.get("operator_uri", "")
            params = call.get("params") or {}
            has_code = "custom_code" in json.dumps(call) or params.get("scenario_subsets_code")
            folder = params.get("path") if is_listing else None
            is_outside = bool(folder) and not self._reach.has(Path(str(folder)))
        except (ValueError, AttributeError, TypeError):
            return _refusal("This is not a call of an operator.", 400), receive
        if is_outside:
            listing = {"files": [], "error": "This is outside the App's data folders."}
            return Response(json.dumps({"result": listing}), media_type="application/json"), receive
        if has_code and not user.is_admin:
            return _refusal("Only an administrator can run code."), receive
        if call.get("request_delegation") and not user.is_admin:  # A worker has no limits.
            return _refusal("Only an administrator can schedule a step."), receive
        return None, receive


def _refusal(reason: str, status: int = 403) -> Response:
    return PlainTextResponse(reason, status)
