"""Joins a Ray cluster, and keeps this process's actors between its runs."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from agenticvision.core.errors import UnavailableError, first_line
from agenticvision.core.libraries import import_extra

_SECONDS_KEPT = 60
_SECONDS_TO_CONNECT = 10


@dataclass
class Slot:
    """A place for one actor.

    Attributes:
        resources: What the actor reserves, as Ray's options.
        actor: Its handle, once it has been started. Ray ends an actor whose handle is dropped.
    """

    resources: dict[str, int]
    actor: Any = None


class _Pool:
    """Lends its slots to one run at a time, and gives the cluster back when no run follows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: list[Slot] = []
        self._release: threading.Timer | None = None

    @contextmanager
    def borrowed(self, ray: Any) -> Iterator[list[Slot]]:
        with self._lock:
            if self._release:
                self._release.cancel()

            resources = _resources_of_actors(ray)
            if resources != [slot.resources for slot in self._slots]:
                self._slots = list(map(Slot, resources))
            try:
                yield self._slots
            finally:
                self._release_later()

    def _release_later(self) -> None:
        # In new slots, since a traceback may keep the finished run's alive.
        self._slots = [Slot(slot.resources, slot.actor) for slot in self._slots]
        self._release = threading.Timer(_SECONDS_KEPT, self._slots.clear)
        self._release.daemon = True
        self._release.start()


borrowed_slots = _Pool().borrowed


def join_cluster(address: str) -> Any:
    """Returns the `ray` module, connected."""
    try:
        head = urlsplit(f"//{address.removeprefix('ray://')}")
        if head.port:
            # Ray itself would try a wrong address for ten minutes.
            socket.create_connection((head.hostname, head.port), _SECONDS_TO_CONNECT).close()

        ray = import_extra("ray", "ray")
        if not ray.is_initialized():
            ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (OSError, ValueError, RuntimeError) as error:
        raise UnavailableError(
            f"Cannot join Ray at {address} ({first_line(error)}); check AGV_RAY."
        ) from error
    return ray


def _resources_of_actors(ray: Any) -> list[dict[str, int]]:
    """Plans one actor for each GPU of a node, or else for each of its cores."""
    resources = []
    for node in ray.nodes():
        if not node["Alive"]:
            continue
        cores = int(node["Resources"].get("CPU", 0))
        gpus = int(node["Resources"].get("GPU", 0))
        if gpus:
            resources += [{"num_gpus": 1, "num_cpus": cores // gpus}] * gpus
        else:
            resources += [{"num_cpus": 1}] * cores

    if not resources:
        raise UnavailableError("The Ray cluster has no cores to work with.")
    return resources
