"""How far a watcher has come with each file of its folder. It lies on disk, and outlasts a kill."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from agenticvision.core.errors import ConflictError
from agenticvision.core.records import transaction_in
from agenticvision.core.settings import settings
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import in_chunks

_TABLES = """
CREATE TABLE IF NOT EXISTS files (
    name BLOB PRIMARY KEY, status TEXT, changed_at REAL, stage TEXT, not_before REAL DEFAULT 0,
    tries INTEGER DEFAULT 0, problem TEXT, since REAL, until REAL, done_status TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_stage ON files (stage, tries);
CREATE TABLE IF NOT EXISTS dataset (id TEXT);
"""
_COLUMNS = "name, status, changed_at, tries, problem, since, until, done_status"


class Stage(StrEnum):
    WAITING = "waiting"
    ADDED = "added"
    """It is in the dataset, and the workflow is still to run on it."""
    DONE = "done"


class WatchedFile(NamedTuple):
    """One file. Times are seconds since 1970 on the watcher's clock, and never the file server's.

    Attributes:
        status: Its size and date, as `file_status` gives them.
        changed_at: When that status was first seen.
        tries: How often its present stage was begun and not finished.
        problem: What was last reported of it.
        since: When its adding began. Its new samples were made between then and `until`.
        done_status: Its status when it was last finished, if it has changed after that.
    """

    path: Path
    status: str
    changed_at: float
    tries: int
    problem: str | None
    since: float | None
    until: float | None
    done_status: str | None


class WatchedFiles:
    """The record of one folder and one dataset."""

    def __init__(self, folder: Path, dataset_name: str) -> None:
        self._folder = folder
        self._dataset_name = dataset_name
        key = fingerprint(str(folder.resolve()), dataset_name)
        self._path = settings().home / "watches" / f"{key}.sqlite"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps a second watcher out. The system frees the lock when its holder dies."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._path.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise ConflictError(
                f"Another watcher is taking {self._folder} into {self._dataset_name} already."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def dataset_id(self) -> str | None:
        """Returns the id of the dataset that the files went to, once one has."""
        with self._transaction() as database:
            row = database.execute("SELECT id FROM dataset").fetchone()
        return row[0] if row else None

    def start_over(self) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM files")
            database.execute("DELETE FROM dataset")

    def retry_at_once(self) -> None:
        """After a restart, the cause of a failure may be gone, and is worth telling again."""
        with self._transaction() as database:
            database.execute(
                "UPDATE files SET not_before = 0, problem = NULL WHERE stage != ?", [Stage.DONE]
            )

    def observe(self, statuses: Iterable[tuple[Path, str]], now: float) -> None:
        """Notes the files that are new or have changed. They wait from now on."""
        for chunk in in_chunks(statuses):
            with self._transaction() as database:
                database.executemany(
                    "INSERT INTO files (name, status, changed_at, stage) VALUES (?, ?, ?, ?) "
                    "ON CONFLICT (name) DO UPDATE SET status = excluded.status, not_before = 0, "
                    "changed_at = excluded.changed_at, stage = excluded.stage "
                    "WHERE status != excluded.status",
                    [(self._key(path), status, now, Stage.WAITING) for path, status in chunk],
                )

    def due(self, stage: Stage, unchanged_since: float, now: float, most: int) -> list[WatchedFile]:
        """Returns the next files. One on which an earlier run died comes after the others."""
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT {_COLUMNS} FROM files WHERE stage = ? AND changed_at <= ? "
                "AND not_before <= ? ORDER BY tries, name LIMIT ?",
                [stage, unchanged_since, now, most],
            ).fetchall()
        return [WatchedFile(self._folder / os.fsdecode(name), *rest) for name, *rest in rows]

    def has_changed_since(self, time: float) -> bool:
        with self._transaction() as database:
            query = "SELECT 1 FROM files WHERE stage = ? AND changed_at > ? LIMIT 1"
            return database.execute(query, [Stage.WAITING, time]).fetchone() is not None

    def note_try(self, files: Sequence[WatchedFile], now: float) -> None:
        self._update(files, "tries = tries + 1, since = coalesce(since, ?)", now)

    def note_added(self, files: Sequence[WatchedFile], dataset_id: str, now: float) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM dataset")
            database.execute("INSERT INTO dataset VALUES (?)", [dataset_id])
        self._update(files, "stage = ?, tries = 0, problem = NULL, until = ?", Stage.ADDED, now)

    def note_done(self, files: Sequence[WatchedFile]) -> None:
        change = "stage = ?, tries = 0, since = NULL, until = NULL, done_status = status"
        self._update(files, change, Stage.DONE)

    def raise_tries(self, files: Sequence[WatchedFile], tries: int) -> None:
        self._update(files, "tries = max(tries, ?)", tries)

    def postpone(self, file: WatchedFile, problem: str, until: float, is_failure: bool) -> None:
        """To find that a file is not finished yet is no failed try."""
        tries = file.tries + is_failure
        self._update([file], "problem = ?, not_before = ?, tries = ?", problem, until, tries)

    def forget(self, file: WatchedFile) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM files WHERE name = ?", [self._key(file.path)])

    def _update(self, files: Sequence[WatchedFile], change: str, *values: object) -> None:
        with self._transaction() as database:
            rows = [(*values, self._key(file.path)) for file in files]
            database.executemany(f"UPDATE files SET {change} WHERE name = ?", rows)

    def _key(self, path: Path) -> bytes:
        return os.fsencode(path.relative_to(self._folder))

    def _transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction_in(self._path, _TABLES)
