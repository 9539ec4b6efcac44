"""Takes videos through a task's `scan`. It needs their files, but no database."""

import logging
import math
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace

from bson import ObjectId

from agenticvision.core.devices import device_turn
from agenticvision.core.errors import Cause, SampleError, UnreadableVideoError, first_line
from agenticvision.engine.video_task import Stretch, VideoTask
from agenticvision.engine.worker import raise_if_set_up_is_at_fault
from agenticvision.storage.findings import Finding
from agenticvision.vision.read_failures import ReadFailure

logger = logging.getLogger(__name__)

_SECONDS_A_PART = 1.0  # The most finished work that a kill can cost.


@dataclass(frozen=True)
class Scan:
    """The stretches of one video that are to be gone through, in time order."""

    sample_id: ObjectId
    stretches: list[Stretch]

    def after(self, timestamp: float) -> "Scan":
        """Returns what is left once the frame at `timestamp` is done."""
        remaining = [
            replace(stretch, after=timestamp)
            for stretch in self.stretches
            if stretch.end > timestamp
        ]
        return Scan(self.sample_id, remaining)


@dataclass(frozen=True)
class Part:
    """The next findings of a scan. Only the last part may have none.

    Attributes:
        failure: Why the scan has ended early, if it has.
        is_cut_off: Whether that is because the file holds no more frames that can be decoded.
    """

    sample_id: ObjectId
    findings: list[Finding]
    is_last: bool = False
    failure: ReadFailure | None = None
    is_cut_off: bool = False


class VideoWorker:
    """Scans one video after another."""

    def __init__(self, task: VideoTask) -> None:
        self.tasks = [task]
        self._task = task

    def load(self) -> None:
        with device_turn():
            self._task.load()

    def run(self, scans: Iterable[Scan]) -> Generator[Part, None, None]:
        for scan in scans:
            yield from self._parts_of(scan)

    def _parts_of(self, scan: Scan) -> Iterator[Part]:
        findings: list[Finding] = []
        sent_at = time.monotonic()
        try:
            for finding in self._findings_of(scan):
                findings.append(finding)
                if time.monotonic() - sent_at > _SECONDS_A_PART:
                    yield Part(scan.sample_id, findings)
                    findings = []
                    sent_at = time.monotonic()
        except Exception as error:
            failure = failure_of(self._task, error)
            yield Part(scan.sample_id, findings, True, failure, _is_cut_off(error))
        else:
            yield Part(scan.sample_id, findings, is_last=True)

    def _findings_of(self, scan: Scan) -> Iterator[Finding]:
        latest = -math.inf
        for stretch in scan.stretches:
            for finding in self._task.scan(stretch):
                if finding.timestamp <= latest:
                    raise ValueError(f"a finding at {finding.timestamp} s follows {latest} s")
                latest = finding.timestamp
                yield finding


def failure_of(task: VideoTask, error: Exception) -> ReadFailure:
    """Returns why one video is skipped, or raises `error` again if all would meet it."""
    raise_if_set_up_is_at_fault(error)
    if isinstance(error, SampleError):
        return ReadFailure(str(error), error.cause)

    logger.debug("%s failed", task.key, exc_info=error)
    return ReadFailure(f"{task.key} failed ({first_line(error)})", Cause.FAILED)


def _is_cut_off(error: Exception) -> bool:
    """With a failing disk or too little memory, the rest of a sound video is only out of reach."""
    lasting_causes = (Cause.DAMAGED, Cause.UNUSABLE)
    return isinstance(error, UnreadableVideoError) and error.cause in lasting_causes
