"""Vectors by content hash, model and timestamp, kept apart from the samples.

Versions, clones and copies of a file therefore share one vector, and nothing is embedded twice.
"""

import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.projects import default_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.vector_matrix import GrowingMatrix, Rows
from agenticvision.vision.pixels import Floats

STILL = 0.0
"""The timestamp of an image, as opposed to a moment of a video."""

_KEYS_PER_QUERY = 900

Extract = dict[str, list[Any]]


class VectorStore:
    """One model's vectors in an SQLite file, at half precision. Several processes may share it.

    Those that a search has needed stay in memory, where each has a row number.
    """

    def __init__(self, path: Path | None = None) -> None:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.RLock()
        self._db = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)
        stored_format = self._db.execute("PRAGMA user_version").fetchone()[0]
        require_readable(stored_format, str(path))
        self._db.executescript(
            "CREATE TABLE IF NOT EXISTS vectors "
            "(hash TEXT, timestamp REAL, vector BLOB NOT NULL, UNIQUE (hash, timestamp));"
            "CREATE TABLE IF NOT EXISTS videos (hash TEXT UNIQUE, fps REAL, duration REAL);"
            + ("" if stored_format else f"PRAGMA user_version = {FORMAT};")
        )
        self._memory = GrowingMatrix()
        self._rows: dict[str, int] = {}
        self._videos: dict[tuple[str, float], tuple[Rows, NDArray[np.float64]]] = {}

    def add(
        self, hashes: Sequence[str], vectors: Floats, timestamps: Sequence[float] | None = None
    ) -> None:
        blobs = (vector.astype("<f2").tobytes() for vector in vectors)
        rows = zip(hashes, timestamps or [STILL] * len(hashes), blobs, strict=True)
        with self._lock, self._db:
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def __reduce__(self) -> tuple[Any, ...]:
        """On another machine it is empty and in memory: SQLite's locks fail on shared folders."""
        return VectorStore, ()

    def extract(self, hashes: Sequence[str] | None = None) -> Extract:
        """What it holds of these files, or of all, to be given to another store's `merge`."""
        tables: Extract = {"vectors": [], "videos": []}
        for table, rows in tables.items():
            if hashes is None:
                rows += self._query(f"SELECT * FROM {table}", [])
            for key in hashes or ():
                rows += self._query(f"SELECT * FROM {table} WHERE hash = ?", [key])
        return tables

    def merge(self, tables: Extract, replacing: bool = False) -> None:
        """With `replacing`, it holds nothing else afterwards."""
        with self._lock, self._db:
            for table in ("vectors", "videos"):
                if replacing:
                    self._db.execute(f"DELETE FROM {table}")
                self._db.executemany(
                    f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", tables[table]
                )

    def known(self, hashes: Sequence[str]) -> set[str]:
        return {key for rows in self._select("hash", hashes) for (key,) in rows}

    def in_pieces(self, hashes: Sequence[str]) -> Iterator[Floats]:
        """A row for each hash, a few at a time, to keep memory flat. All of them must be known."""
        for start in range(0, len(hashes), _KEYS_PER_QUERY):
            some = hashes[start : start + _KEYS_PER_QUERY]
            blobs = dict(next(self._select("hash, vector", some)))
            yield _decoded([blobs[key] for key in some])

    def timestamps(self, video: str) -> set[float]:
        return {t for (t,) in self._query("SELECT timestamp FROM vectors WHERE hash = ?", [video])}

    def finish_video(self, video: str, fps: float, duration: float) -> None:
        with self._lock, self._db:
            self._db.execute("REPLACE INTO videos VALUES (?, ?, ?)", [video, fps, duration])

    def indexed_rate(self, video: str) -> float:
        """0 for a video that has not been seen to its end."""
        found = self._query("SELECT fps FROM videos WHERE hash = ?", [video])
        return float(found[0][0]) if found else 0.0

    def change_mark(self) -> object:
        return self._query("SELECT (SELECT max(rowid) FROM vectors), max(rowid) FROM videos", [])[0]

    def rows_of(self, hashes: Sequence[str]) -> Rows:
        """Brings stills into memory. -1 for one that is not embedded."""
        with self._lock:
            absent = sorted({key for key in hashes if key not in self._rows})
            for found in filter(None, self._select("hash, vector", absent)):
                keys, blobs = zip(*found, strict=True)
                self._rows.update(zip(keys, self._memory.append(_decoded(blobs)), strict=True))
            return np.fromiter((self._rows.get(key, -1) for key in hashes), np.int64, len(hashes))

    def frames_of(self, video: str) -> tuple[Rows, NDArray[np.float64]]:
        """Brings a video into memory: its frames' rows, and the span that each stands for."""
        with self._lock:
            found = self._query("SELECT fps, duration FROM videos WHERE hash = ?", [video])
            if not found:
                return np.array([-1]), np.zeros((1, 2))
            ((fps, duration),) = found
            if (video, fps) not in self._videos:
                query = "SELECT timestamp, vector FROM vectors WHERE hash = ? ORDER BY timestamp"
                starts, blobs = zip(*self._query(query, [video]), strict=True)
                spans = np.stack([starts, [*starts[1:], max(duration, starts[-1])]], 1)
                self._videos[video, fps] = np.array(self._memory.append(_decoded(blobs))), spans
            return self._videos[video, fps]

    def vectors_at(self, rows: Rows) -> Floats:
        return self._memory.take(rows)

    def similarities(self, rows: Rows, query: Floats) -> Floats:
        return self._memory.products(rows, query.astype(np.float32))

    def _select(self, columns: str, hashes: Sequence[str]) -> Iterator[list[Any]]:
        for start in range(0, len(hashes), _KEYS_PER_QUERY):
            keys = hashes[start : start + _KEYS_PER_QUERY]
            slots = ",".join("?" * len(keys))
            query = f"SELECT {columns} FROM vectors WHERE timestamp = ? AND hash IN ({slots})"
            yield self._query(query, [STILL, *keys])

    def _query(self, query: str, values: Sequence[object]) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()


def _decoded(blobs: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(blobs), "<f2").astype(np.float32).reshape(len(blobs), -1)


def model_slug(identity: str) -> str:
    return re.sub(r"\W+", "_", identity.rpartition("/")[2], flags=re.ASCII).strip("_").lower()[-48:]


def vector_store(identity: str) -> VectorStore:
    """The store for the model that `identity` names. All projects share the default one's."""
    name = f"{model_slug(identity)}-{fingerprint(identity)[:8]}.sqlite"
    return _open(default_project().vectors / name)


_open = lru_cache(maxsize=8)(VectorStore)
