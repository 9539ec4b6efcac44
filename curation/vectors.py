"""Vectors by content hash, model and timestamp, kept apart from the samples.

Versions, clones and copies of a file therefore share one vector, and nothing is embedded twice.
"""

import re
import sqlite3
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.curation.database import Document
from agenticvision.curation.fingerprints import fingerprint
from agenticvision.curation.projects import default_project
from agenticvision.curation.task import Item, Task
from agenticvision.vision.pixels import Floats, Pixels

STILL = 0.0
"""The timestamp of an image, as opposed to a moment of a video."""

_KEYS_PER_QUERY = 900


class VectorStore:
    """One model's vectors in an SQLite file, at half precision. Several processes may share it."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        stored_format = self._db.execute("PRAGMA user_version").fetchone()[0]
        require_readable(stored_format, str(path))
        if not stored_format:
            self._db.executescript(
                "CREATE TABLE IF NOT EXISTS vectors "
                "(hash TEXT, timestamp REAL, vector BLOB NOT NULL, UNIQUE (hash, timestamp));"
                f"PRAGMA user_version = {FORMAT};"
            )

    def add(self, hashes: Sequence[str], vectors: Floats, timestamp: float = STILL) -> None:
        rows = [
            (key, timestamp, vector.astype("<f2").tobytes())
            for key, vector in zip(hashes, vectors, strict=True)
        ]
        with self._lock, self._db:
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def known(self, hashes: Sequence[str], timestamp: float = STILL) -> set[str]:
        return {key for (key,) in self._select("hash", hashes, timestamp)}

    def get(self, hashes: Sequence[str], timestamp: float = STILL) -> Floats:
        """One row for each hash. All of them must be known."""
        blobs = dict(self._select("hash, vector", hashes, timestamp))
        flat = np.frombuffer(b"".join(blobs[key] for key in hashes), "<f2")
        return flat.astype(np.float32).reshape(len(hashes), -1 if hashes else 0)

    def in_pieces(self, hashes: Sequence[str]) -> Iterator[Floats]:
        """The rows of `get`, a few at a time, to keep memory flat."""
        for start in range(0, len(hashes), _KEYS_PER_QUERY):
            yield self.get(hashes[start : start + _KEYS_PER_QUERY])

    def similarities(self, hashes: Sequence[str], query: Floats) -> Floats:
        pieces = (vectors @ query for vectors in self.in_pieces(hashes))
        return np.concatenate([np.empty(0, np.float32), *pieces])

    def _select(self, columns: str, hashes: Sequence[str], timestamp: float) -> list[Any]:
        rows = []
        for start in range(0, len(hashes), _KEYS_PER_QUERY):
            keys = hashes[start : start + _KEYS_PER_QUERY]
            slots = ",".join("?" * len(keys))
            query = f"SELECT {columns} FROM vectors WHERE timestamp = ? AND hash IN ({slots})"
            with self._lock:
                rows += self._db.execute(query, [timestamp, *keys]).fetchall()
        return rows


def model_slug(identity: str) -> str:
    return re.sub(r"\W+", "_", identity.rpartition("/")[2], flags=re.ASCII).strip("_").lower()[-48:]


def vector_store(identity: str) -> VectorStore:
    """The default project's store for the model that `identity` names."""
    name = f"{model_slug(identity)}-{fingerprint(identity)[:8]}.sqlite"
    return _open(default_project().vectors / name)


_open = lru_cache(maxsize=8)(VectorStore)


class VectorTask(Task):
    """Fills a model's store. It writes no field: the store itself is the record of what is done."""

    key = "embedding"
    batch_size = 8

    def __init__(self, identity: str) -> None:
        self.store = vector_store(identity)
        self.recipe = {"model": identity}
        self.fields = {}

    @abstractmethod
    def embed(self, images: Sequence[Pixels]) -> Floats: ...

    def is_current(self, item: Item) -> bool:
        return bool(self.store.known([item.file.hash]))

    def mark_done(self, item: Item) -> None:
        pass

    def process(self, items: Sequence[Item]) -> list[Document]:
        self.store.add([item.file.hash for item in items], self.embed([i.pixels for i in items]))
        return [{} for _ in items]
