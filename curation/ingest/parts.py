"""Frames and pages: samples that are cut out of a larger file, and saved as images of their own."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import fiftyone as fo

from agenticvision.core.errors import Cause, SampleError
from agenticvision.curation.ingest.holdings import PartKind
from agenticvision.curation.ingest.intake import Intake
from agenticvision.storage.media import lost_images, origins_in, store_image
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import SampleUpdate
from agenticvision.vision.pixels import Pixels


class Parts:
    """Knows which parts the dataset holds, by the hash of their file and their place in it."""

    def __init__(self, intake: Intake, kind: PartKind) -> None:
        self._intake = intake
        self._kind = kind
        self._held_origins = origins_in(intake.dataset)
        self._lost = lost_images(intake.dataset)
        self._moved_origins: set[str] = set()

    @property
    def holds_any(self) -> bool:
        return bool(self._held_origins)

    def follow_moves(self, paths: Collection[Path]) -> None:
        """Points the parts of a file that has moved to that file's new place."""
        field = self._kind.file_field
        moved_parts = list(self._intake.holdings.moved_parts(self._kind, paths))
        self._moved_origins.update(part.origin for part in moved_parts)
        self._intake.write_moves(
            SampleUpdate(part.sample_id, {field: str(part.path)}, {field: part.old_path})
            for part in moved_parts
        )

    def holds(self, path: Path, position: float) -> bool:
        """Whether the dataset has this part, with its image."""
        origin = self.origin(path, position)
        return origin in self._held_origins and origin not in self._lost

    def is_wanted(self, path: Path, position: float) -> bool:
        """Whether this part is new, or has lost its image. Any other is counted in the report."""
        origin = self.origin(path, position)
        report = self._intake.report
        if origin in self._lost:
            return True

        if origin in self._held_origins:
            report.unchanged += origin not in self._moved_origins
            return False
        if origin in self._intake.holdings.removed_origins:
            report.stayed_out += 1
            return False
        return True

    def cut_out(
        self, pixels: Pixels, path: Path, position: float, split: str | None, **values: Any
    ) -> Iterator[fo.Sample]:
        """Saves a part's image, and yields its sample unless the dataset has that already."""
        origin = self.origin(path, position)
        self._held_origins.add(origin)
        image = store_image(pixels, current_project().frames, "jpeg", origin)

        if stored := self._lost.pop(origin, None):
            # The path is the same as before, unless the encoder has changed.
            update = SampleUpdate.of(stored, {"filepath": str(image.path)})
            self._intake.report.skipped += self._intake.edit.write([update]).skipped
            self._intake.count_changed([stored["_id"]])
            return

        values[self._kind.file_field] = str(path)
        values[self._kind.position_field] = position
        yield self._intake.new_sample(
            image.path, split, image.state.to_document(), metadata=image.metadata, **values
        )

    def origin(self, path: Path, position: float) -> str:
        content_hash = self._intake.holdings.hash_of(path)
        if content_hash is None:
            raise SampleError("the file cannot be read", Cause.INACCESSIBLE)
        return fingerprint(content_hash, position)
