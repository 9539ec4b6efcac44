"""JSON and SQLite files of ours, which carry a format and which several processes may edit."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar, Self

from filelock import FileLock
from pydantic import BaseModel

from agenticvision.core.errors import StorageError
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.problems import problem_in
from agenticvision.core.text import read_text

_SECONDS_TO_WAIT_FOR_SQLITE = 60


class _Versioned(BaseModel):
    format: int = FORMAT


class Record(_Versioned):
    """A JSON file with typed fields. A missing file reads as a record with its defaults."""

    remedy: ClassVar[str] = "mend or delete it"
    """What the user is told to do about a file that cannot be read."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            text = read_text(path) if path.exists() else "{}"
            require_readable(_Versioned.model_validate_json(text).format, str(path))
            return cls.model_validate_json(text)
        except (ValueError, OSError) as error:
            problem = problem_in(error)
        raise StorageError(f"{path} is unusable ({problem}); {cls.remedy}.")

    @classmethod
    @contextmanager
    def editing(cls, path: Path) -> Iterator[Self]:
        """Yields the record while other processes wait, and saves it if all goes well."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            record = cls.read(path)
            yield record
            write_atomically(path, record.model_dump_json(indent=2).encode())


@contextmanager
def transaction_in(path: Path, tables: str) -> Iterator[sqlite3.Connection]:
    """Opens an SQLite file for one transaction. `tables` is the script that sets up a new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT_FOR_SQLITE, check_same_thread=False)
    with closing(database):
        stored_format = database.execute("PRAGMA user_version").fetchone()[0]
        require_readable(stored_format, str(path))
        if not stored_format:
            database.executescript(f"{tables}PRAGMA user_version = {FORMAT};")

        with database:
            yield database
