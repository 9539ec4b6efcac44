"""Keeps the App from taking a dataset that it has read again for another one."""

from typing import Any

from agenticvision.storage.database import collection
from agenticvision.storage.sample_state import fingerprint


def keep_dataset_identity() -> None:
    """Gives the same view of a dataset the same id in each of the App's queries.

    FiftyOne draws a new id for each query, and its App drops the sidebar's filters and a chart's
    pick whenever the id differs. It queries after every switch of tabs and every refresh.
    """
    from fiftyone.server import query

    serialize = query.serialize_dataset
    if serialize.__module__ == __name__:
        return

    async def serialize_with_same_id(
        dataset_name: str, serialized_view: Any, saved_view_slug: Any = None, **options: Any
    ) -> Any:
        dataset = await serialize(dataset_name, serialized_view, saved_view_slug, **options)
        if dataset is not None:
            view = str(serialized_view or []), saved_view_slug or None
            # Under one id, the App never asks again whether to show the grid or the empty page.
            is_empty = collection(dataset.sample_collection_name).find_one({}, ["_id"]) is None
            dataset.id = fingerprint(str(dataset.dataset_id), view, is_empty)
        return dataset

    query.serialize_dataset = serialize_with_same_id
