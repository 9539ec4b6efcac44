"""Unpacks zip archives into the project, each once."""

import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from agenticvision.core.errors import Cause, SampleError
from agenticvision.core.files import atomic_path, file_hash, leads_out
from agenticvision.core.problems import problem_in
from agenticvision.core.settings import settings
from agenticvision.curation.ingest.zip_names import decoded_names
from agenticvision.engine.reports import Skipped
from agenticvision.storage.projects import Project
from agenticvision.vision.images import find_files

MAX_ENTRIES = 5_000_000
MAX_RATIO = 200
"""How many times its size an archive may unpack to. Labels reach about 50, and photos 1."""

TABLE_SUFFIXES = (".csv", ".tsv")

_BYTES_AT_ANY_RATIO = 100_000_000
_BYTES_OF_TABLES = 20_000_000

# `zipfile` raises a RuntimeError for a password, or for a compression that it does not know.
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)

_Entries = dict[Path, zipfile.ZipInfo]


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def unpack(
    path: Path, project: Project, skipped: list[Skipped], encoding: str | None = None
) -> Path:
    """Returns the folder that holds the archive's files. It is named after the archive.

    Raises:
        SampleError: If the archive is damaged or too large.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            entries = _safe_entries(archive, path, skipped, encoding)
            size = sum(entry.file_size for entry in entries.values())
            _require_within_limits(size, len(entries), path.stat().st_size)

            # Under another encoding, the same archive has other names.
            is_ascii = all(str(place).isascii() for place in entries)
            names_mark = "" if is_ascii or not encoding else f"-{encoding}"
            home = project.unpacked / f"{file_hash(path)}{names_mark}"
            if not home.exists():
                project.require_space(size)
                with atomic_path(home) as partial:
                    _extract(archive, entries, partial / (path.stem.lstrip(".") or "archive"))
    except _UNPACKING_ERRORS as error:
        raise _failure("unpacked", error) from error
    return next(home.iterdir())


def names_in(path: Path, skipped: list[Skipped]) -> list[Path]:
    """Returns the files that `ingest` would look at, without unpacking them."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = _safe_entries(archive, path, skipped)
    except (zipfile.BadZipFile, OSError) as error:
        skipped.append(Skipped.of(path, _failure("read", error)))
        return []
    return [name for name in names if not any(part.startswith(".") for part in name.parts)]


@contextmanager
def unpacked_tables(path: Path) -> Iterator[list[Path]]:
    """Yields an archive's tables as temporary files, unless they are too large for a glance."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "tables")
        with suppress(*_UNPACKING_ERRORS), zipfile.ZipFile(path) as archive:
            entries = _safe_entries(archive, path, []).items()
            tables = {p: entry for p, entry in entries if p.suffix.lower() in TABLE_SUFFIXES}
            if sum(entry.file_size for entry in tables.values()) <= _BYTES_OF_TABLES:
                _extract(archive, tables, folder)
        yield find_files(folder)


def _safe_entries(
    archive: zipfile.ZipFile, path: Path, skipped: list[Skipped], encoding: str | None = None
) -> _Entries:
    """Returns the files by their place in the unpacked folder, and reports those that have none."""
    entries: _Entries = {}
    filenames = decoded_names(archive.infolist(), encoding)
    if filenames.problem:
        skipped.append(Skipped(path, filenames.problem))

    for entry, filename in zip(archive.infolist(), filenames.names, strict=True):
        name = PureWindowsPath(filename)  # It reads both kinds of slash.
        is_folder = filename.endswith(("/", "\\")) or not name.parts
        if is_folder or "__MACOSX" in name.parts:
            continue

        place = Path(*name.parts)
        is_link = stat.S_ISLNK(entry.external_attr >> 16)
        if is_link or leads_out(name):
            skipped.append(Skipped(path, f"{filename} points outside the archive"))
        elif place in entries:
            skipped.append(Skipped(path, f"{filename} is in it twice"))
        else:
            entries[place] = entry
    return entries


def _require_within_limits(size_bytes: int, file_count: int, packed_bytes: int) -> None:
    limit_gb = settings().max_archive_gb
    if size_bytes > limit_gb * 1e9 or file_count > MAX_ENTRIES:
        raise SampleError(
            f"it would unpack to {size_bytes / 1e9:,.1f} GB in {file_count:,} files, and the "
            f"limits are {limit_gb:g} GB (AGV_MAX_ARCHIVE_GB) and {MAX_ENTRIES:,} files",
            Cause.TOO_LARGE,
        )
    if size_bytes > max(_BYTES_AT_ANY_RATIO, MAX_RATIO * packed_bytes):
        raise SampleError(
            f"it would unpack to {size_bytes // packed_bytes:,} times its size, and the limit is "
            f"{MAX_RATIO} times; if you trust it, unpack it yourself and add the folder",
            Cause.TOO_LARGE,
        )


def _extract(archive: zipfile.ZipFile, entries: _Entries, folder: Path) -> None:
    """`zipfile` gives no more bytes than an entry declares, so the limit holds."""
    folder.mkdir(parents=True)
    for place, entry in entries.items():
        target = folder / place
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entry) as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)


def _failure(action: str, error: Exception) -> SampleError:
    cause = Cause.INACCESSIBLE if isinstance(error, OSError) else Cause.DAMAGED
    return SampleError(f"the archive cannot be {action} ({problem_in(error)})", cause)
