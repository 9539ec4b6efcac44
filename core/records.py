"""JSON and SQLite files of ours, which carry a format and which several processes may edit."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar, Self

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable


class _Versioned(BaseModel):
    format: int = FORMAT


class Record(_Versioned):
    """A missing file reads as a record with its defaults."""

    remedy: ClassVar[str] = "mend or delete it"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            data = path.read_text("utf-8-sig") if path.exists() else "{}"
            require_readable(_Versioned.model_validate_json(data).format, str(path))
            return cls.model_validate_json(data)
        except (ValidationError, OSError, UnicodeError) as error:
            why = problem_in(error) if isinstance(error, ValidationError) else first_line(error)
            raise AgenticVisionError(f"{path} is unusable ({why}); {cls.remedy}.") from None

    @classmethod
    @contextmanager
    def editing(cls, path: Path) -> Iterator[Self]:
        """Saved only if all goes well."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            yield (record := cls.read(path))
            write_atomically(path, record.model_dump_json(indent=2).encode())


@contextmanager
def transaction_in(path: Path, tables: str) -> Iterator[sqlite3.Connection]:
    """`tables` is the script that sets up a new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=60, check_same_thread=False)) as database:
        require_readable(stored := database.execute("PRAGMA user_version").fetchone()[0], str(path))
        if not stored:
            database.executescript(f"{tables}PRAGMA user_version = {FORMAT};")
        with database:
            yield database


def problem_in(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: " * bool(place) + first["msg"].removeprefix("Value error, ")
