"""Stands in front of every route. Nothing but the sign-in pages is open without a session."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agenticvision.core.access import PathPolicy
from agenticvision.core.errors import AccessError, AgenticVisionError
from agenticvision.server.bodies import receive_again
from agenticvision.server.downloads import DOWNLOADS
from agenticvision.server.logins import CannotVerifyError, LinkLogin, Login, NotListedError
from agenticvision.server.media import OwnerMedia, TeamMedia
from agenticvision.server.operator_calls import refusal_of_call
from agenticvision.server.pages import PAGES, Pages, asks_for_page

_PLUGIN_FILE = re.compile(r"(?:/[^./][^/]*)+\.(?:js|css|svg|png|jpe?g|gif|woff2?|wasm)")
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
}
# An uploaded page must not run as one of ours.
_MEDIA_HEADERS = {
    "Content-Security-Policy": "sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_MOST_BYTES_IN_A_CALL = 200_000_000


class Guard:
    """Lets signed-in users through to `app`, which finds the user in the request's scope.

    Args:
        app: What it guards.
        login: How users sign in.
        origins: Those under which it is served.
    """

    def __init__(self, app: ASGIApp, login: Login, origins: Collection[str]) -> None:
        self._app = app
        self._login = login
        self._origins = origins
        self._hosts = {urlsplit(origin).netloc for origin in origins}
        self._pages = Pages(login, origins)
        self._media = OwnerMedia() if isinstance(login, LinkLogin) else TeamMedia()
        self._paths = PathPolicy()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        # Each check returns its own answer to the request, or None to let it go on.
        request = Request(scope, receive)
        answer = (
            self._check_origin(request)
            or await self._check_session(request)
            or await self._check_file(request)
            or await self._check_download(request)
            or self._pages.app_page(request)
            or self._check_address(request)
        )
        if answer is None and scope["path"].startswith("/operators/"):
            answer, receive = await self._check_operator(request)

        handler = answer or self._app
        return await handler(scope, receive, self._guarded(send, scope["path"]))

    def _check_origin(self, request: Request) -> Response | None:
        headers = request.headers
        if headers.get("host", "").lower() not in self._hosts:
            return self._pages.refusal(
                request, "This server does not answer to that name; see --url.", 421
            )

        is_from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        follows_link = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
        has_other_origin = "origin" in headers and headers["origin"] not in self._origins
        if has_other_origin or (is_from_elsewhere and not follows_link):
            return self._pages.refusal(request, "Requests from other sites are refused.")
        return None

    async def _check_session(self, request: Request) -> Response | None:
        if request.scope["path"] in PAGES:
            return await self._pages.serve(request)
        if request.method == "GET" and "token" in request.query_params:
            return await self._pages.follow_link(request)

        token = self._login.token_in(request)
        try:
            user = await self._login.user_for(token)
        except CannotVerifyError as error:
            return self._pages.refusal(request, str(error), 503)
        except NotListedError as error:
            return self._pages.not_listed(str(error))

        if user:
            request.scope["user"] = user
            return None
        if request.method == "GET" and asks_for_page(request):
            return self._pages.redirect_to_sign_in(request)
        return await self._pages.signed_out(token)

    async def _check_file(self, request: Request) -> Response | None:
        route = request.scope["path"]
        if _is_media_route(route):
            paths = request.query_params.getlist("filepath")
            if len(paths) != 1 or not await self._media.allows(paths[0]):
                return self._pages.refusal(
                    request, "This file is in no data folder, and was not ingested."
                )
        elif route.startswith("/plugins/") and not _PLUGIN_FILE.fullmatch(route):
            return self._pages.refusal(
                request, "Only a plugin's scripts, styles and pictures are served."
            )
        return None

    async def _check_download(self, request: Request) -> Response | None:
        download = DOWNLOADS.get(request.scope["path"])
        if download is None:
            return None
        try:
            return await anyio.to_thread.run_sync(download, request)
        except AgenticVisionError as error:
            status = 403 if isinstance(error, AccessError) else 404
            return self._pages.refusal(request, str(error), status)

    def _check_address(self, request: Request) -> Response | None:
        """The other routes are for scripts, and would show a person raw JSON."""
        is_typed = request.method == "GET" and asks_for_page(request)
        if is_typed and not _is_media_route(request.scope["path"]):
            return self._pages.refusal(request, "There is no such page.", 404)
        return None

    async def _check_operator(self, request: Request) -> tuple[Response | None, Receive]:
        """It reads the request's body, so it also returns the way to read that again."""
        if int(request.headers.get("content-length", 0)) > _MOST_BYTES_IN_A_CALL:
            return self._pages.refusal(request, "This request is too large.", 413), request.receive

        body = await request.body()
        refusal = refusal_of_call(body, request.scope["user"], self._paths)
        return refusal, receive_again(body, request.receive)

    def _guarded(self, send: Send, route: str) -> Send:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if _is_media_route(route):
                    headers.update(_MEDIA_HEADERS)
            elif route == "/graphql":
                self._media.notice(message.get("body", b""))
            await send(message)

        return send_guarded


def _is_media_route(route: str) -> bool:
    return route.rstrip("/") == "/media"
