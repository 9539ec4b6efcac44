"""Estimates how similar a store's vectors are to a query, from packed copies on disk.

A store only grows, so its rows are packed in blocks that never change. A query reads them one after
another, and holds none: memory stays flat, and all processes share the system's cache of the files.
"""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
from joblib import cpu_count

from agenticvision.core.files import atomic_path
from agenticvision.storage.vector_codes import Block, Estimates, Query, block_type, packed
from agenticvision.storage.vectors import NOT_EMBEDDED, Rows, VectorStore
from agenticvision.vision.pixels import Floats

logger = logging.getLogger(__name__)

MOST_EXACT_ROWS = 4000
"""So many are looked up as quickly as a large store's are estimated."""

_MOST_THREADS = 8


def estimates_for(store: VectorStore, rows: Rows, query: Floats) -> Estimates:
    """Returns the similarity of each row to a query of unit length. `NOT_EMBEDDED` gets NaN."""
    if len(rows) <= MOST_EXACT_ROWS or store.index_folder is None:
        scores = np.full(len(rows), np.nan, np.float32)
        is_embedded = rows != NOT_EMBEDDED
        scores[is_embedded] = store.similarities(rows[is_embedded], query)
        return Estimates(scores, np.zeros_like(scores))

    # One place more than there are rows, which is where `NOT_EMBEDDED` points.
    end = store.last_row() + 1
    scores = np.full(end + 1, np.nan, np.float32)
    errors = np.zeros(end + 1, np.float32)
    is_wanted = np.zeros(end + 1, bool)
    is_wanted[rows] = True

    length = store.rows_a_block
    ready = Query.of(query)

    def estimate(first: int) -> None:
        part = slice(first, first + length)
        if part.stop > end:  # The newest rows do not fill a block yet.
            newest = first + np.flatnonzero(is_wanted[first:end])
            scores[newest] = store.similarities(newest, query)
        else:
            scores[part], errors[part] = ready.estimate(_block(store, first // length, len(query)))

    firsts = [first for first in range(0, end, length) if is_wanted[first : first + length].any()]
    with ThreadPoolExecutor(min(cpu_count(), _MOST_THREADS)) as pool:
        list(pool.map(estimate, reversed(firsts)))
    return Estimates(scores.take(rows), errors.take(rows))


def unpacked_blocks(store: VectorStore) -> list[int]:
    """Returns the numbers of the blocks that a query would have to pack first."""
    if store.index_folder is None:
        return []
    full_blocks = range((store.last_row() + 1) // store.rows_a_block)
    return [number for number in full_blocks if not store.block_path(number).exists()]


def pack_block(store: VectorStore, number: int) -> Block:
    first = number * store.rows_a_block
    with store.index_lock():
        block = packed(store.vectors_at(np.arange(first, first + store.rows_a_block)))
        with atomic_path(store.block_path(number)) as partial:
            partial.write_bytes(block.tobytes())
    return block


def _block(store: VectorStore, number: int, dimensions: int) -> Block:
    block = np.empty((), block_type(store.rows_a_block, dimensions))
    with suppress(FileNotFoundError), store.block_path(number).open("rb") as file:
        if file.readinto(block.reshape(1).view(np.uint8).data) == block.nbytes:
            return block

    logger.debug("Packing block %d of %s.", number, store.index_folder)
    return pack_block(store, number)  # After a power cut, its file may also be there and torn.
