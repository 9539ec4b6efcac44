"""The files outside the data folders that a team's members may see.

Members can write anything into the database, so this list is kept in `AGV_HOME`, out of their
reach. It holds real paths: a link that is later pointed elsewhere grants nothing.
"""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path

from agenticvision.core.records import transaction_in
from agenticvision.core.settings import settings

_TABLES = """
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS team_folders (path BLOB PRIMARY KEY) WITHOUT ROWID;
"""
_PATHS_PER_TRANSACTION = 10_000  # Readers wait while one is being written.


def grant_files(paths: Iterable[str | Path]) -> None:
    """Call it only with files that somebody who may read them has chosen."""
    rows = ((_key(path),) for path in paths)
    while chunk := list(islice(rows, _PATHS_PER_TRANSACTION)):
        with _transaction() as database:
            database.executemany("INSERT OR IGNORE INTO files VALUES (?)", chunk)


def is_granted(path: str | Path) -> bool:
    with _transaction() as database:
        row = database.execute("SELECT 1 FROM files WHERE path = ?", [_key(path)]).fetchone()
    return row is not None


def team_folders() -> list[Path]:
    """Returns the data folders with which a team's App last started; none if it never has."""
    if not os.path.exists(_list_path()):
        return []
    with _transaction() as database:
        rows = database.execute("SELECT path FROM team_folders").fetchall()
    return [Path(os.fsdecode(path)) for (path,) in rows]


def set_team_folders(folders: Iterable[Path]) -> None:
    rows = [(_key(folder),) for folder in folders]
    with _transaction() as database:
        database.execute("DELETE FROM team_folders")
        database.executemany("INSERT OR IGNORE INTO team_folders VALUES (?)", rows)


def _key(path: str | Path) -> bytes:
    return os.fsencode(os.path.realpath(path))


def _list_path() -> Path:
    return settings().home / "grants.sqlite"


def _transaction() -> AbstractContextManager[sqlite3.Connection]:
    return transaction_in(_list_path(), _TABLES)
