"""Files that are named by their content and never seen half written."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from agenticvision.core.errors import AgenticVisionError


def content_hash(data: bytes) -> str:
    """128 bits of SHA-256, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()[:32]


def file_hash(path: str | Path) -> str:
    """`content_hash` of a file's bytes, in little memory."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a place to build a file or folder in, which becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def require_space(folder: Path, needed_bytes: int, remedy: str) -> None:
    free = shutil.disk_usage(folder).free
    if needed_bytes > free:
        raise AgenticVisionError(
            f"This would write about {needed_bytes / 1e9:.1f} GB, and there are "
            f"{free / 1e9:.1f} GB free; make room, {remedy}."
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


def leads_out(name: PureWindowsPath) -> bool:
    """Whether a name from elsewhere, with either kind of slash, is no place inside a folder."""
    return bool(name.anchor) or ".." in name.parts or not name.parts
