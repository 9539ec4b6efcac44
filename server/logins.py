"""The three ways to sign in: the printed link's token, a user's own token, and Clerk."""

import base64
import logging
import math
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from http.client import HTTPException
from json import JSONDecodeError
from typing import Any

import anyio
import jwt
from starlette.requests import Request

from agenticvision.core.errors import InvalidInputError, first_line
from agenticvision.core.identity import author
from agenticvision.core.settings import settings
from agenticvision.server.team import User, team_file, team_in

logger = logging.getLogger(__name__)

Claims = dict[str, Any]

_CLOCK_SKEW_SECONDS = 5  # As in Clerk's own libraries.
_SECONDS_KEYS_ARE_KEPT = 300
_SECONDS_BETWEEN_FETCHES = 2
_LINK_TOKEN_BYTES = 24
_CHECKS: Any = {"require": ["exp", "nbf", "sub", "sid", "azp"], "verify_aud": False}


class NotListedError(Exception):
    """Somebody has signed in whom no administrator has allowed."""


class CannotVerifyError(Exception):
    """A session can be neither accepted nor refused just now. The message is for its user."""


class _RefusedSessionError(Exception):
    """One of Clerk's tokens is not valid. The message is a clause that says why."""


class Login(ABC):
    """A way to tell who has sent a request.

    Attributes:
        cookie: The name of the cookie in which a browser keeps the token.
        page_values: What the templates of the sign-in pages need to know.
    """

    cookie: str
    page_values: dict[str, Any]

    def token_in(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" else request.cookies.get(self.cookie, "")

    @abstractmethod
    async def user_for(self, token: str) -> User | None:
        """Returns None if the token is not valid.

        Raises:
            CannotVerifyError: If that cannot be told.
        """

    async def why_refused(self, token: str) -> str:
        """Says why `user_for` has found a token not valid."""
        return str(self.page_values["why_invalid"])

    async def sign_out(self, token: str) -> None:  # noqa: B027
        """Does whatever is needed beyond clearing the cookie."""


class LinkLogin(Login):
    """Whoever has the printed link is the owner of the server's account."""

    def __init__(self, port: int) -> None:
        self.cookie = _cookie_for(port)
        self.page_values = {
            "hint": "The token is in the link that agv printed.",
            "why_invalid": "The App has been started again, with a new link.",
        }
        self.token = settings().token.get_secret_value() or secrets.token_urlsafe(_LINK_TOKEN_BYTES)
        self._owner = User(author(), is_admin=True)

    async def user_for(self, token: str) -> User | None:
        return self._owner if secrets.compare_digest(token.encode(), self.token.encode()) else None


class TokenLogin(Login):
    """Each user has a token from `issue_token`."""

    def __init__(self, port: int) -> None:
        self.cookie = _cookie_for(port)
        self.page_values = {
            "hint": "An administrator can issue you a token.",
            "why_invalid": "Your access was revoked, or your token was replaced.",
        }
        self._team_file = team_file()

    async def user_for(self, token: str) -> User | None:
        return team_in(self._team_file).with_token(token)


class ClerkLogin(Login):
    """Verifies Clerk's session token on every request. Clerk's script renews it each minute."""

    cookie = "__session"

    def __init__(self, origins: Collection[str]) -> None:
        publishable_key = settings().clerk_key or ""
        self._issuer = (settings().clerk_url or _frontend_api(publishable_key)).rstrip("/")
        self.page_values = {"clerk": {"key": publishable_key, "url": self._issuer}}
        self._origins = origins
        self._team_file = team_file()
        self._keys = _SigningKeys(f"{self._issuer}/.well-known/jwks.json")
        self._ended_sessions: dict[str, float] = {}  # By id, until when each must be remembered.

    async def user_for(self, token: str) -> User | None:
        try:
            claims = await self._claims_in(token)
        except _RefusedSessionError:
            return None

        email = claims.get("email") if claims.get("email_verified") is True else None
        user = team_in(self._team_file).member(claims["sub"], email)
        if user is None:
            raise NotListedError(claims.get("email") or claims["sub"])
        return user

    async def sign_out(self, token: str) -> None:
        """Clerk's last token would otherwise hold for up to a minute more."""
        try:
            claims = await self._claims_in(token)
        except (_RefusedSessionError, CannotVerifyError):
            return

        now = time.time()
        self._ended_sessions = {
            session: until for session, until in self._ended_sessions.items() if until > now
        }
        self._ended_sessions[claims["sid"]] = claims["exp"] + _SECONDS_KEYS_ARE_KEPT

    async def why_refused(self, token: str) -> str:
        try:
            await self._claims_in(token)
        except _RefusedSessionError as error:
            return f"The server refuses Clerk's session: {error}."
        return ""

    async def _claims_in(self, token: str) -> Claims:
        try:
            key = await self._keys.get(jwt.get_unverified_header(token).get("kid"))
            claims = jwt.decode(
                token, key, ["RS256"], _CHECKS, issuer=self._issuer, leeway=_CLOCK_SKEW_SECONDS
            )
        except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
            reason = "it is out of date; if that lasts, check the server's clock"
        except (jwt.InvalidKeyError, jwt.InvalidSignatureError, jwt.InvalidIssuerError):
            reason = "another Clerk application has signed it; check AGV_CLERK_KEY"
        except jwt.PyJWTError:
            reason = "the browser sent no token that can be read"
        else:
            if claims["azp"] not in self._origins:
                reason = "it is for another address; check --url"
            elif claims.get("sts") == "pending" or claims["sid"] in self._ended_sessions:
                reason = "it has ended, or is not yet complete"
            else:
                return claims
        raise _RefusedSessionError(reason)


class _SigningKeys:
    """Clerk's public keys. An unknown id means new keys, but must not make us ask too often."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._client = jwt.PyJWKClient(url, cache_jwk_set=False, timeout=10)
        self._keys: dict[str | None, Any] = {}
        self._fetched_at = -math.inf
        self._asked_at = -math.inf
        self._failure: str | None = None
        self._lock = anyio.Lock()

    async def get(self, key_id: str | None) -> Any:
        async with self._lock:
            now = time.monotonic()
            if now - self._fetched_at > _SECONDS_KEYS_ARE_KEPT:
                self._keys = {}  # So that they do not outlast their time if the fetch fails.
            if key_id not in self._keys and now - self._asked_at > _SECONDS_BETWEEN_FETCHES:
                await self._fetch()

        if key_id in self._keys:
            return self._keys[key_id]
        if self._failure:
            raise CannotVerifyError(
                "The server cannot fetch Clerk's keys, and so cannot check who you are. Try again "
                "shortly. An administrator finds the cause in the server's log."
            )
        raise jwt.InvalidKeyError

    async def _fetch(self) -> None:
        try:
            fetched = await anyio.to_thread.run_sync(self._client.get_signing_keys)
        # PyJWT lets some of them through, as for a proxy's page in place of the keys.
        except (jwt.PyJWTError, OSError, ValueError, HTTPException) as error:
            is_no_json = isinstance(error.__cause__ or error, JSONDecodeError)
            self._note_failure("the answer is no key set" if is_no_json else first_line(error))
        else:
            self._keys = {signing_key.key_id: signing_key.key for signing_key in fetched}
            self._fetched_at = time.monotonic()
            self._failure = None
        self._asked_at = time.monotonic()  # Only now, or all who waited would ask in turn.

    def _note_failure(self, cause: str) -> None:
        if cause != self._failure:
            logger.error(
                "Clerk's keys cannot be fetched from %s (%s), so nobody can sign in. Check that "
                "this server can reach it, and AGV_CLERK_KEY and AGV_CLERK_URL.",
                self._url,
                cause,
            )
        self._failure = cause


def _cookie_for(port: int) -> str:
    """A browser sends a host's cookies to all of its ports, so each port has its own."""
    return f"agv_session_{port}"


def _frontend_api(publishable_key: str) -> str:
    """The key ends in the host's name and a dollar sign, in base64."""
    try:
        encoded_host = publishable_key.split("_", 2)[2]
        host = base64.b64decode(encoded_host + "==").decode()
    except (IndexError, ValueError):
        host = ""
    if not host.endswith("$"):
        raise InvalidInputError("Set AGV_CLERK_KEY to your Clerk application's publishable key.")
    return f"https://{host.removesuffix('$')}"
