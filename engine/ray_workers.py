"""Sends the runner's batches to a Ray cluster. Only this process reads and writes the database."""

import os
import socket
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from agenticvision import __version__
from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.core.libraries import import_extra
from agenticvision.core.settings import settings
from agenticvision.engine.worker import SampleResult, Worker
from agenticvision.storage.database import Document
from agenticvision.storage.projects import Project, current_project, use_project
from agenticvision.storage.sample_state import SampleState
from agenticvision.storage.vectors import Extract, VectorStore

_SECONDS_A_BATCH = 1.0
_LARGEST_BATCH = 32  # Slow samples may follow quick ones, and would keep one actor busy for long.
_IN_FLIGHT = 2  # For each actor, so that it has the next batch at hand.
_MOST_CRASHES = 3
_NO_WORKER_FOR, _KEPT_FOR = 300, 60  # Seconds.


class _Actor:
    """It outlives a run, so that its models are loaded once."""

    def prepare(
        self, worker: Worker, project: Project, environment: dict[str, str], version: str
    ) -> None:
        if version != __version__:
            raise AgenticVisionError(f"A Ray node has AgenticVision {__version__}, not {version}.")
        if not project.manifest_path.exists():
            raise AgenticVisionError(f"A Ray node cannot see {project.folder}; share AGV_HOME.")
        for name in [each for each in os.environ if each.startswith("AGV_")]:
            del os.environ[name]
        os.environ.update(environment)
        self.worker, self.project = worker, project
        with use_project(project):
            worker.load()

    def run(
        self, samples: list[Document], known: list[Extract]
    ) -> tuple[list[SampleResult], list[Extract], float]:
        began, stores = time.monotonic(), _stores_of(self.worker)
        for store, vectors in zip(stores, known, strict=True):
            store.merge(vectors, replacing=True)
        with use_project(self.project):
            results = [each for batch in self.worker.run(samples, threads=False) for each in batch]
        return results, [store.extract() for store in stores], time.monotonic() - began


@dataclass(eq=False)
class _Slot:
    """A place for an actor. One that dies is replaced, and takes work again once it is prepared."""

    options: dict[str, Any]
    actor: Any = None
    preparing: Any = None
    batches: dict[Any, "_Batch"] = field(default_factory=dict)


@dataclass
class _Batch:
    samples: list[Document]
    crashes: int = 0


