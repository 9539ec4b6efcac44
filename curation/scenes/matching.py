"""Joins the frames whose pixels show one place."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from agenticvision.curation.scenes.frames import Footage
from agenticvision.curation.scenes.looks import BATCH_SIZE, Looks
from agenticvision.curation.scenes.partition import Partition
from agenticvision.engine.progress import check_cancelled
from agenticvision.storage.samples import in_chunks
from agenticvision.vision.pixels import Floats
from agenticvision.vision.viewpoints import colours_in, edges_agree, edges_in, mirrored, usual_look

_LEAST_CORRELATION = 0.15  # Of edges that are not shifted. Below it, a match is not worth a try.
_TRIES_FOR_ALL = 2
_MOST_TRIES = 8
_ROUNDS_OF_SCENES = 3
_FRAMES_IN_A_USUAL_LOOK = 32


def join_same_places(footage: Footage, scenes: Partition) -> None:
    """Matches frames with frames, and then the scenes' usual looks, in which night meets day."""
    for rows in footage.looks.batches(footage.rows):
        check_cancelled()
        if len(scenes.sets(rows)) > 1:
            _join_matches(rows, footage.looks.at(rows), scenes)

    readable_rows = footage.looks.readable(footage.rows)
    sets = scenes.sets(readable_rows)
    for _ in range(_ROUNDS_OF_SCENES):
        for batch in in_chunks(sorted(sets, key=len, reverse=True), BATCH_SIZE):
            check_cancelled()
            if len(batch[0]) > 1:
                usual_looks = np.stack([_usual_look_of(rows, footage.looks) for rows in batch])
                _join_matches([rows[0] for rows in batch], usual_looks, scenes, by_colour=False)

        earlier_count = len(sets)
        sets = scenes.sets(readable_rows)
        if len(sets) == earlier_count:
            break


def _usual_look_of(rows: list[int], looks: Looks) -> Floats:
    stride = len(rows) // _FRAMES_IN_A_USUAL_LOOK + 1
    return usual_look(looks.at(rows[::stride]))


def _join_matches(
    rows: Sequence[int], looks: Floats, scenes: Partition, by_colour: bool = True
) -> None:
    """Tries each row with its likeliest partners outside its scene, while that scene grows."""
    edges = edges_in(looks)
    flipped = mirrored(edges)
    searches = [(_promising(edges @ edges.T), edges), (_promising(edges @ flipped.T), flipped)]
    if by_colour:  # Once a camera has moved, only the colours lead to the frame before.
        searches.append((-euclidean_distances(colours_in(looks)), edges))

    is_growing = np.ones(len(rows), bool)
    for tries in range(1, _MOST_TRIES + 1):
        sizes = np.array([scenes.size_of(row) for row in rows])
        for promise, partners in searches:
            roots = np.array([scenes.root_of(row) for row in rows])
            promise[roots[:, None] == roots] = -np.inf

            for first in np.flatnonzero(is_growing).tolist():
                second = int(promise[first].argmax())
                if promise[first, second] == -np.inf:
                    continue
                promise[first, second] = promise[second, first] = -np.inf

                pair = rows[first], rows[second]
                if scenes.may_join(*pair) and edges_agree(edges[first], partners[second]):
                    scenes.join(*pair)

        if tries >= _TRIES_FOR_ALL:
            is_growing = sizes < [scenes.size_of(row) for row in rows]
            if not is_growing.any():
                break


def _promising(correlations: Floats) -> Floats:
    correlations[correlations < _LEAST_CORRELATION] = -np.inf
    return correlations
