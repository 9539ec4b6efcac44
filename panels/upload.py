"""Receives the files that are dropped on the upload panel, in pieces."""

import base64
import os
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from agenticvision.core.errors import ConflictError, InvalidInputError, StorageError
from agenticvision.core.files import leads_out
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.projects import current_project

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


def receive(_: Request, upload: str, pieces: list[Document]) -> str:
    """Stores the pieces, and returns the source to ingest once they are all in."""
    folder = _folder_of(upload)
    for piece in (_Piece(**values) for values in pieces):
        try:
            _write(folder, piece)
        except (OSError, ValueError) as error:
            raise StorageError(f"Cannot store {piece.name}: {error}.") from error

    entries = list(folder.iterdir())
    is_one_delivery = len(entries) == 1 and (entries[0].is_dir() or entries[0].suffix == ".zip")
    return str(entries[0] if is_one_delivery else folder)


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

    partial = path.with_name(f".{path.name[:_LONGEST_PARTIAL_NAME]}.partial")
    with partial.open("ab") as file:
        if file.tell() != piece.offset:
            raise InvalidInputError(f"A piece of {piece.name} went missing; drop it again.")
        file.write(base64.b64decode(piece.data))
    if partial.stat().st_size == piece.size:
        os.replace(partial, path)
