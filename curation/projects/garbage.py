"""Finds the old versions and the files that can go."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo

from agenticvision.core.files import SECONDS_OF_GRACE, last_written_at
from agenticvision.engine.reports import counted
from agenticvision.storage.dataset_records import DatasetRecords, all_dataset_records
from agenticvision.storage.homes import marks_of_other_databases, unknown_users_mark
from agenticvision.storage.models import all_models
from agenticvision.storage.projects import Project, all_projects, default_project, use_project
from agenticvision.storage.restores import unfinished_restores

# Labels lie beside the images in these, so each delivery in them stays or goes whole.
_DELIVERIES = ("uploads", "unpacked", "collected")


class DatasetVersion(NamedTuple):
    """Names one version of one dataset."""

    dataset: str
    number: int


class _UsedPaths:
    """Files that samples name, as they are spelt and where their links lead, with their folders."""

    def __init__(self, texts: Iterable[bytes]) -> None:
        # Not only those in our home count: a folder of it may be a link to another disk.
        self._real_folder = cache(os.path.realpath)
        self._paths: set[str] = set()
        for text in map(os.fsdecode, texts):
            self._paths.update((os.path.normpath(text), self._real_path(text)))

        for folder in map(Path, {os.path.dirname(path) for path in self._paths}):
            self._paths.update(map(str, (folder, *folder.parents)))

    def __contains__(self, path: Path) -> bool:
        return str(path) in self._paths or self._real_path(str(path)) in self._paths

    def _real_path(self, path: str) -> str:
        """As `os.path.realpath`, which would look at the same folders a million times."""
        if os.path.islink(path):
            return os.path.realpath(path)
        folder, name = os.path.split(path)
        return os.path.normpath(os.path.join(self._real_folder(folder), name))


def old_versions(days: int, named: bool) -> list[DatasetVersion]:
    """Returns the versions that can go.

    Never among them are a dataset's newest, the one that it comes from, and a model's.
    """
    trained_on = _versions_of_models()
    # A model names its dataset as it was then called, so after a renaming the number alone counts.
    of_renamed = {number for name, number in trained_on if not fo.dataset_exists(name)}
    cutoff = datetime.now(UTC) - timedelta(days=days)

    old = []
    for name in fo.list_datasets():
        store = DatasetRecords.named(name).versions
        entries = store.entries()
        in_use = {store.head(), max(entries, default=None), *of_renamed}
        in_use.update(model.number for model in trained_on if model.dataset == name)

        for number, entry in entries.items():
            created_at = entry.version.created_at
            is_old = created_at.replace(tzinfo=created_at.tzinfo or UTC) < cutoff
            if is_old and number not in in_use and (named or entry.is_prunable):
                old.append(DatasetVersion(name, number))
    return old


def unused_files(without: Collection[DatasetVersion]) -> list[Path]:
    """Returns what no sample refers to, in any version but those `without`.

    Any text in any field that names a file counts. New files stay, since they may be in use soon.
    """
    texts: set[bytes] = set()
    for dataset in all_dataset_records():
        store = dataset.versions
        staying = [number for number in store.entries() if (dataset.name, number) not in without]
        texts |= dataset.live_paths() | store.paths(staying)
    used = _UsedPaths(texts)

    cutoff = time.time() - SECONDS_OF_GRACE
    candidates = (path for project in _projects_with_files() for path in _deletable_in(project))
    return [path for path in candidates if path not in used and last_written_at(path) < cutoff]


def reason_to_refuse(files: Collection[Path], versions: Collection[DatasetVersion]) -> str | None:
    """Says why these files may be in use by another database, if they may."""
    for other in marks_of_other_databases():
        return (
            "Another database uses this AGV_HOME, and its samples may need these files. "
            f"{other.read_text().strip()} has left the mark {other}. Give each database a home "
            "of its own; if that database is gone for good, delete its mark."
        )

    mark = unknown_users_mark()
    if mark is None:
        return None

    texts: set[bytes] = set()
    for name in {version.dataset for version in versions}:
        numbers = [version.number for version in versions if version.dataset == name]
        texts |= DatasetRecords.named(name).versions.paths(numbers)
    ours = _UsedPaths(texts)

    marked_at = mark.stat().st_mtime
    foreign = [path for path in files if path not in ours and last_written_at(path) < marked_at]
    if not foreign:
        return None
    return (
        "An earlier release used this AGV_HOME without noting for which databases, and this "
        f"database knows nothing of {counted(len(foreign), 'file')} in it, such as {foreign[0]}. "
        f"If no other database has ever used this home, delete {mark} and clean up again."
    )


def _versions_of_models() -> set[DatasetVersion]:
    versions = set()
    for project in all_projects():
        with use_project(project):
            versions |= {
                DatasetVersion(model.dataset, model.data_version) for model in all_models()
            }
    return versions


def _projects_with_files() -> list[Project]:
    """Also deleted ones, and those that a killed restore of format 1 left with no manifest."""
    arriving = {restore.project for restore in unfinished_restores()}
    folders = sorted(default_project().folder.parent.glob("[!.]*/"))
    return [project for project in map(Project, folders) if project not in arriving]


def _deletable_in(project: Project) -> Iterator[Path]:
    """Yields the files and folders that each stay or go as a whole."""
    for folder in project.media.glob("*"):
        if folder.name in _DELIVERIES:
            yield from folder.glob("*")
        else:
            yield from filter(Path.is_file, folder.rglob("*"))

    if project.manifest.deleted:
        staying = (project.media, project.manifest_path)
        yield from (path for path in project.folder.iterdir() if path not in staying)
