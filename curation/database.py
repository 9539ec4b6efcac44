"""Our only door to FiftyOne's database and its private attributes.

Steps write a sample's results and fingerprints in one atomic update, and versions copy whole
collections. FiftyOne's public API can do neither.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from fiftyone.core.odm import get_db_conn
from pymongo import UpdateOne
from pymongo.collection import Collection

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.curation.mongodb import ensure_mongodb

Document = dict[str, Any]

_IDS_PER_QUERY = 500


def load_dataset(name: str) -> fo.Dataset:
    ensure_mongodb()
    if not fo.dataset_exists(name):
        raise unknown_name("dataset", name, fo.list_datasets())
    return fo.load_dataset(name)


def load_saved_view(dataset_name: str, name: str) -> fo.DatasetView:
    dataset = load_dataset(dataset_name)
    if not dataset.has_saved_view(name):
        raise unknown_name("saved view", name, dataset.list_saved_views())
    return dataset.load_saved_view(name)


def load_view(dataset_id: str, stages: list[Document]) -> SampleCollection:
    if not (stored := collection("datasets").find_one(ObjectId(dataset_id), ["name"])):
        raise AgenticVisionError("The dataset has been deleted.")
    catch_up(dataset := fo.load_dataset(stored["name"]))
    return fo.DatasetView._build(dataset, stages) if stages else dataset


def dataset_of(samples: SampleCollection) -> fo.Dataset:
    return samples._root_dataset


def catch_up(dataset: fo.Dataset) -> None:
    """Reloads a dataset that another process has changed, which FiftyOne does not notice."""
    stored = collection("datasets").find_one(dataset_id(dataset), ["last_modified_at"]) or {}
    known, latest = dataset.last_modified_at, stored.get("last_modified_at")
    if known and latest and abs(latest.timestamp() - known.timestamp()) >= 0.001:
        dataset.reload()


def dataset_id(dataset: fo.Dataset) -> ObjectId:
    return ObjectId(dataset._doc.id)


def collection(name: str) -> Collection[Document]:
    return get_db_conn()[name]


def sample_collection(dataset: fo.Dataset) -> Collection[Document]:
    return collection(dataset._sample_collection_name)


def frame_collection(dataset: fo.Dataset) -> Collection[Document] | None:
    name = dataset._frame_collection_name
    return collection(name) if name else None


def image_view(samples: SampleCollection) -> SampleCollection:
    """The images to work on: for a view of patches, those that the patches were cut from."""
    if samples.media_type not in (None, "image"):
        raise AgenticVisionError(
            f"This step works on images, and the media type here is {samples.media_type!r}."
        )
    if samples._is_generated and not samples._is_patches:
        raise AgenticVisionError("This step works on image datasets, not on the frames of videos.")
    return whole_samples(samples)


def whole_samples(samples: SampleCollection) -> SampleCollection:
    """The images or videos themselves, also for a view of their patches, clips or frames."""
    if samples._is_generated:
        return dataset_of(samples).select(samples.distinct("sample_id"))
    return samples


def by_image(samples: SampleCollection) -> SampleCollection:
    """Like `image_view`, but of a view of patches it shows only the boxes that are in it."""
    if field := patches_field(samples):
        return dataset_of(samples).select_labels(ids=samples.values("id"), fields=field)
    return image_view(samples)


def by_ids(samples: SampleCollection, ids: Sequence[ObjectId]) -> SampleCollection:
    """Spares the query a list of every id, which at a million would be too long for it."""
    return samples if len(ids) == len(dataset_of(samples)) else samples.select(list(map(str, ids)))


def is_generated(samples: SampleCollection) -> bool:
    return bool(samples._is_generated)


def is_whole(samples: SampleCollection) -> bool:
    return not (samples._is_generated or samples.view()._stages)


def patches_field(samples: SampleCollection) -> str | None:
    return getattr(samples, "patches_field", None) if samples._is_patches else None


def label_path(samples: SampleCollection, field: str, attribute: str = "label") -> str:
    return str(samples._get_label_field_path(field, attribute)[1])


def ids_in(samples: SampleCollection, objects: str | None = None) -> list[str]:
    """Of the view's samples, or of the boxes that it shows of the field `objects`."""
    if objects and patches_field(samples) != objects:
        return list(image_view(samples).values(f"{objects}.detections.id", unwind=True))
    return list((samples if objects else _ungenerated(samples)).values("id"))


def _ungenerated(samples: SampleCollection) -> SampleCollection:
    return image_view(samples) if samples._is_generated else samples


def change_mark(dataset: fo.Dataset) -> object:
    """Differs after a sample is added, edited or deleted. It reads only an index."""
    samples = sample_collection(dataset)
    latest = samples.find_one({}, ["last_modified_at"], sort=[("last_modified_at", -1)]) or {}
    return samples.name, samples.estimated_document_count(), latest.get("last_modified_at")


def serialised(samples: SampleCollection) -> list[Document]:
    return list(samples.view()._serialize(include_uuids=False))


def stages_of(samples: SampleCollection) -> list[str]:
    return list(map(str, serialised(samples)))


def with_stages_of(view: SampleCollection, dataset: fo.Dataset) -> SampleCollection:
    return fo.DatasetView._build(dataset, view.view()._serialize())


def require_samples(samples: SampleCollection) -> None:
    if not samples.limit(1).count():
        what = "dataset" if isinstance(samples, fo.Dataset) else "view"
        raise AgenticVisionError(f"This {what} has no samples, so there is nothing to work on.")


def add_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    dataset._merge_sample_field_schema(dict(fields))


def read_samples(
    dataset: fo.Dataset, ids: Sequence[ObjectId], fields: Iterable[str]
) -> Iterator[Document]:
    """Raw documents in the order given, a few at a time: a cursor held for hours would time out."""
    projection = list(fields)
    for start in range(0, len(ids), _IDS_PER_QUERY):
        wanted = list(ids[start : start + _IDS_PER_QUERY])
        found = sample_collection(dataset).find({"_id": {"$in": wanted}}, projection)
        by_id = {sample["_id"]: sample for sample in found}
        yield from (by_id[key] for key in wanted if key in by_id)


def in_chunks(samples: Iterator[Document]) -> Iterator[list[Document]]:
    """As many at a time as make a good bulk write."""
    while some := list(islice(samples, _IDS_PER_QUERY)):
        yield some


def read_view(samples: SampleCollection, fields: Iterable[str]) -> Iterator[Document]:
    """Raw documents as the view shows them: without the labels that it filters out."""
    return aggregate(samples, [{"$project": dict.fromkeys(fields, True)}])


def aggregate(samples: SampleCollection, stages: list[Document]) -> Iterator[Document]:
    """Runs `stages` after the view's own."""
    yield from samples._aggregate(post_pipeline=stages)


def write_samples(dataset: fo.Dataset, updates: Mapping[ObjectId, Document]) -> None:
    if updates:
        now = {"last_modified_at": datetime.now(UTC)}
        writes = [
            UpdateOne({"_id": key}, {"$set": values | now}) for key, values in updates.items()
        ]
        dataset._bulk_write(writes, ids=[str(key) for key in updates])


def tag_label(
    dataset: fo.Dataset, sample_id: ObjectId, root: str, label_id: ObjectId, tags: list[str]
) -> None:
    """Writes only that label's tags, so that people can review one sample at the same time."""
    place = f"{root}.$" if "." in root else root
    update = {"$set": {f"{place}.tags": tags, "last_modified_at": datetime.now(UTC)}}
    write = UpdateOne({"_id": sample_id, f"{root}._id": label_id}, update)
    dataset._bulk_write([write], ids=[str(sample_id)])
