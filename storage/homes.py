"""Which databases use this `AGV_HOME`.

A file of ours is in use if a sample refers to it, and only the connected database can be asked.
So each database leaves a mark in `AGV_HOME/databases`, and a clean-up looks for those of others.
"""

import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from agenticvision.core.errors import DiskFullError
from agenticvision.core.files import SECONDS_OF_GRACE, atomic_path
from agenticvision.core.settings import settings
from agenticvision.storage.database import collection

_UNKNOWN = "unknown.txt"
_UNKNOWN_TEXT = "This home was in use before databases left their marks in it.\n"


def marks_folder() -> Path:
    """A new home has this folder from the start. One that format 1 made does not."""
    return settings().home / "databases"


def mark_home() -> None:
    """Notes that samples of the connected database may refer to this home's files."""
    own = _own_mark()
    if own is None or own.exists():
        return

    with suppress(OSError):  # Nothing can be deleted from a home that cannot be written.
        unknown_users_mark()
        database = collection("datasets").database
        servers = ", ".join(f"{host}:{port}" for host, port in sorted(database.client.nodes))
        own.write_text(f"The database {database.name} on {servers}\n")


def marks_of_other_databases() -> list[Path]:
    own = _own_mark()
    marks = sorted(marks_folder().glob("*.txt"))
    return [mark for mark in marks if mark != own and mark.name != _UNKNOWN]


def unknown_users_mark() -> Path | None:
    """Returns the mark that says that any database may have used the files older than it."""
    if not marks_folder().exists():
        # It fails if another process has just done the same.
        with suppress(OSError, DiskFullError), atomic_path(marks_folder()) as folder:
            folder.mkdir()
            (folder / _UNKNOWN).write_text(_UNKNOWN_TEXT)

    mark = marks_folder() / _UNKNOWN
    return mark if mark.exists() else None


def forget_unknown_users() -> None:
    """Call it after a clean-up, which has found that this database accounts for the old files."""
    mark = marks_folder() / _UNKNOWN
    # A clean-up does not look at the newest files.
    if mark.exists() and time.time() - mark.stat().st_mtime > SECONDS_OF_GRACE:
        mark.unlink()


def _own_mark() -> Path | None:
    """It is named by MongoDB's id for the collection of datasets, which a copy does not share."""
    database = collection("datasets").database
    for described in database.list_collections(filter={"name": "datasets"}):
        return marks_folder() / f"{_as_hex(described['info']['uuid'])}.txt"
    return None


def _as_hex(identity: UUID | bytes) -> str:
    """Which of the two it is depends on the connection's options."""
    return identity.hex if isinstance(identity, UUID) else identity.hex()
