"""Who is at work, and through what. Versions and runs record both."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from agenticvision.core.settings import settings

_via = ContextVar("via", default="Python")


def author() -> str:
    """Returns the signed-in user, or else the name of this machine's account."""
    try:
        return settings().user or getpass.getuser()
    except (KeyError, OSError):  # In a container, the user may have a number and no name.
        return "unknown"


def via() -> str:
    """Returns what the author works through, such as "Python" or the App."""
    return _via.get()


@contextmanager
def working_via(name: str) -> Iterator[None]:
    token = _via.set(name)
    try:
        yield
    finally:
        _via.reset(token)
