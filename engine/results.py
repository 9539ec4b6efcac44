"""Writes and counts what tasks have made of samples, for images and videos alike."""

import re
from collections.abc import Iterable

from bson import ObjectId

from agenticvision.core.errors import Cause, StepFailedError
from agenticvision.engine.edit import EDITED_REASON, Edit
from agenticvision.engine.hand_edits import HandEdits
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.worker import SampleResult
from agenticvision.storage.database import Document
from agenticvision.storage.samples import SampleUpdate, read_samples

MOST_EQUAL_FAILURES = 20
"""So many in a row are a fault of the model or the machine, and not of the samples."""


class FailureStreak:
    """Counts equal failures in a row."""

    def __init__(self) -> None:
        self._reason = ""
        self._length = 0

    def add(self, result: SampleResult) -> None:
        failure = next((p for p in result.problems if p.cause is Cause.FAILED), None)
        if failure is None:
            if result.processed:
                self._length = 0
            return

        reason = re.sub(r"\d+", "", failure.reason)  # Sizes and addresses differ each time.
        self._length = self._length + 1 if reason == self._reason else 1
        self._reason = reason
        if self._length >= MOST_EQUAL_FAILURES:
            raise StepFailedError(
                f"Stopped after {self._length} samples in a row on which {failure.reason}; the "
                f"last was {failure.path}. Their earlier values, and what was finished, are kept."
            )


class ResultWriter:
    """Writes results into `fields`, spares what people enter there meanwhile, and keeps count."""

    def __init__(self, edit: Edit, fields: Iterable[str]) -> None:
        self.report = Report(edit.dataset)
        self._edit = edit
        self._hand_edits = HandEdits(edit.dataset, fields)

    def expect(self, stored: Document) -> None:
        """Takes note of a sample that is due, as it is before any work."""
        self._hand_edits.remember(stored)

    def save(self, results: list[SampleResult]) -> None:
        updates = {result.update.id: result.update for result in results}
        edited = {key for key, update in updates.items() if self._hand_edits.affect(update)}
        written = self._edit.write(update for key, update in updates.items() if key not in edited)

        refused = {}
        for skipped in written.skipped:
            if skipped.cause is Cause.EDITED:
                edited.add(ObjectId(skipped.sample_id))
            else:
                refused[ObjectId(skipped.sample_id)] = [skipped]
        for sample_id in edited:
            refused[sample_id] = self._save_beside_edit(updates[sample_id])

        for result in results:
            refusals = refused.get(result.update.id, [])
            self.count(result.problems + refusals, result.processed and not refusals)

    def _save_beside_edit(self, update: SampleUpdate) -> list[Skipped]:
        """Returns why the update was not written after all, if it was not."""
        if merged := self._hand_edits.merged_with(update):
            return self._edit.write([merged]).skipped
        samples = read_samples(self._edit.dataset, [update.id], ["filepath"])
        return [
            Skipped(sample["filepath"], EDITED_REASON, Cause.EDITED, update.id)
            for sample in samples
        ]

    def count(self, problems: list[Skipped], processed: bool) -> None:
        self.report.skipped += problems
        has_failed = any(problem.cause is Cause.FAILED for problem in problems)
        if processed and not has_failed:
            self.report.processed += 1
        elif not problems:
            self.report.unchanged += 1
