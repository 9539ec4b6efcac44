"""Files that are named by their content and never seen half written."""

import hashlib
import os
import re
import shutil
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from stat import S_ISDIR

import psutil
from cachetools.func import ttl_cache

from agenticvision.core.errors import StorageError
from agenticvision.core.full_disk import explaining_full_disk
from agenticvision.core.settings import settings

SECONDS_OF_GRACE = 24 * 3600
"""A file that was written more recently than this may belong to work that is still going on."""

# A partial file's name says which process writes it. Format 1 left that out.
_PARTIAL_NAME = re.compile(r"\.(?:(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9})-)?[0-9a-f]{32}\.partial")


def content_hash(data: bytes) -> str:
    """Returns 128 bits of SHA-256, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()[:32]


def file_hash(path: str | Path) -> str:
    """Returns the `content_hash` of a file's bytes, in little memory."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a place to build a file or folder in, which becomes `path` if all goes well.

    What a killed process leaves there goes with the next write to that folder, or with `clean_up`.
    """
    with scratch_path(path.parent) as partial:
        yield partial
        os.replace(partial, path)


@contextmanager
def scratch_path(folder: Path) -> Iterator[Path]:
    """Yields a hidden, free path in `folder`. What is put there is deleted, also after a kill."""
    with explaining_full_disk(folder):
        folder.mkdir(parents=True, exist_ok=True)
    _delete_abandoned_in(folder)

    partial = folder / f".{_this_host()}-{os.getpid()}-{uuid.uuid4().hex}.partial"
    with _noted(partial.absolute()):
        try:
            with explaining_full_disk(folder):
                yield partial
        finally:
            delete_path(partial)


def abandoned_partials() -> Iterator[Path]:
    """Yields the half-written files that nothing is at work on, wherever we have left them."""
    for folder in _own_folders():
        for parent, folders, files in os.walk(folder):
            partials = [name for name in folders + files if _is_partial(name)]
            folders[:] = [name for name in folders if name not in partials]
            yield from filter(_is_abandoned, (Path(parent, name) for name in partials))

    for note in _notes_folder().glob("*.path"):
        with suppress(FileNotFoundError):
            partial = Path(os.fsdecode(note.read_bytes()))
            if _PARTIAL_NAME.fullmatch(partial.name) and _is_abandoned(partial):
                yield from filter(Path.exists, (partial, note))


def delete_path(path: Path) -> None:
    """Deletes a file, a link or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def last_written_at(path: Path) -> float:
    """Returns when a file, or anything in a folder, was last written."""
    return max((status.st_mtime for status in _statuses_in(path)), default=time.time())


def size_of(path: Path) -> int:
    """Returns the bytes in a file, or in all the files of a folder."""
    return sum(status.st_size for status in _statuses_in(path) if not S_ISDIR(status.st_mode))


def require_space(folder: Path, needed_bytes: int, remedy: str) -> None:
    free_bytes = shutil.disk_usage(folder).free
    if needed_bytes > free_bytes:
        raise StorageError(
            f"The disk that holds {folder} is too full: this would write about "
            f"{_in_units(needed_bytes)}, and there are {_in_units(free_bytes)} free; make room, "
            f"{remedy}."
        )


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(data)


def store_by_content(folder: Path, data: bytes, suffix: str) -> Path:
    """Saves `data` under its hash, so that no file that a version refers to can ever change."""
    name = content_hash(data)
    path = folder / name[:2] / f"{name}{suffix}"
    if not path.exists():
        write_atomically(path, data)
    return path


def is_stored_by_content(path: Path) -> bool:
    """Whether `store_by_content` named this file, which may then be alone in its folder."""
    return len(path.stem) == len(content_hash(b"")) and path.stem[:2] == path.parent.name


def leads_out(name: PureWindowsPath) -> bool:
    """Whether a name from elsewhere, with either kind of slash, is no place inside a folder."""
    return bool(name.anchor) or ".." in name.parts or not name.parts


def _in_units(size_bytes: int) -> str:
    if size_bytes >= 1e9:
        return f"{size_bytes / 1e9:,.1f} GB"
    return f"{size_bytes / 1e6:.1f} MB" if size_bytes >= 1e6 else f"{size_bytes / 1e3:.0f} kB"


def _statuses_in(path: Path) -> Iterator[os.stat_result]:
    """Leaves out what a running step renames or deletes meanwhile."""
    is_folder = path.is_dir() and not path.is_symlink()
    parts = [path, *path.rglob("*")] if is_folder else [path]
    for part in parts:
        with suppress(FileNotFoundError):
            yield part.lstat()


def _this_host() -> str:
    return content_hash(socket.gethostname().encode())[:8]


def _is_partial(name: str) -> bool:
    """Downloads and uploads name theirs after the file, so that they can go on with it."""
    return name.startswith(".") and name.endswith(".partial")


def _is_abandoned(partial: Path) -> bool:
    """Of another machine's process, all that can be known is how long it has been silent."""
    writer = _PARTIAL_NAME.fullmatch(partial.name)
    if writer and writer["host"] == _this_host() and not psutil.pid_exists(int(writer["pid"])):
        return True
    return time.time() - last_written_at(partial) > SECONDS_OF_GRACE


# Listing a folder for each of a million files would take longer than writing them.
@ttl_cache(maxsize=1024, ttl=1)
def _delete_abandoned_in(folder: Path) -> None:
    with suppress(OSError):  # Another process may be deleting the same, or it may be another's.
        for name in os.listdir(folder):
            if _PARTIAL_NAME.fullmatch(name) and _is_abandoned(folder / name):
                delete_path(folder / name)


def _own_folders() -> tuple[Path, Path]:
    return settings().home / "projects", settings().cache


def _notes_folder() -> Path:
    return settings().cache / "unfinished"


@contextmanager
def _noted(partial: Path) -> Iterator[None]:
    """Notes a partial file that lies outside our own folders, where `clean_up` does not look."""
    if any(map(partial.is_relative_to, _own_folders())):
        yield
        return

    note = _notes_folder() / f"{partial.stem.lstrip('.')}.path"
    with suppress(OSError):  # A cache that cannot be written is no reason to refuse an export.
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(os.fsencode(partial))
    try:
        yield
    finally:
        with suppress(OSError):
            note.unlink()
