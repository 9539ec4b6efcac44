"""Long work that any tab or process can watch and cancel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Generic, Literal, TypeVar

from bson import ObjectId

from agenticvision.core.errors import CancelledError, as_sentence
from agenticvision.core.formats import FORMAT
from agenticvision.core.identity import author
from agenticvision.engine import progress
from agenticvision.engine.rendering import as_text
from agenticvision.storage.database import Document, collection

T = TypeVar("T")
JobState = Literal["running", "cancelling", "done", "failed", "cancelled", "interrupted"]

JOBS = "agv.jobs"
_PULSE = 0.5  # Seconds.
_PRESUMED_DEAD = timedelta(seconds=60)
_KEPT = timedelta(days=7)
_LONGEST_TEXT = 4000


@dataclass(frozen=True)
class Job:
    """`text` is its progress while it runs, and then its result or error."""

    id: str
    label: str
    dataset: str | None
    author: str
    state: JobState
    share: float
    text: str

    @property
    def is_running(self) -> bool:
        return self.state in ("running", "cancelling")


def recent_jobs(count: int = 20) -> list[Job]:
    """The newest first."""
    found = collection(JOBS).find({"format": {"$lte": FORMAT}}).sort("_id", -1).limit(count)
    return list(map(_job_in, found))


def cancel(job_id: str) -> None:
    """The job stops after the image or batch that it is on."""
    running = {"_id": ObjectId(job_id), "job.state": "running"}
    collection(JOBS).update_one(running, {"$set": {"job.state": "cancelling"}})


def _job_in(record: Document) -> Job:
    job = Job(str(record["_id"]), **record["job"])
    is_silent = datetime.now(UTC) - record["seen"].replace(tzinfo=UTC) > _PRESUMED_DEAD
    if job.state == "interrupted" or (job.is_running and is_silent):
        text = "Its process ended. Start it again, and it goes on where it was."
        return replace(job, state="interrupted", text=text)
    return job


class BackgroundJob(Generic[T]):
    """Starts `work` as a job, in a thread that outlives whoever asked for it."""

    def __init__(self, label: str, dataset: str | None, work: Callable[[], T]) -> None:
        self.share, self.text, self._cancelled = 0.0, "Starting…", False
        job = {"label": label, "dataset": dataset, "author": author(), "state": "running"}
        record = {"format": FORMAT, "job": job | self._progress, "seen": datetime.now(UTC)}
        collection(JOBS).delete_many({"seen": {"$lt": datetime.now(UTC) - _KEPT}})
        self.id: ObjectId = collection(JOBS).insert_one(record).inserted_id
        self._finished = threading.Event()
        threads = ThreadPoolExecutor(2)
        self._pulse = threads.submit(self._keep_in_touch)
        self.future: Future[T] = threads.submit(copy_context().run, self._run, work)
        threads.shutdown(wait=False)

    def is_over(self, seconds: float) -> bool:
        """Waits that long for it."""
        return self._finished.wait(seconds)

    @property
    def _progress(self) -> Document:
        return {"share": self.share, "text": self.text[:_LONGEST_TEXT]}

    def _run(self, work: Callable[[], T]) -> T:
        state = "interrupted"
        try:
            with progress.on_progress(self._hear):
                outcome = work()
            state, self.share, self.text = "done", 1, as_text(outcome)
            return outcome
        except Exception as error:
            state = "cancelled" if isinstance(error, CancelledError) else "failed"
            self.text = as_sentence(error)
            raise
        finally:
            self._finished.set()
            self._pulse.exception()  # Waits, so that no late progress is written over the result.
            self._write(state=state)

    def _hear(self, share: float, text: str) -> None:
        if not threading.main_thread().is_alive():
            raise SystemExit  # Or the interpreter, which is shutting down, would wait for us.
        if self._cancelled:
            raise CancelledError("Cancelled. What was finished is kept, and is not done again.")
        self.share, self.text = share, text

    def _keep_in_touch(self) -> None:
        while not self.is_over(_PULSE):
            self._cancelled = self._write()["job"]["state"] == "cancelling"

    def _write(self, **values: str) -> Document:
        job = {f"job.{name}": value for name, value in (self._progress | values).items()}
        update = {"$set": job | {"seen": datetime.now(UTC)}}
        return collection(JOBS).find_one_and_update({"_id": self.id}, update) or {
            "job": {"state": ""}
        }
