"""Makes a project out of a backup. If that fails, nothing of it is left."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

import bson
import fiftyone as fo
from bson import ObjectId
from fiftyone.core.utils import to_slug

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.formats import require_readable
from agenticvision.curation.projects.backup_writer import INDEX, Index
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.database import Document, collection
from agenticvision.storage.history import HEADS
from agenticvision.storage.models import Card
from agenticvision.storage.projects import Manifest, Project, default_project, place_for
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.vectors import VectorStore


def read_backup(archive: ZipFile, source: Path, name: str | None, suffix: str) -> Project:
    index = Index.model_validate_json(archive.read(INDEX))
    require_readable(index.format, str(source))
    project = place_for(name := name or index.project.name)
    for each in index.datasets:
        _require_free(each + suffix)
    default_project().require_space(sum(each.file_size for each in archive.infolist()))
    moved = {
        old: str(project.media / "backed_up" / new.removeprefix("media/"))
        for old, new in index.media.items()
    }
    with ExitStack() as undo:
        undo.callback(shutil.rmtree, project.folder, ignore_errors=True)
        _unpack(archive, project)
        for number in range(len(index.datasets)):
            project.add(_restore_dataset(archive, f"database/{number}/", suffix, moved, undo))
        _rename_in_models(project, {each: each + suffix for each in index.datasets})
        for path in project.vectors.glob("*.sqlite"):
            VectorStore(default_project().vectors / path.name).merge(VectorStore(path).extract())
        shutil.rmtree(project.vectors, ignore_errors=True)
        with Manifest.editing(project.manifest_path) as manifest:
            vars(manifest).update(vars(index.project), name=name)
        undo.pop_all()
    return project


def _require_free(name: str) -> None:
    """The App finds a dataset by its slug, which "Pier 3" and "pier-3" share."""
    try:
        taken = collection("datasets").find_one({"$or": [{"name": name}, {"slug": to_slug(name)}]})
    except ValueError:
        raise AgenticVisionError(f"{name!r} cannot name a dataset; give another suffix.") from None
    if taken:
        raise AgenticVisionError(
            f"The dataset {taken['name']} exists; rename it, or give a suffix."
        )


def _rename_in_models(project: Project, names: dict[str, str]) -> None:
    """A model's card is what spares the version that it was trained on from a clean-up."""
    for path in project.models.glob("*/model.json"):
        card = Card.model_validate_json(path.read_bytes())
        if (name := names.get(card.dataset, card.dataset)) != card.dataset:
            card.dataset = name
            path.write_text(card.model_dump_json(indent=2))


def _unpack(archive: ZipFile, project: Project) -> None:
    """The manifest comes last, so that no half project is ever listed."""
    homes = {
        "project": project.folder,
        "media": project.media / "backed_up",
        "vectors": project.vectors,
    }
    with progress_bar("Unpacking", len(archive.infolist()), "file") as advance:
        for member in archive.infolist():
            top, *rest = PurePosixPath(member.filename).parts
            if ".." in rest:
                raise AgenticVisionError(f"{member.filename} points outside the backup.")
            if top in homes and rest != ["project.json"] and not member.is_dir():
                (path := homes[top].joinpath(*rest)).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
            advance()


def _restore_dataset(
    archive: ZipFile, folder: str, suffix: str, moved: dict[str, str], undo: ExitStack
) -> fo.Dataset:
    def members(kind: str) -> list[str]:
        found = (each for each in archive.namelist() if each.startswith(f"{folder}{kind}/"))
        return [each.rpartition("/")[2].removesuffix(".bson") for each in found]

    def read(member: str) -> Iterator[Document]:
        with archive.open(f"{folder}{member}.bson") as file:
            yield from bson.decode_file_iter(file)

    (dataset,) = read("dataset")
    # A commit drops the snapshots that no version lists, unless their names say that they are new.
    changes: dict[Any, Any] = moved | _renamed(members("own"))
    records = [(name, each["_id"]) for name in members("shared") for each in read(f"shared/{name}")]
    records.append(("datasets", dataset["_id"]))
    # Ids are kept where they can be, since conversations name the dataset by its own.
    if any(collection(name).find_one(key, ["_id"]) for name, key in records):
        changes |= {key: ObjectId() for _, key in records}
    rewrite = _rewriter(changes)
    for name in members("own"):
        undo.callback((target := collection(rewrite(name))).drop)
        for some in in_chunks(map(rewrite, read(f"own/{name}"))):
            target.insert_many(some)
        if indexes := [each for each in read(f"indexes/{name}") if each["name"] != "_id_"]:
            target.database.command("createIndexes", target.name, indexes=indexes)
    name = dataset["name"] + suffix
    documents = [(kind, each) for kind in members("shared") for each in read(f"shared/{kind}")]
    documents.append(
        ("datasets", dataset | {"name": name, "slug": to_slug(name), "persistent": True})
    )
    # The head comes last, since a commit clears the history of a head that has no dataset.
    for kind, document in sorted(documents, key=lambda each: each[0] == HEADS):
        if kind == "views":
            document["view_stages"] = list(map(_without_state, document["view_stages"]))
        key = collection(kind).insert_one(rewrite(document)).inserted_id
        undo.callback(collection(kind).delete_one, {"_id": key})
    return fo.load_dataset(name)


def _without_state(stage: str) -> str:
    """A view of patches or clips names the copy that it made, which belongs to the original."""
    stored = json.loads(stage)
    kept = [[name, None if name == "_state" else value] for name, value in stored["kwargs"]]
    return json.dumps(stored | {"kwargs": kept})


def _renamed(names: list[str]) -> dict[str, str]:
    """Our collections and FiftyOne's have an id in their names, which their frames' ones share."""
    ids = defaultdict[str, str](lambda: str(ObjectId()))
    return {name: re.sub(r"[\da-f]{24}", lambda old: ids[old[0]], name) for name in names}


def _rewriter(changes: dict[Any, Any]) -> Callable[[Any], Any]:
    def rewrite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rewrite(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(rewrite, value))
        return changes.get(value, value) if isinstance(value, str | ObjectId) else value

    return rewrite
