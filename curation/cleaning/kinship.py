"""How a dataset's images are related. `split` acts on it, and `find_leaks` checks against it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.cleaning.copies import copies_among
from agenticvision.curation.scenes.frames import Footage, read_footage
from agenticvision.curation.scenes.layout import Layout, lay_out
from agenticvision.curation.scenes.names import roboflow_original
from agenticvision.curation.scenes.partition import Partition
from agenticvision.curation.scenes.tracks import read_tracks
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD
from agenticvision.storage.labels import tags_of
from agenticvision.storage.sample_state import HASH_PATH, STATE_FIELD
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.splits import GAP_TAG, splits_in

_ROOTS_PATH = f"{RECIPE_FIELD}.roots"

RESERVED_PATH = f"{STATE_FIELD}.done.split_reserved"
"""Holds the tag that `split` keeps for an image while it is left out."""

LINEAGE_FIELDS = (PARENT_FIELD, _ROOTS_PATH, HASH_PATH)
"""What `lineage_of` reads."""


@dataclass(frozen=True)
class Kinship:
    """The relations among some images, none of which is an augmented copy.

    Attributes:
        copies: The rows of each picture that is there more than once.
        transformed: The rows that `transform` made of each source.
        tracks: The rows that show each tracked object.
    """

    footage: Footage
    layout: Layout
    copies: list[list[int]]
    transformed: list[list[int]]
    tracks: list[list[int]]


def read_kinship(
    dataset: fo.Dataset, ids: Sequence[ObjectId], copies: Sequence[Sequence[str]] | None = None
) -> Kinship:
    """Relates these samples. `copies` has the ids of each set of copies, if they are known."""
    footage = read_footage(dataset, ids)
    row_of = {str(frame.id): row for row, frame in enumerate(footage.frames)}

    made_of = defaultdict(list)
    for sample in read_samples(dataset, (frame.id for frame in footage.frames), [_ROOTS_PATH]):
        for root in value_at(sample, _ROOTS_PATH) or ():
            made_of[root].append(row_of[str(sample["_id"])])

    copies = copies_among(dataset).groups if copies is None else copies
    pictures = Partition(len(footage.frames))
    pictures.join_each([row_of[i] for i in group if i in row_of] for group in copies)
    pictures.join_each(footage.sorted_by(lambda frame: roboflow_original(frame.path)).values())

    return Kinship(
        footage=footage,
        layout=lay_out(footage),
        copies=[rows for rows in pictures.sets() if len(rows) > 1],
        transformed=[rows for rows in made_of.values() if len(rows) > 1],
        tracks=[[each.frame for each in track] for track in read_tracks(dataset, footage)],
    )


def reserved_tag(sample: Document) -> str | None:
    """Returns the tag that an image gets back once it is labelled again."""
    return value_at(sample, RESERVED_PATH) or None


def has_been_split(sample: Document) -> bool:
    """Whether a sample is in a split or in the gap between two, or has a place reserved there."""
    return bool(splits_in(sample) or reserved_tag(sample)) or GAP_TAG in tags_of(sample)


def lineage_of(sample: Document) -> tuple[str, ...]:
    """Returns ids and hashes, of which an augmented copy shares one with each of its sources."""
    roots = value_at(sample, _ROOTS_PATH) or ()
    if parent := sample.get(PARENT_FIELD):
        return (parent, *roots)

    own_hash = value_at(sample, HASH_PATH)
    return (str(sample["_id"]), *(roots or filter(None, [own_hash])))