class Cluster:
    """Stands in for a `Worker`."""

    def __init__(self, worker: Worker, ray: Any, slots: list[_Slot]) -> None:
        self._worker, self._ray, self._slots, self._stores = worker, ray, slots, _stores_of(worker)
        self._size, self._again = worker.batch_size, deque[_Batch]()
        self._deaths = 0

    def load(self) -> None:
        """Returns once one actor has its models, so that a bad parameter stops the run early."""
        for slot in self._slots:
            self._prepare(slot)
        while all(slot.preparing for slot in self._slots):
            list(self._collect())

    def run(self, samples: Iterable[Document]) -> Iterator[list[SampleResult]]:
        remaining = iter(samples)
        while True:
            for slot in (each for each in self._slots if not each.preparing):
                while len(slot.batches) < _IN_FLIGHT and (batch := self._next(remaining)):
                    hashes = [
                        file.hash for each in batch.samples if (file := SampleState.of(each).file)
                    ]
                    known = [store.extract(hashes) for store in self._stores]
                    slot.batches[slot.actor.run.remote(batch.samples, known)] = batch
            if not any(slot.batches for slot in self._slots):
                if not (batch := self._next(remaining)):
                    return
                self._again.appendleft(batch)
            yield from self._collect()

    def _next(self, remaining: Iterator[Document]) -> _Batch | None:
        if self._again:
            return self._again.popleft()
        return _Batch(some) if (some := list(islice(remaining, self._size))) else None

    def _prepare(self, slot: _Slot) -> None:
        slot.actor = slot.actor or self._ray.remote(_Actor).options(**slot.options).remote()
        ours = {
            k: v
            for k, v in os.environ.items()
            if k.startswith("AGV_") and k not in ("AGV_RAY", "AGV_CACHE")
        }
        ours |= {"AGV_HOME": str(settings().home)}
        slot.preparing = slot.actor.prepare.remote(
            self._worker, current_project(), ours, __version__
        )

    def _collect(self) -> Iterator[list[SampleResult]]:
        """Waits for the next thing that an actor finishes."""
        owners = {ref: s for s in self._slots for ref in (s.preparing, *s.batches) if ref}
        is_working = any(slot.batches for slot in self._slots)
        done, _ = self._ray.wait(list(owners), timeout=None if is_working else _NO_WORKER_FOR)
        if not done:
            raise AgenticVisionError(
                "No Ray worker has become free; is the cluster taken, or gone?"
            )
        slot = owners[ref := done[0]]
        try:
            answer = self._ray.get(ref)
        except (
            self._ray.exceptions.RayActorError,
            self._ray.exceptions.OutOfMemoryError,
            self._ray.exceptions.ObjectLostError,
        ):
            yield from self._replace(slot)
            return
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from None
        if ref == slot.preparing:
            slot.preparing = None
            return
        results, vectors, seconds = answer
        del slot.batches[ref]
        for store, made in zip(self._stores, vectors, strict=True):
            store.merge(made)
        fitting = round(_SECONDS_A_BATCH * len(results) / seconds / self._worker.batch_size)
        self._size, self._deaths = min(max(fitting, 1) * self._worker.batch_size, _LARGEST_BATCH), 0
        yield results

    def _replace(self, slot: _Slot) -> Iterator[list[SampleResult]]:
        """Its batches go to others, a sample at a time: one of them may be what kills workers."""
        self._deaths += bool(slot.preparing)
        if self._deaths > _MOST_CRASHES * len(self._slots):
            raise AgenticVisionError("Ray's workers die as they start; see Ray's logs.")
        for place, batch in enumerate(slot.batches.values()):
            crashes = batch.crashes + (place == 0)  # The others had not begun.
            if crashes < _MOST_CRASHES:
                self._again += (_Batch([each], crashes) for each in batch.samples)
            else:
                reason = f"it crashed {crashes} Ray workers"
                yield [SampleResult.failure(sample, reason) for sample in batch.samples]
        self._ray.kill(slot.actor)
        slot.actor, slot.batches = None, {}
        self._prepare(slot)


def _stores_of(worker: Worker) -> list[VectorStore]:
    stores = (getattr(task, "store", None) for task in worker.tasks)
    return list(dict.fromkeys(each for each in stores if each is not None))


def _wanted_actors(ray: Any) -> list[dict[str, Any]]:
    """One for each GPU of a node, or else for each of its cores."""
    wanted: list[dict[str, Any]] = []
    for node in (each["Resources"] for each in ray.nodes() if each["Alive"]):
        cores, gpus = int(node.get("CPU", 0)), int(node.get("GPU", 0))
        wanted += (
            [{"num_gpus": 1, "num_cpus": cores // gpus}] * gpus
            if gpus
            else [{"num_cpus": 1}] * cores
        )
    if not wanted:
        raise AgenticVisionError("The Ray cluster has no cores to work with.")
    return wanted


class _Pool:
    """Keeps actors between a process's runs, and gives the cluster back when none follows."""

    def __init__(self) -> None:
        self._lock, self._slots = threading.Lock(), list[_Slot]()
        self._timer: threading.Timer | None = None

    @contextmanager
    def borrowed(self, ray: Any) -> Iterator[list[_Slot]]:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if (wanted := _wanted_actors(ray)) != [each.options for each in self._slots]:
                self._slots = list(map(_Slot, wanted))
            try:
                yield self._slots
            finally:
                self._slots = [_Slot(each.options, each.actor) for each in self._slots]
                self._timer = threading.Timer(_KEPT_FOR, self._slots.clear)
                self._timer.daemon = True
                self._timer.start()


_pool = _Pool()


@contextmanager
def cluster_for(worker: Worker) -> Iterator[Cluster]:
    with _pool.borrowed(ray := _joined(settings().ray or "auto")) as slots:
        yield Cluster(worker, ray, slots)


def _joined(address: str) -> Any:
    try:
        if (head := urlsplit(f"//{address.removeprefix('ray://')}")).port:
            # Ray itself would try a wrong address for ten minutes.
            socket.create_connection((head.hostname, head.port), timeout=10).close()
        if not (ray := import_extra("ray", "ray")).is_initialized():
            ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (OSError, ValueError, RuntimeError) as error:
        raise AgenticVisionError(
            f"Cannot join Ray at {address} ({first_line(error)}); check AGV_RAY."
        ) from error
    return ray
