"""Which files `/media` may serve."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections import deque
from pathlib import Path

import anyio
from cachetools import TTLCache

from agenticvision.core.access import PathPolicy, is_media
from agenticvision.storage.named_files import PathField, path_fields

_URL_IN_REPLY = re.compile(rb'"url": ?("(?:[^"\\]|\\.)*")')
_MOST_REMEMBERED = 100_000
_SECONDS_REMEMBERED = 60
_MOST_EXPECTED = 2000


class MediaPolicy(ABC):
    """Allows the files in the data folders, and some of the media outside them."""

    def __init__(self) -> None:
        self._paths = PathPolicy()

    async def allows(self, path: str) -> bool:
        if "\0" in path or not os.path.isabs(path):
            return False
        if self._paths.has(Path(path)):
            return True
        return is_media(path) and await self._allows_outside(path)

    def notice(self, reply: bytes) -> None:  # noqa: B027
        """Sees each of the grid's replies, which name the files that are asked for next."""

    @abstractmethod
    async def _allows_outside(self, path: str) -> bool: ...


class TeamMedia(MediaPolicy):
    """Any member can edit a sample's path, so a file must have been granted."""

    async def _allows_outside(self, path: str) -> bool:
        return await anyio.to_thread.run_sync(self._paths.shows_members, path)


class OwnerMedia(MediaPolicy):
    """The only user is the owner of the server's account, and sees whatever a sample names."""

    def __init__(self) -> None:
        super().__init__()
        self._named: TTLCache[str, bool] = TTLCache(_MOST_REMEMBERED, ttl=_SECONDS_REMEMBERED)
        self._expected: deque[bytes] = deque(maxlen=_MOST_EXPECTED)
        self._last_field: PathField | None = None
        self._lookup_lock = anyio.Lock(fast_acquire=True)

    def notice(self, reply: bytes) -> None:
        self._expected += _URL_IN_REPLY.findall(reply)

    async def _allows_outside(self, path: str) -> bool:
        if path not in self._named:
            async with self._lookup_lock:
                if path not in self._named:
                    await self._look_up(path)
        return path in self._named

    async def _look_up(self, path: str) -> None:
        """One query also finds the other files of the grid's page."""
        expected = {json.loads(url) for url in self._expected}
        named = await anyio.to_thread.run_sync(self._named_with, path, expected)
        if named:
            self._named.update(dict.fromkeys(named, True))
            self._expected.clear()

    def _named_with(self, path: str, others: set[str]) -> set[str]:
        """Returns `path` and those `others` that the same field holds; nothing if no field does."""
        wanted = {path, *others}
        if self._last_field:
            named = self._last_field.among(wanted)
            if path in named:
                return named

        for field in path_fields():
            named = field.among(wanted)
            if path in named:
                self._last_field = field
                return named
        return set()
