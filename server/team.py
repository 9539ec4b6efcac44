"""Who may use a hosted App. The list is read anew whenever it changes."""

import hashlib
import secrets
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from agenticvision.core.errors import unknown_name
from agenticvision.core.records import Record
from agenticvision.core.settings import settings
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step

Who = Annotated[
    str,
    StringConstraints(strip_whitespace=True, pattern=r"^\S{1,200}$"),
    Field(description="A name, an e-mail address, a Clerk user id, or @domain"),
]
IsAdmin = Annotated[
    bool, Field(description="May add tools that start programs, and load checkpoints")
]


@dataclass(frozen=True)
class User:
    name: str
    is_admin: bool

    def __str__(self) -> str:
        return f"{self.name}{' (administrator)' * self.is_admin}"


class _Entry(BaseModel):
    admin: bool = False
    token_hash: str | None = None


class Team(Record):
    people: dict[str, _Entry] = {}

    def with_token(self, token: str) -> User | None:
        given = _hashed(token)
        known = (
            User(k, v.admin)
            for k, v in self.people.items()
            if secrets.compare_digest(v.token_hash or "", given)
        )
        return next(known, None)

    def member(self, user_id: str, email: str | None) -> User | None:
        email = email and email.lower()
        names = [
            user_id,
            *([email, f"@{email.rpartition('@')[2]}"] if email and "@" in email else []),
        ]
        entries = [self.people[name] for name in names if name in self.people]
        return User(email or user_id, any(each.admin for each in entries)) if entries else None


def team_file() -> Path:
    return settings().home / "team.json"


def team_in(path: Path) -> Team:
    status = path.stat() if path.exists() else None
    return _read(path, status and (status.st_mtime_ns, status.st_ino))


@lru_cache(maxsize=1)
def _read(path: Path, _mark: object) -> Team:
    return Team.read(path)


@step("List users", effects=Effect.NONE, in_app=False)
def users() -> list[User]:
    """Lists who may sign in to a hosted App."""
    return [User(name, entry.admin) for name, entry in Team.read(team_file()).people.items()]


@step("Allow a user", effects=Effect.CHANGES_PROJECT, in_app=False)
def allow(who: Who, admin: IsAdmin = False) -> User:
    """Lets a person, or everyone of a domain, in after they have signed in with Clerk."""
    with Team.editing(team_file()) as team:
        team.people.setdefault(_key(who), _Entry()).admin = admin
    return User(_key(who), admin)


@step("Issue a token", effects=Effect.CHANGES_PROJECT, in_app=False)
def issue_token(who: Who, admin: IsAdmin = False) -> str:
    """Prints a token with which a person signs in. It replaces their last, and is not stored."""
    token = secrets.token_urlsafe(32)
    with Team.editing(team_file()) as team:
        team.people[_key(who)] = _Entry(admin=admin, token_hash=_hashed(token))
    return token


@step("Revoke a user", effects=Effect.CHANGES_PROJECT, in_app=False)
def revoke(who: Who) -> str:
    """Takes an entry off the list, with its token. It holds from the next request on."""
    with Team.editing(team_file()) as team:
        if team.people.pop(_key(who), None) is None:
            raise unknown_name("user", who, team.people)
    return f"Revoked {who}."


def _key(who: str) -> str:
    return who.lower() if "@" in who else who


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


STEPS = (users, allow, issue_token, revoke)
