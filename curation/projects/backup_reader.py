"""Makes a project out of a backup. If that fails, nothing of it is left."""

import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import bson

from agenticvision.core.access import team_policy, trusts_samples
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.formats import HISTORY_FORMAT, require_readable
from agenticvision.core.full_disk import explaining_full_disk
from agenticvision.curation.projects.added_tools import hold_back, move_tools
from agenticvision.curation.projects.backup_writer import INDEX, Index, copy_vectors, vector_keys
from agenticvision.engine.locks import delaying_cleanup
from agenticvision.engine.progress import progress_bar, report_status
from agenticvision.storage.database import Document
from agenticvision.storage.leases import Lease, holding
from agenticvision.storage.models import rename_datasets_in_cards
from agenticvision.storage.projects import Project, default_project, place_for
from agenticvision.storage.restores import Restore, require_free_dataset_name, unfinished_restores
from agenticvision.storage.sample_state import fingerprint

_LABEL = "Restore a backup"


@dataclass(frozen=True)
class _ArchivedDataset:
    """One dataset's folder in the archive."""

    archive: ZipFile
    folder: str
    format: int

    def names(self, kind: str) -> list[str]:
        prefix = f"{self.folder}/{kind}/"
        members = [name for name in self.archive.namelist() if name.startswith(prefix)]
        return [name.removeprefix(prefix).removesuffix(".bson") for name in members]

    def read(self, group: str) -> Iterator[Document]:
        if group == "pages" and self.format == 1:  # Its versions are among the own collections.
            return
        with self.archive.open(f"{self.folder}/{group}.bson") as file:
            yield from bson.decode_file_iter(file)


def read_backup(archive: ZipFile, name: str | None, suffix: str) -> Project:
    """Restores an archive, or finishes the same restore if a kill had stopped it."""
    index = Index.model_validate_json(archive.read(INDEX))
    require_readable(index.format, str(archive.filename), HISTORY_FORMAT)
    name = name or index.project.name
    key = fingerprint(name, suffix, [member.CRC for member in archive.infolist()])

    with delaying_cleanup(_LABEL), holding("restore_backup", _LABEL, _report_wait):
        stopped = [restore for restore in settle_stopped_restores() if restore.key == key]
        restore = stopped[0] if stopped else _restore(archive, index, key, name, suffix)

    # This is the very last write, so that the same call is never refused after a kill.
    restore.end()
    return restore.project


def settle_stopped_restores() -> list[Restore]:
    """Undoes or publishes what killed restores left, and returns those that it published.

    No restore may be running.
    """
    published = []
    for restore in unfinished_restores():
        if not restore.is_visible:
            restore.undo()
            continue

        restore.publish()
        if restore.project.manifest.deleted:
            restore.end()
        else:
            published.append(restore)
    return published


def _report_wait(other: Lease) -> None:
    report_status(f"Waiting for {other.purpose}")


def _restore(archive: ZipFile, index: Index, key: str, name: str, suffix: str) -> Restore:
    project = place_for(name)
    for dataset_name in index.datasets:
        require_free_dataset_name(dataset_name + suffix)
    default_project().require_space(sum(member.file_size for member in archive.infolist()))

    restore = Restore.begin(key, project, index.project.model_copy(update={"name": name}))
    try:
        with explaining_full_disk(project.folder):
            _stage(restore, archive, index, suffix)
        restore.publish()
    except BaseException:
        if not restore.is_visible:
            restore.undo()
        raise
    return restore


def _stage(restore: Restore, archive: ZipFile, index: Index, suffix: str) -> None:
    project = restore.project
    _unpack(archive, project)
    _settle_tools(project, index)

    datasets = [
        _ArchivedDataset(archive, f"database/{number}", index.format)
        for number in range(len(index.datasets))
    ]
    new_paths = {
        old_path: str(project.backed_up / member.removeprefix("media/"))
        for old_path, member in index.media.items()
    }
    new_ids = restore.stage(datasets, suffix, new_paths)

    _replace_ids_in(project.conversations, new_ids)
    rename_datasets_in_cards(project, {name: name + suffix for name in index.datasets})
    for path in project.vectors.glob("*.sqlite"):
        copy_vectors(path, default_project().vectors / path.name, vector_keys(path))
    shutil.rmtree(project.vectors, ignore_errors=True)


def _unpack(archive: ZipFile, project: Project) -> None:
    """Leaves out the manifest, so that no half project is ever listed."""
    homes = {"project": project.folder, "media": project.backed_up, "vectors": project.vectors}

    with progress_bar("Unpacking", len(archive.infolist()), "file") as advance:
        for member in archive.infolist():
            top, *rest = PurePosixPath(member.filename).parts
            if ".." in rest:
                raise InvalidInputError(f"{member.filename} points outside the backup.")

            path = homes[top].joinpath(*rest) if top in homes else None
            if path and path != project.manifest_path and not member.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
            advance()


def _settle_tools(project: Project, index: Index) -> None:
    new_files = {
        source: project.folder / member.removeprefix("project/")
        for source, member in index.tools.items()
    }
    move_tools(project, new_files)

    # There, any member's next step would run the archive's code with the server's rights.
    if team_policy() or not trusts_samples():
        hold_back(project)


def _replace_ids_in(conversations: Path, new_ids: Mapping[str, str]) -> None:
    """Conversations name their dataset by its id, also inside LangGraph's packed checkpoints.

    All ids are equally long, so one can take another's place without unpacking anything.
    """
    if not conversations.exists():
        return

    def with_new_ids(value: object) -> object:
        for old_id, new_id in new_ids.items():
            if isinstance(value, bytes):
                value = value.replace(old_id.encode(), new_id.encode())
            elif isinstance(value, str):
                value = value.replace(old_id, new_id)
        return value

    columns = (
        "SELECT tables.name, columns.name FROM sqlite_master AS tables, "
        "pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'"
    )
    with closing(sqlite3.connect(conversations)) as database, database:
        database.create_function("with_new_ids", 1, with_new_ids)  # type: ignore[arg-type]
        for table, column in database.execute(columns).fetchall():
            database.execute(f'UPDATE "{table}" SET "{column}" = with_new_ids("{column}")')
