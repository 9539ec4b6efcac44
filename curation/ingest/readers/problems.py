"""Reports the lines and records of a file that cannot be read, up to a limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from agenticvision.core.problems import problem_in
from agenticvision.engine.reports import Skipped

_MOST_LISTED = 20


class Reporter(Protocol):
    """Whatever keeps a list of what was skipped, such as a delivery."""

    skipped: list[Skipped]


class Problems:
    """Lists the first bad records of one file, and counts the others."""

    def __init__(self, reporter: Reporter, path: Path) -> None:
        self._skipped = reporter.skipped
        self._path = path
        self._place_of_the_rest = 0
        self.count = 0

    @contextmanager
    def reading(self, record: str) -> Iterator[None]:
        """Reports a `ValueError` under the record's name, such as "object 3", and goes on."""
        try:
            yield
        except ValueError as error:
            self.report(f"{record}: {problem_in(error)}")

    def report(self, problem: str) -> None:
        self.count += 1
        unlisted = self.count - _MOST_LISTED
        if unlisted <= 1:
            self._place_of_the_rest = len(self._skipped)
            self._skipped.append(Skipped(self._path, problem))
        else:
            reason = f"{unlisted:,} more of its records cannot be read"
            self._skipped[self._place_of_the_rest] = Skipped(self._path, reason)
