"""Who may use a hosted App. The list is read anew whenever it changes."""

import hashlib
import secrets
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from agenticvision.core.errors import unknown_name
from agenticvision.core.problems import spelt_as
from agenticvision.core.records import Record
from agenticvision.core.settings import settings
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step

Who = Annotated[
    str,
    StringConstraints(strip_whitespace=True),
    spelt_as(r"\S{1,200}", "one word of up to 200 characters, with no spaces"),
    Field(description="A name, an e-mail address, a Clerk user id, or @domain"),
]
IsAdmin = Annotated[
    bool, Field(description="May add tools that start programs, and load checkpoints")
]

_TOKEN_BYTES = 32


@dataclass(frozen=True)
class User:
    """Somebody who may sign in to a hosted App.

    Attributes:
        name: A name, an e-mail address, a Clerk user id, or @domain for everyone of a domain.
        is_admin: Whether they may do what can run code on the server.
    """

    name: str
    is_admin: bool

    def __str__(self) -> str:
        return f"{self.name} (administrator)" if self.is_admin else self.name


class _Entry(BaseModel):
    admin: bool = False
    token_hash: str | None = None


class Team(Record):
    people: dict[str, _Entry] = {}

    def with_token(self, token: str) -> User | None:
        token_hash = _hashed(token)
        for name, entry in self.people.items():
            if secrets.compare_digest(entry.token_hash or "", token_hash):
                return User(name, entry.admin)
        return None

    def member(self, user_id: str, email: str | None) -> User | None:
        """Finds one of Clerk's users by their id, their address or its domain."""
        email = (email or "").lower()
        names = [user_id]
        if "@" in email:
            domain = email.rpartition("@")[2]
            names += [email, f"@{domain}"]

        entries = [self.people[name] for name in names if name in self.people]
        if not entries:
            return None
        return User(email or user_id, is_admin=any(entry.admin for entry in entries))


def team_file() -> Path:
    return settings().home / "team.json"


def team_in(path: Path) -> Team:
    """Reads the file only if it has changed, since every request asks."""
    if not path.exists():
        return Team()
    status = path.stat()
    return _read(path, status.st_mtime_ns, status.st_ino)


@lru_cache(maxsize=1)
def _read(path: Path, modified_at: int, inode: int) -> Team:
    """The time and the inode only key the cache."""
    return Team.read(path)


@step("List users", effects=Effect.NONE, in_app=False)
def users() -> list[User]:
    """Lists who may sign in to a hosted App.

    Returns:
        Everyone whom `allow` or `issue_token` has put on the list.

    Example:
        administrators = [user.name for user in agv.users() if user.is_admin]
    """
    team = Team.read(team_file())
    return [User(name, entry.admin) for name, entry in team.people.items()]


@step("Allow a user", effects=Effect.CHANGES_PROJECT, in_app=False)
def allow(who: Who, admin: IsAdmin = False) -> User:
    """Lets a person, or everyone of a domain, in after they have signed in with Clerk.

    For somebody who is on the list already, it sets whether they are an administrator.

    Returns:
        The entry on the list.

    Example:
        agv.allow("ann@example.org", admin=True)
        agv.allow("@example.org")
    """
    name = _listed_name(who)
    with Team.editing(team_file()) as team:
        entry = team.people.setdefault(name, _Entry())
        entry.admin = admin
    return User(name, admin)


@step("Issue a token", effects=Effect.CHANGES_PROJECT, in_app=False)
def issue_token(who: Who, admin: IsAdmin = False) -> str:
    """Makes a token with which a person signs in to an App that runs with `--login tokens`.

    It replaces their last token. Only its hash is stored, so it cannot be shown again. An
    administrator stays one; `allow` takes that role away.

    Returns:
        The token.

    Example:
        token = agv.issue_token("bob")
    """
    token = secrets.token_urlsafe(_TOKEN_BYTES)
    with Team.editing(team_file()) as team:
        entry = team.people.setdefault(_listed_name(who), _Entry())
        entry.admin = entry.admin or admin
        entry.token_hash = _hashed(token)
    return token


@step("Revoke a user", effects=Effect.CHANGES_PROJECT, in_app=False)
def revoke(who: Who) -> str:
    """Takes an entry off the list, with its token. It holds from the next request on.

    Returns:
        A sentence that confirms it.

    Raises:
        NotFoundError: If the list has no such entry.

    Example:
        token = agv.issue_token("bob")
        agv.revoke("bob")
    """
    name = _listed_name(who)
    with Team.editing(team_file()) as team:
        if name not in team.people:
            raise unknown_name("user", who, team.people)
        del team.people[name]
    return f"Revoked {who}."


def _listed_name(who: str) -> str:
    """Addresses and domains are the same in any case, but Clerk's ids are not."""
    return who.lower() if "@" in who else who


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
