"""What was sent to vendors, by which their labels find their samples again.

The records lie in the project's folder, so that no `checkout` forgets a package that is still out.
"""

import re
import secrets
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from agenticvision.core.files import write_atomically
from agenticvision.core.records import Record
from agenticvision.storage.projects import Project, all_projects, current_project
from agenticvision.vision.boxes import Box

Tool = Literal["cvat", "label_studio"]

CHECKED_TAG = "image_checked"
"""CVAT's files list every image, done or not. With this tag, a labeller vouches for one."""

KEY_PATTERN = re.compile(r"agv-(?P<package>[0-9a-f]{8})-[0-9a-f]{8}", re.IGNORECASE)
"""The name of a sent image. Tools add to names, but none of them alters these characters."""

_ID_BYTES = 4


class SentImage(BaseModel):
    """One image of a package.

    Attributes:
        size: Its upright width and height.
        file_hash: That of the sample's file, if it was known.
        is_check: Whether its labels were known, and were kept from the vendor.
        prelabels: The class and place of each box that went with it.
        work_mark: The fingerprint of what people had done on it until then.
    """

    sample_id: str
    size: tuple[int, int]
    file_hash: str | None
    is_check: bool
    prelabels: list[tuple[str, Box]]
    work_mark: str


class Package(Record):
    """One package.

    Attributes:
        field: The field that the labels are for.
        prelabels_field: The field of predictions that the pre-labels came from.
        classes: Our name for each class, by the name that it has in the tool.
        images: The images by their keys, which are the stems of their files.
        file_hashes: The hash of each of its other files, by name.
    """

    remedy = "restore it from a backup"

    id: str
    tool: Tool
    dataset_id: str
    dataset_name: str
    field: str
    prelabels_field: str | None
    classes: dict[str, str]
    images: dict[str, SentImage] = {}
    file_hashes: dict[str, str] = {}

    def save(self) -> None:
        write_atomically(_path_of(self.id, current_project()), self.model_dump_json().encode())


def new_package_id() -> str:
    return secrets.token_hex(_ID_BYTES)


def new_keys(package_id: str, count: int) -> list[str]:
    """Returns names that tell nothing of an image, not even by their order."""
    keys: dict[str, None] = {}
    while len(keys) < count:
        keys[f"agv-{package_id}-{secrets.token_hex(_ID_BYTES)}"] = None
    return list(keys)


def key_in(name: str) -> str | None:
    """Returns the key in what a tool has made of a sent image's name or address."""
    keys = [match[0] for match in KEY_PATTERN.finditer(name)]
    return keys[-1].lower() if keys else None


def package_paths() -> dict[str, Path]:
    """Returns the records of all projects by their ids, since a dataset may have moved."""
    folders = (_folder_of(project) for project in all_projects())
    return {path.stem: path for folder in folders for path in folder.glob("[!.]*.json")}


def _folder_of(project: Project) -> Path:
    return project.folder / "packages"


def _path_of(package_id: str, project: Project) -> Path:
    return _folder_of(project) / f"{package_id}.json"
