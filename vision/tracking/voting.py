"""Gives a track one class and one confidence, from those of its detections."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Vote(NamedTuple):
    """The class of a track, and how sure the model is of it."""

    label: str
    confidence: float


class Ballot:
    """Counts a track's detections one by one, and keeps none of them."""

    def __init__(self) -> None:
        self.count = 0
        self._totals: dict[str, float] = defaultdict(float)

    def add(self, label: str, confidence: float) -> None:
        self.count += 1
        self._totals[label] += confidence

    def merge(self, other: "Ballot") -> None:
        """Adds the detections of another part of the same track."""
        self.count += other.count
        for label, total in other._totals.items():
            self._totals[label] += total

    def result(self) -> Vote:
        """The class with the most confidence in all wins. Votes for others count against it."""
        label = max(sorted(self._totals), key=self._totals.__getitem__)
        return Vote(label, self._totals[label] / self.count)


def vote(detections: Iterable[tuple[str, float]]) -> Vote:
    """Returns the vote of one or more pairs of a class and a confidence."""
    ballot = Ballot()
    for label, confidence in detections:
        ballot.add(label, confidence)
    return ballot.result()
