"""Embeds the frames of a fixed camera by working out only the patches that have moved.

A transformer's cost is that of its patches. Those in which a frame equals an earlier one, its
reference, are recalled from there. The vector is then near the one that the whole frame would give.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.siglip.quantised import Embedded, ImageTower, at_input_size, patches_of
from agenticvision.vision.siglip.towers import PATCHES

# In grey levels. Compression alone changes an edge's pixels by 20 or so.
_CLEAR_CHANGE = 32  # Of any pixel in a patch.
_CLEAR_MEAN_CHANGE = 10
_FAINT_CHANGE = 10
_CHEAP_PATCHES = 32  # So many cost little more than a run with none.
_MOST_MOVED = 0.7  # Of the patches. Beyond it, the whole frame costs little more.
_GATHERERS = 16


@dataclass
class _Reference:
    """A frame that is embedded whole.

    Attributes:
        wasted: How many patches have been worked out again only because it is out of date.
    """

    picture: Pixels
    embedded: Future[Embedded] = field(default_factory=Future)
    wasted: int = 0


class MotionEmbedder:
    """Takes one video's frames, in their order."""

    def __init__(self, tower: ImageTower) -> None:
        self._tower = tower
        self._reference: _Reference | None = None
        self._previous: Pixels | None = None

    def job_for(self, pixels: Pixels) -> Callable[[], Floats]:
        """Returns the work that gives a frame's vector.

        Jobs may run on several threads, but each must be begun, and in the order of the frames.
        """
        picture = at_input_size(pixels)
        previous, self._previous = self._previous, picture
        reference = self._reference

        if reference and previous is not None:
            moved = _moved_patches(picture, reference.picture)
            # A car that has parked, or a change of light, would be worked out in every frame.
            reference.wasted += int(np.sum(moved & ~_moved_patches(picture, previous)))
            if moved.mean() <= _MOST_MOVED and reference.wasted < PATCHES:
                return partial(self._embed_moved, picture, moved, reference)

        self._reference = _Reference(picture)
        return partial(self._embed_whole, self._reference)

    def _embed_whole(self, reference: _Reference) -> Floats:
        try:
            reference.embedded.set_result(self._tower.embed_whole(reference.picture))
        except Exception as error:  # The jobs that wait for it must learn of it too.
            reference.embedded.set_exception(error)
        return reference.embedded.result().vector

    def _embed_moved(
        self, picture: Pixels, moved: NDArray[np.bool_], reference: _Reference
    ) -> Floats:
        """A few patches gather what the others show, so they change although they stand still."""
        embedded = reference.embedded.result()
        gatherers = np.argsort(-embedded.attention)[:_GATHERERS]
        places = np.union1d(np.flatnonzero(moved), gatherers).astype(np.int64)
        return self._tower.embed_patches(picture, places, embedded.states)


def _moved_patches(picture: Pixels, other: Pixels) -> NDArray[np.bool_]:
    """While few have changed clearly, the strongest of the faint changes count too."""
    differences = patches_of(np.asarray(cv2.absdiff(picture, other), np.uint8))
    peaks = differences.max(axis=1)
    least_change = np.clip(np.sort(peaks)[-_CHEAP_PATCHES], _FAINT_CHANGE, _CLEAR_CHANGE)
    return np.asarray((peaks > least_change) | (differences.mean(axis=1) > _CLEAR_MEAN_CHANGE))
