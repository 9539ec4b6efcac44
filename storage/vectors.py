"""Vectors by content hash, model and timestamp, kept apart from the samples.

Versions, clones and copies of a file therefore share one vector, and nothing is embedded twice.
"""

import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.projects import default_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.vector_matrix import GrowingMatrix, Rows
from agenticvision.vision.pixels import Floats

STILL = 0.0
"""The timestamp of an image, as opposed to a moment of a video."""

NOT_EMBEDDED = -1
"""Stands in the place of a row number."""

Extract = dict[str, list[Any]]
"""A part of a store, to be merged into another: the rows of each table."""

_TABLES = ("vectors", "videos")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors
    (hash TEXT, timestamp REAL, vector BLOB NOT NULL, UNIQUE (hash, timestamp));
CREATE TABLE IF NOT EXISTS videos (hash TEXT UNIQUE, fps REAL, duration REAL);
"""
_HALF_PRECISION = "<f2"
_KEYS_PER_QUERY = 900  # Older builds of SQLite take 999 values at most.


class VideoFrames(NamedTuple):
    """The embedded frames of one video, in time order.

    Attributes:
        rows: Where their vectors are in the store's memory.
        spans: Shaped (N, 2): the seconds from each frame to the next one that was embedded.
    """

    rows: Rows
    spans: NDArray[np.float64]


_NO_FRAMES = VideoFrames(np.array([NOT_EMBEDDED]), np.zeros((1, 2)))


class VectorStore:
    """One model's vectors in an SQLite file. Several processes may share it.

    Those that a search has needed stay in memory, where each has a row number.
    """

    def __init__(self, path: Path | None = None, stored_type: str = _HALF_PRECISION) -> None:
        self._stored_type = stored_type
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.RLock()
        self._db = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)

        (stored_format,) = self._db.execute("PRAGMA user_version").fetchone()
        require_readable(stored_format, str(path))
        self._db.executescript(_SCHEMA)
        if not stored_format:
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

        self._memory = GrowingMatrix()
        self._rows: dict[str, int] = {}
        self._videos: dict[tuple[str, float], VideoFrames] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """On another machine it is empty and in memory: SQLite's locks fail on shared folders."""
        return VectorStore, (None, self._stored_type)

    def add(
        self, hashes: Sequence[str], vectors: Floats, timestamps: Sequence[float] | None = None
    ) -> None:
        """Stores a vector for each hash. One that is there already stays."""
        blobs = (vector.astype(self._stored_type).tobytes() for vector in vectors)
        rows = zip(hashes, timestamps or [STILL] * len(hashes), blobs, strict=True)
        with self._lock, self._db:
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def known(self, hashes: Sequence[str]) -> set[str]:
        """Returns those of the images' hashes that have a vector."""
        known = set()
        for chunk in in_chunks(hashes, _KEYS_PER_QUERY):
            known |= {image_hash for (image_hash,) in self._select_stills("hash", chunk)}
        return known

    def in_pieces(self, hashes: Sequence[str]) -> Iterator[Floats]:
        """Yields a vector for each hash, a few at a time. All of them must be known."""
        for chunk in in_chunks(hashes, _KEYS_PER_QUERY):
            blobs = dict(self._select_stills("hash, vector", chunk))
            yield self._decode([blobs[image_hash] for image_hash in chunk])

    def get(self, key: str) -> Floats | None:
        """Returns one image's vector, if there is one."""
        found = self._select_stills("vector", [key])
        return self._decode(found[0])[0] if found else None

    def timestamps(self, video_hash: str) -> set[float]:
        """Returns the seconds at which a video has a vector."""
        rows = self._query("SELECT timestamp FROM vectors WHERE hash = ?", [video_hash])
        return {timestamp for (timestamp,) in rows}

    def finish_video(self, video_hash: str, fps: float, duration: float) -> None:
        """Notes that a video has been seen to its end, at `fps` frames a second."""
        with self._lock, self._db:
            self._db.execute("REPLACE INTO videos VALUES (?, ?, ?)", [video_hash, fps, duration])

    def indexed_rate(self, video_hash: str) -> float:
        """Returns the `fps` of `finish_video`, or 0 if the video has not been seen to its end."""
        rows = self._query("SELECT fps FROM videos WHERE hash = ?", [video_hash])
        return float(rows[0][0]) if rows else 0.0

    def change_mark(self) -> object:
        """Returns a value that differs after any process has added to the store."""
        return self._query("SELECT (SELECT max(rowid) FROM vectors), max(rowid) FROM videos")[0]

    def extract(self, hashes: Sequence[str] | None = None) -> Extract:
        """Returns what it holds of these files, or of all."""
        if hashes is None:
            return {table: self._query(f"SELECT * FROM {table}") for table in _TABLES}

        extract: Extract = {table: [] for table in _TABLES}
        for table in _TABLES:
            for file_hash in hashes:
                extract[table] += self._query(f"SELECT * FROM {table} WHERE hash = ?", [file_hash])
        return extract

    def merge(self, extract: Extract, replacing: bool = False) -> None:
        """Adds another store's extract. With `replacing`, it holds nothing else afterwards."""
        with self._lock, self._db:
            for table in _TABLES:
                if replacing:
                    self._db.execute(f"DELETE FROM {table}")
                insert = f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)"
                self._db.executemany(insert, extract[table])

    def rows_of(self, hashes: Sequence[str]) -> Rows:
        """Brings images' vectors into memory, and returns a row or `NOT_EMBEDDED` for each."""
        with self._lock:
            absent = sorted({image_hash for image_hash in hashes if image_hash not in self._rows})
            for chunk in in_chunks(absent, _KEYS_PER_QUERY):
                if blobs := dict(self._select_stills("hash, vector", chunk)):
                    new_rows = self._memory.append(self._decode(list(blobs.values())))
                    self._rows.update(zip(blobs, new_rows, strict=True))

            rows = (self._rows.get(image_hash, NOT_EMBEDDED) for image_hash in hashes)
            return np.fromiter(rows, np.int64, len(hashes))

    def frames_of(self, video_hash: str) -> VideoFrames:
        """Brings a video's vectors into memory. An unfinished one has one row, `NOT_EMBEDDED`."""
        with self._lock:
            finished = self._query("SELECT fps, duration FROM videos WHERE hash = ?", [video_hash])
            if not finished:
                return _NO_FRAMES

            fps, duration = finished[0]
            if (video_hash, fps) not in self._videos:
                self._videos[video_hash, fps] = self._load_frames(video_hash, duration)
            return self._videos[video_hash, fps]

    def vectors_at(self, rows: Rows) -> Floats:
        return self._memory.take(rows)

    def similarities(self, rows: Rows, query: Floats) -> Floats:
        return self._memory.products(rows, query.astype(np.float32))

    def _load_frames(self, video_hash: str, duration: float) -> VideoFrames:
        query = "SELECT timestamp, vector FROM vectors WHERE hash = ? ORDER BY timestamp"
        blobs = dict(self._query(query, [video_hash]))
        if not blobs:  # The file was cut off before its first frame.
            return _NO_FRAMES

        starts = list(blobs)
        ends = [*starts[1:], max(duration, starts[-1])]
        rows = self._memory.append(self._decode(list(blobs.values())))
        return VideoFrames(np.array(rows), np.column_stack([starts, ends]))

    def _decode(self, blobs: Sequence[bytes]) -> Floats:
        values = np.frombuffer(b"".join(blobs), self._stored_type)
        return values.astype(np.float32).reshape(len(blobs), -1)

    def _select_stills(self, columns: str, hashes: Sequence[str]) -> list[Any]:
        placeholders = ",".join("?" * len(hashes))
        query = f"SELECT {columns} FROM vectors WHERE timestamp = ? AND hash IN ({placeholders})"
        return self._query(query, [STILL, *hashes])

    def _query(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()


def model_slug(identity: str) -> str:
    """Returns the end of a model's name, fit for the name of a file or a brain run."""
    name = identity.rpartition("/")[2]
    slug = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_").lower()
    return slug[-48:]


def vector_store(identity: str, stored_type: str = _HALF_PRECISION) -> VectorStore:
    """Returns the store of the model that `identity` names. All projects share it.

    `stored_type` is NumPy's name for a value's type, which must always be the same for an identity.
    """
    name = f"{model_slug(identity)}-{fingerprint(identity)[:8]}.sqlite"
    return _open_store(default_project().vectors / name, stored_type)


@lru_cache(maxsize=16)
def _open_store(path: Path, stored_type: str) -> VectorStore:
    return VectorStore(path, stored_type)
