"""Backs projects up, restores them, and frees space."""

import os
import shlex
import sqlite3
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any
from zipfile import BadZipFile, ZipFile

import fiftyone as fo
from bson.errors import InvalidBSON
from pydantic import Field, ValidationError

from agenticvision.core.access import require_administrator
from agenticvision.core.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    StorageError,
)
from agenticvision.core.files import abandoned_partials, delete_path, size_of
from agenticvision.core.full_disk import explaining_full_disk
from agenticvision.core.problems import problem_in
from agenticvision.curation.projects.added_tools import code_held_back, code_in_use, release
from agenticvision.curation.projects.backup_reader import read_backup, settle_stopped_restores
from agenticvision.curation.projects.backup_writer import write_backup
from agenticvision.curation.projects.garbage import (
    DatasetVersion,
    old_versions,
    reason_to_refuse,
    unused_files,
)
from agenticvision.curation.projects.projects import Name, ProjectCard
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import cleanup_lock, delaying_cleanup
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.history import History
from agenticvision.storage.homes import forget_unknown_users
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.pages import DamagedPageError
from agenticvision.storage.projects import project_named
from agenticvision.storage.version_store import drop_abandoned_copies, forget_deleted_datasets

_SIGNS_OF_DAMAGE = (
    BadZipFile, DamagedPageError, EOFError, InvalidBSON, KeyError, ValidationError,
    sqlite3.DatabaseError, zlib.error,
)  # fmt: skip


@dataclass(frozen=True)
class Backup:
    """What `back_up` wrote.

    Attributes:
        path: The archive.
        datasets: The names of the datasets in it.
        files: How many media files it holds.
        missing: The files that samples or tools refer to, and that were not there.
        withheld: On a team's server, the files that were left out because they are outside the
            App's data folders and were neither ingested nor shared.
    """

    path: str
    datasets: list[str]
    files: int
    missing: list[str]
    withheld: list[str]

    def __str__(self) -> str:
        held = f"{counted(len(self.datasets), 'dataset')} and {counted(self.files, 'file')}"
        text = f"Wrote {held} to {self.path}."
        if self.missing:
            text += f" Not found: {some_of(self.missing, 3)}."
        if self.withheld:
            text += (
                f" Left out, as members may not see them: {some_of(self.withheld, 3)}."
                " If they belong to the dataset, run share_files and back up again."
            )
        return text


@dataclass(frozen=True)
class RestoredProject(ProjectCard):
    """The project that `restore_backup` made, with the code that came along.

    Attributes:
        in_use: The added tools and MCP servers that steps will now run.
        held_back: Those that wait for `trust_tools`.
    """

    in_use: list[str]
    held_back: list[str]

    def __str__(self) -> str:
        lines = [super().__str__()]
        if self.in_use:
            lines.append(f"It brings code that steps will run: {', '.join(self.in_use)}.")
        if self.held_back:
            lines.append(
                f"Held back, since a team's server would run it: {', '.join(self.held_back)}. "
                f"If you trust it, run `agv trust_tools {shlex.quote(self.name)}`."
            )
        if self.models:
            lines.append("A model's checkpoint can run code too, when a step is told to use it.")
        return "\n".join(lines)


@dataclass(frozen=True)
class Cleaning:
    """What `clean_up` deleted, or would delete.

    Attributes:
        versions: Pairs of a dataset's name and a version's number.
        files: The paths of files and of whole folders.
        size_bytes: The size of those files.
        applied: Whether they were deleted.
        refusal: Why `apply` would be refused, if it would.
    """

    versions: list[DatasetVersion]
    files: list[str]
    size_bytes: int
    applied: bool
    refusal: str | None = None

    def __str__(self) -> str:
        files = f"{counted(len(self.files), 'file')} of {self.size_bytes / 1e6:,.1f} MB"
        what = f"{counted(len(self.versions), 'version')} and {files}"

        lines = [f"Version {number} of {name}" for name, number in self.versions]
        if self.applied:
            lines.append(f"Deleted {what}.")
        elif self.refusal:
            lines.append(f"Found {what}, but apply would be refused. {self.refusal}")
        else:
            lines.append(f"With apply, it would delete {what}.")
        return "\n".join(lines)


@step("Back up a project", effects=Effect.WRITES_FILES, in_app=False)
def back_up(name: Name, dest: Annotated[Path, Field(description="A new zip file")]) -> Backup:
    """Writes a project to one archive: its datasets, versions, media, models and experience.

    The archive holds every file that a sample refers to in any version, your originals included,
    and the checkpoints and Python files of added tools.

    Returns:
        Where the archive is, what it holds, and which files were missing.

    Raises:
        NotFoundError: If there is no project of that name.
        ConflictError: If `dest` exists.
        StorageError: If the archive cannot be written.

    Example:
        agv.create_project("Canal")
        print(agv.back_up("Canal", "canal.zip"))
    """
    ensure_mongodb()
    dest = Path(os.path.expanduser(dest)).absolute()
    if dest.exists():
        raise ConflictError(f"{dest} exists, and nothing is overwritten; name another file.")

    try:
        with delaying_cleanup("Back up"):
            index = write_backup(project_named(name), dest)
    except OSError as error:
        raise StorageError(f"Cannot write {dest} ({problem_in(error)}).") from error
    return Backup(str(dest), index.datasets, len(index.media), index.missing, index.withheld)


