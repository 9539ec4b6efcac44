"""Long work that any tab or process can watch and cancel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import asdict
from typing import Generic, TypeVar

from agenticvision.core.errors import CancelledError, as_sentence
from agenticvision.core.identity import author
from agenticvision.engine.cards import card_of
from agenticvision.engine.progress import on_progress
from agenticvision.engine.rendering import as_text
from agenticvision.storage.heartbeat import heartbeat
from agenticvision.storage.jobs import JobState, add_job, save_card, update_job

T = TypeVar("T")

_SECONDS_BETWEEN_BEATS = 0.5


class BackgroundJob(Generic[T]):
    """Starts `work` as a job, in a thread that outlives whoever asked for it.

    Attributes:
        id: That of its record. A step that was scheduled keeps the one that it waited under.
        share: How much of it is finished, from 0 to 1.
        text: Its progress while it runs, and then its result or error.
        future: Gives what `work` returned or raised.
    """

    def __init__(
        self, label: str, dataset: str | None, work: Callable[[], T], job_id: str | None = None
    ) -> None:
        self.share = 0.0
        self.text = "Starting…"
        self._is_cancelled = False
        self.id = add_job(label, dataset, author(), self.text, job_id)

        executor = ThreadPoolExecutor(1)
        self.future: Future[T] = executor.submit(copy_context().run, self._run, work)
        executor.shutdown(wait=False)

    def is_over(self, seconds: float) -> bool:
        """Waits that long for it to end."""
        wait([self.future], seconds)
        return self.future.done()

    def _run(self, work: Callable[[], T]) -> T:
        state: JobState = "interrupted"
        try:
            with heartbeat(self._beat, _SECONDS_BETWEEN_BEATS), on_progress(self._note_progress):
                outcome = work()
                text = as_text(outcome)
                save_card(self.id, asdict(card_of(outcome, text)))
            state = "done"
            self.share = 1
            self.text = text
            return outcome
        except Exception as error:
            state = "cancelled" if isinstance(error, CancelledError) else "failed"
            self.text = as_sentence(error)
            raise
        finally:
            update_job(self.id, self.share, self.text, state)

    def _note_progress(self, share: float, text: str) -> None:
        if not threading.main_thread().is_alive():
            raise SystemExit  # The interpreter is shutting down, and would wait for this thread.
        if self._is_cancelled:
            raise CancelledError("Cancelled. What was finished is kept, and is not done again.")
        self.share = share
        self.text = text

    def _beat(self) -> None:
        job = update_job(self.id, self.share, self.text)
        self._is_cancelled = job is not None and job.state == "cancelling"
