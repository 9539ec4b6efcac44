"""What every training has: a folder in which it finds its place again, and a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agenticvision.core.errors import ConflictError
from agenticvision.storage.models import Kind


@dataclass(frozen=True)
class TrainedNetwork:
    """What a finished run leaves.

    Attributes:
        folder: Holds the weights and their ONNX exports.
        scores: mAP and mAP50 on each held-out split.
        tuned: The settings that the run chose for itself.
        trials: What each trial of a search tried, and its validation mAP.
        notes: What the user should know, such as that time ran short.
        unused_hashes: Those of the unlabelled images that it had no time for.
    """

    folder: Path
    kind: Kind
    classes: list[str]
    scores: dict[str, float]
    tuned: dict[str, Any]
    trials: list[dict[str, float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unused_hashes: set[str] = field(default_factory=set)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes a run's folder, and keeps other processes out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise ConflictError("The same training is going on in another process.") from None
    with held:
        yield
