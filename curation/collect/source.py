"""What every outside source gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agenticvision.core.errors import UnavailableError

UNKNOWN_LICENCE = "unknown"


class SourceError(UnavailableError):
    """One source cannot be used. `collect` says so, and goes on with the others."""


@dataclass(frozen=True)
class Candidate:
    """A dataset that a source offers.

    Attributes:
        address: Names it as a source for `collect`, such as "hf:owner/name".
        title: Its name for people.
        url: Its page.
        licence: The licence that the source states, or "unknown".
        size_bytes: The size of its download, if the source states it.

    Example:
        best = agv.find_datasets("hazy traffic").candidates[0]
        agv.collect("hazy traffic", "roads", sources=[best.address])
    """

    address: str
    title: str
    url: str
    licence: str
    size_bytes: int | None

    def __str__(self) -> str:
        size = "unknown size" if self.size_bytes is None else f"{self.size_bytes / 1e6:,.1f} MB"
        return f"{self.address}: {size}, licence {self.licence}"


class Source(Protocol):
    """A hub, a bucket or a site. Its methods raise `SourceError` if it cannot be used."""

    def search(self, query: str) -> Iterator[Candidate]:
        """Yields the likeliest first. A source that was made for one address yields only that."""

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> None:
        """Downloads into `folder`, and goes on where an earlier call stopped."""
