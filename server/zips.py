"""A folder as a zip archive that is made while it is sent, so that its size does not matter."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path

from stream_zip import ZIP_AUTO, MemberFile, stream_zip

_CHUNK_BYTES = 1 << 20
_NO_COMPRESSION = 0  # Nearly all the bytes are pictures, which are compressed already.
_EARLIEST_TIME = datetime(1980, 1, 2).timestamp()
_LATEST_TIME = datetime(2038, 1, 1).timestamp()


def zipped(folder: Path, name: str, may_read: Callable[[Path], bool]) -> Iterable[bytes]:
    """Yields an archive with one folder in it, called `name`.

    It leaves out what `may_read` refuses, links to folders, and whatever is no plain file.
    """
    members = (
        _member(path, Path(name, path.relative_to(folder))) for path in _walk(folder, may_read)
    )
    return stream_zip(members, _CHUNK_BYTES)


def _walk(folder: Path, may_read: Callable[[Path], bool]) -> Iterator[Path]:
    yield folder
    for name in sorted(os.listdir(folder)):
        path = folder / name
        if not may_read(path):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(path, may_read)


def _member(path: Path, place: Path) -> MemberFile:
    status = path.stat()
    # The format holds only names in UTF-8, and only the times between these two.
    name = os.fsencode(place.as_posix()).decode(errors="backslashreplace").replace("\\", "_")
    modified_at = datetime.fromtimestamp(min(max(status.st_mtime, _EARLIEST_TIME), _LATEST_TIME))

    if stat.S_ISDIR(status.st_mode):
        return f"{name}/", modified_at, stat.S_IFDIR | 0o755, ZIP_AUTO(0, _NO_COMPRESSION), ()
    method = ZIP_AUTO(status.st_size, _NO_COMPRESSION)
    return name, modified_at, stat.S_IFREG | 0o644, method, _chunks_of(path)


def _chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
