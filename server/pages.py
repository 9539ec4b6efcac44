"""The pages for signing in, up and out."""

import re
from collections.abc import Collection
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qs

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agenticvision.server.logins import Login

PAGES = ("/sign-in", "/sign-up", "/sign-out")
_KEPT_FOR = 30 * 24 * 3600
_LARGEST_FORM = 4096


class Pages:
    def __init__(self, login: Login, origins: Collection[str]) -> None:
        self._login, self._is_clerk = login, "clerk" in login.page
        self._secure_hosts = {each.removeprefix("https://") for each in origins}
        loader = jinja2.PackageLoader(__package__, ".")
        self._templates = jinja2.Environment(loader=loader, autoescape=True)

    async def serve(self, request: Request) -> Response:
        mode, onward = request.url.path.removeprefix("/"), _local(request.query_params.get("next"))
        if request.method != "POST":
            return self._page(mode=mode.replace("sign-out", "confirm"), next=onward)
        if mode == "sign-out":
            await self._login.sign_out(self._login.token_in(request))
            (page := self._page(mode="sign-out", next="/")).delete_cookie(self._login.cookie)
            return page
        is_small = int(request.headers.get("content-length", _LARGEST_FORM)) < _LARGEST_FORM
        form = parse_qs((await request.body()).decode(errors="replace")) if is_small else {}
        return await self._admit(request, form.get("token", [""])[0].strip(), onward)

    async def follow_link(self, request: Request) -> Response:
        """Moves the token from the address into a cookie."""
        rest = request.url.remove_query_params("token")
        onward = _local(f"{rest.path}?{rest.query}".rstrip("?"))
        return await self._admit(request, request.query_params["token"], onward)

    def not_listed(self, name: str) -> Response:
        return self._page(403, mode="not-listed", name=name, next="/")

    def app_page(self, request: Request) -> Response | None:
        """With Clerk, the App's page must have the script that keeps the session alive."""
        if not (self._is_clerk and re.fullmatch(r"/(datasets/[^/]+/?)?", request.url.path)):
            return None
        if "text/html" not in request.headers.get("accept", ""):
            return None
        page = files("fiftyone.server").joinpath("static/index.html").read_text("utf-8")
        script = self._templates.get_template("clerk.html").render(self._login.page, mode="app")
        return HTMLResponse(
            page.replace("</head>", f"{script}</head>"), headers={"Cache-Control": "no-store"}
        )

    async def _admit(self, request: Request, token: str, onward: str) -> Response:
        if not self._is_clerk and await self._login.user_for(token):
            is_secure = request.headers["host"] in self._secure_hosts
            reply = RedirectResponse(onward, 303)
            reply.set_cookie(self._login.cookie, token, _KEPT_FOR, secure=is_secure, httponly=True)
            return reply
        return self._page(401, mode="sign-in", next=onward, problem="That token is not valid.")

    def _page(self, status: int = 200, **values: Any) -> Response:
        page = self._templates.get_template("page.html").render(self._login.page, **values)
        return HTMLResponse(page, status, {"Cache-Control": "no-store"})


def _local(address: str | None) -> str:
    """So that a link to our sign-in page cannot lead on to another site."""
    return address if address and re.fullmatch(r"/(?![/\\])[^\x00-\x1f]*", address) else "/"
