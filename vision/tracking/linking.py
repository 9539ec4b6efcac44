"""Turns the detections on key frames into tracks, and gives their boxes at any moment.

Hours of video pass through with flat memory: the detections wait in a temporary file, and only a
few numbers are kept for each track.
"""

import itertools
import math
import pickle
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from agenticvision.vision.boxes import Box
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.tracking.association import Associator
from agenticvision.vision.tracking.filling import box_between
from agenticvision.vision.tracking.joining import Join, Joiner, Seen
from agenticvision.vision.tracking.key_frames import KeyFrame
from agenticvision.vision.tracking.steps import Step, StepJudge
from agenticvision.vision.tracking.voting import Ballot, Vote

_SHORTEST_TRACK = 0.15  # Seconds. Among quick key frames, anything shorter is a flicker.
_LEAST_SHARE_SURE = 0.3  # Of a track's detections.
_FEWEST_TO_JOIN_SLOWLY = 3  # Detections. Only so many show that a piece has followed anything.


class TrackedBox(NamedTuple):
    """Where an object is at one moment.

    Attributes:
        track: Tells the object from the others of the same footage.
        vote: The class and confidence of its whole track.
        found: The detection, or None if the box was filled in.
    """

    track: int
    vote: Vote
    box: Box
    found: FoundObject | None


@dataclass(slots=True)
class _Piece:
    """A track, or a part of one. It lasts from its first sure detection to its last.

    Attributes:
        steps: How many there are of each kind in its stretch of footage.
    """

    steps: Counter[Step]
    start: float
    end: float
    sure_count: int = 0
    ballot: Ballot = field(default_factory=Ballot)

    def absorb(self, later: "_Piece") -> None:
        self.end = later.end
        self.sure_count += later.sure_count
        self.ballot.merge(later.ballot)

    @property
    def is_flicker(self) -> bool:
        """Among slow key frames, a car may well be seen only once."""
        if self.steps[Step.QUICK] <= self.steps[Step.SLOW] + 1:
            return False
        is_brief = self.end - self.start < _SHORTEST_TRACK
        return is_brief or self.sure_count < _LEAST_SHARE_SURE * self.ballot.count


class _Place(NamedTuple):
    """The track that a piece is part of, and the times between which it is."""

    track: int
    start: float
    end: float


class _Key(NamedTuple):
    time: float
    found: FoundObject


class Tracks:
    """The tracks of one video or sequence. `linked` makes them.

    Attributes:
        unlinked_frames: How many key frames were too far from both of their neighbours.
    """

    def __init__(self, spool: IO[bytes], linker: "_Linker") -> None:
        self.unlinked_frames = linker.unlinked_frames
        self._spool = spool
        self._places, pieces = _joined(linker.pieces, linker.joins)
        self._votes = {number: piece.ballot.result() for number, piece in pieces.items()}
        self._ends = {number: piece.end for number, piece in pieces.items()}

    def boxes_at(self, moments: Iterable[float]) -> Iterator[list[TrackedBox]]:
        """Yields the boxes for each of these times, which must not fall. One call at a time."""
        frames = self._key_frames()
        keys: dict[int, deque[_Key]] = {}
        read_until = -math.inf
        previous = None

        for moment in moments:
            while read_until < moment or self._awaits_keys(keys, moment):
                read_until, found = next(frames, (math.inf, []))
                for track, each in found:
                    keys.setdefault(track, deque()).append(_Key(read_until, each))

            keys = {track: queue for track, queue in keys.items() if moment <= self._ends[track]}
            begun = [track for track, queue in keys.items() if queue[0].time <= moment]
            yield [self._box_at(moment, track, keys[track], moment != previous) for track in begun]
            previous = moment

    def _awaits_keys(self, keys: dict[int, deque[_Key]], moment: float) -> bool:
        return any(queue[-1].time < moment <= self._ends[track] for track, queue in keys.items())

    def _box_at(self, moment: float, track: int, keys: deque[_Key], is_new: bool) -> TrackedBox:
        while len(keys) > 1 and keys[1].time <= moment:
            keys.popleft()

        time, found = keys[0]
        if time == moment:  # A picture that stands for several frames is a key frame only once.
            return TrackedBox(track, self._votes[track], found.box, found if is_new else None)

        share = (moment - time) / (keys[1].time - time)
        box = box_between(found.box, keys[1].found.box, share)
        return TrackedBox(track, self._votes[track], box, None)

    def _key_frames(self) -> Iterator[tuple[float, list[tuple[int, FoundObject]]]]:
        self._spool.seek(0)
        while entry := pickle.load(self._spool):
            time, numbers, objects = entry
            places = (self._places.get(number) for number in numbers)
            found = [
                (place.track, each)
                for place, each in zip(places, objects, strict=True)
                if place and place.start <= time <= place.end
            ]
            yield time, found


