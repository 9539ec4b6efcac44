"""The step with which a request backs up the project."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from pydantic import Field

from agenticvision.core.access import require_administrator
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.files import atomic_path
from agenticvision.core.settings import settings
from agenticvision.curation.projects.maintenance import Backup, back_up
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project


@step("Back up the project", effects=Effect.WRITES_FILES, in_app=False)
def back_up_project(
    dataset: fo.Dataset,
    dest: Annotated[Path | None, Field(description="A new zip file")] = None,
) -> Backup:
    """Writes the dataset's project to one archive, which by default replaces its last backup."""
    require_administrator("back up a project")
    project = current_project()
    if dest and settings().confined:
        # The data folders are open to all members, and the archive holds what they may not read.
        raise InvalidInputError(
            "In the App, name no file; download the backup from its project's card."
        )
    if dest:
        return back_up(project.manifest.name, dest)

    with atomic_path(project.backup) as partial:
        backup = back_up(project.manifest.name, partial)
    return replace(backup, path=str(project.backup))
