"""The pages that the guard writes: for signing in, up and out, for refusals, and the App's."""

import re
from collections.abc import Collection
from importlib.resources import files
from urllib.parse import parse_qs, quote, urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

from agenticvision.server.logins import ClerkLogin, Login

PAGES = ("/sign-in", "/sign-up", "/sign-out")

_APP_PAGE = re.compile(rb"/(datasets/[^/]+/?)?")
_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[^\x00-\x1f]*")
_NOT_CACHED = {"Cache-Control": "no-store"}
# By this header, the App's page knows that its session is over.
_SIGNED_OUT_HEADER = "X-Signed-Out"
# FiftyOne's workers need these to share memory. They would keep Clerk's windows from opening.
_ISOLATED = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "credentialless",
}
_SIGNED_OUT = "You are signed out."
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
            if mode == "sign-out":
                return self._page("confirm")
            return self._page(mode, next_address, notice=await self._why_signed_out(request))

        if mode == "sign-out":
            return await self._sign_out(request)
        return await self._sign_in(request, await _token_in_form(request), next_address)

    async def follow_link(self, request: Request) -> Response:
        """Moves the token from the address into a cookie."""
        token = request.query_params["token"]
        return await self._sign_in(request, token, _local_address(_address_of(request)))

    def redirect_to_sign_in(self, request: Request) -> Response:
        return RedirectResponse(f"/sign-in?next={quote(_address_of(request))}", 303)

    def not_listed(self, name: str) -> Response:
        page = self._page("not-listed", status=403, name=name)
        page.headers[_SIGNED_OUT_HEADER] = "true"
        return page

    async def signed_out(self, token: str) -> Response:
        """Answers a script that has no session."""
        reason = await self._login.why_refused(token) if token else ""
        return PlainTextResponse(reason or "Sign in first.", 401, {_SIGNED_OUT_HEADER: "true"})

    def refusal(self, request: Request, reason: str, status: int = 403) -> Response:
        """Gives the reason as a page to a person, and as bare text to a script."""
        if asks_for_page(request):
            return self._page("refusal", status=status, notice=reason)
        return PlainTextResponse(reason, status)

    def app_page(self, request: Request) -> Response | None:
        """Returns FiftyOne's page with the scripts that watch the session, if it is asked for."""
        if not (_APP_PAGE.fullmatch(request.scope["raw_path"]) and asks_for_page(request)):
            return None

        page = files("fiftyone.server").joinpath("static/index.html").read_text("utf-8")
        head = self._render("app_head.html", mode="app", signed_out_header=_SIGNED_OUT_HEADER)
        headers = _NOT_CACHED if self._is_clerk else _NOT_CACHED | _ISOLATED
        return HTMLResponse(page.replace("</head>", f"{head}</head>"), headers=headers)

    async def _why_signed_out(self, request: Request) -> str:
        """Returns nothing for somebody who has just come."""
        token = self._login.token_in(request)
        if token and not self._is_clerk and not await self._login.user_for(token):
            return f"{_SIGNED_OUT} {await self._login.why_refused(token)}"
        return _SIGNED_OUT if "ended" in request.query_params else ""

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
        page = self._page("sign-out", notice=_SIGNED_OUT)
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


def _address_of(request: Request) -> str:
    """Returns its path as it was sent, since a dataset's name may hold ? or #, and no token."""
    path = request.scope["raw_path"].decode("latin-1")
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return f"{path}?{query}" if query else path


def _local_address(address: str | None) -> str:
    """Keeps a link to our sign-in page from leading on to another site."""
    return address if address and _LOCAL_ADDRESS.fullmatch(address) else "/"
