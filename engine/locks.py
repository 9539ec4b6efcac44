"""Steps that change one dataset take turns, whichever process or machine they run in."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta

import psutil
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pymongo.errors import DuplicateKeyError

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.formats import FORMAT
from agenticvision.core.identity import author
from agenticvision.engine import progress
from agenticvision.engine.reports import some_of
from agenticvision.storage.database import (
    Document,
    collection,
    dataset_id,
    dataset_of,
    reload_if_stale,
)

logger = logging.getLogger(__name__)

_LOCKS = "agv.locks"
_CLEANING = ObjectId(bytes(12))  # The other locks have a dataset's id, or a new one.
_LEASE = timedelta(seconds=90)
_RENEWAL, _PATIENCE = 15, 0.3  # Seconds.
_held: ContextVar[frozenset[ObjectId]] = ContextVar("held", default=frozenset())


@contextmanager
def dataset_lock(samples: SampleCollection | None, label: str) -> Iterator[None]:
    """A step may call others: it has the turn for them too.

    Without `samples` it waits for no other step, and only keeps a clean-up away.
    """
    key = ObjectId() if samples is None else dataset_id(dataset_of(samples))
    if key in _held.get() or (samples is None and _held.get()):
        yield
        return
    with _holding(key, label):
        while (other := collection(_LOCKS).find_one(_CLEANING)) and not _is_abandoned(other):
            progress.report_status(f"Waiting for {other['what']}")
            time.sleep(_PATIENCE)
        if samples is not None:
            reload_if_stale(dataset_of(samples))
        yield


@contextmanager
def cleanup_lock() -> Iterator[None]:
    """Refuses while a step is at work. One that starts meanwhile waits."""
    with _holding(_CLEANING, "Clean up"):
        others = collection(_LOCKS).find({"_id": {"$ne": _CLEANING}})
        if busy := [lock["what"] for lock in others if not _is_abandoned(lock)]:
            raise AgenticVisionError(
                f"Clean up when no step is at work; now there is: {some_of(busy)}."
            )
        yield


@contextmanager
def _holding(key: ObjectId, label: str) -> Iterator[None]:
    ours, over = {"_id": key, "turn": ObjectId()}, threading.Event()
    _wait_for(ours, label)
    token = _held.set(_held.get() | {key})
    threading.Thread(target=_renew, args=(ours, over), daemon=True).start()
    try:
        yield
    finally:
        over.set()
        _held.reset(token)
        collection(_LOCKS).delete_one(ours)


def _wait_for(ours: Document, label: str) -> None:
    holder = {"what": f"{label}, by {author()}", "host": socket.gethostname(), "pid": os.getpid()}
    announced = None
    while True:
        try:
            collection(_LOCKS).insert_one(
                {"format": FORMAT, "seen": datetime.now(UTC)} | holder | ours
            )
            return
        except DuplicateKeyError:
            other = collection(_LOCKS).find_one(ours["_id"])
        if other and _is_abandoned(other):
            collection(_LOCKS).delete_one(other)
        elif other:
            if announced != other["turn"]:
                logger.warning("Waiting for another step on this dataset: %s.", other["what"])
            announced = other["turn"]
            progress.report_status(f"Waiting for {other['what']}")
            time.sleep(_PATIENCE)


def _renew(ours: Document, over: threading.Event) -> None:
    while not over.wait(_RENEWAL):
        collection(_LOCKS).update_one(ours, {"$set": {"seen": datetime.now(UTC)}})


def _is_abandoned(lock: Document) -> bool:
    if lock["host"] == socket.gethostname() and not psutil.pid_exists(lock["pid"]):
        return True
    return bool(datetime.now(UTC) - lock["seen"].replace(tzinfo=UTC) > _LEASE)
