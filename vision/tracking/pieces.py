"""Puts the pieces of tracks together, and leaves out the tracks that are not to be believed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from heapq import nlargest
from typing import NamedTuple

from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.tracking.joining import Join
from agenticvision.vision.tracking.steps import Step
from agenticvision.vision.tracking.voting import Ballot

_SHORTEST_TRACK = 0.15  # Seconds. Among quick key frames, anything shorter is a flicker.
_LEAST_SHARE_SURE = 0.3  # Of a track's detections.

# A track is faint if its best detections are not clear, and leave several times as much doubt as
# those of the clearest track of its class. A model that is never sure thus loses nothing.
_BEST_DETECTIONS = 3
_CLEAR = 0.95
_MOST_TIMES_THE_DOUBT = 10


@dataclass(slots=True)
class Piece:
    """A track, or a part of one. It lasts from its first sure detection to its last.

    Attributes:
        steps: How many there are of each kind in its stretch of footage.
        best: The highest confidences of its sure detections.
    """

    steps: Counter[Step]
    start: float
    end: float
    sure_count: int = 0
    best: list[float] = field(default_factory=list)
    ballot: Ballot = field(default_factory=Ballot)

    def add(self, time: float, found: FoundObject, is_sure: bool) -> None:
        self.ballot.add(found.label, found.confidence)
        if is_sure:
            self.end = time
            self.sure_count += 1
            self.best = nlargest(_BEST_DETECTIONS, [*self.best, found.confidence])

    def absorb(self, later: "Piece") -> None:
        self.end = later.end
        self.sure_count += later.sure_count
        self.best = nlargest(_BEST_DETECTIONS, self.best + later.best)
        self.ballot.merge(later.ballot)

    @property
    def had_many_chances(self) -> bool:
        """Among slow key frames, a car may well be seen only once, and badly."""
        return self.steps[Step.QUICK] > self.steps[Step.SLOW] + 1

    @property
    def is_flicker(self) -> bool:
        is_brief = self.end - self.start < _SHORTEST_TRACK
        is_mostly_weak = self.sure_count < _LEAST_SHARE_SURE * self.ballot.count
        return self.had_many_chances and (is_brief or is_mostly_weak)


class Place(NamedTuple):
    """The track that a piece is part of, and the times between which it is."""

    track: int
    start: float
    end: float


def joined(
    pieces: Mapping[int, Piece], joins: Iterable[Join]
) -> tuple[dict[int, Place], dict[int, Piece]]:
    """Returns the place of each piece, and each track by the number of its first piece.

    Args:
        pieces: In the order in which they begin. The first of each track absorbs the others.
    """
    earlier_of: dict[int, int] = {}
    continued = set()
    for _, earlier, later in sorted(joins):
        is_free = earlier not in continued and later not in earlier_of
        if is_free and pieces[earlier].end < pieces[later].start:
            earlier_of[later] = earlier
            continued.add(earlier)

    places: dict[int, Place] = {}
    tracks: dict[int, Piece] = {}
    for number, piece in pieces.items():
        track = places[earlier_of[number]].track if number in earlier_of else number
        places[number] = Place(track, piece.start, piece.end)
        if track == number:
            tracks[track] = piece
        else:
            tracks[track].absorb(piece)
    return places, tracks


def faint_among(tracks: Mapping[int, Piece]) -> set[int]:
    """Returns those that were never seen clearly, as reflections and parts of objects are not."""
    labels = {number: track.ballot.result().label for number, track in tracks.items()}
    least_doubt: dict[str, float] = defaultdict(lambda: 1.0)
    for number, track in tracks.items():
        least_doubt[labels[number]] = min(least_doubt[labels[number]], 1 - track.best[-1])

    return {
        number
        for number, track in tracks.items()
        if track.had_many_chances
        and track.best[-1] < min(_CLEAR, 1 - _MOST_TIMES_THE_DOUBT * least_doubt[labels[number]])
    }
