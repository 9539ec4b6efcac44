"""Writes a project as one zip archive.

backup.json      what follows, and where each file was
project/         the project's folder, less its media
media/           every file that a sample refers to, in any version
database/        the documents, as BSON
vectors/         the embeddings of those files
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import bson
import fiftyone as fo

from agenticvision.core.files import atomic_path, content_hash
from agenticvision.core.records import Record
from agenticvision.curation.projects.dataset_records import own_collections, records_of, texts_in
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.database import collection
from agenticvision.storage.projects import Manifest, Project, default_project
from agenticvision.storage.vectors import VectorStore

INDEX = "backup.json"
_NOT_KEPT = ("media", "vectors", "training")
_HASHES_AT_ONCE = 2000


class Index(Record):
    """`media` has each file's place in the archive, by its path. The `missing` ones were gone."""

    project: Manifest = Manifest()
    datasets: list[str] = []
    media: dict[str, str] = {}
    missing: list[str] = []


def write_backup(project: Project, dest: Path) -> Index:
    index = Index(project=project.manifest, datasets=project.dataset_names())
    paths, hashes = set[str](), set[str]()
    with ExitStack() as stack:
        partial, scratch = (
            stack.enter_context(atomic_path(dest)),
            stack.enter_context(tempfile.TemporaryDirectory()),
        )
        archive = stack.enter_context(
            ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False)
        )
        for number, name in enumerate(index.datasets):
            with dataset_lock(fo.load_dataset(name), "Back up"):
                _write_dataset(archive, f"database/{number}", name, paths, hashes)
        with progress_bar("Backing up media", len(paths), "file") as advance:
            for path in sorted(paths):
                if os.path.isfile(path):
                    folder = content_hash(os.fsencode(os.path.dirname(path)))[:16]
                    index.media[path] = f"media/{folder}/{os.path.basename(path)}"
                    archive.write(path, index.media[path], ZIP_STORED)
                else:
                    index.missing.append(path)
                advance()
        _write_folder(archive, project, Path(scratch))
        _write_vectors(archive, hashes, Path(scratch))
        archive.writestr(INDEX, index.model_dump_json(indent=1))
    return index


def _write_dataset(
    archive: ZipFile, folder: str, name: str, paths: set[str], hashes: set[str]
) -> None:
    dataset = collection("datasets").find_one({"name": name}) or {}
    media_fields = {
        each.rpartition(".")[2] for each in dataset["app_config"].get("media_fields", ())
    }

    def write(member: str, documents: Iterable[Any], has_media: bool = False) -> None:
        with archive.open(f"{folder}/{member}.bson", "w", force_zip64=True) as file:
            for document in documents:
                file.write(bson.encode(document))
                for key, text in texts_in(document) if has_media else ():
                    is_path = key.endswith(("filepath", "_path")) or key in media_fields
                    paths.update([text] * (is_path and os.path.isabs(text)))
                    hashes.update([text] * (key == "hash"))

    write("dataset", [dataset])
    for shared, query in records_of(dataset).items():
        write(f"shared/{shared}", collection(shared).find(query))
    for own in own_collections(dataset):
        write(f"own/{own}", collection(own).find(), has_media=True)
        write(f"indexes/{own}", collection(own).list_indexes())


def _write_folder(archive: ZipFile, project: Project, scratch: Path) -> None:
    for path in sorted(project.folder.rglob("[!.]*")):
        inside = path.relative_to(project.folder)
        if (
            path.is_file()
            and inside.parts[0] not in _NOT_KEPT
            and not path.name.endswith(("-wal", "-shm"))
        ):
            if path.suffix == ".sqlite":  # Another process may be writing to it.
                with (
                    closing(sqlite3.connect(path)) as live,
                    closing(sqlite3.connect(path := scratch / path.name)) as copy,
                ):
                    live.backup(copy)
            archive.write(path, f"project/{inside.as_posix()}")


def _write_vectors(archive: ZipFile, hashes: set[str], scratch: Path) -> None:
    for path in sorted(default_project().vectors.glob("*.sqlite")):
        whole, part = VectorStore(path), VectorStore(scratch / path.name)
        # An object's key is its image's hash, "#" and its box.
        with closing(sqlite3.connect(path, timeout=60)) as store:
            stored = store.execute("SELECT DISTINCT hash FROM vectors")
            keys = [key for (key,) in stored if key.partition("#")[0] in hashes]
        for start in range(0, len(keys), _HASHES_AT_ONCE):
            part.merge(whole.extract(keys[start : start + _HASHES_AT_ONCE]))
        archive.write(scratch / path.name, f"vectors/{path.name}", ZIP_STORED)
