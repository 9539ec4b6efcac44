"""Unpacks zip archives into the project, each once."""

import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from agenticvision.core.errors import SampleError, first_line
from agenticvision.core.files import atomic_path, file_hash, leads_out
from agenticvision.core.settings import settings
from agenticvision.engine.reports import Skipped
from agenticvision.storage.projects import Project

MAX_ENTRIES = 5_000_000


def unpack(path: Path, project: Project, skipped: list[Skipped]) -> Path:
    """Returns the folder that holds the archive's files. It is named after the archive."""
    try:
        with _opened(path) as archive:
            places = _places(archive, path, skipped)
            size = sum(entry.file_size for entry in places.values())
            if size > (limit := settings().max_archive_gb) * 1e9 or len(places) > MAX_ENTRIES:
                raise SampleError(
                    f"it would unpack to {size / 1e9:,.1f} GB in {len(places):,} files, and the "
                    f"limits are {limit:g} GB (AGV_MAX_ARCHIVE_GB) and {MAX_ENTRIES:,} files"
                )
            home = project.unpacked / file_hash(path)
            if not home.exists():
                project.require_space(size)
                with atomic_path(home) as partial:
                    _extract(archive, places, partial / (path.stem.lstrip(".") or "archive"))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise SampleError(f"the archive cannot be unpacked ({first_line(error)})") from error
    return next(home.iterdir())


def names_in(path: Path, skipped: list[Skipped]) -> list[Path]:
    """The files that ingesting would look at, without unpacking them."""
    try:
        with _opened(path) as archive:
            places = _places(archive, path, skipped)
    except (zipfile.BadZipFile, OSError) as error:
        skipped.append(Skipped(str(path), f"the archive cannot be read ({first_line(error)})"))
        return []
    return [place for place in places if not any(part.startswith(".") for part in place.parts)]


def _opened(path: Path) -> zipfile.ZipFile:
    """macOS writes names in UTF-8 without saying so. Windows keeps to the zip format's default."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def _places(
    archive: zipfile.ZipFile, path: Path, skipped: list[Skipped]
) -> dict[Path, zipfile.ZipInfo]:
    places: dict[Path, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        name = PureWindowsPath(entry.filename)  # It reads both kinds of slash.
        if entry.filename.endswith(("/", "\\")) or not name.parts or "__MACOSX" in name.parts:
            continue
        if leads_out(name) or stat.S_ISLNK(entry.external_attr >> 16):
            skipped.append(Skipped(str(path), f"{entry.filename} points outside the archive"))
        elif places.setdefault(Path(*name.parts), entry) is not entry:
            skipped.append(Skipped(str(path), f"{entry.filename} is in it twice"))
    return places


def _extract(archive: zipfile.ZipFile, places: dict[Path, zipfile.ZipInfo], folder: Path) -> None:
    """`zipfile` gives no more bytes than an entry declares, so the limit holds."""
    folder.mkdir(parents=True)
    for place, entry in places.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entry) as packed, (folder / place).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
