"""Keeps the Ray actors of one run alive, and waits for their answers."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from agenticvision.core.errors import StepFailedError, UnavailableError
from agenticvision.engine.ray_actor import AnyWorker, WorkerActor, arguments_to_prepare
from agenticvision.engine.ray_pool import Slot

ObjectRef = Any  # Ray is an extra, so its types cannot be named here.
Work = TypeVar("Work")

MOST_CRASHES = 3
"""A sample on which so many actors have died is given up."""

_SECONDS_TO_WAIT_FOR_ACTORS = 300


@dataclass(eq=False)
class Assignment(Generic[Work]):
    """What the actor in one slot is doing for this run.

    Attributes:
        preparing: The call that loads its models, until that has returned.
        calls: The other calls that it has been sent, oldest first, each with what it is for.
    """

    slot: Slot
    preparing: ObjectRef | None = None
    calls: dict[ObjectRef, Work] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer(Generic[Work]):
    """What a call has returned."""

    assignment: Assignment[Work]
    work: Work
    value: Any


@dataclass(frozen=True)
class Crash(Generic[Work]):
    """An actor has died and been replaced. It had begun only the first of `unfinished`."""

    unfinished: list[Work]


class Crew(Generic[Work]):
    """An actor for each slot, all with the same worker."""

    def __init__(self, worker: AnyWorker, ray: Any, slots: list[Slot]) -> None:
        self.assignments = [Assignment[Work](slot) for slot in slots]
        self._worker = worker
        self._ray = ray
        self._deaths_at_start = 0

    @property
    def is_working(self) -> bool:
        return any(assignment.calls for assignment in self.assignments)

    def load(self) -> None:
        """Returns once one actor has its models, so that a bad parameter stops the run early."""
        for assignment in self.assignments:
            self._prepare(assignment)
        while all(assignment.preparing for assignment in self.assignments):
            self.await_next()

    def await_next(self) -> Answer[Work] | Crash[Work] | None:
        """Waits for the next call to end. None means that an actor has become ready."""
        call, assignment = self._next_ended_call()
        errors = self._ray.exceptions
        try:
            value = self._ray.get(call)
        except (errors.RayActorError, errors.OutOfMemoryError, errors.ObjectLostError):
            return self._replace_actor(assignment)
        except errors.RayTaskError as error:
            raise error.cause from None

        if call == assignment.preparing:
            assignment.preparing = None
            return None
        self._deaths_at_start = 0
        return Answer(assignment, assignment.calls.pop(call), value)

    def _prepare(self, assignment: Assignment[Work]) -> None:
        slot = assignment.slot
        if slot.actor is None:
            slot.actor = self._ray.remote(WorkerActor).options(**slot.resources).remote()
        assignment.preparing = slot.actor.prepare.remote(*arguments_to_prepare(self._worker))

    def _next_ended_call(self) -> tuple[ObjectRef, Assignment[Work]]:
        owners = {}
        for assignment in self.assignments:
            for call in filter(None, [assignment.preparing, *assignment.calls]):
                owners[call] = assignment

        timeout = None if self.is_working else _SECONDS_TO_WAIT_FOR_ACTORS
        ended, _ = self._ray.wait(list(owners), timeout=timeout)
        if not ended:
            raise UnavailableError("No Ray worker has become free; is the cluster taken, or gone?")
        return ended[0], owners[ended[0]]

    def _replace_actor(self, assignment: Assignment[Work]) -> Crash[Work]:
        if assignment.preparing:
            self._deaths_at_start += 1
        if self._deaths_at_start > MOST_CRASHES * len(self.assignments):
            raise StepFailedError("Ray's workers die as they start; see Ray's logs.")

        crash = Crash(list(assignment.calls.values()))
        self._ray.kill(assignment.slot.actor)
        assignment.slot.actor = None
        assignment.calls = {}
        self._prepare(assignment)
        return crash
