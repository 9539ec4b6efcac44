"""Steps that change one dataset take turns, whichever process or machine they run in."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import ConflictError
from agenticvision.core.identity import author
from agenticvision.engine.progress import report_status
from agenticvision.engine.reports import some_of
from agenticvision.storage.database import dataset_id, dataset_of, id_of_dataset, reload_if_stale
from agenticvision.storage.leases import Lease, holding, live_leases
from agenticvision.storage.projects import use_project_of
from agenticvision.storage.roles import migrate_roles

logger = logging.getLogger(__name__)

_CLEANUP = ObjectId(bytes(12))
_SECONDS_BETWEEN_TRIES = 0.3

_held: ContextVar[Mapping[ObjectId | str, Lease]] = ContextVar("held", default=MappingProxyType({}))


@contextmanager
def dataset_lock(samples: SampleCollection, label: str) -> Iterator[Lease]:
    """Waits until no other step is at work on the dataset, and keeps others out.

    A step may call other steps: it holds the lock for them too.
    """
    dataset = dataset_of(samples)
    if lease := _held.get().get(dataset_id(dataset)):
        yield lease
        return

    with _working(dataset_id(dataset), label) as lease:
        reload_if_stale(dataset)
        migrate_roles(dataset)  # The step that held the lock may have checked out an old version.
        yield lease


@contextmanager
def delaying_cleanup(label: str) -> Iterator[Lease]:
    """Keeps a clean-up away from work that needs no dataset to itself."""
    if held := list(_held.get().values()):
        yield held[-1]
        return

    with _working(ObjectId(), label) as lease:
        yield lease


@contextmanager
def name_lock(name: str, label: str) -> Iterator[fo.Dataset | None]:
    """Locks a dataset that need not exist yet, so that two steps never both create it.

    Yields:
        The dataset, locked and with its project in use; or None if the name is free to create.
    """
    # A dataset that exists may be so new that its maker has yet to put it into its project.
    if id_of_dataset(name) not in _held.get():
        with _working(f"name:{name}", label):
            if not fo.dataset_exists(name):
                yield None
                return

    # The name is let go first: a step that holds the dataset may be waiting for it.
    dataset = fo.load_dataset(name)
    with use_project_of(dataset), dataset_lock(dataset, label):
        yield dataset


@contextmanager
def cleanup_lock() -> Iterator[Lease]:
    """Refuses while a step is at work. A step that starts meanwhile waits."""
    with _holding(_CLEANUP, "Clean up") as lease:
        busy = [other.purpose for other in live_leases() if other != lease]
        if busy:
            raise ConflictError(f"Clean up when no step is at work; now there is: {some_of(busy)}.")
        yield lease


def require_held(lease: Lease) -> None:
    """Stops a step whose lock has gone to another, before it writes anything more."""
    if not lease.is_held():
        raise ConflictError(
            f"{lease.purpose}, was out of touch with the database for so long that it lost its "
            "lock, and has stopped. What it had finished is kept; run it again."
        )


@contextmanager
def _working(key: ObjectId | str, label: str) -> Iterator[Lease]:
    """Takes the lock first and looks for a clean-up second, as `cleanup_lock` does in reverse."""
    with _holding(key, label) as lease:
        while _CLEANUP not in _held.get() and (cleanups := live_leases(_CLEANUP)):
            _wait_for(cleanups[0])
        yield lease


@contextmanager
def _holding(key: ObjectId | str, label: str) -> Iterator[Lease]:
    announced: set[Lease] = set()

    def announce(other: Lease) -> None:
        if other not in announced:
            logger.warning("Waiting for another step on this dataset: %s.", other.purpose)
            announced.add(other)
        report_status(f"Waiting for {other.purpose}")

    with holding(key, f"{label}, by {author()}", announce) as lease:
        token = _held.set({**_held.get(), key: lease})
        try:
            yield lease
        finally:
            _held.reset(token)


def _wait_for(other: Lease) -> None:
    report_status(f"Waiting for {other.purpose}")
    time.sleep(_SECONDS_BETWEEN_TRIES)
