"""Drops the faults that last too briefly to be any, such as a bus that passes the lens."""

from collections.abc import Sequence
from itertools import groupby

from agenticvision.vision.cameras.faults import Fault
from agenticvision.vision.cameras.moments import When

# Pictures at most so many seconds apart tell how long a fault lasted.
_CLOSE = 6

_SHORTEST_FAULT = 4.5  # Seconds.
_SHORTEST_FREEZE = 1.5  # Seconds. Recorders repeat frames to fill their rate.


def lasting_faults(faults: Sequence[Fault | None], times: Sequence[When]) -> list[Fault | None]:
    """Takes the verdicts on a camera's pictures, one by one and in order."""
    lasting = list(faults)
    first = 0
    # One bus may look blocked in this frame, and moved in the next.
    for kind, run in groupby(faults, _kind_of):
        places = range(first, first + len(list(run)))
        first = places.stop
        if kind in (Fault.BLOCKED, Fault.FROZEN):
            for part in _unbroken_parts(places, times):
                if _is_brief(kind, part, times):
                    lasting[part.start : part.stop] = [None] * len(part)
    return lasting


def _kind_of(fault: Fault | None) -> Fault | None:
    return Fault.BLOCKED if fault in (Fault.MOVED, Fault.GLARE) else fault


def _step_to(place: int, times: Sequence[When]) -> float | None:
    """Returns the seconds since the picture before, if that is close."""
    if not 0 < place < len(times):
        return None
    seconds = times[place].seconds_since(times[place - 1])
    return seconds if seconds and 0 < seconds <= _CLOSE else None


def _unbroken_parts(places: range, times: Sequence[When]) -> list[range]:
    starts = [place for place in places if place == places.start or not _step_to(place, times)]
    return list(map(range, starts, [*starts[1:], places.stop]))


def _is_brief(kind: Fault, part: range, times: Sequence[When]) -> bool:
    """A fault that no close picture borders on may have lasted for any time."""
    before, after = _step_to(part.start, times), _step_to(part.stop, times)
    if not (before or after):
        return False

    seconds = (times[part[-1]].seconds_since(times[part[0]]) or 0) + (before or after or 0)
    if kind is not Fault.FROZEN:
        return len(part) == 1 or seconds < _SHORTEST_FAULT

    # The first picture of a clip that is frozen throughout has none before it to repeat.
    is_whole_clip = not (after or _step_to(part.start - 1, times))
    return seconds < (_SHORTEST_FREEZE if is_whole_clip else _SHORTEST_FAULT)
