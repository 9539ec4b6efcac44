"""Sends videos to a Ray cluster, one to each actor at a time."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from agenticvision.core.errors import Cause
from agenticvision.core.settings import settings
from agenticvision.engine.ray_crew import MOST_CRASHES, Answer, Assignment, Crash, Crew
from agenticvision.engine.ray_pool import Slot, borrowed_slots, join_cluster
from agenticvision.engine.video_worker import Part, Scan, VideoWorker
from agenticvision.vision.read_failures import ReadFailure


@dataclass(frozen=True)
class _Attempt:
    """What is left of a scan, and how many actors have died on it."""

    scan: Scan
    crashes: int = 0


class VideoCluster:
    """Stands in for a `VideoWorker`. If an actor dies, another goes on from its last finding."""

    def __init__(self, worker: VideoWorker, ray: Any, slots: list[Slot]) -> None:
        self._crew = Crew[_Attempt](worker, ray, slots)
        self._waiting = deque[_Attempt]()

    def load(self) -> None:
        self._crew.load()

    def run(self, scans: Iterable[Scan]) -> Generator[Part, None, None]:
        """Yields the parts of several videos as they come, and each video's in order."""
        remaining = iter(scans)
        while True:
            for assignment in self._crew.assignments:
                is_idle = not (assignment.preparing or assignment.calls)
                if is_idle and self._has_waiting_scan(remaining):
                    self._begin(assignment, self._waiting.popleft())

            if not self._crew.is_working and not self._has_waiting_scan(remaining):
                return
            if part := self._await_next():
                yield part

    def _has_waiting_scan(self, remaining: Iterator[Scan]) -> bool:
        """Takes the next scan, if none is waiting."""
        if not self._waiting and (scan := next(remaining, None)):
            self._waiting.append(_Attempt(scan))
        return bool(self._waiting)

    def _begin(self, assignment: Assignment[_Attempt], attempt: _Attempt) -> None:
        call = assignment.slot.actor.begin_scan.remote(attempt.scan)
        assignment.calls[call] = attempt

    def _await_next(self) -> Part | None:
        match self._crew.await_next():
            case Answer(assignment, attempt, Part() as part):
                if not part.is_last:
                    rest = attempt.scan.after(part.findings[-1].timestamp)
                    call = assignment.slot.actor.continue_scan.remote()
                    assignment.calls[call] = _Attempt(rest, attempt.crashes)
                return part
            case Crash([attempt]):
                return self._try_again(_Attempt(attempt.scan, attempt.crashes + 1))
        return None

    def _try_again(self, attempt: _Attempt) -> Part | None:
        """Returns a failure if the video has now crashed too many actors."""
        if attempt.crashes < MOST_CRASHES:
            self._waiting.append(attempt)
            return None
        failure = ReadFailure(f"it crashed {attempt.crashes} Ray workers", Cause.FAILED)
        return Part(attempt.scan.sample_id, [], is_last=True, failure=failure)


@contextmanager
def video_cluster_for(worker: VideoWorker) -> Iterator[VideoCluster]:
    """Yields the cluster that `AGV_RAY` names, to do this worker's task."""
    ray = join_cluster(settings().ray or "auto")
    with borrowed_slots(ray) as slots:
        yield VideoCluster(worker, ray, slots)
