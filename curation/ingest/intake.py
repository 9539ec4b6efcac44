"""What the kinds of media share on their way into a dataset."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.curation.ingest.capture.captures import Captures
from agenticvision.curation.ingest.capture.named_fields import schema_of
from agenticvision.curation.ingest.capture.record import RECORD_KEY, Capture
from agenticvision.curation.ingest.delivery_record import Sender
from agenticvision.curation.ingest.holdings import FRAMES, HeldFile, Holdings, KnownFiles
from agenticvision.curation.ingest.moves import Moves
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.engine.batching import write_batches
from agenticvision.engine.edit import Edit
from agenticvision.engine.progress import check_cancelled
from agenticvision.engine.reports import Skipped
from agenticvision.storage.arrivals import Arrivals
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BATCH_FIELD, PREVIEW_FIELD, Role
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, SampleState, file_status
from agenticvision.storage.samples import SampleUpdate, in_chunks
from agenticvision.storage.views import read_view

LICENCE_FIELD = "licence"

_BATCH_SCHEMA = {BATCH_FIELD: fo.StringField(description="The delivery that the sample came in")}
# A dataset gets each of these with the first sample that has it.
_OPTIONAL_FIELDS = {
    "camera": (fo.StringField(description="The camera that took the picture"), Role.SOURCE),
    "captured_at": (fo.DateTimeField(description="When the picture was taken"), Role.SOURCE),
    LICENCE_FIELD: (fo.StringField(description="The licence that its origin states"), Role.SOURCE),
    "origin": (fo.StringField(description="Where the sample was collected"), Role.SOURCE),
    PREVIEW_FIELD: (fo.StringField(description="A copy that browsers can show"), Role.FINDING),
}


@dataclass(frozen=True)
class Options:
    """What the user has said of a delivery.

    Attributes:
        batch: Its name, which each new sample gets, as it does `tags`, `camera` and `licence`.
        is_named: Whether the user gave that name.
        replace_labels: Whether its labels replace other vendors' and edited ones too.
    """

    batch: str
    is_named: bool = True
    tags: Sequence[str] = ()
    camera: str | None = None
    licence: str | None = None
    replace_labels: bool = False

    @property
    def values(self) -> dict[str, str]:
        """What each new sample gets, whatever its file states."""
        given = {BATCH_FIELD: self.batch, "camera": self.camera, LICENCE_FIELD: self.licence}
        return {name: value for name, value in given.items() if value}


class Intake:
    """Makes the samples of one call, writes them through its edit, and counts them.

    Attributes:
        moves: Where files have gone, for the versions to follow.
        is_alone: Whether the call has one delivery only.
        captures: What the call says of its files' cameras and times.
    """

    def __init__(
        self,
        edit: Edit,
        report: IngestReport,
        holdings: Holdings,
        options: Options,
        is_alone: bool = True,
        captures: Captures | None = None,
    ) -> None:
        self.edit = edit
        self.dataset = edit.dataset
        self.report = report
        self.holdings = holdings
        self.options = options
        self.is_alone = is_alone
        self.captures = captures or Captures()
        self.arrivals = Arrivals(edit.dataset)
        self.moves = Moves(edit)
        self._started_at = datetime.now(UTC)
        self._processed_ids: set[ObjectId] = set()
        self._added_ids: set[ObjectId] = set()
        self._changed_ids: set[ObjectId] = set()

        edit.declare(_BATCH_SCHEMA, Role.SOURCE)
        edit.declare(STATE_SCHEMA, Role.RECORD)

    def find(self, paths: Collection[Path]) -> KnownFiles:
        """Like `Holdings.find`, but a copy that is named for another moment is a new file."""
        known = self.holdings.find(paths)
        for path, file in list(known.held.items()):
            if file.copy_of and self.captures.is_other_moment(path, file.copy_of):
                del known.held[path]
        return known

    def new_sample(
        self,
        path: Path,
        split: str | None,
        state: Document,
        capture: Capture | None = None,
        **values: Any,
    ) -> fo.Sample:
        """Returns a sample that is not yet added. Values that are None are left out."""
        values |= self.options.values
        if capture:
            values |= capture.values(offset=values.get(FRAMES.position_field, 0))
        if capture and capture.goes_beyond_header:
            state = state | {RECORD_KEY: capture.to_document()}
        values[STATE_FIELD] = state

        tags = [split, *self.options.tags] if split else self.options.tags
        given = {name: value for name, value in values.items() if value is not None}
        return fo.Sample(filepath=str(path), tags=list(dict.fromkeys(tags)), **given)

    def add(self, samples: Iterable[fo.Sample]) -> None:
        """Writes as the samples come, so that a killed run keeps nearly all that it had done."""
        for batch in write_batches(samples):
            self.add_batch(batch)

    def add_batch(self, samples: Sequence[fo.Sample]) -> list[fo.Sample]:
        """Returns those that were added. One that is too large for the database is reported."""
        names = [*_OPTIONAL_FIELDS, *self.captures.field_types]
        self.declare_for([name for name in names if any(s.has_field(name) for s in samples)])

        result = self.edit.add(samples, dynamic=True)
        self.arrivals.note(result.changed)
        self.report.count(result)
        self.report.added += len(result.changed)

        refused_paths = {skipped.path for skipped in result.skipped}
        return [sample for sample in samples if sample.filepath not in refused_paths]

    def declare_for(self, names: Collection[str]) -> None:
        """Declares those of these fields that only some samples have."""
        for name in _OPTIONAL_FIELDS:
            if name in names:
                self.declare_optional(name)

        types = self.captures.field_types
        named = {name: types[name] for name in names if name in types.keys() - _OPTIONAL_FIELDS}
        if named:
            self.edit.declare(schema_of(named), Role.SOURCE)

    def declare_optional(self, name: str) -> None:
        field, role = _OPTIONAL_FIELDS[name]
        if not self.dataset.has_field(name):
            self.edit.declare({name: field}, role)

    def sender_at(self, place: Path, has_image: bool = True, has_moved: bool = False) -> Sender:
        """Returns the sender of the labels that this delivery has in the file at `place`."""
        batch, is_named = self.options.batch, self.options.is_named
        return Sender(Sender.place_of(place), batch, is_named, self.is_alone, has_image, has_moved)

    def sender_of(self, file: HeldFile | None, place: Path) -> Sender:
        """Like `sender_at`, for labels that come with a held file, or with a new one."""
        if file is None:
            return self.sender_at(place)
        return self.sender_at(place, not file.copy_of, bool(file.moved_from))

    def as_saved(self, sample_id: ObjectId) -> Document:
        """Saves the version if that is still to do, and returns the sample as it has it."""
        self.edit.begin()
        return self.edit.as_saved([sample_id]).get(sample_id, {})

    def is_since_start(self, time: datetime) -> bool:
        return time.replace(tzinfo=time.tzinfo or UTC) > self._started_at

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
            self.report.skipped += result.skipped
            self.report.moved += len(result.changed)
            self.count_processed(result.changed)

    def note_added(self, sample_id: ObjectId) -> None:
        """Keeps a sample that this call has added from counting again when it gets its labels."""
        self._processed_ids.add(sample_id)
        self._added_ids.add(sample_id)

    def count_processed(self, ids: Iterable[ObjectId]) -> None:
        """Counts held samples that were worked on. One that is worked on twice counts once."""
        new_ids = set(ids) - self._processed_ids
        self._processed_ids |= new_ids
        self.report.processed += len(new_ids)

    def count_changed(self, ids: Collection[ObjectId]) -> None:
        """Counts held samples that have other labels or another picture now."""
        self.count_processed(ids)
        self._changed_ids.update(set(ids) - self._added_ids)
        self.report.changed = len(self._changed_ids)

    def count_known(self, known: KnownFiles) -> None:
        """Counts the files that needed no work. Call it once the others have had theirs."""
        skipped_ids = {skipped.sample_id for skipped in self.report.skipped}
        for file in known.held.values():
            was_due = file.sample_id in self._processed_ids or str(file.sample_id) in skipped_ids
            self.report.unchanged += not was_due
        self.report.stayed_out += len(known.removed)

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
