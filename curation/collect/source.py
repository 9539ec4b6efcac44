"""What every outside source gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

UNKNOWN_LICENCE = "unknown"


@dataclass(frozen=True)
class Candidate:
    """`address` can be given to `collect` as a source. `size_bytes` is None if it is not known."""

    address: str
    title: str
    url: str
    licence: str
    size_bytes: int | None

    def __str__(self) -> str:
        size = "unknown size" if self.size_bytes is None else f"{self.size_bytes / 1e6:,.1f} MB"
        return f"{self.address}: {size}, licence {self.licence}"


class Source(Protocol):
    def search(self, query: str) -> Iterator[Candidate]:
        """The likeliest first. A source that was made for one address gives only that."""

    def fetch(self, candidate: Candidate, folder: Path, query: str, count: int) -> None:
        """Goes on where an earlier call stopped."""
