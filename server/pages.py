"""The pages for signing in, up and out."""

import re
from collections.abc import Collection
from importlib.resources import files
from urllib.parse import parse_qs, quote

import jinja2
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agenticvision.server.logins import ClerkLogin, Login

PAGES = ("/sign-in", "/sign-up", "/sign-out")

_APP_PAGE = re.compile(r"/(datasets/[^/]+/?)?")
_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[^\x00-\x1f]*")
_NOT_CACHED = {"Cache-Control": "no-store"}
_COOKIE_SECONDS = 30 * 24 * 3600
_MOST_BYTES_IN_A_FORM = 4096


class Pages:
    def __init__(self, login: Login, origins: Collection[str]) -> None:
        self._login = login
        self._is_clerk = isinstance(login, ClerkLogin)
        self._secure_hosts = {
            origin.removeprefix("https://") for origin in origins if origin.startswith("https://")
        }
        loader = jinja2.PackageLoader(__package__, ".")
        self._templates = jinja2.Environment(loader=loader, autoescape=True)

    async def serve(self, request: Request) -> Response:
        """Answers a request for one of `PAGES`."""
        mode = request.url.path.removeprefix("/")
        next_address = _local_address(request.query_params.get("next"))
        if request.method != "POST":
            # Only a form signs out, or any link could do it.
            return self._page("confirm" if mode == "sign-out" else mode, next_address)

        if mode == "sign-out":
            return await self._sign_out(request)
        return await self._sign_in(request, await _token_in_form(request), next_address)

    async def follow_link(self, request: Request) -> Response:
        """Moves the token from the address into a cookie."""
        next_address = _path_and_query(request.url.remove_query_params("token"))
        token = request.query_params["token"]
        return await self._sign_in(request, token, _local_address(next_address))

    def redirect_to_sign_in(self, request: Request) -> Response:
        return RedirectResponse(f"/sign-in?next={quote(_path_and_query(request.url))}", 303)

    def not_listed(self, name: str) -> Response:
        return self._page("not-listed", status=403, name=name)

    def app_page(self, request: Request) -> Response | None:
        """With Clerk, the App's page must have the script that keeps the session alive."""
        is_app_page = _APP_PAGE.fullmatch(request.url.path) and asks_for_page(request)
        if not (self._is_clerk and is_app_page):
            return None

        page = files("fiftyone.server").joinpath("static/index.html").read_text("utf-8")
        script = self._render("clerk.html", mode="app")
        return HTMLResponse(page.replace("</head>", f"{script}</head>"), headers=_NOT_CACHED)

    async def _sign_in(self, request: Request, token: str, next_address: str) -> Response:
        if self._is_clerk or not await self._login.user_for(token):
            problem = "That token is not valid."
            return self._page("sign-in", next_address, status=401, problem=problem)

        is_secure = request.headers["host"] in self._secure_hosts
        redirect = RedirectResponse(next_address, 303)
        redirect.set_cookie(
            self._login.cookie, token, _COOKIE_SECONDS, secure=is_secure, httponly=True
        )
        return redirect

    async def _sign_out(self, request: Request) -> Response:
        await self._login.sign_out(self._login.token_in(request))
        page = self._page("sign-out")
        page.delete_cookie(self._login.cookie)
        return page

    def _page(
        self, mode: str, next_address: str = "/", *, status: int = 200, **values: str
    ) -> Response:
        page = self._render("page.html", mode=mode, next=next_address, **values)
        return HTMLResponse(page, status, _NOT_CACHED)

    def _render(self, template: str, **values: str) -> str:
        return self._templates.get_template(template).render(self._login.page_values, **values)


def asks_for_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


async def _token_in_form(request: Request) -> str:
    size = int(request.headers.get("content-length", _MOST_BYTES_IN_A_FORM))
    if size >= _MOST_BYTES_IN_A_FORM:
        return ""
    body = await request.body()
    form = parse_qs(body.decode(errors="replace"))
    return form.get("token", [""])[0].strip()


def _path_and_query(url: URL) -> str:
    return f"{url.path}?{url.query}" if url.query else url.path


def _local_address(address: str | None) -> str:
    """Keeps a link to our sign-in page from leading on to another site."""
    return address if address and _LOCAL_ADDRESS.fullmatch(address) else "/"
