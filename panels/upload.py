"""Receives the files that are dropped on the upload panel, in pieces."""

import base64
import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import leads_out
from agenticvision.panels.request import Request
from agenticvision.storage.projects import current_project


def receive(_: Request, upload: str, pieces: list[dict[str, Any]]) -> dict[str, str]:
    folder = _folder_of(upload)
    for piece in pieces:
        try:
            _write(folder, **piece)
        except (OSError, ValueError) as error:
            raise AgenticVisionError(f"Cannot store {piece['name']}: {error}.") from error
    inside = list(folder.iterdir())
    is_one_delivery = len(inside) == 1 and (inside[0].is_dir() or inside[0].suffix == ".zip")
    return {"source": str(inside[0] if is_one_delivery else folder)}


def _folder_of(upload: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,64}", upload):
        raise AgenticVisionError(f"{upload!r} cannot name an upload.")
    folder = current_project().uploads / upload
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _write(folder: Path, name: str, size: int, offset: int, data: str) -> None:
    """A file stays hidden, and so out of any ingest, until its last piece is in."""
    if leads_out(relative := PureWindowsPath(name)):
        raise AgenticVisionError(f"{name} points outside the upload.")
    path = folder.joinpath(*relative.parts)
    partial = path.with_name(f".{path.name[:100]}.partial")
    if path.exists():
        raise AgenticVisionError(f"Two of the files are called {name}.")
    if not offset:
        current_project().require_space(size)
        path.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("ab") as file:
        if file.tell() != offset:
            raise AgenticVisionError(f"A piece of {name} went missing; drop it again.")
        file.write(base64.b64decode(data))
    if partial.stat().st_size == size:
        os.replace(partial, path)
