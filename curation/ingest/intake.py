"""What the kinds of media share on their way into a dataset."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.curation.ingest.holdings import HeldFile, Holdings
from agenticvision.curation.ingest.moves import Moves
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.engine.batching import write_batches
from agenticvision.engine.edit import Edit
from agenticvision.engine.progress import check_cancelled
from agenticvision.engine.reports import Skipped, WriteResult
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD, Role
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, SampleState, file_status
from agenticvision.storage.samples import SampleUpdate, in_chunks
from agenticvision.storage.views import read_view

BATCH_FIELD = "batch"

_BATCH_SCHEMA = {BATCH_FIELD: fo.StringField(description="The delivery that the sample came in")}
# A dataset gets each of these with the first sample that has it.
_OPTIONAL_FIELDS = {
    "camera": (fo.StringField(description="The camera that took the picture"), Role.SOURCE),
    "captured_at": (fo.DateTimeField(description="When the picture was taken"), Role.SOURCE),
    PREVIEW_FIELD: (fo.StringField(description="A copy that browsers can show"), Role.FINDING),
}


class Intake:
    """Makes the samples of one call, writes them through its edit, and counts them.

    Attributes:
        batch: The delivery's name, which each new sample gets.
        tags: The tags that each new sample gets.
        moves: Where files have gone, for the versions to follow.
        moved_ids: The samples that this call has pointed to a new place.
        corrected_ids: The samples whose labels this call has replaced.
    """

    def __init__(
        self,
        edit: Edit,
        report: IngestReport,
        holdings: Holdings,
        batch: str,
        tags: Sequence[str],
        camera: str | None = None,
        last_modified_before: datetime | None = None,
    ) -> None:
        self.edit = edit
        self.dataset = edit.dataset
        self.report = report
        self.holdings = holdings
        self.batch = batch
        self.tags = tags
        self.moves = Moves(edit)
        self.moved_ids: set[ObjectId] = set()
        self.corrected_ids: set[ObjectId] = set()
        self._camera = camera
        self._last_modified_before = last_modified_before

        edit.declare(_BATCH_SCHEMA, Role.SOURCE)
        edit.declare(STATE_SCHEMA, Role.RECORD)

    def new_sample(
        self, path: Path, split: str | None, state: SampleState, **values: Any
    ) -> fo.Sample:
        """Returns a sample that is not yet added. Values that are None are left out."""
        values[BATCH_FIELD] = self.batch
        values[STATE_FIELD] = state.to_document()
        if self._camera:
            values["camera"] = self._camera

        tags = [split, *self.tags] if split else self.tags
        given = {name: value for name, value in values.items() if value is not None}
        return fo.Sample(filepath=str(path), tags=list(dict.fromkeys(tags)), **given)

    def add(self, samples: Iterable[fo.Sample]) -> None:
        """Writes as the samples come, so that a killed run keeps nearly all that it had done."""
        for batch in write_batches(samples):
            self.add_batch(batch)

    def add_batch(self, samples: Sequence[fo.Sample]) -> list[fo.Sample]:
        """Returns those that were added. One that is too large for the database is reported."""
        for name, (field, role) in _OPTIONAL_FIELDS.items():
            is_needed = any(sample.has_field(name) for sample in samples)
            if is_needed and not self.dataset.has_field(name):
                self.edit.declare({name: field}, role)

        result = self.edit.add(samples, dynamic=True)
        self.report.count(result)
        refused_paths = {skipped.path for skipped in result.skipped}
        return [sample for sample in samples if sample.filepath not in refused_paths]

    def follow_moves(self, held: Mapping[Path, HeldFile]) -> None:
        """Points every sample whose file has moved to that file's new place."""
        new_paths = {file.moved_from: path for path, file in held.items() if file.moved_from}
        if new_paths:
            samples = read_view(self.dataset, ["filepath", STATE_FIELD])
            self.write_moves(
                _move(sample, str(new_paths[sample["filepath"]]))
                for sample in samples
                if sample["filepath"] in new_paths
            )

    def write_moves(self, updates: Iterable[SampleUpdate]) -> None:
        """Writes updates that each replace a path."""
        for chunk in in_chunks(updates):
            check_cancelled()
            for update in chunk:
                for field, old_path in update.expected.items():
                    self.moves.note(old_path, update.values[field])

            result = self.edit.write(chunk)
            self.report.count(result)
            self.report.moved += len(result.changed)
            self.moved_ids.update(result.changed)

    def was_edited(self, stored: Document) -> bool:
        """Whether somebody else has modified a sample since the call began."""
        began = self._last_modified_before
        if began is None or stored["_id"] in self.moved_ids or stored["_id"] in self.corrected_ids:
            return False
        was_there = (stored.get("created_at") or began) <= began
        return bool(was_there and (stored.get("last_modified_at") or began) > began)

    def count_corrections(self, result: WriteResult) -> None:
        """A sample that has also moved counts once."""
        self.report.processed += len(set(result.changed) - self.moved_ids)
        self.report.skipped += result.skipped
        self.corrected_ids.update(result.changed)

    def skip(self, path: Path, error: SampleError, sample_id: ObjectId | None = None) -> None:
        self.report.skipped.append(Skipped.of(printable(path), error, sample_id))


def printable(path: Path) -> str:
    """Escapes the bytes of a name that are not valid UTF-8."""
    return str(path).encode(errors="backslashreplace").decode()


def require_storable(path: Path) -> None:
    if printable(path) != str(path):
        raise SampleError("the name is not valid UTF-8; rename the file")


def _move(sample: Document, new_path: str) -> SampleUpdate:
    """The file's status is noted too, so that the next step need not hash it again."""
    values: Document = {"filepath": new_path}
    state = SampleState.of(sample)
    if state.file:
        state.file = replace(state.file, status=file_status(new_path))
        values |= state.as_update(sample)
    return SampleUpdate.of(sample, values)
