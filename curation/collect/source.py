"""What every outside source gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from agenticvision.core.errors import UnavailableError
from agenticvision.engine.reports import Skipped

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


class Fetched(NamedTuple):
    """What became of a download.

    Attributes:
        has_more: Whether a greater count would bring further files.
        problems: The files that could not be had.
    """

    has_more: bool = False
    problems: Sequence[Skipped] = ()


class Source(Protocol):
    """A hub, a bucket or a site. Its methods raise `SourceError` if it cannot be used."""

    def search(self, query: str) -> Iterator[Candidate | Skipped]:
        """Yields the likeliest first, and the reason for each that is passed over.

        A source that was made for one address yields only that.
        """

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> Fetched:
        """Downloads about `count` images into `folder`, going on where an earlier call stopped."""
