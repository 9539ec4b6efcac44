"""What steps return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import fiftyone as fo

_SKIPS_SHOWN = 10


def some_of(names: Iterable[str], most: int = 8) -> str:
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def counted(count: int, noun: str) -> str:
    return (
        f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith(('s', 'x', 'ch')) else 's'}"
    )


class Skipped(NamedTuple):
    path: str
    reason: str


@dataclass
class Report:
    """
    Attributes:
        processed: How many samples were worked on.
        unchanged: How many were already up to date.
        skipped: The files that could not be used, wholly or in part.
        saved_version: The version that holds the values which this run replaced, if it did.
    """

    dataset: fo.Dataset = field(repr=False)
    processed: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    saved_version: int | None = None

    def summary(self) -> list[str]:
        counts = f"{self.processed} processed, {self.unchanged} already up to date"
        lines = [f"{self.dataset.name}: {counts}, {len(self.skipped)} skipped."]
        if self.saved_version:
            lines.append(f"The earlier values are in version {self.saved_version}.")
        return lines

    @property
    def passed(self) -> bool:
        """False makes the command exit with 2."""
        return True

    def to_show(self) -> fo.DatasetView | None:
        """What the App's grid should turn to, if to anything."""
        return None

    def __str__(self) -> str:
        lines = [f"Skipped {path}: {reason}." for path, reason in self.skipped[:_SKIPS_SHOWN]]
        if more := self.skipped[_SKIPS_SHOWN:]:
            lines.append(f"{len(more)} more are listed in the report's `skipped`.")
        return "\n".join(self.summary() + lines)
