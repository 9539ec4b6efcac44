"""Which files `/media` may serve."""

import json
import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import anyio
from cachetools import TTLCache

from agenticvision.core.access import LABEL_FILES, PathPolicy, is_media
from agenticvision.storage.database import Document, collection

_URL = re.compile(rb'"url": ?("(?:[^"\\]|\\.)*")')
_Place = tuple[str, str]  # A collection, and a field of it.


class MediaPolicy:
    """Those in the data folders, and the images and videos that a sample names."""

    def __init__(self) -> None:
        self._reach, self._looking = PathPolicy(), anyio.Lock(fast_acquire=True)
        self._named: TTLCache[str, bool] = TTLCache(100_000, ttl=60)
        self._expected: deque[bytes] = deque(maxlen=2000)
        self._last_place: _Place | None = None

    def notice(self, reply: bytes) -> None:
        """A page of the grid names the files that come next, so one query can find them all."""
        self._expected += _URL.findall(reply)

    async def allows(self, path: str) -> bool:
        if "\0" in path or not os.path.isabs(path):
            return False
        if path not in self._named and self._reach.has(Path(path)):
            return True
        if not is_media(path):
            return self._reach.has(Path(path))  # That a sample names it must not count against it.
        if path not in self._named:
            async with self._looking:
                if path not in self._named:
                    await self._look_up(path)
        return path in self._named

    async def _look_up(self, path: str) -> None:
        others = json.loads(b"[%b]" % b",".join(self._expected))
        if found := await anyio.to_thread.run_sync(_find, path, others, self._last_place):
            self._last_place, named = found
            self._named.update(dict.fromkeys(named, True))
            self._expected.clear()


def _find(path: str, others: list[str], last: _Place | None) -> tuple[_Place, set[str]] | None:
    """The place that names `path`, and which of the paths it names."""
    wanted = {path, *others}
    for name, field in chain(filter(None, [last]), _places()):
        named = wanted.intersection(collection(name).distinct(field, {field: {"$in": [*wanted]}}))
        if path in named:
            return (name, field), named
    return None


def _places() -> Iterator[_Place]:
    datasets = collection("datasets").find(
        {}, ["sample_collection_name", "sample_fields", "app_config"]
    )
    places = [(d["sample_collection_name"], field) for d in datasets for field in _path_fields(d)]
    yield from sorted(places, key=lambda place: place[1] != "filepath")  # It is indexed.


def _path_fields(dataset: Document) -> set[str]:
    def within(fields: list[Document], prefix: str) -> set[str]:
        own = {prefix + each["name"] for each in fields if each["name"] in LABEL_FILES}
        return own.union(
            *(within(each.get("fields") or [], f"{prefix}{each['name']}.") for each in fields)
        )

    listed = (dataset.get("app_config") or {}).get("media_fields") or []
    return {"filepath", *listed, *within(dataset.get("sample_fields") or [], "")}
