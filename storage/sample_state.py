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
    """Returns a short hash of values that JSON can hold. It is stored, so it must not change."""
    return content_hash(json.dumps(parts, sort_keys=True).encode())[:16]


def file_status(path: str) -> str:
    """Returns the size and modification time. While they hold, a file is not read again."""
    try:
        status = os.stat(path)
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}"


@dataclass(frozen=True)
class FileRecord:
    """What a file held when it was last read.

    Attributes:
        hash: The hash of its bytes.
        status: What `file_status` gave then.
        width: In pixels, after any rotation that the file asks for.
    """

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
        return fo.ImageMetadata(
            size_bytes=self.size_bytes,
            mime_type=mime_type,
            width=self.width,
            height=self.height,
            num_channels=3,
        )

    def confirmed(self, path: str) -> "FileRecord | None":
        """Returns the record if the file holds the same bytes, even if moved or touched."""
        status = file_status(path)
        if status == self.status:
            return self
        try:
            is_same = file_hash(path) == self.hash
        except OSError as error:
            raise unreadable(error) from error
        return replace(self, status=status) if is_same else None


@dataclass
class SampleState:
    """Our record on a sample.

    Attributes:
        file: None until the file has been read.
        done: For each task, the fingerprint of the file and recipe that it last ran on.
    """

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
