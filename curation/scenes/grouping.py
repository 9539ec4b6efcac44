"""Sorts frames into scenes."""

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.scenes.names import dating_of, numbering_of, plain_path
from agenticvision.storage.database import Document
from agenticvision.storage.views import image_view, read_view


def scenes_of(samples: SampleCollection) -> dict[ObjectId, str]:
    """Returns the scene of each image. It changes no field but `agv_state`."""
    fields = ["filepath", "video_filepath", "scene"]
    return {sample["_id"]: _scene_of(sample) for sample in read_view(image_view(samples), fields)}


def _scene_of(sample: Document) -> str:
    path = sample["filepath"]
    if known := sample.get("scene") or sample.get("video_filepath"):
        return str(known)

    numbering = numbering_of(path)
    if numbering and numbering.is_clip:
        return numbering.series
    dating = dating_of(path)
    return dating.camera if dating else plain_path(path)
