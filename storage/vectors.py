"""Vectors by content hash, model and timestamp, kept apart from the samples.

Versions, clones and copies of a file therefore share one vector, and nothing is embedded twice.
"""

import json
import re
import sqlite3
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.projects import default_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import in_chunks
from agenticvision.vision.pixels import Floats

STILL = 0.0
"""The timestamp of an image, as opposed to a moment of a video."""

NOT_EMBEDDED = -1
"""Stands in the place of a row number."""

Rows = NDArray[np.int64]
"""Places in a store. A vector keeps its row for ever, and no other is ever given it."""

Extract = dict[str, list[Any]]
"""A part of a store, to be merged into another: the rows of each table."""

_TABLES = ("vectors", "videos", "passes")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors
    (hash TEXT, timestamp REAL, vector BLOB NOT NULL, UNIQUE (hash, timestamp));
CREATE TABLE IF NOT EXISTS videos (hash TEXT UNIQUE, fps REAL, duration REAL);
CREATE TABLE IF NOT EXISTS passes
    (hash TEXT, region TEXT, fps REAL, UNIQUE (hash, region));
CREATE TABLE IF NOT EXISTS identity (name TEXT NOT NULL);
"""
_HALF_PRECISION = "<f2"
_ROWS_A_BLOCK = 4096
_KEYS_PER_QUERY = 900  # Older builds of SQLite take 999 values at most.


class VideoFrames(NamedTuple):
    """The embedded frames of one video, in time order.

    Attributes:
        rows: Where their vectors are in the store.
        spans: Shaped (N, 2): the seconds from each frame to the next one that was embedded.
    """

    rows: Rows
    spans: NDArray[np.float64]


_NO_FRAMES = VideoFrames(np.array([NOT_EMBEDDED]), np.zeros((1, 2)))


class StoreMark(NamedTuple):
    """It differs after any process has changed a store. Each number only ever rises."""

    last_row: int
    last_video: int
    erased: int


class VectorStore:
    """One model's vectors in an SQLite file. Several processes may share it.

    The file alone is the truth. What lies in `index_folder` is made from it, to search quickly.
    """

    def __init__(self, path: Path | None = None, stored_type: str = _HALF_PRECISION) -> None:
        self.rows_a_block = _ROWS_A_BLOCK
        self._path = path
        self._stored_type = stored_type
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.RLock()
        self._db = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)

        (stored_format,) = self._db.execute("PRAGMA user_version").fetchone()
        require_readable(stored_format, str(path))
        self._db.execute("PRAGMA secure_delete = ON")
        self._db.executescript(_SCHEMA)
        if not stored_format:
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def __reduce__(self) -> tuple[Any, ...]:
        """On another machine it is empty and in memory: SQLite's locks fail on shared folders."""
        return VectorStore, (None, self._stored_type)

    def add(
        self,
        hashes: Sequence[str],
        vectors: Iterable[Floats],
        timestamps: Sequence[float] | None = None,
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

    def at(self, file_hash: str, timestamps: Sequence[float]) -> Iterator[Floats]:
        """Yields a file's vector for each of these of its `timestamps`."""
        query = "SELECT vector FROM vectors WHERE hash = ? AND timestamp = ?"
        for timestamp in timestamps:
            yield self._decode(self._query(query, [file_hash, timestamp])[0])[0]

    def timestamps(self, video_hash: str) -> set[float]:
        """Returns the seconds at which a video has a vector."""
        rows = self._query("SELECT timestamp FROM vectors WHERE hash = ?", [video_hash])
        return {timestamp for (timestamp,) in rows}

    def finish_video(self, video_hash: str, fps: float, duration: float, region: str = "") -> None:
        """Notes that a video has been seen to its end, at `fps` frames a second.

        `region` is a fingerprint of the part of the picture whose changes were ignored, if any.
        """
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            passes = self._passes(video_hash)
            passes[region] = max(fps, passes.get(region, 0.0))
            rows = [(video_hash, *each) for each in passes.items()]
            self._db.executemany("REPLACE INTO passes VALUES (?, ?, ?)", rows)

            video = video_hash, max(passes.values()), duration
            self._db.execute("REPLACE INTO videos VALUES (?, ?, ?)", video)

    def indexed_rate(self, video_hash: str, region: str = "") -> float:
        """Returns the highest `fps` of `finish_video` with this region or with none, or else 0."""
        passes = self._passes(video_hash)
        return max(passes.get("", 0.0), passes.get(region, 0.0))

    def last_row(self) -> int:
        return int(self._query("SELECT max(rowid) FROM vectors")[0][0] or 0)

    def change_mark(self) -> StoreMark:
        (numbers,) = self._query(
            "SELECT (SELECT max(rowid) FROM vectors), (SELECT max(rowid) FROM videos),"
            " (SELECT count(*) FROM vectors WHERE hash IS NULL)"
        )
        return StoreMark(*(number or 0 for number in numbers))

    def rows_outdated_since(self, mark: StoreMark) -> Rows:
        """Returns the rows that are erased, and those of videos that have been indexed again."""
        outdated = self._query(
            "SELECT rowid FROM vectors WHERE hash IS NULL UNION ALL SELECT rowid FROM vectors"
            " WHERE hash IN (SELECT hash FROM videos WHERE rowid > ?)",
            [mark.last_video],
        )
        return np.array(outdated, np.int64).reshape(-1)

    def extract(self, hashes: Sequence[str] | None = None) -> Extract:
        """Returns what it holds of these files, or of all."""
        if hashes is None:
            return {
                table: self._query(f"SELECT * FROM {table} WHERE hash IS NOT NULL")
                for table in _TABLES
            }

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

    def erase(self, file_hashes: Iterable[str]) -> int:
        """Overwrites the vectors of these files, and deletes the packed copies that held them.

        That covers their frames, and every key that holds a hash before or after a "#".

        Returns:
            How many vectors there were.
        """
        hashes = set(file_hashes)
        folder = self.index_folder
        assert folder is not None

        def names_any(key: str) -> bool:
            return not hashes.isdisjoint(key.split("#"))

        with self.index_lock(), self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.create_function("names_any", 1, names_any)
            rows = self._query("SELECT rowid FROM vectors WHERE hash > '' AND names_any(hash)")
            for number in {row // self.rows_a_block for (row,) in rows}:
                self.block_path(number).unlink(missing_ok=True)
            for half_written in folder.glob(".*"):
                half_written.unlink()

            # The emptied rows stay, or SQLite would give their numbers out again.
            blank = "UPDATE vectors SET hash = NULL, timestamp = NULL, vector = x'' WHERE rowid = ?"
            self._db.executemany(blank, rows)
            keys = [(file_hash,) for file_hash in hashes]
            self._db.executemany("UPDATE videos SET hash = NULL, duration = 0 WHERE hash = ?", keys)
            self._db.executemany("DELETE FROM passes WHERE hash = ?", keys)
        return len(rows)

    def rows_of(self, hashes: Sequence[str]) -> Rows:
        """Returns a row or `NOT_EMBEDDED` for each image."""
        rows = np.empty(len(hashes), np.int64)
        for start in range(0, len(hashes), _KEYS_PER_QUERY):
            chunk = hashes[start : start + _KEYS_PER_QUERY]
            found = dict(self._select_stills("hash, rowid", chunk))
            rows[start : start + len(chunk)] = [found.get(key, NOT_EMBEDDED) for key in chunk]
        return rows

    def frames_of(self, video_hash: str) -> VideoFrames:
        """Of a video that is unfinished, or has no frames, it gives one row: `NOT_EMBEDDED`."""
        finished = self._query("SELECT duration FROM videos WHERE hash = ?", [video_hash])
        query = "SELECT rowid, timestamp FROM vectors WHERE hash = ? ORDER BY timestamp"
        frames = finished and self._query(query, [video_hash])
        if not frames:
            return _NO_FRAMES

        rows, starts = zip(*frames, strict=True)
        ends = [*starts[1:], max(finished[0][0], starts[-1])]
        return VideoFrames(np.array(rows), np.column_stack([starts, ends]))

    def vectors_at(self, rows: Rows) -> Floats:
        """Reads these rows from the disk. One that holds no vector gives zeros."""
        query = "SELECT rowid, vector FROM vectors WHERE rowid IN (SELECT value FROM json_each(?))"
        blobs = dict(self._query(query, [json.dumps(rows.tolist())]))
        zeros = bytes(max(map(len, blobs.values()), default=0) or self._bytes_a_vector())
        return self._decode([blobs.get(row) or zeros for row in rows.tolist()])

    def similarities(self, rows: Rows, query: Floats) -> Floats:
        """Returns the exact product of each of these rows with `query`."""
        products = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _KEYS_PER_QUERY):
            part = slice(start, start + _KEYS_PER_QUERY)
            # Unlike BLAS, this gives a row the same product whichever others come with it.
            products[part] = np.einsum("ij,j->i", self.vectors_at(rows[part]), np.float32(query))
        return products

    @cached_property
    def index_folder(self) -> Path | None:
        """It is named at random, so that a store which is made anew takes on nothing of the old."""
        if self._path is None:
            return None

        with self._lock, self._db:
            if not self._query("SELECT name FROM identity"):
                self._db.execute("INSERT INTO identity VALUES (?)", [uuid.uuid4().hex])
        ((name,),) = self._query("SELECT name FROM identity ORDER BY rowid LIMIT 1")
        return self._path.with_suffix(".index") / f"{name}-{FORMAT}"

    def block_path(self, number: int) -> Path:
        """Returns the file with packed copies of `rows_a_block` rows."""
        assert self.index_folder is not None
        return self.index_folder / f"{number}.block"

    def index_lock(self) -> FileLock:
        """Keeps a block from being packed while its vectors are erased."""
        assert self._path is not None
        return FileLock(self._path.with_suffix(".lock"))

    def _passes(self, video_hash: str) -> dict[str, float]:
        """Returns the `fps` by the region. Release 0.1.0 noted no passes, and knew no regions."""
        passes = self._query("SELECT region, fps FROM passes WHERE hash = ?", [video_hash])
        return dict(
            passes or self._query("SELECT '', fps FROM videos WHERE hash = ?", [video_hash])
        )

    def _bytes_a_vector(self) -> int:
        lengths = self._query("SELECT length(vector) FROM vectors WHERE hash > '' LIMIT 1")
        return int(lengths[0][0]) if lengths else 0

    def _decode(self, blobs: Sequence[bytes]) -> Floats:
        values = np.frombuffer(b"".join(blobs), self._stored_type)
        return values.astype(np.float32).reshape(len(blobs), -1 if len(values) else 0)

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


def erase_vectors(file_hashes: Iterable[str]) -> int:
    """Erases these files' vectors from every model's store, and returns how many there were.

    A search in any process passes over them from then on. Backups hold copies of their own.
    """
    hashes = list(file_hashes)
    paths = sorted(default_project().vectors.glob("*.sqlite"))
    return sum(VectorStore(path).erase(hashes) for path in paths)


@lru_cache(maxsize=16)
def _open_store(path: Path, stored_type: str) -> VectorStore:
    return VectorStore(path, stored_type)
