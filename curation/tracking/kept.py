"""Finds the tracks that a new run must leave as they are."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import count

from agenticvision.curation.tracking.record import present_in, recorded_in, touched_tracks
from agenticvision.storage.database import Document


class KeptTracks:
    """People's tracks, and those that reach beyond the frames that are being tracked.

    Attributes:
        touched: The ids of those that people have drawn, changed, judged or deleted.
    """

    def __init__(self) -> None:
        self.touched: set[str] = set()
        self._outside: set[str] = set()
        self._indexes: dict[str, set[tuple[str, int | None]]] = defaultdict(set)
        self._last_given: dict[str, int] = defaultdict(int)
        self._taken: dict[str, set[int | None]] = {}

    def __contains__(self, track: object) -> bool:
        return track in self.touched or track in self._outside

    def __bool__(self) -> bool:
        return bool(self.touched or self._outside)

    def note(self, value: Document | None, is_tracked: bool, home: str) -> None:
        """Takes in the value of one frame, which is from the video or folder `home`."""
        entries = (*recorded_in(value), *present_in(value))
        self._indexes[home].update((entry.track, entry.track_index) for entry in entries)
        if is_tracked:
            self.touched.update(touched_tracks(value))
        else:
            self._outside.update(entry.track for entry in entries)

    def free_indexes(self, homes: Collection[str]) -> Iterator[int]:
        """Yields indexes that no kept track has in these videos or folders, and each only once."""
        for index in count(1 + max(self._last_given[home] for home in homes)):
            if not any(index in self._taken_in(home) for home in homes):
                self._last_given.update(dict.fromkeys(homes, index))
                yield index

    def _taken_in(self, home: str) -> set[int | None]:
        if home not in self._taken:
            self._taken[home] = {index for track, index in self._indexes[home] if track in self}
        return self._taken[home]
