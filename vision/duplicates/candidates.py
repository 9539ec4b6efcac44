"""Proposes the pairs of images that are worth comparing, from their sketches alone.

A layout finds the copies that show the whole picture, and spots find the crops. The spots of a crop
fit every frame of a fixed camera, so it is then laid into that camera's view and looked up again.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from agenticvision.vision.duplicates.matching import Match, agreeing_spots, match
from agenticvision.vision.duplicates.neighbours import NO_ROW, NeighbourIndex, Rows
from agenticvision.vision.duplicates.placement import FLIPS, Placement
from agenticvision.vision.duplicates.sketch import (
    LAYOUT_LENGTH,
    PLACE_LENGTH,
    SIDE,
    SPOT_LENGTH,
    SPOTS,
    Sketch,
    layout_of,
    layout_signs,
    relief_of,
)
from agenticvision.vision.pixels import Floats

Pair = tuple[int, int]

_NEAREST_LAYOUTS = 2
_LEAST_LAYOUT_LIKENESS = 0.55
_RUNNER_UP_DISTANCE = 1.5  # Times that of the nearest layout.
_LIKENESS_OF_ONE_VIEW = 0.8
_NEAREST_SPOTS = 2
_LEAST_SPOT_LIKENESS = 0.75
_LEAST_VOTES = 3
_VIEWS_TRIED = 3
_LEAST_LIKENESS_OF_A_VIEW = 0.45
_LEAST_CROP = 0.006  # Of a side. A layout hardly notices less.
_FRAMES_TRIED = 24
_REMEMBERED_MATCHES = 50_000


class CandidateSearch:
    """Holds what is searched of each sketch, which is about 2 KB."""

    def __init__(self, count: int, sketch_of: Callable[[int], Sketch]) -> None:
        self._sketch_of = sketch_of
        self._layouts = np.empty((count, LAYOUT_LENGTH), np.int8)
        self._places = np.empty((count, SPOTS, PLACE_LENGTH), np.uint8)
        self._codes = np.empty((count, SPOTS, SPOT_LENGTH), np.int8)
        for row in range(count):
            sketch = sketch_of(row)
            self._layouts[row] = layout_of(sketch.relief)
            self._places[row] = sketch.places
            self._codes[row] = sketch.codes

        self._layout_index = NeighbourIndex(self._layouts)
        self._spot_index = NeighbourIndex(self._codes.reshape(-1, SPOT_LENGTH))
        self._views = self._number_views()
        self._match = lru_cache(_REMEMBERED_MATCHES)(self._match_anew)

    def __len__(self) -> int:
        return len(self._layouts)

    def match(self, first: int, second: int) -> Match:
        """Returns how two rows' sketches fit each other."""
        if first < second:
            return self._match(first, second)
        found = self._match(second, first)
        return found._replace(placement=found.placement.inverse())

    def pairs(self, rows: Rows, groups: Rows) -> list[Pair]:
        """Returns partners for some rows. `groups` numbers all rows; a partner is of another."""
        spot_views = np.repeat(_joined(self._views, groups), SPOTS)
        found = set(self._by_layout(rows, groups))
        self._add_by_spots(rows, spot_views, found)
        pairs = sorted(found)
        return [*pairs, *self._by_layout_in_view(pairs, groups)]

    def _match_anew(self, first: int, second: int) -> Match:
        return match(self._sketch_of(first), self._sketch_of(second))

    def _number_views(self) -> Rows:
        """Gives one number to the images that have the same things in the same places."""
        rows = np.arange(len(self._layouts), dtype=np.int32)
        first_alike = rows.copy()
        for block in self._layout_index.blocks(self._layouts):
            is_alike = block.likeness > _LIKENESS_OF_ONE_VIEW
            found = np.where(is_alike.any(axis=1), block.rows[is_alike.argmax(axis=1)], len(rows))
            first_alike[block.queries] = np.minimum(first_alike[block.queries], found)

        links = coo_array((np.ones(len(rows), bool), (rows, first_alike)), (len(rows), len(rows)))
        return np.asarray(connected_components(links, directed=False)[1], np.int32)

    def _by_layout(self, rows: Rows, groups: Rows) -> Iterator[Pair]:
        found = [
            self._layout_index.nearest(
                self._layouts[rows] * layout_signs(*flip), _NEAREST_LAYOUTS, (groups[rows], groups)
            )
            for flip in FLIPS
        ]
        partners = np.hstack([neighbours.rows for neighbours in found])
        distances = 1 - np.hstack([neighbours.likeness for neighbours in found])

        is_near = distances <= _RUNNER_UP_DISTANCE * np.abs(distances.min(axis=1, keepdims=True))
        is_near &= distances < 1 - _LEAST_LAYOUT_LIKENESS
        for line, column in np.argwhere(is_near).tolist():
            yield ordered(int(rows[line]), int(partners[line, column]))

    def _add_by_spots(self, rows: Rows, spot_views: Rows, pairs: set[Pair]) -> None:
        """Each spot votes for the views that have one like it."""
        own_views = np.repeat(spot_views[rows * SPOTS], SPOTS)
        codes = self._codes[rows].reshape(-1, SPOT_LENGTH)
        spots, likeness = self._spot_index.nearest(codes, _NEAREST_SPOTS, (own_views, spot_views))

        votes = np.where(likeness > _LEAST_SPOT_LIKENESS, spot_views[spots], NO_ROW)
        votes[:, 1:][votes[:, 1:] == votes[:, :1]] = NO_ROW
        shape = (len(rows), SPOTS, _NEAREST_SPOTS)
        for row, row_spots, row_votes in zip(
            rows.tolist(), spots.reshape(shape), votes.reshape(shape), strict=True
        ):
            tally = Counter(row_votes[row_votes != NO_ROW].tolist())
            for view, count in tally.most_common(_VIEWS_TRIED):
                if count < _LEAST_VOTES:
                    break
                is_for_view = row_votes == view
                partners, numbers = np.divmod(row_spots[is_for_view], SPOTS)
                ((partner, _),) = Counter(partners.tolist()).most_common(1)
                if ordered(row, partner) in pairs:
                    continue

                own_places = self._places[row, is_for_view.nonzero()[0]]
                placement = agreeing_spots(self._places[partners, numbers], own_places)
                if placement and placement.may_be_crop:
                    pairs.add(ordered(row, partner))

    def _by_layout_in_view(self, pairs: Iterable[Pair], groups: Rows) -> Iterator[Pair]:
        """Looks for the very frame that a crop was cut from, among those like its partner."""
        crops: dict[int, Match] = {}
        for pair in pairs:
            whole, crop = pair if self.match(*pair).placement.area < 1 else pair[::-1]
            found = self.match(whole, crop)
            is_crop = found.placement.offset > _LEAST_CROP and found.placement.is_nested
            least = crops[crop].likeness if crop in crops else _LEAST_LIKENESS_OF_A_VIEW
            if is_crop and found.likeness > least:
                crops[crop] = found
        if not crops:
            return

        layouts = [layout_of(self._laid_in(crop, crops[crop].placement)) for crop in crops]
        own_groups = groups[list(crops)]
        found_frames = self._layout_index.nearest(
            np.stack(layouts), _FRAMES_TRIED, (own_groups, groups)
        )
        for crop, frames, likeness in zip(crops, *found_frames, strict=True):
            alike = frames[likeness > _LIKENESS_OF_ONE_VIEW * likeness[0]].tolist()
            if alike:
                yield ordered(crop, self._best_frame(crop, crops[crop].placement, alike))

    def _laid_in(self, crop: int, placement: Placement) -> Floats:
        """Returns a crop's relief where it lies in the whole picture, with nothing around it."""
        thumbnail = self._sketch_of(crop).thumbnail.astype(np.float32)
        relief = relief_of(placement.inverse().warp(thumbnail, (SIDE, SIDE)))
        window = placement.inverse().window(SIDE, SIDE)
        laid_in = np.zeros_like(relief)
        laid_in[window] = relief[window]
        return laid_in

    def _best_frame(self, crop: int, placement: Placement, frames: list[int]) -> int:
        """A layout also holds what lies outside the crop, so the best one is not always first."""
        if len(frames) == 1:
            return frames[0]
        window = placement.inverse().window(SIDE, SIDE, margin=4)
        wanted = self._laid_in(crop, placement)[window].ravel()
        parts = np.stack([self._sketch_of(frame).relief[window].ravel() for frame in frames])
        return frames[int(np.argmax(parts @ wanted / (np.linalg.norm(parts, axis=1) + 1e-6)))]


def ordered(first: int, second: int) -> Pair:
    return (first, second) if first < second else (second, first)


def _joined(first: Rows, second: Rows) -> Rows:
    """Numbers the rows alike that have the same number in either, directly or through others."""
    count = len(first)
    ends = (first, second + count)  # The two numberings have nothing to do with each other.
    links = coo_array((np.ones(count, bool), ends), (2 * count, 2 * count))
    _, numbers = connected_components(links, directed=False)
    return np.asarray(numbers[first], np.int32)
