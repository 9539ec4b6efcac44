"""Sends the runner's batches to a Ray cluster. Only this process reads and writes the database."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from agenticvision.core.errors import StepFailedError, UnavailableError
from agenticvision.core.settings import settings
from agenticvision.engine.ray_actor import BatchResult, WorkerActor, arguments_to_prepare, stores_of
from agenticvision.engine.ray_pool import Slot, borrowed_slots, join_cluster
from agenticvision.engine.worker import SampleResult, Worker
from agenticvision.storage.database import Document
from agenticvision.storage.sample_state import SampleState

ObjectRef = Any  # Ray is an extra, so its types cannot be named here.

_SECONDS_A_BATCH = 1.0
_LARGEST_BATCH = 32  # Slow samples may follow quick ones, and would keep one actor busy for long.
_BATCHES_IN_FLIGHT = 2  # For each actor, so that it has the next batch at hand.
_MOST_CRASHES = 3
_SECONDS_TO_WAIT_FOR_ACTORS = 300


@dataclass
class _Batch:
    samples: list[Document]
    crashes: int = 0


@dataclass(eq=False)
class _Assignment:
    """What the actor in one slot is doing for this run.

    Attributes:
        preparing: The call that loads its models, until that has returned.
        batches: The calls that it has been sent, oldest first.
    """

    slot: Slot
    preparing: ObjectRef | None = None
    batches: dict[ObjectRef, _Batch] = field(default_factory=dict)


class Cluster:
    """Stands in for a `Worker`. An actor that dies is replaced, and its batches are sent again."""

    def __init__(self, worker: Worker, ray: Any, slots: list[Slot]) -> None:
        self._worker = worker
        self._ray = ray
        self._assignments = [_Assignment(slot) for slot in slots]
        self._stores = stores_of(worker)
        self._batch_size = worker.batch_size
        self._waiting = deque[_Batch]()
        self._deaths_at_start = 0

    def load(self) -> None:
        """Returns once one actor has its models, so that a bad parameter stops the run early."""
        for assignment in self._assignments:
            self._prepare(assignment)
        while all(assignment.preparing for assignment in self._assignments):
            self._await_next()

    def run(self, samples: Iterable[Document]) -> Iterator[list[SampleResult]]:
        """Yields the results batch by batch, as the actors finish them."""
        remaining = iter(samples)
        while True:
            for assignment in self._assignments:
                while self._has_room(assignment) and self._has_waiting_batch(remaining):
                    self._send(assignment, self._waiting.popleft())

            if not self._is_working() and not self._has_waiting_batch(remaining):
                return
            if results := self._await_next():
                yield results

    def _has_room(self, assignment: _Assignment) -> bool:
        return not assignment.preparing and len(assignment.batches) < _BATCHES_IN_FLIGHT

    def _is_working(self) -> bool:
        return any(assignment.batches for assignment in self._assignments)

    def _has_waiting_batch(self, remaining: Iterator[Document]) -> bool:
        """Reads the next batch, if none is waiting."""
        if not self._waiting and (samples := list(islice(remaining, self._batch_size))):
            self._waiting.append(_Batch(samples))
        return bool(self._waiting)

    def _prepare(self, assignment: _Assignment) -> None:
        slot = assignment.slot
        if slot.actor is None:
            slot.actor = self._ray.remote(WorkerActor).options(**slot.resources).remote()
        assignment.preparing = slot.actor.prepare.remote(*arguments_to_prepare(self._worker))

    def _send(self, assignment: _Assignment, batch: _Batch) -> None:
        files = (SampleState.of(sample).file for sample in batch.samples)
        hashes = [file.hash for file in files if file]
        known_vectors = [store.extract(hashes) for store in self._stores]

        call = assignment.slot.actor.run.remote(batch.samples, known_vectors)
        assignment.batches[call] = batch

    def _await_next(self) -> list[SampleResult]:
        """Waits for the next call to end, and returns the results of the samples that it ends."""
        call, assignment = self._next_ended_call()
        errors = self._ray.exceptions
        try:
            answer = self._ray.get(call)
        except (errors.RayActorError, errors.OutOfMemoryError, errors.ObjectLostError):
            return self._replace_actor(assignment)
        except errors.RayTaskError as error:
            raise error.cause from None

        if call == assignment.preparing:
            assignment.preparing = None
            return []
        del assignment.batches[call]
        self._take_in(answer)
        return answer.samples

    def _next_ended_call(self) -> tuple[ObjectRef, _Assignment]:
        owners = {}
        for assignment in self._assignments:
            for call in filter(None, [assignment.preparing, *assignment.batches]):
                owners[call] = assignment

        timeout = None if self._is_working() else _SECONDS_TO_WAIT_FOR_ACTORS
        ended, _ = self._ray.wait(list(owners), timeout=timeout)
        if not ended:
            raise UnavailableError("No Ray worker has become free; is the cluster taken, or gone?")
        return ended[0], owners[ended[0]]

    def _take_in(self, result: BatchResult) -> None:
        for store, extract in zip(self._stores, result.vectors, strict=True):
            store.merge(extract)
        self._deaths_at_start = 0

        # A multiple of what the models take at once.
        unit = self._worker.batch_size
        samples_a_second = len(result.samples) / result.seconds
        units = max(round(_SECONDS_A_BATCH * samples_a_second / unit), 1)
        self._batch_size = min(units * unit, _LARGEST_BATCH)

    def _replace_actor(self, assignment: _Assignment) -> list[SampleResult]:
        """Returns failures for the samples that have now crashed too many actors."""
        if assignment.preparing:
            self._deaths_at_start += 1
        if self._deaths_at_start > _MOST_CRASHES * len(self._assignments):
            raise StepFailedError("Ray's workers die as they start; see Ray's logs.")

        batches = list(assignment.batches.values())
        if batches:
            batches[0].crashes += 1  # The others had not begun.

        failures = []
        for batch in batches:
            if batch.crashes < _MOST_CRASHES:
                # One at a time, since one of them may be what kills actors.
                self._waiting += (_Batch([sample], batch.crashes) for sample in batch.samples)
            else:
                reason = f"it crashed {batch.crashes} Ray workers"
                failures += [SampleResult.failure(sample, reason) for sample in batch.samples]

        self._ray.kill(assignment.slot.actor)
        assignment.slot.actor = None
        assignment.batches = {}
        self._prepare(assignment)
        return failures


@contextmanager
def cluster_for(worker: Worker) -> Iterator[Cluster]:
    """Yields the cluster that `AGV_RAY` names, to do this worker's tasks."""
    ray = join_cluster(settings().ray or "auto")
    with borrowed_slots(ray) as slots:
        yield Cluster(worker, ray, slots)
