"""What a sample remembers about its file, and about the work that was done on it.

It is kept on the sample, so that `checkout` reverts it along with the results.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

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

Origin = Literal["people", "model"]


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

    @property
    def modified_at(self) -> int:
        """In nanoseconds since 1970, or 0 if that is not known."""
        return int(self.status.partition(":")[2] or 0)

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


@dataclass(frozen=True)
class LabelRecord:
    """What a sample's labels do not tell about the state of one field.

    Attributes:
        origin: "people" if the labels were delivered, or were there before any prediction.
            "model" if a model came first.
        has_unread_shapes: Whether its delivery holds objects that are not in the field.
        mark: The state that a user has set.
        marked_size: How many labels the field held then, or -1 if it was None.
        shown: What we last wrote to `<field>_state`. Any other value there is a user's.
    """

    origin: Origin | None = None
    has_unread_shapes: bool = False
    mark: str | None = None
    marked_size: int | None = None
    shown: str | None = None


@dataclass
class SampleState:
    """Our record on a sample.

    Attributes:
        file: None until the file has been read.
        done: For each task, the fingerprint of the file and recipe that it last ran on.
        labels: For each field of labels, the facts behind its state.
    """

    file: FileRecord | None = None
    done: dict[str, str] = field(default_factory=dict)
    labels: dict[str, LabelRecord] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Document) -> "SampleState":
        stored = sample.get(STATE_FIELD) or {}
        require_readable(stored.get("format", FORMAT), f"The sample {sample['filepath']}")
        file = FileRecord(**stored["file"]) if stored.get("file") else None
        labels = {name: LabelRecord(**record) for name, record in stored.get("labels", {}).items()}
        return cls(file, dict(stored.get("done", {})), labels)

    def note_delivery(self, label_field: str, has_unread_shapes: bool = False) -> None:
        """Notes that the field now holds delivered labels, which ends what a user had set."""
        self.note_labels({label_field: LabelRecord("people", has_unread_shapes)})

    def note_labels(self, records: Mapping[str, LabelRecord]) -> None:
        """Replaces the facts about these fields. What the sidebar shows follows later."""
        for name, record in records.items():
            shown = self.labels.get(name, LabelRecord()).shown
            self.labels[name] = replace(record, shown=shown)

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
        for name, record in self.labels.items():
            if before.labels.get(name) != record:
                update[f"{STATE_FIELD}.labels.{name}"] = asdict(record)
        if self.file and self.file != before.file:
            update[f"{STATE_FIELD}.file"] = asdict(self.file)
        return update
