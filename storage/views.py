"""Reads FiftyOne's views, and makes new ones, at any size."""

from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

import bson
import fiftyone as fo
from bson import ObjectId
from bson.raw_bson import RawBSONDocument
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, NotFoundError, unknown_name
from agenticvision.storage.database import (
    Document,
    collection,
    dataset_of,
    load_dataset,
    reload_if_stale,
)
from agenticvision.storage.selections import select_ids, select_label_ids

GET_FRAMES = "extract_frames puts their frames into a dataset of images, which every step takes."
"""Ends each refusal of videos, clips or the frames inside videos."""

_BYTES_KEPT_IN_MEMORY = 32 * 1024 * 1024
_CHOOSING_STAGES = (
    fo.Exclude, fo.ExcludeBy, fo.Exists, fo.Limit, fo.Match, fo.MatchLabels, fo.MatchTags,
    fo.Select, fo.SelectBy, fo.Shuffle, fo.Skip, fo.SortBy, fo.Take,
)  # fmt: skip


def load_saved_view(dataset_name: str, name: str) -> fo.DatasetView:
    dataset = load_dataset(dataset_name)
    if not dataset.has_saved_view(name):
        raise unknown_name("saved view", name, dataset.list_saved_views())
    return dataset.load_saved_view(name)


def load_view(dataset_id: str, stages: list[Document]) -> SampleCollection:
    """Builds a view again from what `serialised` gave, even if its dataset has been renamed."""
    stored = collection("datasets").find_one(ObjectId(dataset_id), ["name"])
    if not stored:
        raise NotFoundError("The dataset has been deleted.")

    dataset = fo.load_dataset(stored["name"])
    reload_if_stale(dataset)
    return fo.DatasetView._build(dataset, stages) if stages else dataset


def serialised(samples: SampleCollection) -> list[Document]:
    return list(samples.view()._serialize(include_uuids=False))


def comments_of(samples: SampleCollection, key: str) -> list[Document]:
    """Returns what a view's stages carry under a key, as `{"$comment": {key: …}}` does."""
    comments = []
    for stage in serialised(samples):
        match dict(stage["kwargs"]):
            case {"filter": {"$comment": dict(comment)}} if key in comment:
                comments.append(comment[key])
    return comments


def stages_of(samples: SampleCollection) -> list[str]:
    return [str(stage) for stage in serialised(samples)]


def with_stages_of(view: SampleCollection, dataset: fo.Dataset) -> SampleCollection:
    """Returns the same view of another dataset."""
    return fo.DatasetView._build(dataset, view.view()._serialize())


def is_generated(samples: SampleCollection) -> bool:
    """Whether it is a view of patches, clips or frames."""
    return bool(samples._is_generated)


def shows_frames(samples: SampleCollection) -> bool:
    """Whether it is a view of the frames inside videos, or of patches of those."""
    is_of_videos = dataset_of(samples).media_type == "video"
    return bool(samples._is_frames or (samples._is_patches and is_of_videos))


def noun_of(samples: SampleCollection) -> str:
    """Returns what people call one of these. Patches count as the images that they are in."""
    if shows_frames(samples):
        return "frame"
    if samples._is_clips:
        return "clip"
    return samples.media_type if samples.media_type in ("image", "video") else "sample"


def is_whole(samples: SampleCollection) -> bool:
    return not (samples._is_generated or samples.view()._stages)


def shows_whole_samples(samples: SampleCollection) -> bool:
    """Whether it only chooses among the dataset's samples, and hides none of what they hold."""
    stages = samples.view()._stages
    return not samples._is_generated and all(isinstance(s, _CHOOSING_STAGES) for s in stages)


def patches_field(samples: SampleCollection) -> str | None:
    return getattr(samples, "patches_field", None) if samples._is_patches else None


def boxes_field(samples: SampleCollection) -> str | None:
    """Returns the field that patches were cut from. For those of an evaluation, the true boxes."""
    if not samples._is_patches:
        return None
    return patches_field(samples) or getattr(samples, "gt_field", None)


def label_path(samples: SampleCollection, field: str, attribute: str = "label") -> str:
    """Returns the path to an attribute of a field's labels, such as `truth.detections.label`."""
    return str(samples._get_label_field_path(field, attribute)[1])


def image_view(samples: SampleCollection) -> SampleCollection:
    """Returns the images to work on: for a view of patches, those that they were cut from."""
    if samples.media_type == "video" or shows_frames(samples):
        raise InvalidInputError(f"This works on images, and not on videos. {GET_FRAMES}")
    if samples.media_type not in (None, "image"):
        raise InvalidInputError(
            f"This step works on images, and the media type here is {samples.media_type!r}."
        )
    return whole_samples(samples)


