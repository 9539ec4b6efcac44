"""Sends the runner's batches to a Ray cluster. Only this process reads and writes the database."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from agenticvision.core.settings import settings
from agenticvision.engine.ray_actor import BatchResult, stores_of
from agenticvision.engine.ray_crew import MOST_CRASHES, Answer, Assignment, Crash, Crew
from agenticvision.engine.ray_pool import Slot, borrowed_slots, join_cluster
from agenticvision.engine.worker import SampleResult, Worker
from agenticvision.storage.database import Document
from agenticvision.storage.sample_state import SampleState

_SECONDS_A_BATCH = 1.0
_LARGEST_BATCH = 32  # Slow samples may follow quick ones, and would keep one actor busy for long.
_BATCHES_IN_FLIGHT = 2  # For each actor, so that it has the next batch at hand.


@dataclass
class _Batch:
    samples: list[Document]
    crashes: int = 0


class Cluster:
    """Stands in for a `Worker`. An actor that dies is replaced, and its batches are sent again."""

    def __init__(self, worker: Worker, ray: Any, slots: list[Slot]) -> None:
        self._worker = worker
        self._crew = Crew[_Batch](worker, ray, slots)
        self._stores = stores_of(worker)
        self._batch_size = worker.batch_size
        self._waiting = deque[_Batch]()

    def load(self) -> None:
        self._crew.load()

    def run(self, samples: Iterable[Document]) -> Iterator[list[SampleResult]]:
        """Yields the results batch by batch, as the actors finish them."""
        remaining = iter(samples)
        while True:
            for assignment in self._crew.assignments:
                while self._has_room(assignment) and self._has_waiting_batch(remaining):
                    self._send(assignment, self._waiting.popleft())

            if not self._crew.is_working and not self._has_waiting_batch(remaining):
                return
            if results := self._await_next():
                yield results

    def _has_room(self, assignment: Assignment[_Batch]) -> bool:
        return not assignment.preparing and len(assignment.calls) < _BATCHES_IN_FLIGHT

    def _has_waiting_batch(self, remaining: Iterator[Document]) -> bool:
        """Reads the next batch, if none is waiting."""
        if not self._waiting and (samples := list(islice(remaining, self._batch_size))):
            self._waiting.append(_Batch(samples))
        return bool(self._waiting)

    def _send(self, assignment: Assignment[_Batch], batch: _Batch) -> None:
        files = (SampleState.of(sample).file for sample in batch.samples)
        hashes = [file.hash for file in files if file]
        known_vectors = [store.extract(hashes) for store in self._stores]

        call = assignment.slot.actor.run.remote(batch.samples, known_vectors)
        assignment.calls[call] = batch

    def _await_next(self) -> list[SampleResult]:
        """Waits for the next call to end, and returns the results of the samples that it ends."""
        match self._crew.await_next():
            case Answer(value=BatchResult() as result):
                self._take_in(result)
                return result.samples
            case Crash(unfinished=batches):
                return self._send_again(batches)
        return []

    def _take_in(self, result: BatchResult) -> None:
        for store, extract in zip(self._stores, result.vectors, strict=True):
            store.merge(extract)

        # A multiple of what the models take at once.
        unit = self._worker.batch_size
        samples_a_second = len(result.samples) / result.seconds
        units = max(round(_SECONDS_A_BATCH * samples_a_second / unit), 1)
        self._batch_size = min(units * unit, _LARGEST_BATCH)

    def _send_again(self, batches: list[_Batch]) -> list[SampleResult]:
        """Returns failures for the samples that have now crashed too many actors."""
        if batches:
            batches[0].crashes += 1  # The others had not begun.

        failures = []
        for batch in batches:
            if batch.crashes < MOST_CRASHES:
                # One at a time, since one of them may be what kills actors.
                self._waiting += (_Batch([sample], batch.crashes) for sample in batch.samples)
            else:
                reason = f"it crashed {batch.crashes} Ray workers"
                failures += [SampleResult.failure(sample, reason) for sample in batch.samples]
        return failures


@contextmanager
def cluster_for(worker: Worker) -> Iterator[Cluster]:
    """Yields the cluster that `AGV_RAY` names, to do this worker's tasks."""
    ray = join_cluster(settings().ray or "auto")
    with borrowed_slots(ray) as slots:
        yield Cluster(worker, ray, slots)
