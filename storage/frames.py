"""Reads and writes the frames of videos as raw documents, a few at a time.

As with samples, a write is refused if somebody has changed the value that it replaces. Steps reach
it through `engine.frame_edits`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import fiftyone as fo
from bson import ObjectId
from pymongo import InsertOne, UpdateOne
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from agenticvision.storage.database import Document, dataset_id, frame_collection, sample_collection
from agenticvision.storage.samples import is_same_value

LAST_FRAME = 2**31 - 1
"""Stands for the end of a video of any length."""

_FRAMES_PER_READ = 500
_DUPLICATE_KEY = 11000


class FrameUpdate(NamedTuple):
    """A new value for one field of a frame.

    Attributes:
        stored: The frame as it was read. None if it has no document yet.
    """

    number: int
    stored: Document | None
    value: Any


def frames_of(dataset: fo.Dataset) -> Collection[Document]:
    frames = frame_collection(dataset)
    assert frames is not None, "only datasets of videos have frames"
    return frames


def read_frames(
    dataset: fo.Dataset,
    video_id: ObjectId,
    fields: Iterable[str],
    first: int = 1,
    last: int = LAST_FRAME,
) -> Iterator[Document]:
    """Yields those frames that have a document, in order. A slow reader holds no cursor."""
    projection = ["frame_number", *fields]
    while True:
        wanted = {"_sample_id": video_id, "frame_number": {"$gte": first, "$lte": last}}
        found = frames_of(dataset).find(wanted, projection).sort("frame_number")
        frames = list(found.limit(_FRAMES_PER_READ))
        yield from frames

        if len(frames) < _FRAMES_PER_READ:
            return
        first = frames[-1]["frame_number"] + 1


def frames_by_number(
    dataset: fo.Dataset, video_id: ObjectId, numbers: Sequence[int], field: str
) -> dict[int, Document]:
    """Returns those of these few frames that have a document."""
    wanted = {"_sample_id": video_id, "frame_number": {"$in": list(numbers)}}
    found = frames_of(dataset).find(wanted, ["frame_number", field])
    return {frame["frame_number"]: frame for frame in found}


def has_frame_values(dataset: fo.Dataset, video_id: ObjectId, field: str) -> bool:
    filled = {"_sample_id": video_id, field: {"$ne": None}}
    return frames_of(dataset).find_one(filled, ["_id"]) is not None


def apply_frame_updates(
    dataset: fo.Dataset, video_id: ObjectId, field: str, updates: Sequence[FrameUpdate]
) -> list[int]:
    """Writes each frame in one atomic step, and returns those that were edited meanwhile."""
    now = datetime.now(UTC)
    owners = {"_sample_id": video_id, "_dataset_id": dataset_id(dataset)}
    writes = [_as_write(update, field, owners, now) for update in updates]
    try:
        result = frames_of(dataset).bulk_write(writes, ordered=False).bulk_api_result
    except BulkWriteError as error:
        result = dict(error.details)
        if any(problem["code"] != _DUPLICATE_KEY for problem in result["writeErrors"]):
            raise

    # FiftyOne dates a video by its frames too, and hands out the same objects again.
    sample_collection(dataset).update_one({"_id": video_id}, {"$set": {"last_modified_at": now}})
    frame_ids = [update.stored["_id"] for update in updates if update.stored]
    fo.Frame._reload_docs(frames_of(dataset).name, frame_ids=frame_ids)

    if result["nMatched"] + result["nInserted"] == len(updates):
        return []
    return _not_written(dataset, video_id, field, updates)


def add_frame_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    dataset._merge_frame_field_schema(dict(fields))


def _as_write(
    update: FrameUpdate, field: str, owners: Document, now: datetime
) -> InsertOne[Document] | UpdateOne:
    values = {field: update.value, "last_modified_at": now}
    if update.stored is None:
        return InsertOne({"frame_number": update.number, "created_at": now, **owners, **values})

    unchanged = {"_id": update.stored["_id"], field: {"$eq": update.stored.get(field)}}
    return UpdateOne(unchanged, {"$set": values})


def _not_written(
    dataset: fo.Dataset, video_id: ObjectId, field: str, updates: Sequence[FrameUpdate]
) -> list[int]:
    """MongoDB counts the writes that went through, but does not name them."""
    frames = frames_by_number(dataset, video_id, [update.number for update in updates], field)
    return [
        update.number
        for update in updates
        if not is_same_value(frames.get(update.number, {}).get(field), update.value)
    ]
