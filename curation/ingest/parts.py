"""Frames and pages: samples that are cut out of a larger file, and saved as images of their own."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import Cause, SampleError
from agenticvision.curation.ingest.capture.record import Capture
from agenticvision.curation.ingest.held_captures import correct_captures
from agenticvision.curation.ingest.holdings import TWIN_MARK, PartKind
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ingest.readers.image_names import shared_ending
from agenticvision.storage.database import Document
from agenticvision.storage.media import ORIGIN_PATH, lost_images, origins_in, store_image
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import SampleUpdate, value_at
from agenticvision.storage.views import read_view
from agenticvision.vision.pixels import Pixels


class HeldPart(NamedTuple):
    """A sample that was cut out of the delivered file at `path`."""

    sample_id: ObjectId
    path: Path
    position: float
    origin: str


class Parts:
    """Knows which parts the dataset holds, by the hash of their file and their place in it."""

    def __init__(self, intake: Intake, kind: PartKind) -> None:
        self._intake = intake
        self._kind = kind
        self._held_origins = origins_in(intake.dataset)
        self._lost = lost_images(intake.dataset)
        self._counted_origins: set[str] = set()
        self._of_older_files: dict[tuple[Path, float], Document] = {}
        self._one_part_of: dict[str, Document] = {}
        self._marks: dict[Path, str] = {}

    @property
    def holds_any(self) -> bool:
        return bool(self._held_origins)

    def follow_moves(self, paths: Collection[Path]) -> None:
        """Points the parts of a file that has moved to that file's new place."""
        field = self._kind.file_field
        moved_parts = list(self._intake.holdings.moved_parts(self._kind, paths))
        self._counted_origins.update(part.origin for part in moved_parts)
        self._intake.write_moves(
            SampleUpdate(part.sample_id, {field: str(part.path)}, {field: part.old_path})
            for part in moved_parts
        )

    def correct_held(self, paths: Collection[Path]) -> list[HeldPart]:
        """Gives the parts of these files what the call says of them, and returns those parts."""
        held = list(self._held_of(paths))
        self._mark_twins(paths, held)

        files = {part.sample_id: part.path for part in held}
        changed = correct_captures(self._intake, files, are_parts=True)
        self._counted_origins.update(part.origin for part in held if part.sample_id in changed)
        return held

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
            report.unchanged += origin not in self._counted_origins
            return False
        if origin in self._intake.holdings.removed_origins:
            report.stayed_out += 1
            return False
        return True

    def cut_out(
        self,
        pixels: Pixels,
        path: Path,
        position: float,
        split: str | None,
        capture: Capture | None = None,
        **values: Any,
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

        older = self._of_older_files.pop((path, position), None)
        if older and older["filepath"] == str(image.path):
            # The recording has grown since, and so has another hash.
            self._intake.edit.write([SampleUpdate.of(older, {ORIGIN_PATH: origin})])
            self._intake.arrivals.note([older["_id"]])
            self._intake.report.unchanged += 1
            return

        values[self._kind.file_field] = str(path)
        values[self._kind.position_field] = position
        yield self._intake.new_sample(
            image.path, split, image.state.to_document(), capture, metadata=image.metadata, **values
        )

    def origin(self, path: Path, position: float) -> str:
        content_hash = self._intake.holdings.hash_of(path)
        if content_hash is None:
            raise SampleError("the file cannot be read", Cause.INACCESSIBLE)
        mark = self._marks.get(path)
        return fingerprint(content_hash, position) + (TWIN_MARK + mark if mark else "")

    def _mark_twins(self, paths: Collection[Path], held: list[HeldPart]) -> None:
        """A camera may send one clip at several times, and each is a recording of its own."""
        self._marks |= {part.path: part.origin.partition(TWIN_MARK)[2] for part in held}
        file_field, position_field = self._kind
        parts = self._one_part_of.values()
        files_by_origin = {value_at(part, ORIGIN_PATH): part[file_field] for part in parts}
        positions = {part.get(position_field) for part in parts}

        captures = self._intake.captures
        first_files: dict[str | None, str] = {}
        for path in paths:
            if path in self._marks:
                continue
            content_hash = self._intake.holdings.hash_of(path)
            origins = {fingerprint(content_hash, position) for position in positions}
            twins = [files_by_origin[origin] for origin in origins & files_by_origin.keys()]

            twin = min(twins) if twins else first_files.setdefault(content_hash, str(path))
            if captures.is_other_moment(path, twin):
                named = captures.by_name(path)
                self._marks[path] = fingerprint(named.camera, str(named.start))

    def _held_of(self, paths: Collection[Path]) -> Iterator[HeldPart]:
        """A copy of a file, such as a second upload, stands for it under the same name."""
        dataset = self._intake.dataset
        file_field, position_field = self._kind
        if not (paths and dataset.has_field(file_field)):
            return

        delivered = {str(path): path for path in paths}
        namesakes = defaultdict(list)
        for path in paths:
            namesakes[path.name].append(path)

        @cache
        def copies_of(old_path: str) -> list[Path]:
            old = Path(old_path)
            others = sorted(namesakes[old.name], key=lambda path: -shared_ending(path, old))
            return [p for p in others if not self._intake.captures.is_other_moment(p, old_path)]

        is_cut_from = self._intake.holdings.is_cut_from
        fields = ["filepath", *self._kind, ORIGIN_PATH]
        for sample in read_view(dataset.exists(file_field), fields):
            self._one_part_of.setdefault(sample[file_field], sample)
            own = delivered.get(sample[file_field])
            position = sample.get(position_field, 0)
            candidates = [own] if own else copies_of(sample[file_field])
            if source := next((p for p in candidates if is_cut_from(sample, self._kind, p)), None):
                yield HeldPart(sample["_id"], source, position, value_at(sample, ORIGIN_PATH))
            elif own:
                self._of_older_files[own, position] = sample
