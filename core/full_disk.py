"""Names a full disk as such, whichever library met it and whatever that made of it."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agenticvision.core.errors import DiskFullError, causes_of, says_disk_is_full
from agenticvision.core.settings import settings

_NEXT_TO_NOTHING_BYTES = 64 * 1024


@contextmanager
def explaining_full_disk(folder: Path | None = None) -> Iterator[None]:
    """Turns any error that a full disk has caused into `DiskFullError`.

    It must lie inside whatever deletes the half-written files, since that makes room again.

    Args:
        folder: Where the writing goes, if that is known.
    """
    try:
        yield
    except Exception as error:
        raise_if_disk_is_full(error, folder)
        raise


def raise_if_disk_is_full(error: Exception, folder: Path | None = None) -> None:
    """For handlers that would blame the error on one file, and go on to the next."""
    if isinstance(error, DiskFullError):
        raise error

    is_said = says_disk_is_full(error)
    if not (is_said or any(map(_may_be_a_failed_write, causes_of(error)))):
        return

    suspects = [folder] if folder else _usual_folders()
    full_folder = next((suspect for suspect in suspects if has_no_room(suspect)), None)
    if is_said or full_folder:
        raise DiskFullError.at(full_folder or folder) from error


def has_no_room(folder: Path, least_bytes: int = _NEXT_TO_NOTHING_BYTES) -> bool:
    """Whether a folder's disk is out of bytes or of places for files. It need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    disk = os.statvfs(nearest)
    is_out_of_bytes = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < least_bytes
    is_out_of_files = disk.f_files > 0 and disk.f_favail == 0
    return is_out_of_bytes or is_out_of_files


def _may_be_a_failed_write(error: BaseException) -> bool:
    """NumPy, Pillow, torch and SQLite can drop the system's reason."""
    if isinstance(error, sqlite3.OperationalError):
        return True
    if isinstance(error, RuntimeError):
        return "file write failed" in str(error)
    return type(error) is OSError and error.errno is None and "writ" in str(error)


def _usual_folders() -> list[Path]:
    return [settings().home, settings().cache, Path(tempfile.tempdir or "/tmp")]
