"""Receives the files that are dropped on the App, in pieces, and adds them to a dataset."""

import base64
import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath

from agenticvision.core.errors import ConflictError, InvalidInputError, StorageError
from agenticvision.core.files import leads_out
from agenticvision.core.full_disk import explaining_full_disk
from agenticvision.curation.ingest.ingest import ingest, preview_ingest
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.reports import counted
from agenticvision.panels.home import dataset_name_in
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.projects import current_project, use_project
from agenticvision.storage.runs import runs

_UPLOAD_NAME = re.compile(r"[\w-]{1,64}")
_LONGEST_PARTIAL_NAME = 100


@dataclass(frozen=True)
class _Piece:
    """A part of a file.

    Attributes:
        name: The file's path within the upload.
        size: The whole file's size in bytes.
        data: The bytes from `offset` on, in base64.
    """

    name: str
    size: int
    offset: int
    data: str


@dataclass(frozen=True)
class Preview:
    """What an upload would add, in words, and which of its files cannot be read.

    Attributes:
        captures: Sentences on the files' cameras and times.
        examples: The camera and time of the first few.
    """

    summary: str
    has_videos: bool
    problems: list[str]
    captures: list[str]
    examples: list[str]


def receive(_: Request, upload: str, pieces: list[Document]) -> str:
    """Stores the pieces. Returns the upload's folder, in which the browser has chosen the names."""
    folder = _folder_of(upload)
    for piece in (_Piece(**values) for values in pieces):
        try:
            with explaining_full_disk(folder):
                _write(folder, piece)
        except (OSError, ValueError) as error:
            raise StorageError(f"Cannot store {piece.name}: {error}.") from error
    return str(folder)


def preview(_: Request, source: str, fps: float, pattern: str = "", timezone: str = "") -> Preview:
    arriving = preview_ingest(Path(source), fps, pictures=False, pattern=pattern, timezone=timezone)
    counts = {
        "image": arriving.images,
        "video": len(arriving.videos),
        "frame": sum(video.frames for video in arriving.videos),
        "page": arriving.pages,
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if arriving.archives:
        parts.append("packed videos or PDFs")

    return Preview(
        summary=", ".join(parts) or "No images, videos or PDFs",
        has_videos=bool(arriving.videos or arriving.archives),
        problems=[f"{Path(path).name}: {reason}." for path, reason in arriving.skipped],
        captures=[*arriving.captures.findings(), *arriving.captures.notes],
        examples=list(map(str, arriving.captures.examples)),
    )


def is_added(request: Request, source: str) -> bool:
    """Whether the open dataset has taken the upload in, as it may through the whole form."""
    finished = [run for run in runs(request.dataset) if run.status == "done"]
    return any(source in run.recipe.get("sources", ()) for run in finished)


def add(
    _: Request,
    source: str,
    dataset: str,
    project: str,
    fps: float,
    whole_videos: bool,
    pattern: str = "",
    timezone: str = "",
) -> str:
    """Starts `ingest` as a job, and returns its id. Only a new dataset joins `project`."""
    name = dataset_name_in(dataset)
    work = partial(
        ingest,
        Path(source),
        name,
        fps=fps,
        videos="whole" if whole_videos else None,
        pattern=pattern,
        timezone=timezone,
    )
    with use_project(project):
        return BackgroundJob(ingest.label, name, work).id


def _folder_of(upload: str) -> Path:
    if not _UPLOAD_NAME.fullmatch(upload):
        raise InvalidInputError(f"{upload!r} cannot name an upload.")
    folder = current_project().uploads / upload
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _write(folder: Path, piece: _Piece) -> None:
    """A file stays hidden, and so out of any ingest, until its last piece is in."""
    relative = PureWindowsPath(piece.name)
    if leads_out(relative):
        raise InvalidInputError(f"{piece.name} points outside the upload.")
    path = folder.joinpath(*relative.parts)
    if path.exists():
        raise ConflictError(f"Two of the files are called {piece.name}.")

    if piece.offset == 0:
        current_project().require_space(piece.size)
        path.parent.mkdir(parents=True, exist_ok=True)

    unfinished = path.with_name(f".{path.name[:_LONGEST_PARTIAL_NAME]}.partial")
    try:
        with unfinished.open("ab") as file:
            if file.tell() != piece.offset:
                raise InvalidInputError(f"A piece of {piece.name} went missing; drop it again.")
            file.write(base64.b64decode(piece.data))
    except OSError:
        unfinished.unlink(missing_ok=True)  # It is sent anew, and would only take up room.
        raise
    if unfinished.stat().st_size == piece.size:
        os.replace(unfinished, path)