def frames_shown(samples: SampleCollection) -> dict[ObjectId, list[tuple[int, int]]]:
    """Returns each video's id with its clips' first and last frames, or with none if whole."""
    if samples.media_type not in (None, "video"):
        raise InvalidInputError(
            f"This step works on videos, and the media type here is {samples.media_type!r}."
        )
    if not samples._is_clips:
        return {video_id: [] for video_id in sample_ids(samples)}

    supports: dict[ObjectId, list[tuple[int, int]]] = {}
    for clip in aggregate(samples, [{"$project": {"_sample_id": True, "support": True}}]):
        supports.setdefault(clip["_sample_id"], []).append(tuple(clip["support"]))
    return supports


def whole_samples(samples: SampleCollection) -> SampleCollection:
    """Returns the images or videos themselves, also for a view of patches, clips or frames."""
    if not samples._is_generated:
        return samples
    owners = aggregate(samples, [{"$group": {"_id": "$_sample_id"}}, {"$sort": {"_id": 1}}])
    return select_ids(dataset_of(samples), [owner["_id"] for owner in owners])


def by_image(samples: SampleCollection) -> SampleCollection:
    """Like `image_view`, but of a view of patches it shows only the boxes that are in it."""
    field = boxes_field(samples)
    if not field:
        return image_view(samples)

    one_row_per_box: list[Document] = [
        {"$project": {"_sample_id": True, "box": f"${label_path(samples, field, '_id')}"}},
        {"$unwind": "$box"},
    ]
    by_owner = {"$group": {"_id": "$_sample_id", "ids": {"$push": "$box"}}}
    owners = aggregate(samples, [*one_row_per_box, by_owner])
    label_ids = {owner["_id"]: owner["ids"] for owner in owners}
    return select_label_ids(dataset_of(samples), field, label_ids)


def sample_ids(samples: SampleCollection) -> list[ObjectId]:
    """Fixes what a view holds now. `select_ids` makes a view of the result."""
    return [sample["_id"] for sample in aggregate(samples, [{"$project": {"_id": True}}])]


def box_ids_in(samples: SampleCollection, field: str) -> list[str]:
    """Returns the ids of the boxes that a view shows in `field`."""
    if patches_field(samples) == field:
        return list(samples.values("id"))
    return list(image_view(samples).values(f"{field}.detections.id", unwind=True))


def count_samples(samples: SampleCollection) -> int:
    """Counts exactly. A dataset's `len` and `bool` go by an estimate, which a crash can zero."""
    rows = aggregate(samples, [{"$count": "count"}])
    return sum(row["count"] for row in rows)


def has_samples(samples: SampleCollection) -> bool:
    return any(aggregate(samples, [{"$limit": 1}, {"$project": {"_id": True}}]))


def require_samples(samples: SampleCollection) -> None:
    if not has_samples(samples):
        what = "dataset" if isinstance(samples, fo.Dataset) else "view"
        raise InvalidInputError(f"This {what} has no samples, so there is nothing to work on.")


def aggregate(samples: SampleCollection, stages: list[Document]) -> Iterator[Document]:
    """Runs `stages` after the view's own. The server drops a cursor that is read slowly."""
    yield from samples._aggregate(post_pipeline=stages)


def aggregate_frames(samples: SampleCollection, stages: list[Document]) -> Iterator[Document]:
    """Like `aggregate`, on the frames that a view of videos, clips or frames shows."""
    yield from samples._aggregate(frames_only=not samples._is_frames, post_pipeline=stages)


def read_view(samples: SampleCollection, fields: Iterable[str]) -> Iterator[Document]:
    """Yields raw documents as the view shows them: without the labels that it filters out.

    They are all fetched first, into a temporary file. So the caller may take hours over them, and
    may change the dataset meanwhile.
    """
    source = collection(samples._dataset._sample_collection_name)
    pipeline = samples._pipeline(post_pipeline=[{"$project": dict.fromkeys(fields, True)}])
    undecoded: Any = source.with_options(bson.CodecOptions(RawBSONDocument))

    with SpooledTemporaryFile(_BYTES_KEPT_IN_MEMORY) as spool:
        for document in undecoded.aggregate(pipeline, allowDiskUse=True):
            spool.write(document.raw)
        spool.seek(0)
        yield from bson.decode_file_iter(cast(IO[bytes], spool), source.codec_options)
