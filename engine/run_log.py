"""Keeps the record of one run, so that it is known after a kill whether the run finished."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import fiftyone as fo
from bson import ObjectId

from agenticvision import __version__
from agenticvision.core.errors import CancelledError, ConflictError
from agenticvision.core.identity import author, via
from agenticvision.engine.calls import StepCall
from agenticvision.storage.database import Document
from agenticvision.storage.leases import Lease
from agenticvision.storage.runs import (
    Purpose,
    Run,
    RunRecord,
    run_to_resume,
    save_run,
    unfinished_runs,
)

logger = logging.getLogger(__name__)

_way_back: ContextVar[int | None] = ContextVar("way_back", default=None)
_purpose: ContextVar[Purpose | None] = ContextVar("purpose", default=None)


class RunLog:
    """Nothing is stored until `start`, so a run that finds no work leaves no record.

    Attributes:
        recipe: The run's parameters and models. It starts as the stopped run had left it, unless
            the user has since committed or checked out.
        resumed: The earlier run of the same call, if that stopped before its end.
    """

    def __init__(self, dataset: fo.Dataset, call: StepCall, lease: Lease) -> None:
        self.resumed = run_to_resume(dataset, call.key) if call.key else None
        self.recipe: Document = {}
        if self.resumed and not self.resumed.is_settled:
            self.recipe.update(self.resumed.run.recipe)
        self._dataset = dataset
        self._call = call
        self._lease = lease
        self._record: RunRecord | None = None
        self._counts: dict[str, Any] = {}

        # Even with nothing left to do, it must be recorded that the work is now finished.
        if self.resumed:
            self.start()

    @property
    def mark(self) -> str | None:
        """What this run leaves on the samples that it must not change twice, if it does."""
        return self._record.mark if self._record else None

    def start(self) -> RunRecord:
        if self._record:
            return self._record

        run = Run(self._call.step, {}, __version__, datetime.now(UTC), author=author(), via=via())
        record = RunRecord(
            ObjectId(),
            run,
            self._call.key,
            self._lease.turn,
            way_back=_way_back.get(),
            purpose=_purpose.get(),
        )
        if self.resumed and self.resumed.mark:
            # The half-done state is nothing to go back to, unless the user has since chosen it.
            saved_version = None if self.resumed.is_settled else self.resumed.run.saved_version
            run = replace(run, saved_version=saved_version)
            record = replace(
                record, run=run, mark=self.resumed.mark, is_settled=self.resumed.is_settled
            )
        return self._save(record)

    def start_marking(self) -> str:
        """Returns the mark. From now until the run finishes, the dataset is between two states."""
        record = self.start()
        mark = record.mark or f"changed_by_{record.id}"
        if record.is_settled or not record.mark:
            self._save(replace(record, mark=mark, is_settled=False))
        return mark

    @property
    def saved_version(self) -> int | None:
        return self._record.run.saved_version if self._record else None

    def note_version(self, number: int) -> None:
        """Names the way back, unless the run that this one resumes had named it."""
        self._amend(saved_version=self.start().run.saved_version or number)

    def save(self) -> None:
        self._save(self.start())

    def note_counts(self, processed: int, skipped: int) -> None:
        self._counts = {"processed": processed, "skipped": skipped}

    def finish(self) -> None:
        if self._record:
            self._amend(status="done", finished_at=datetime.now(UTC), **self._counts)

    def stop(self, error: BaseException) -> None:
        """Records why the run ends early, if the database can still be reached."""
        if not self._record:
            return
        was_stopped = isinstance(error, CancelledError) or not isinstance(error, Exception)
        try:
            self._amend(status="interrupted" if was_stopped else "failed")
        except Exception:  # It must not hide `error`. The run then counts as interrupted.
            logger.debug("The end of the run could not be recorded.", exc_info=True)

    def _amend(self, **changes: Any) -> None:
        record = self.start()
        self._save(replace(record, run=replace(record.run, **changes)))

    def _save(self, record: RunRecord) -> RunRecord:
        self._record = replace(record, run=replace(record.run, recipe=self.recipe))
        save_run(self._dataset, self._record)
        return self._record


@contextmanager
def undone_together(way_back: int | None, purpose: Purpose | None = None) -> Iterator[None]:
    """The runs within it record the request that they are for, and the version that undoes it."""
    way_back_token = _way_back.set(way_back)
    purpose_token = _purpose.set(purpose)
    try:
        yield
    finally:
        _purpose.reset(purpose_token)
        _way_back.reset(way_back_token)


def half_done_run(dataset: fo.Dataset) -> Run | None:
    """Returns the run that has left the dataset between two states, if one has."""
    return next((record.run for record in unfinished_runs(dataset) if record.mark), None)


def require_whole_state(dataset: fo.Dataset) -> None:
    """Refuses a dataset that a stopped run has left between two states."""
    if run := half_done_run(dataset):
        raise ConflictError(
            f"{run.step} stopped halfway through {dataset.name}. Run it again with the same "
            f"arguments to finish it, check out version {run.saved_version} to undo it, or commit "
            "to keep the dataset as it is."
        )
