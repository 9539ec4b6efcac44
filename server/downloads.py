"""Sends exports, reports, models and backups to the browser."""

import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse

from agenticvision.core.access import PathPolicy
from agenticvision.core.errors import AccessError, NotFoundError
from agenticvision.engine.downloads import BACKUP_ROUTE, FILE_ROUTE, MODEL_ROUTE
from agenticvision.server.zips import zipped
from agenticvision.storage.projects import Project, all_projects

_NOT_CACHED = {"Cache-Control": "no-store"}


def _file_or_folder(request: Request) -> Response:
    given = request.query_params.get("path", "")
    policy = PathPolicy()
    if "\0" in given or not os.path.isabs(given) or not policy.has(Path(given)):
        raise AccessError("Only what lies in the App's data folders can be downloaded.")

    path = Path(os.path.realpath(given))
    if os.path.isdir(path):
        return _send_folder(path, path.name, policy.has)
    if os.path.isfile(path):
        return _send_file(path, path.name)
    raise NotFoundError(f"{given} is no longer there.")


def _model(request: Request) -> Response:
    project = _project_in(request)
    number = request.query_params.get("number", "")
    folder = project.models / number
    if not (number.isdecimal() and os.path.isdir(folder)):
        raise NotFoundError(f"The project {project.manifest.name} has no such model.")
    return _send_folder(folder, f"{project.id}-model-{number}", lambda path: not path.is_symlink())


def _backup(request: Request) -> Response:
    # A backup holds everybody's conversations, and the settings of the MCP servers.
    if not request.scope["user"].is_admin:
        raise AccessError("Only an administrator can download a backup.")

    project = _project_in(request)
    if not project.backup.is_file():
        raise NotFoundError(f"The project {project.manifest.name} has not been backed up.")
    return _send_file(project.backup, f"{project.id}-backup.zip")


DOWNLOADS: dict[str, Callable[[Request], Response]] = {
    FILE_ROUTE: _file_or_folder,
    MODEL_ROUTE: _model,
    BACKUP_ROUTE: _backup,
}
"""By route. Each raises `AccessError` or `NotFoundError` if it has nothing to send."""


def _project_in(request: Request) -> Project:
    for project in all_projects():
        if project.id == request.query_params.get("project"):
            return project
    raise NotFoundError("There is no such project.")


def _send_file(path: Path, name: str) -> Response:
    if not os.access(path, os.R_OK):
        raise AccessError(f"The server's account may not read {name}.")
    return FileResponse(path, headers=_saved_as(name), media_type="application/octet-stream")


def _send_folder(folder: Path, name: str, may_read: Callable[[Path], bool]) -> Response:
    archive = zipped(folder, name, may_read)
    headers = _saved_as(f"{name}.zip")
    return StreamingResponse(archive, headers=headers, media_type="application/zip")


def _saved_as(name: str) -> dict[str, str]:
    encoded_name = quote(os.fsencode(name), safe="")
    return {"Content-Disposition": f"attachment; filename*=utf-8''{encoded_name}", **_NOT_CACHED}
