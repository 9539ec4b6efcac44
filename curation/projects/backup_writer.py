"""Writes a project as one zip archive.

backup.json      what follows, and where each file was
project/         the project's folder, less its media
project/tools/   the checkpoints and Python files of its added tools
media/           every file that a sample refers to, in any version
database/        each dataset's documents and the pages of its versions, as BSON
vectors/         the embeddings of those files
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import bson
import fiftyone as fo
from pydantic import BaseModel

from agenticvision.core.access import team_policy
from agenticvision.core.files import atomic_path, content_hash, scratch_path
from agenticvision.core.formats import HISTORY_FORMAT
from agenticvision.curation.projects.added_tools import tool_files
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.dataset_records import DatasetRecords, Media
from agenticvision.storage.projects import Manifest, Project, default_project
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.vectors import VectorStore

INDEX = "backup.json"

_FOLDERS_LEFT_OUT = ("media", "vectors", "training", "backup", "tools")
_SQLITE_SIDE_FILES = ("-wal", "-shm")
_VECTORS_AT_ONCE = 2000


class Index(BaseModel):
    """The archive's table of contents.

    Attributes:
        media: Each file's place in the archive, by the path that it had.
        tools: The place of each added tool's file, by the source that the tool had.
        missing: The files that samples or tools refer to, and that were gone.
        withheld: Those that were left out because a team's members may not see them.
    """

    format: int = HISTORY_FORMAT
    project: Manifest = Manifest()
    datasets: list[str] = []
    media: dict[str, str] = {}
    tools: dict[str, str] = {}
    missing: list[str] = []
    withheld: list[str] = []


def write_backup(project: Project, dest: Path) -> Index:
    index = Index(project=project.manifest, datasets=project.dataset_names())
    media = Media(paths=set(), hashes=set())

    with (
        atomic_path(dest) as partial,
        scratch_path(dest.parent) as scratch,
        ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        for number, name in enumerate(index.datasets):
            dataset_media = _write_dataset(archive, f"database/{number}", name)
            media.paths.update(dataset_media.paths)
            media.hashes.update(dataset_media.hashes)

        scratch.mkdir()
        _write_media(archive, media.paths, index)
        _write_folder(archive, project, scratch)
        _write_tools(archive, project, index)
        _write_vectors(archive, media.hashes, scratch)
        archive.writestr(INDEX, index.model_dump_json(indent=1))
    return index


def _write_dataset(archive: ZipFile, folder: str, name: str) -> Media:
    with dataset_lock(fo.load_dataset(name), "Back up"):
        dataset = DatasetRecords.named(name)
        with dataset.versions.writing():
            for group, documents in dataset.contents():
                with archive.open(f"{folder}/{group}.bson", "w", force_zip64=True) as file:
                    for document in documents:
                        file.write(bson.encode(document))
        return dataset.media()


def _write_media(archive: ZipFile, paths: set[str], index: Index) -> None:
    # A member can make a sample name any file, and would see its copy once that is restored.
    policy = team_policy()
    with progress_bar("Backing up media", len(paths), "file") as advance:
        for path in sorted(paths):
            if policy and not policy.shows_members(path):
                index.withheld.append(path)
            elif os.path.isfile(path):
                index.media[path] = f"media/{_place_of(path)}"
                archive.write(path, index.media[path], ZIP_STORED)
            else:
                index.missing.append(path)
            advance()


def _write_tools(archive: ZipFile, project: Project, index: Index) -> None:
    for source, path in tool_files(project).items():
        if not os.path.isfile(path):
            index.missing = list(dict.fromkeys([*index.missing, path]))
            continue

        member = f"project/tools/{_place_of(path)}"
        if member not in index.tools.values():  # One file can hold several functions.
            archive.write(path, member)
        index.tools[source] = member


def _place_of(path: str) -> str:
    """Keeps files of one name apart, and those of one folder together."""
    folder, name = os.path.split(path)
    return f"{content_hash(os.fsencode(folder))[:16]}/{name}"


def _write_folder(archive: ZipFile, project: Project, scratch: Path) -> None:
    for path in sorted(project.folder.rglob("[!.]*")):
        inside = path.relative_to(project.folder)
        is_left_out = inside.parts[0] in _FOLDERS_LEFT_OUT or path.name.endswith(_SQLITE_SIDE_FILES)
        if path.is_file() and not is_left_out:
            source = _copy_sqlite(path, scratch) if path.suffix == ".sqlite" else path
            archive.write(source, f"project/{inside.as_posix()}")


def _copy_sqlite(path: Path, folder: Path) -> Path:
    """Returns a whole copy of a file that another process may be writing to."""
    copy_path = folder / path.name
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(copy_path)) as copy:
        live.backup(copy)
    return copy_path


def _write_vectors(archive: ZipFile, hashes: set[str], scratch: Path) -> None:
    for path in sorted(default_project().vectors.glob("*.sqlite")):
        # An object's key is its image's hash, "#" and its box.
        keys = [key for key in vector_keys(path) if key.partition("#")[0] in hashes]
        copy_vectors(path, scratch / path.name, keys)
        archive.write(scratch / path.name, f"vectors/{path.name}", ZIP_STORED)


def vector_keys(path: Path) -> list[str]:
    """Returns the keys that a vector store's file has."""
    with closing(sqlite3.connect(path, timeout=60)) as store:
        keys = store.execute("SELECT DISTINCT hash FROM vectors WHERE hash IS NOT NULL")
        return [key for (key,) in keys]


def copy_vectors(source_path: Path, target_path: Path, keys: list[str]) -> None:
    """Copies vectors from one store's file to another's, a few at a time."""
    source = VectorStore(source_path)
    target = VectorStore(target_path)
    for chunk in in_chunks(keys, _VECTORS_AT_ONCE):
        target.merge(source.extract(chunk))
