"""Backs projects up, restores them, and frees space."""

import os
import shutil
import zlib
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from zipfile import BadZipFile, ZipFile

import fiftyone as fo
from bson.errors import InvalidBSON
from pydantic import Field, ValidationError

from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.curation.projects.backup_reader import read_backup
from agenticvision.curation.projects.backup_writer import write_backup
from agenticvision.curation.projects.garbage import old_versions, unused_files
from agenticvision.curation.projects.projects import Name, ProjectCard
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import cleanup_lock, delaying_cleanup
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.history import History
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.projects import project_named


@dataclass(frozen=True)
class Backup:
    """`missing` are the files that samples refer to, and that were not there."""

    path: str
    datasets: list[str]
    files: int
    missing: list[str]

    def __str__(self) -> str:
        held = f"{counted(len(self.datasets), 'dataset')} and {counted(self.files, 'file')}"
        missing = f" Not found: {some_of(self.missing, 3)}." * bool(self.missing)
        return f"Wrote {held} to {self.path}.{missing}"


@dataclass(frozen=True)
class Cleaning:
    """`versions` are pairs of a dataset's name and a number. Some of `files` are folders."""

    versions: list[tuple[str, int]]
    files: list[str]
    size_bytes: int
    applied: bool

    def __str__(self) -> str:
        files = f"{counted(len(self.files), 'file')} of {self.size_bytes / 1e6:,.1f} MB"
        what = f"{counted(len(self.versions), 'version')} and {files}"
        lines = [f"Version {number} of {name}" for name, number in self.versions]
        return "\n".join(
            [*lines, f"Deleted {what}." if self.applied else f"With apply, it would delete {what}."]
        )


@step("Back up a project", effects=Effect.WRITES_FILES, in_app=False)
def back_up(name: Name, dest: Annotated[Path, Field(description="A new zip file")]) -> Backup:
    """Writes a project to one archive: its datasets, versions, media, models and experience."""
    ensure_mongodb()
    if (dest := Path(os.path.expanduser(dest)).absolute()).exists():
        raise AgenticVisionError(f"{dest} exists, and nothing is overwritten; name another file.")
    try:
        with delaying_cleanup("Back up"):
            index = write_backup(project_named(name), dest)
    except OSError as error:
        raise AgenticVisionError(f"Cannot write {dest} ({first_line(error)}).") from error
    return Backup(str(dest), index.datasets, len(index.media), index.missing)


@step("Restore a backup", effects=Effect.CHANGES_PROJECT | Effect.WRITES_FILES, in_app=False)
def restore_backup(
    archive: Annotated[Path, Field(description="What back_up wrote")],
    name: Annotated[Name | None, Field(description="Another name for the project")] = None,
    suffix: Annotated[str, Field(description="Added to its datasets' names")] = "",
) -> ProjectCard:
    """Makes a new project out of a backup, with the media in the project's own folder."""
    ensure_mongodb()
    if not os.path.isfile(archive := Path(os.path.expanduser(archive))):
        raise AgenticVisionError(f"There is no file {archive}.")
    try:
        with ZipFile(archive) as opened:
            return ProjectCard.of(read_backup(opened, archive, name, suffix))
    except (OSError, BadZipFile, zlib.error, KeyError, InvalidBSON, ValidationError) as error:
        raise AgenticVisionError(
            f"{archive} is not a whole backup ({first_line(error)})."
        ) from error


@step("Clean up", effects=Effect.CHANGES_PROJECT, in_app=False)
def clean_up(
    days: Annotated[
        int, Field(ge=0, le=36500, description="Only versions older than this go")
    ] = 30,
    named: Annotated[
        bool, Field(description="Also those that people saved, or that hold labels since changed")
    ] = False,
    apply: Annotated[bool, Field(description="Delete them; otherwise it only counts")] = False,
) -> Cleaning:
    """Finds old versions, and the projects' files that no dataset or version refers to."""
    ensure_mongodb()
    with cleanup_lock() if apply else nullcontext():
        versions = list(old_versions(days, named))
        paths = list(unused_files(versions))
        size = sum(f.lstat().st_size for p in paths for f in (p.rglob("*") if p.is_dir() else [p]))
        if apply:
            for name, number in versions:
                History(fo.load_dataset(name)).drop(number)
            for path in paths:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    return Cleaning(versions, list(map(str, paths)), size, apply)
