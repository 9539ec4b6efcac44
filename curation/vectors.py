"""Vectors by content hash, model and timestamp, kept apart from the samples.

Versions, clones and copies of a file therefore share one vector, and nothing is embedded twice.
"""

import re
import sqlite3
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.curation.fingerprints import fingerprint
from agenticvision.curation.projects import default_project
from agenticvision.vision.pixels import Floats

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

    def similarities(self, hashes: Sequence[str], query: Floats) -> Floats:
        """The cosine of each vector with `query`, read piece by piece to keep memory flat."""
        pieces = [hashes[i : i + _KEYS_PER_QUERY] for i in range(0, len(hashes), _KEYS_PER_QUERY)]
        return np.concatenate(
            [np.empty(0, np.float32), *(self.get(part) @ query for part in pieces)]
        )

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
