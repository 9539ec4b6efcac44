"""Locks in the database, which lapse when their holder dies.

All times are the server's, so the clocks of the machines that share it need not agree.
"""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import psutil
from bson import ObjectId
from pymongo.errors import AutoReconnect, DuplicateKeyError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from agenticvision.core.formats import FORMAT
from agenticvision.storage.database import Document, collection
from agenticvision.storage.heartbeat import heartbeat

LOCKS = "agv.locks"
SECONDS_TO_LAPSE = 90.0

_SECONDS_BETWEEN_RENEWALS = 10.0
_SECONDS_BETWEEN_TRIES = 0.3

_retried = retry(
    retry=retry_if_exception_type(AutoReconnect),
    stop=stop_after_attempt(3),
    wait=wait_exponential(0.2),
    reraise=True,
)


@dataclass(frozen=True)
class Lease:
    """One holder's claim to a lock.

    Attributes:
        key: Names the lock.
        purpose: What those who wait for it are told.
        turn: Tells this claim from every other.
    """

    key: ObjectId | str
    purpose: str
    turn: ObjectId = field(default_factory=ObjectId)

    @_retried
    def acquire(self) -> bool:
        """Takes the lock, unless a live process holds it."""
        for stored in _read({"_id": self.key}):
            if _is_abandoned(stored):
                # With `seen`, so that a holder who has just renewed it keeps it.
                collection(LOCKS).delete_one({name: stored[name] for name in ("turn", "seen")})

        holder = {"what": self.purpose, "host": socket.gethostname(), "pid": os.getpid()}
        update = {"$set": {"format": FORMAT, **holder}, "$currentDate": {"seen": True}}
        try:
            collection(LOCKS).update_one(self._query, update, upsert=True)
        except DuplicateKeyError:
            return False
        return True

    def renew(self) -> None:
        collection(LOCKS).update_one(self._query, {"$currentDate": {"seen": True}})

    @_retried
    def is_held(self) -> bool:
        """False once another process has taken it for abandoned."""
        return collection(LOCKS).find_one(self._query, ["_id"]) is not None

    @_retried
    def release(self) -> None:
        collection(LOCKS).delete_one(self._query)

    @property
    def _query(self) -> Document:
        return {"_id": self.key, "turn": self.turn}


@contextmanager
def holding(
    key: ObjectId | str, purpose: str, on_wait: Callable[[Lease], object] | None = None
) -> Iterator[Lease]:
    """Waits for a lock and holds it. While it waits, `on_wait` is told again and again for whom."""
    lease = Lease(key, purpose)
    while not lease.acquire():
        for other in live_leases(key):
            if on_wait:
                on_wait(other)
            time.sleep(_SECONDS_BETWEEN_TRIES)

    try:
        with heartbeat(lease.renew, _SECONDS_BETWEEN_RENEWALS):
            yield lease
    finally:
        lease.release()


def live_leases(key: ObjectId | str | None = None) -> list[Lease]:
    """Returns the leases whose holders are still at work: all, or that of the lock `key`."""
    found = _read({} if key is None else {"_id": key})
    return [
        Lease(stored["_id"], stored["what"], stored["turn"])
        for stored in found
        if not _is_abandoned(stored)
    ]


def _read(query: Document) -> list[Document]:
    age = {"$set": {"silent_ms": {"$subtract": ["$$NOW", "$seen"]}}}
    return list(collection(LOCKS).aggregate([{"$match": query}, age]))


def _is_abandoned(stored: Document) -> bool:
    if stored["host"] == socket.gethostname() and not _is_running(stored["pid"]):
        return True
    return bool(stored["silent_ms"] > 1000 * SECONDS_TO_LAPSE)


def _is_running(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
