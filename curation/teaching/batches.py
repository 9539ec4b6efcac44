"""Makes up the next batch of frames to correct."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from bson import ObjectId

from agenticvision.curation.teaching.frames import Frame, ids_of, labels_of
from agenticvision.curation.teaching.likeness import Likeness
from agenticvision.curation.teaching.picking import pick
from agenticvision.storage.samples import in_chunks
from agenticvision.vision.detection.found import FoundObject

Found = Mapping[ObjectId, Sequence[FoundObject]]


def mixed(picked: Sequence[Frame], reserved: Sequence[Frame]) -> list[Frame]:
    """Spreads the frames for aside over a batch, so that half of it has its share of them."""
    run = max(len(picked) // max(len(reserved), 1), 1)
    pairs = zip_longest(in_chunks(picked, run), in_chunks(reserved, 1), fillvalue=())
    return [frame for some, one in pairs for frame in (*some, *one)]


def most_useful(
    candidates: Sequence[Frame],
    found: Found,
    known: Sequence[Frame],
    count: int,
    likeness: Likeness,
) -> list[Frame]:
    """Picks among frames that have been looked at. `known` are labelled, or are about to be."""
    if count <= 0 or not candidates:
        return []

    ids = [frame.id for frame in candidates]
    index_of = {key: index for index, key in enumerate(ids)}

    def near_copies(keys: set[ObjectId]) -> list[int]:
        return [index_of[key] for key in likeness.near_copies(keys) if key in index_of]

    indices = pick(
        found=[found[key] for key in ids],
        sketches=likeness.sketches(ids),
        count=count,
        known_labels=labels_of(known),
        known_sketches=likeness.sketches([frame.id for frame in known]) if known else None,
        near_copies=lambda index: near_copies({ids[index]}),
        known_copies=near_copies(ids_of(known)),
    )
    return [candidates[index] for index in indices]
