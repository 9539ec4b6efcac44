"""Files that are named by their content and never seen half written."""

import hashlib
import os
import uuid
from pathlib import Path


def content_hash(data: bytes) -> str:
    """128 bits of SHA-256, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()[:32]


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def store_by_content(folder: Path, data: bytes, suffix: str) -> Path:
    """Saves `data` under its hash, so that no file that a version refers to can ever change."""
    name = content_hash(data)
    path = folder / name[:2] / f"{name}{suffix}"
    if not path.exists():
        write_atomically(path, data)
    return path
