"""The addresses at which the App's users download what steps have written."""

import re
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

from agenticvision.core.access import PathPolicy, data_folders
from agenticvision.core.settings import settings
from agenticvision.storage.models import Model
from agenticvision.storage.projects import Project

FILE_ROUTE = "/download"
MODEL_ROUTE = "/download/model"
BACKUP_ROUTE = "/download/backup"

_LONGEST_STEM = 50


def download_url(outcome: object) -> str | None:
    """Returns where to download a step's result: a model, or the file or folder at its `path`.

    It is None if the step wrote no such thing, or if `agv app` is not there to serve it.
    """
    if not settings().confined:
        return None
    if isinstance(outcome, Model):
        return _model_url(outcome)

    path = outcome if isinstance(outcome, Path) else getattr(outcome, "path", None)
    if not path or not PathPolicy().has(Path(path)):
        return None
    return f"{FILE_ROUTE}?{urlencode({'path': str(path)})}"


def backup_url(project: Project) -> str:
    return f"{BACKUP_ROUTE}?{urlencode({'project': project.id})}"


def exports_folder() -> Path:
    """Returns where exports and reports go unless the user names a place. The home lists them."""
    return data_folders()[-1] / "exports"


def suggested_destination(dataset_name: str, suffix: str = "") -> Path:
    """Returns a new place for an export, or with the suffix ".html" for a report."""
    stem = re.sub(r"\W+", "-", dataset_name).strip("-")[:_LONGEST_STEM] or "dataset"
    return exports_folder() / f"{stem}-{datetime.now():%Y-%m-%d-%H%M%S}{suffix}"


def _model_url(model: Model) -> str:
    models_folder = Path(model.weights).parent.parent
    project = Project(models_folder.parent)
    return f"{MODEL_ROUTE}?{urlencode({'project': project.id, 'number': model.number})}"
