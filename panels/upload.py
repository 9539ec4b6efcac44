"""Receives the files that are dropped on the upload panel (`web/UploadPanel.jsx`), in pieces."""

import base64
import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import fiftyone.operators as foo

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.projects import default_project


class UploadPiece(foo.Operator):
    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name="upload_piece", unlisted=True)

    def execute(self, ctx: foo.ExecutionContext) -> dict[str, Any]:
        try:
            folder = _folder_of(ctx.params["upload"])
            for piece in ctx.params["pieces"]:
                _write(folder, **piece)
        except (AgenticVisionError, OSError, ValueError) as error:
            return {"error": str(error)}
        inside = list(folder.iterdir())
        is_one_delivery = len(inside) == 1 and (inside[0].is_dir() or inside[0].suffix == ".zip")
        return {"source": str(inside[0] if is_one_delivery else folder)}


def _folder_of(upload: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,64}", upload):
        raise AgenticVisionError(f"{upload!r} cannot name an upload.")
    folder = default_project().uploads / upload
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _write(folder: Path, name: str, size: int, offset: int, data: str) -> None:
    """A file stays hidden, and so out of any ingest, until its last piece is in."""
    relative = PureWindowsPath(name)
    if relative.anchor or ".." in relative.parts or not relative.parts:
        raise AgenticVisionError(f"{name} points outside the upload.")
    path = folder.joinpath(*relative.parts)
    partial = path.with_name(f".{path.name[:100]}.partial")
    if path.exists():
        raise AgenticVisionError(f"Two of the files are called {name}.")
    if not offset:
        default_project().require_space(size)
        path.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("ab") as file:
        if file.tell() != offset:
            raise AgenticVisionError(f"A piece of {name} went missing; drop it again.")
        file.write(base64.b64decode(data))
    if partial.stat().st_size == size:
        os.replace(partial, path)
