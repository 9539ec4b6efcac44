"""What a sample remembers about its file, and about the work that was done on it.

It is kept on the sample, so that `checkout` reverts it along with the results.
"""

import json
import os
from dataclasses import asdict, dataclass, field, replace

import fiftyone as fo

from agenticvision.core.files import content_hash, file_hash
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import Document
from agenticvision.vision.images import LoadedImage, unreadable

STATE_FIELD = "agv_state"
STATE_SCHEMA = {
    STATE_FIELD: fo.DictField(description="AgenticVision's record of what is up to date")
}
HASH_PATH = f"{STATE_FIELD}.file.hash"


def fingerprint(*parts: object) -> str:
    return content_hash(json.dumps(parts, sort_keys=True).encode())[:16]


def file_status(path: str) -> str:
    """Size and modification time: while they stay the same, the file need not be read again."""
    try:
        status = os.stat(path)
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}"


@dataclass(frozen=True)
class FileRecord:
    hash: str
    status: str
    size_bytes: int
    width: int
    height: int

    @classmethod
    def of(cls, image: LoadedImage, status: str) -> "FileRecord":
        return cls(image.content_hash, status, image.size_bytes, image.width, image.height)

    @property
    def pixels(self) -> int:
        return self.width * self.height

    def metadata(self, mime_type: str) -> fo.ImageMetadata:
        sizes = {"size_bytes": self.size_bytes, "width": self.width, "height": self.height}
        return fo.ImageMetadata(mime_type=mime_type, num_channels=3, **sizes)

    def confirmed(self, path: str) -> "FileRecord | None":
        """This record if the file still holds the same bytes, even if it was moved or touched."""
        status = file_status(path)
        if status == self.status:
            return self
        try:
            return replace(self, status=status) if file_hash(path) == self.hash else None
        except OSError as error:
            raise unreadable(error) from error


@dataclass
class SampleState:
    """`done` holds, for each task, the fingerprint of the file and recipe that it last ran on."""

    file: FileRecord | None = None
    done: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Document) -> "SampleState":
        stored = sample.get(STATE_FIELD) or {}
        require_readable(stored.get("format", FORMAT), f"The sample {sample['filepath']}")
        file = FileRecord(**stored["file"]) if stored.get("file") else None
        return cls(file, dict(stored.get("done", {})))

    def to_document(self) -> Document:
        return {"format": FORMAT, **asdict(self)}

    def as_update(self, sample: Document) -> Document:
        """Sets only what changed, so that two steps running at once keep each other's records."""
        if not sample.get(STATE_FIELD):
            return {STATE_FIELD: self.to_document()}
        before = SampleState.of(sample)
        update: Document = {
            f"{STATE_FIELD}.done.{key}": mark
            for key, mark in self.done.items()
            if before.done.get(key) != mark
        }
        if self.file and self.file != before.file:
            update[f"{STATE_FIELD}.file"] = asdict(self.file)
        return update
