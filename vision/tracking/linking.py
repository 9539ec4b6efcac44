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
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from agenticvision.vision.boxes import Box
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.tracking.association import Associator
from agenticvision.vision.tracking.filling import box_between
from agenticvision.vision.tracking.joining import Join, Joiner, Seen
from agenticvision.vision.tracking.key_frames import KeyFrame
from agenticvision.vision.tracking.pieces import Piece, faint_among, joined
from agenticvision.vision.tracking.steps import Step, StepJudge
from agenticvision.vision.tracking.voting import Vote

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


class _Key(NamedTuple):
    time: float
    found: FoundObject


class Tracks:
    """The tracks of one video or sequence. `linked` makes them.

    Attributes:
        unlinked_frames: How many key frames were too far from both of their neighbours.
        faint: How many tracks were left out, since they were never seen clearly.
    """

    def __init__(self, spool: IO[bytes], linker: "_Linker", keeps_faint: bool) -> None:
        self.unlinked_frames = linker.unlinked_frames
        self._spool = spool

        places, pieces = joined(linker.pieces, linker.joins)
        pieces = {number: piece for number, piece in pieces.items() if not piece.is_flicker}
        faint = set() if keeps_faint else faint_among(pieces)
        pieces = {number: piece for number, piece in pieces.items() if number not in faint}

        self.faint = len(faint)
        self._places = {number: place for number, place in places.items() if place.track in pieces}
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
def linked(
    key_frames: Iterable[KeyFrame], confidence: float, keeps_faint: bool = False
) -> Iterator[Tracks]:
    """Links detections into tracks.

    Args:
        key_frames: In the order of their times, which must all differ.
        confidence: A detection below it is weak: it carries a track on, but makes none.
        keeps_faint: Whether to keep the tracks that were never seen as clearly as others.
    """
    with TemporaryFile() as spool:
        linker = _Linker(confidence)
        for frame in key_frames:
            pickle.dump((frame.time, linker.add(frame), frame.sightings.objects), spool)
        pickle.dump(None, spool)

        linker.finish()
        yield Tracks(spool, linker, keeps_faint)


class _Linker:
    """Sorts detections into pieces, and notes which of those might be joined."""

    def __init__(self, confidence: float) -> None:
        self.pieces: dict[int, Piece] = {}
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
                doubt = (1 - found.confidence) / (1 - self._confidence or 1)
                sure.append((number, Seen(frame.time, found.label, boxes[row], palette, doubt)))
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
        is_sure = found.confidence >= self._confidence
        if is_sure and number not in self.pieces:
            self.pieces[number] = Piece(self._steps, time, time)
        if number in self.pieces:
            self.pieces[number].add(time, found, is_sure)
