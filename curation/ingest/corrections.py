"""Replaces delivered labels with corrected ones, but never an edit that was made meanwhile."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bson import ObjectId

from agenticvision.core.errors import Cause
from agenticvision.curation.ingest.intake import Intake
from agenticvision.engine.edit import EDITED_REASON
from agenticvision.engine.hand_edits import HandEdits
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document
from agenticvision.storage.sample_state import STATE_FIELD, SampleState
from agenticvision.storage.samples import SampleUpdate, in_chunks, read_samples
from agenticvision.storage.splits import splits_among


class Correction(NamedTuple):
    """What a delivery brings for a sample that the dataset holds.

    Attributes:
        values: The new values by field, as the database stores them.
        marks: The entries for the sample's record, by which the next ingest knows these values.
        split: It is given only to a sample that has none.
    """

    values: Document
    marks: Mapping[str, str]
    split: str | None = None


class Corrector:
    """Writes corrections to the `fields` of some samples, and notes first what those hold.

    Whatever somebody enters there after the call has begun is kept.
    """

    def __init__(self, intake: Intake, fields: Sequence[str], ids: Iterable[ObjectId]) -> None:
        self._intake = intake
        self._fields = fields
        self._hand_edits = HandEdits(intake.dataset, fields)
        self._edited_ids: set[ObjectId] = set()
        for chunk in in_chunks(ids):
            self._remember(chunk)

    def write(self, corrections: Mapping[ObjectId, Correction]) -> set[ObjectId]:
        """Returns the samples that were corrected, and reports the others."""
        names = ["filepath", "tags", STATE_FIELD, *self._fields]
        updates = []
        for stored in read_samples(self._intake.dataset, corrections, names):
            update = self._sparing_edits(_as_update(stored, corrections[stored["_id"]]))
            if update:
                updates.append(update)
            else:
                skipped = Skipped(stored["filepath"], EDITED_REASON, Cause.EDITED, stored["_id"])
                self._intake.report.skipped.append(skipped)

        result = self._intake.edit.write(updates)
        self._intake.count_corrections(result)
        return set(result.changed)

    def _remember(self, ids: Sequence[ObjectId]) -> None:
        intake = self._intake
        # An earlier delivery of this call may have saved the version already.
        saved = intake.edit.as_saved([key for key in ids if key not in intake.corrected_ids])

        names = [*self._fields, "created_at", "last_modified_at"]
        for stored in read_samples(intake.dataset, ids, names):
            self._hand_edits.remember(saved.get(stored["_id"], stored))
            # What it held when the call began is not known, so any label may be the new one.
            if intake.was_edited(stored) and any(map(stored.get, self._fields)):
                self._edited_ids.add(stored["_id"])

    def _sparing_edits(self, update: SampleUpdate) -> SampleUpdate | None:
        if update.id in self._edited_ids:
            return None
        return self._hand_edits.merged_with(update) if self._hand_edits.affect(update) else update


def _as_update(stored: Document, correction: Correction) -> SampleUpdate:
    state = SampleState.of(stored)
    state.done.update(correction.marks)
    values = correction.values | state.as_update(stored)

    tags = stored.get("tags") or []
    if correction.split and not splits_among(tags):
        values["tags"] = [correction.split, *tags]
    return SampleUpdate.of(stored, values)
