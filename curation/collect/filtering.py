"""Picks out of a download the images that were asked for, and that the dataset lacks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.collect.query import ParsedQuery
from agenticvision.curation.collect.scratch import scratch_dataset
from agenticvision.curation.ingest.holdings import Holdings
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BLANK_FIELD, Role, severity_field
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import in_chunks, value_at
from agenticvision.storage.views import has_samples, read_view, sample_ids
from agenticvision.vision.encoders import SIGLIP
from agenticvision.vision.kinds import PRESENT, Kind
from agenticvision.vision.zero_shot import caption_vectors, relatedness

# An image shows what was asked for if that describes it better than any of these does.
_OTHER_SCENES = (
    "road with vehicles", "boat on the water", "person", "animal", "food", "room", "building",
    "landscape", "plant", "document", "chart", "drawing", "sport", "aircraft", "train", "product",
    "medical scan", "plain surface",
)  # fmt: skip
_RELATEDNESS_OF_ONE_SCENE = 0.25


def filter_download(download: fo.Dataset, query: ParsedQuery, target: fo.Dataset) -> Counter[str]:
    """Deletes the unwanted samples from the scratch dataset `download`. Counts them by reason."""
    dropped = Counter[str]()

    def drop(ids: Iterable[ObjectId], reason: str) -> None:
        for chunk in in_chunks(ids):
            download.delete_samples(list(map(str, chunk)))
            dropped[reason] += len(chunk)

    def drop_matching(condition: Document, reason: str) -> None:
        drop(sample_ids(download.match(condition)), reason)

    tag_degradations(download)
    drop_matching({BLANK_FIELD: {"$ne": False}}, "blank or unreadable")
    for kinds in query.needed:
        drop_matching({"$nor": _has_each(kinds)}, f"without {' or '.join(kinds)}")
    if query.unwanted:
        drop_matching({"$or": _has_each(query.unwanted)}, f"with {' or '.join(query.unwanted)}")

    if query.subject and has_samples(download):
        drop(_not_showing(query.subject, download), f"not of {query.subject}")
    if has_samples(download):
        drop(_copies_in(download, target), "duplicates")
    return dropped


def drop_removed(download: fo.Dataset, holdings: Holdings) -> int:
    """Deletes from `download` what was once deleted from the dataset, and returns the count."""
    ids = {Path(sample["filepath"]): sample["_id"] for sample in read_view(download, ["filepath"])}
    removed = holdings.find(ids).removed
    for chunk in in_chunks(removed):
        download.delete_samples([str(ids[path]) for path in chunk])
    return len(removed)


def _has_each(kinds: Sequence[Kind]) -> list[Document]:
    return [{severity_field(kind): {"$gte": int(PRESENT)}} for kind in kinds]


def _not_showing(subject: str, download: fo.Dataset) -> Iterator[ObjectId]:
    closeness = relatedness(_OTHER_SCENES, [subject])[:, 0]
    rivals = [
        scene
        for scene, related in zip(_OTHER_SCENES, closeness, strict=True)
        if related < _RELATEDNESS_OF_ONE_SCENE
    ]
    captions = caption_vectors([subject, *rivals])

    task = EmbedTask(SIGLIP.name)
    task.run(download)
    for samples in in_chunks(read_view(download, [HASH_PATH])):
        pieces = task.store.in_pieces([value_at(sample, HASH_PATH) for sample in samples])
        vectors = (vector for piece in pieces for vector in piece)
        for sample, vector in zip(samples, vectors, strict=True):
            if (captions @ vector).argmax() != 0:
                yield sample["_id"]


def _copies_in(download: fo.Dataset, target: fo.Dataset) -> list[ObjectId]:
    """Spares the best of each group of copies, unless the dataset has that picture already."""
    with scratch_dataset() as pooled:
        pooled.add_collection(download, progress=False)
        if has_samples(target):
            tag_degradations(target)  # The results are kept there, for the next download too.
            measures = fields_with_role(download, Role.FINDING, Role.RECORD)
            measured = target.select_fields(list(filter(target.has_field, measures)))
            pooled.add_collection(measured, include_info=False, progress=False)
        groups = find_duplicates(pooled).groups

    downloaded = set(sample_ids(download))
    copies = []
    for group in groups:
        new_ids = [key for key in map(ObjectId, group) if key in downloaded]
        copies += new_ids[1:] if len(new_ids) == len(group) else new_ids
    return copies