@step("Restore a backup", effects=Effect.CHANGES_PROJECT | Effect.WRITES_FILES, in_app=False)
def restore_backup(
    archive: Annotated[Path, Field(description="What back_up wrote")],
    name: Annotated[Name | None, Field(description="Another name for the project")] = None,
    suffix: Annotated[str, Field(description="Added to its datasets' names")] = "",
) -> RestoredProject:
    """Makes a new project out of a backup, with the media in the project's own folder.

    If it fails, nothing of it is left. If it is killed, run it again. An archive can hold tools
    and checkpoints, which run code when they are used, so restore only those that you trust. On a
    team's server, its tools and MCP servers are held back until `trust_tools`.

    Returns:
        The new project, and the code that it brings.

    Raises:
        NotFoundError: If there is no such file.
        InvalidInputError: If the file is not a whole backup.
        ConflictError: If the name of the project, or of one of its datasets, is taken.
        StorageError: If a later release made the backup, or the files cannot be written.

    Example:
        agv.create_project("River")
        backup = agv.back_up("River", "river.zip")
        print(agv.restore_backup(backup.path, name="River, restored", suffix="-restored"))
    """
    ensure_mongodb()
    archive = Path(os.path.expanduser(archive))
    if not os.path.isfile(archive):
        raise NotFoundError(f"There is no file {archive}.")

    try:
        with explaining_full_disk(), ZipFile(archive) as opened:
            project = read_backup(opened, name, suffix)
    except _SIGNS_OF_DAMAGE as error:
        raise InvalidInputError(
            f"{archive} is not a whole backup ({problem_in(error)})."
        ) from error
    except OSError as error:
        raise StorageError(f"Cannot restore {archive} ({problem_in(error)}).") from error

    return RestoredProject(
        **vars(ProjectCard.of(project)),
        in_use=code_in_use(project),
        held_back=code_held_back(project),
    )


# Not in the App: a tool is code that runs on the server.
@step("Trust a restored project's tools", effects=Effect.CHANGES_PROJECT, in_app=False)
def trust_tools(name: Name) -> str:
    """Lets steps run the tools and MCP servers that `restore_backup` held back on a team's server.

    Returns:
        A sentence that names them.

    Raises:
        AccessError: If the signed-in user is not an administrator.
        NotFoundError: If there is no project of that name.

    Example:
        agv.create_project("Estuary")
        print(agv.trust_tools("Estuary"))
    """
    require_administrator("trust a restored project's tools")
    project = project_named(name)
    held_back = code_held_back(project)
    release(project)
    return f"Steps may now run {', '.join(held_back)}." if held_back else "Nothing was held back."


def _effects_of_clean_up(arguments: Mapping[str, Any]) -> Effect:
    return Effect.CHANGES_PROJECT if arguments.get("apply") else Effect.NONE


@step("Clean up", effects=Effect.CHANGES_PROJECT, effects_for=_effects_of_clean_up, in_app=False)
def clean_up(
    days: Annotated[
        int, Field(ge=0, le=36500, description="Only versions older than this go")
    ] = 30,
    named: Annotated[
        bool, Field(description="Also those that people saved, or that hold labels since changed")
    ] = False,
    apply: Annotated[bool, Field(description="Delete them; otherwise it only counts")] = False,
) -> Cleaning:
    """Finds old versions, and the projects' files that no dataset or version refers to.

    A dataset's newest version stays, as do the one that it comes from and those that models were
    trained on. So do files from the last 24 hours. What killed steps left half written goes too.

    Returns:
        The versions and files that were deleted, or that `apply` would delete.

    Raises:
        ConflictError: With `apply`, if a step is at work, or if another database may be using the
            same `AGV_HOME`.

    Example:
        print(agv.clean_up(days=90))
    """
    ensure_mongodb()
    if not apply:
        return _find_garbage(days, named)

    with cleanup_lock():
        cleaning = _find_garbage(days, named)
        if cleaning.refusal:
            raise ConflictError(cleaning.refusal)
        _delete(cleaning)
    return replace(cleaning, applied=True)


def _find_garbage(days: int, named: bool) -> Cleaning:
    versions = old_versions(days, named)
    unused = unused_files(set(versions))
    refusal = reason_to_refuse(unused, versions)

    listed = set(unused)
    partials = [path for path in abandoned_partials() if listed.isdisjoint([path, *path.parents])]
    paths = unused + partials
    size_bytes = sum(map(size_of, paths))
    return Cleaning(versions, list(map(str, paths)), size_bytes, applied=False, refusal=refusal)


def _delete(cleaning: Cleaning) -> None:
    """Versions go before their files, so that a kill leaves no version that lacks one."""
    for name in {version.dataset for version in cleaning.versions}:
        numbers = [version.number for version in cleaning.versions if version.dataset == name]
        History(fo.load_dataset(name)).drop(numbers)
    for path in cleaning.files:
        delete_path(Path(path))

    for restore in settle_stopped_restores():
        restore.end()
    forget_deleted_datasets()
    drop_abandoned_copies()
    forget_unknown_users()
