"""What steps return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import Cause, SampleError

_SKIPS_SHOWN = 10


def some_of(names: Iterable[str], most: int = 8) -> str:
    """Lists the first few names, and counts the rest."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def counted(count: int, noun: str) -> str:
    """Writes a count with its noun, such as "1 box" or "1,200 boxes"."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith(("s", "x", "ch")) else "s"
    return f"{count:,} {noun}{ending}"


def length_in_words(seconds: float) -> str:
    """Writes the length of some video, such as "4.5 s", "10 min 3 s" or "26 h 40 min"."""
    if seconds < 59.5:
        return f"{seconds:.2g} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s".removesuffix(" 0 s")
    return f"{minutes // 60:,} h {minutes % 60} min".removesuffix(" 0 min")


class _PathAndReason(NamedTuple):
    path: str
    reason: str


class Skipped(_PathAndReason):
    """A file that a step could not use, wholly or in part. It unpacks as a path and a reason.

    Attributes:
        path: The file, or the address of a source.
        reason: Why, in words.
        cause: Why, for programs.
        sample_id: The sample that names the file; None if it is not in the dataset.
    """

    cause: Cause
    sample_id: str | None

    def __new__(
        cls,
        path: str | Path,
        reason: str,
        cause: Cause = Cause.UNUSABLE,
        sample_id: ObjectId | str | None = None,
    ) -> Self:
        skipped = super().__new__(cls, str(path), reason)
        skipped.cause = cause
        skipped.sample_id = None if sample_id is None else str(sample_id)
        return skipped

    @classmethod
    def of(cls, path: str | Path, error: SampleError, sample_id: ObjectId | None = None) -> Self:
        return cls(path, str(error), error.cause, sample_id)

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | {"cause": self.cause.value, "sample_id": self.sample_id}


@dataclass
class WriteResult:
    """What became of the samples of one write.

    Attributes:
        changed: The ids of those that were changed, added or removed.
        unchanged: How many needed no change.
        skipped: Those that were left as they were, and why.
    """

    changed: list[ObjectId] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)


@dataclass
class Report:
    """What a step did. Most steps return a kind of report that says more.

    Attributes:
        dataset: The dataset that the step worked on, or made.
        processed: How many samples were worked on.
        unchanged: How many were already up to date.
        skipped: The files that could not be used, wholly or in part.
        saved_version: The version that holds the dataset as it was before. None if the step
            changed nothing, or the dataset was empty.
    """

    dataset: fo.Dataset = field(repr=False)
    processed: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    saved_version: int | None = None

    def count(self, result: WriteResult) -> None:
        """Adds the samples of a write to the counts."""
        self.processed += len(result.changed)
        self.unchanged += result.unchanged
        self.skipped += result.skipped

    def summary(self) -> list[str]:
        counts = f"{self.processed} processed, {self.unchanged} already up to date"
        lines = [f"{self.dataset.name}: {counts}, {len(self.skipped)} skipped."]
        if self.saved_version:
            lines.append(f"The earlier state is version {self.saved_version}.")
        return lines

    def led_by(self, headline: str, *details: str) -> list[str]:
        """Returns a summary that says what came of the step first, and gives the counts last."""
        counts, *version = Report.summary(self)
        name = f"{self.dataset.name}: "
        return [f"{name}{headline}", *details, counts.removeprefix(name), *version]

    @property
    def passed(self) -> bool:
        """False if the work failed on every sample that had any. The command then exits with 2."""
        has_failures = any(skipped.cause is Cause.FAILED for skipped in self.skipped)
        return self.processed > 0 or not has_failures

    def to_show(self) -> fo.DatasetView | None:
        """Returns the view that the App's grid should turn to, if any."""
        return None

    def __str__(self) -> str:
        lines = self.summary()
        lines += [f"Skipped {path}: {reason}." for path, reason in self.skipped[:_SKIPS_SHOWN]]
        unlisted = len(self.skipped) - _SKIPS_SHOWN
        if unlisted > 0:
            lines.append(f"{unlisted:,} more were skipped.")
        return "\n".join(lines)
