"""Finds the old versions and the files that can go."""

import os
import time
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fiftyone as fo

from agenticvision.curation.projects.dataset_records import own_collections, texts_in
from agenticvision.storage.database import collection
from agenticvision.storage.history import VERSIONS, History
from agenticvision.storage.models import all_models
from agenticvision.storage.projects import Project, all_projects, use_project

# Labels lie beside the images in these, so each delivery in them stays or goes whole.
_DELIVERIES = ("uploads", "unpacked", "collected")
_HOURS_OF_GRACE = 24


def old_versions(days: int, named: bool) -> Iterator[tuple[str, int]]:
    """Never the one that a dataset comes from, its newest, or one that a model was trained on."""
    trained_on = set()
    for project in all_projects():
        with use_project(project):
            trained_on |= {(each.dataset, each.data_version) for each in all_models()}
    # A model names its dataset as it was then called, so after a renaming the number alone counts.
    orphaned = {number for name, number in trained_on if not fo.dataset_exists(name)}
    before = datetime.now(UTC) - timedelta(days=days)
    for name in fo.list_datasets():
        history = History(fo.load_dataset(name))
        for version in history.versions()[:-1]:
            is_used = (name, version.number) in trained_on or version.number in (
                history.head(),
                *orphaned,
            )
            is_old = version.created_at.replace(tzinfo=UTC) < before
            if is_old and not is_used and (named or version.number in history.prunable()):
                yield name, version.number


def unused_files(without: Collection[tuple[str, int]]) -> Iterator[Path]:
    """What no sample refers to in any version but those `without`. New files may be in use soon."""
    used = _used_paths(without)
    folders = {Path(each) for each in {*map(os.path.dirname, used)}}
    used |= {str(each) for folder in folders for each in (folder, *folder.parents)}
    for project in (*all_projects(), *all_projects(deleted=True)):
        for path in _units_of(project):
            is_used = str(path) in used or os.path.realpath(path) in used
            inside = [path, *path.rglob("*")] if path.is_dir() else [path]
            age = time.time() - max(each.lstat().st_mtime for each in inside)
            if not is_used and age > 3600 * _HOURS_OF_GRACE:
                yield path


def _units_of(project: Project) -> Iterator[Path]:
    for folder in project.media.glob("*"):
        is_whole = folder.name in _DELIVERIES
        yield from folder.glob("*") if is_whole else filter(Path.is_file, folder.rglob("*"))
    if project.manifest.deleted:
        yield from (
            each
            for each in project.folder.iterdir()
            if each not in (project.media, project.manifest_path)
        )


def _used_paths(without: Collection[tuple[str, int]]) -> set[str]:
    """Any text in any field that names a file counts: as it is spelt, and where its links lead."""
    texts: set[str] = set()
    for dataset in collection("datasets").find():
        doomed = [number for name, number in without if name == dataset["name"]]
        going = collection(VERSIONS).find(
            {"dataset_id": dataset["_id"], "version.number": {"$in": doomed}}
        )
        skipped = {each["snapshot"][part] for each in going for part in ("samples", "frames")}
        for name in {*own_collections(dataset)} - skipped:
            found = (text for each in collection(name).find() for _, text in texts_in(each))
            texts.update(text for text in found if os.path.isabs(text) and "\0" not in text)
    # Not only those in our home: a folder of it may be a link to another disk.
    return {each for text in texts for each in (os.path.normpath(text), os.path.realpath(text))}
