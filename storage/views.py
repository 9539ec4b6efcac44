"""Reads FiftyOne's views, and makes new ones, at any size."""

from collections.abc import Iterable, Iterator, Sequence

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.storage.database import (
    Document,
    collection,
    dataset_of,
    load_dataset,
    reload_if_stale,
)


def load_saved_view(dataset_name: str, name: str) -> fo.DatasetView:
    dataset = load_dataset(dataset_name)
    if not dataset.has_saved_view(name):
        raise unknown_name("saved view", name, dataset.list_saved_views())
    return dataset.load_saved_view(name)


def load_view(dataset_id: str, stages: list[Document]) -> SampleCollection:
    if not (stored := collection("datasets").find_one(ObjectId(dataset_id), ["name"])):
        raise AgenticVisionError("The dataset has been deleted.")
    reload_if_stale(dataset := fo.load_dataset(stored["name"]))
    return fo.DatasetView._build(dataset, stages) if stages else dataset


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


def read_view(samples: SampleCollection, fields: Iterable[str]) -> Iterator[Document]:
    """Raw documents as the view shows them: without the labels that it filters out."""
    return aggregate(samples, [{"$project": dict.fromkeys(fields, True)}])


def aggregate(samples: SampleCollection, stages: list[Document]) -> Iterator[Document]:
    """Runs `stages` after the view's own."""
    yield from samples._aggregate(post_pipeline=stages)
