"""Carries a correction of one box of a track to the boxes around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.boxes import Box, clip
from agenticvision.vision.tracking.filling import box_between

_MOVED = 1e-6  # Shares of the frame. Less is rounding.
_OFF_THE_LINE = 1e-4
_FEWEST_FOR_A_LINE = 3


@dataclass(frozen=True)
class Position:
    """Where a track is on one frame.

    Attributes:
        number: The frame's number. Where one is missing, the object is hidden.
        seconds: They rise along the track.
        is_key: Whether the box was detected or drawn, and not filled in.
        is_corrected: Whether a person has put it there. It then follows no other.
        placed: Where a step left it, if that is known.
    """

    number: int
    seconds: float
    box: Box
    is_key: bool = True
    is_corrected: bool = False
    placed: Box | None = None

    @property
    def earlier_box(self) -> Box:
        return self.placed or self.box


def carried(track: Sequence[Position], reach: float) -> list[Position]:
    """Returns the track with its new corrections carried to their neighbours, and all on record.

    Filled boxes are drawn anew up to the next key frame on each side. Where every frame is a key
    frame, those within `reach` seconds follow by a share that fades with their distance.
    """
    corrections = new_corrections(track)
    result = [
        replace(position, is_key=True, is_corrected=True) if place in corrections else position
        for place, position in enumerate(track)
    ]

    shifts = np.zeros((len(track), 4))
    for place in corrections:
        shift = _shared_shift(track, place)
        for follower, share in _followers(result, place, reach):
            shifts[follower] += share * shift
    followers = set(np.flatnonzero(shifts.any(axis=1)).tolist())
    for place in followers:
        result[place] = replace(result[place], box=_shifted(result[place].box, shifts[place]))

    moved = corrections | followers
    for start, end in _filled_stretches(result):
        if start in moved or end in moved or _has_lost_an_end(track, start, end):
            for place in range(start + 1, end):
                box = _on_line(result[start], result[end], result[place])
                result[place] = replace(result[place], box=box)
    return [replace(position, placed=position.box) for position in result]


def new_corrections(track: Sequence[Position]) -> set[int]:
    """Returns the places of the boxes that somebody has moved or drawn since a step left them."""
    if not any(position.placed for position in track):
        return set()
    moved = {
        place
        for place, position in enumerate(track)
        if position.placed is None or _differ(position.box, position.placed, _MOVED)
    }
    # The App fills in the frames around an edit by itself.
    return moved - straight_fills(track) if moved else moved


def straight_fills(track: Sequence[Position]) -> set[int]:
    """Returns the places of the filled boxes that lie on the line between their key frames."""
    return {
        place
        for start, end in _filled_stretches(track)
        for place in range(start + 1, end)
        if _is_on_line(track[start], track[end], track[place])
    }


def _filled_stretches(track: Sequence[Position]) -> Iterator[tuple[int, int]]:
    """Yields the places of each two key frames that have filled boxes between them."""
    keys = [place for place, position in enumerate(track) if position.is_key]
    return ((start, end) for start, end in pairwise(keys) if end - start > 1)


def _has_lost_an_end(track: Sequence[Position], start: int, end: int) -> bool:
    """With no record, a moved key frame shows by filled boxes that lead past it in a line."""
    whole = track[start : end + 1]
    if any(position.placed for position in whole) or _is_straight(whole):
        return False
    return _is_straight(whole[1:]) or _is_straight(whole[:-1])


def _is_straight(positions: Sequence[Position]) -> bool:
    first, *between, last = positions
    is_long_enough = len(positions) >= _FEWEST_FOR_A_LINE
    return is_long_enough and all(_is_on_line(first, last, each) for each in between)


def _shared_shift(track: Sequence[Position], place: int) -> NDArray[np.float64]:
    """Returns by how much the neighbours of a corrected box share its fault, for each edge.

    A box that was wrong on its own, and has been put back among them, leaves them where they are.
    """
    corrected = track[place]
    shift = _edges(corrected.box) - _edges(corrected.earlier_box)
    if not 0 < place < len(track) - 1:
        return shift

    before, after = (replace(track[at], box=track[at].earlier_box) for at in (place - 1, place + 1))
    apart = _edges(corrected.box) - _edges(_on_line(before, after, corrected))
    apart[np.abs(apart) < _MOVED] = 0
    return np.clip(apart, np.minimum(shift, 0), np.maximum(shift, 0))


def _followers(track: Sequence[Position], place: int, reach: float) -> Iterator[tuple[int, float]]:
    """Yields the key frames in an unbroken row beside a correction, each with its share of it."""
    for step in (-1, 1):
        distances = {}
        end = reach
        at = place + step
        while 0 <= at < len(track) and track[at].number == track[at - step].number + step:
            distance = abs(track[at].seconds - track[place].seconds)
            if distance >= reach or not track[at].is_key:
                break
            if track[at].is_corrected:
                end = distance
                break
            distances[at] = distance
            at += step
        yield from ((at, 1 - distance / end) for at, distance in distances.items())


def _on_line(start: Position, end: Position, between: Position) -> Box:
    share = (between.seconds - start.seconds) / (end.seconds - start.seconds)
    return box_between(start.box, end.box, share)


def _is_on_line(start: Position, end: Position, between: Position) -> bool:
    return not _differ(between.box, _on_line(start, end, between), _OFF_THE_LINE)


def _differ(first: Box, second: Box, slack: float) -> bool:
    return any(abs(a - b) > slack for a, b in zip(first, second, strict=True))


def _edges(box: Box) -> NDArray[np.float64]:
    left, top, width, height = box
    return np.array([left, top, left + width, top + height])


def _shifted(box: Box, shift: NDArray[np.float64]) -> Box:
    """A box stays as it is if nothing would be left of it."""
    left, top, right, bottom = (_edges(box) + shift).tolist()
    moved = clip((left, top, right - left, bottom - top))
    return moved if right > left and bottom > top and min(moved[2:]) > 0 else box