@contextmanager
def linked(key_frames: Iterable[KeyFrame], confidence: float) -> Iterator[Tracks]:
    """Links detections into tracks.

    Args:
        key_frames: In the order of their times, which must all differ.
        confidence: A detection below it is weak: it carries a track on, but makes none.
    """
    with TemporaryFile() as spool:
        linker = _Linker(confidence)
        for frame in key_frames:
            pickle.dump((frame.time, linker.add(frame), frame.sightings.objects), spool)
        pickle.dump(None, spool)

        linker.finish()
        yield Tracks(spool, linker)


class _Linker:
    """Sorts detections into pieces, and notes which of those might be joined."""

    def __init__(self, confidence: float) -> None:
        self.pieces: dict[int, _Piece] = {}
        self.joins: list[Join] = []
        self.unlinked_frames = 0
        self._confidence = confidence
        self._judge = StepJudge(confidence)
        self._numbers = itertools.count(1)
        self._previous: KeyFrame | None = None
        self._begin_stretch()

    def add(self, frame: KeyFrame) -> list[int]:
        """Returns the number of each sighting's piece."""
        step = Step.BREAK
        if self._previous:
            step = self._judge.step_between(self._previous, frame)
        self._previous = frame

        if step is Step.BREAK:
            self.finish()
            self._begin_stretch()
        else:
            self._camera += (*(frame.shift or (0, 0)), 0, 0)
        self._steps[step] += 1

        boxes = frame.sightings.box_array() - self._camera
        numbers = self._associator.numbers_on(frame, boxes, step)

        sure = []
        for row, (number, found) in enumerate(zip(numbers, frame.sightings.objects, strict=True)):
            self._count(number, found, frame.time)
            if found.confidence >= self._confidence:
                palette = frame.sightings.palettes[row]
                sure.append((number, Seen(frame.time, found.label, boxes[row], palette)))
        self._joiner.add(frame.time, sure, _FEWEST_TO_JOIN_SLOWLY if step is Step.SLOW else 1)
        return numbers

    def finish(self) -> None:
        """Ends the present stretch of footage."""
        self._joiner.finish()
        self.joins += self._joiner.joins
        self.unlinked_frames += self._steps.total() == 1

    def _begin_stretch(self) -> None:
        self._associator = Associator(self._confidence, self._numbers)
        self._joiner = Joiner()
        self._steps: Counter[Step] = Counter()
        self._camera = np.zeros(4)

    def _count(self, number: int, found: FoundObject, time: float) -> None:
        if found.confidence >= self._confidence:
            piece = self.pieces.setdefault(number, _Piece(self._steps, time, time))
            piece.end = time
            piece.sure_count += 1
        if number in self.pieces:
            self.pieces[number].ballot.add(found.label, found.confidence)


def _joined(
    pieces: dict[int, _Piece], joins: Iterable[Join]
) -> tuple[dict[int, _Place], dict[int, _Piece]]:
    """Returns the place of each piece that is kept, and each track by its first piece's number."""
    earlier_of: dict[int, int] = {}
    continued = set()
    for _, earlier, later in sorted(joins):
        is_free = earlier not in continued and later not in earlier_of
        if is_free and pieces[earlier].end < pieces[later].start:
            earlier_of[later] = earlier
            continued.add(earlier)

    places: dict[int, _Place] = {}
    tracks: dict[int, _Piece] = {}
    for number, piece in pieces.items():  # They come in the order in which they begin.
        track = places[earlier_of[number]].track if number in earlier_of else number
        places[number] = _Place(track, piece.start, piece.end)
        if track == number:
            tracks[track] = piece
        else:
            tracks[track].absorb(piece)

    tracks = {number: track for number, track in tracks.items() if not track.is_flicker}
    return {number: place for number, place in places.items() if place.track in tracks}, tracks
