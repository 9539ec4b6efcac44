"""Notes a saved view before a step replaces it, and puts it back."""

import fiftyone as fo
from bson import json_util

from agenticvision.storage.database import Document, dataset_id, reload_if_stale
from agenticvision.storage.views import load_view


def saved_view_as_it_is(dataset: fo.Dataset, name: str) -> Document:
    """Returns what `put_back_saved_view` needs. It has no stages if there is no such view."""
    if not dataset.has_saved_view(name):
        return {"name": name}
    stored = dataset._get_saved_view_doc(name)
    return {"name": name, "description": stored.description, "stages": list(stored.view_stages)}


def put_back_saved_view(dataset: fo.Dataset, earlier: Document) -> None:
    reload_if_stale(dataset)
    name = earlier["name"]
    if dataset.has_saved_view(name):
        dataset.delete_saved_view(name)
    if "stages" not in earlier:
        return

    view = load_view(str(dataset_id(dataset)), list(map(json_util.loads, earlier["stages"])))
    dataset.save_view(name, view.view(), description=earlier["description"])
