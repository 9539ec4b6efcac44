"""The three ways to sign in: the printed link's token, a user's own token, and Clerk."""

import base64
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

import anyio
import jwt
from starlette.requests import Request

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.identity import author
from agenticvision.core.settings import settings
from agenticvision.server.team import User, team_file, team_in

_CLOCK_SKEW = 5  # Seconds, as in Clerk's own libraries.
_KEYS_KEPT_FOR, _BETWEEN_FETCHES = 300, 2


class NotListedError(Exception):
    """Somebody has signed in whom no administrator has allowed."""


class Login(ABC):
    """`page` is what the sign-in page needs to know."""

    cookie: str
    page: dict[str, Any]

    def token_in(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" else request.cookies.get(self.cookie, "")

    @abstractmethod
    async def user_for(self, token: str) -> User | None: ...

    async def sign_out(self, token: str) -> None:  # noqa: B027
        """Beyond clearing the cookie."""


class LinkLogin(Login):
    def __init__(self, port: int) -> None:
        # A browser sends a host's cookies to all of its ports.
        self.cookie, self.page = (
            f"agv_session_{port}",
            {"hint": "It is in the link that agv printed."},
        )
        self.token = settings().token.get_secret_value() or secrets.token_urlsafe(24)
        self._user = User(author(), is_admin=True)

    async def user_for(self, token: str) -> User | None:
        return self._user if secrets.compare_digest(token.encode(), self.token.encode()) else None


class TokenLogin(Login):
    def __init__(self, port: int) -> None:
        self.cookie, self.page = (
            f"agv_session_{port}",
            {"hint": "An administrator can issue you one."},
        )
        self._team = team_file()

    async def user_for(self, token: str) -> User | None:
        return team_in(self._team).with_token(token)


class ClerkLogin(Login):
    """Verifies Clerk's session token on every request. Clerk's script renews it each minute."""

    cookie = "__session"

    def __init__(self, origins: Collection[str]) -> None:
        key = settings().clerk_key or ""
        self._issuer = (settings().clerk_url or _frontend_api(key)).rstrip("/")
        self.page = {"clerk": {"key": key, "url": self._issuer}}
        self._origins, self._team, self._ended = origins, team_file(), dict[str, float]()
        self._client = jwt.PyJWKClient(
            f"{self._issuer}/.well-known/jwks.json", cache_jwk_set=False, timeout=10
        )
        self._keys, self._fetched_at, self._fetching = dict[Any, Any](), -float("inf"), anyio.Lock()

    async def user_for(self, token: str) -> User | None:
        if not (claims := await self._claims(token)):
            return None
        email = claims.get("email") if claims.get("email_verified") is True else None
        if not (user := team_in(self._team).member(claims["sub"], email)):
            raise NotListedError(claims.get("email") or claims["sub"])
        return user

    async def sign_out(self, token: str) -> None:
        """Clerk's last token would otherwise hold for up to a minute more."""
        if claims := await self._claims(token):
            self._ended = {k: until for k, until in self._ended.items() if until > time.time()}
            self._ended[claims["sid"]] = claims["exp"] + _KEYS_KEPT_FOR

    async def _claims(self, token: str) -> dict[str, Any] | None:
        try:
            key = await self._key(jwt.get_unverified_header(token).get("kid"))
            options: Any = {"require": ["exp", "nbf", "sub", "sid", "azp"], "verify_aud": False}
            claims = jwt.decode(
                token, key, ["RS256"], options, issuer=self._issuer, leeway=_CLOCK_SKEW
            )
        except jwt.PyJWTError:
            return None
        is_live = claims.get("sts") != "pending" and claims["sid"] not in self._ended
        return claims if is_live and claims["azp"] in self._origins else None

    async def _key(self, key_id: str | None) -> Any:
        """An unknown id means that Clerk has new keys, but strangers must not make us ask often."""
        async with self._fetching:
            age = time.monotonic() - self._fetched_at
            if age > (_KEYS_KEPT_FOR if key_id in self._keys else _BETWEEN_FETCHES):
                self._fetched_at, before = time.monotonic(), self._keys
                self._keys = before if age < _KEYS_KEPT_FOR else {}
                fetched = await anyio.to_thread.run_sync(self._client.get_signing_keys)
                self._keys = {each.key_id: each.key for each in fetched}
        if key_id not in self._keys:
            raise jwt.InvalidKeyError
        return self._keys[key_id]


def _frontend_api(publishable_key: str) -> str:
    """The key ends in the host's name and a dollar sign, in base64."""
    try:
        host = base64.b64decode(publishable_key.split("_", 2)[2] + "==").decode()
    except (IndexError, ValueError):
        host = ""
    if not host.endswith("$"):
        raise AgenticVisionError("Set AGV_CLERK_KEY to your Clerk application's publishable key.")
    return f"https://{host[:-1]}"
