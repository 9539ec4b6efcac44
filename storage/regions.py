"""Each camera's region to ignore. They lie in the dataset's `info`, so versions hold them too."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fiftyone.core.collections import SampleCollection

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import SCENE_FIELD
from agenticvision.vision.regions import NO_REGION, Region

REGIONS_KEY = "agenticvision_regions"

CAMERA_READS = ("camera", SCENE_FIELD)
"""The fields that tell which camera a sample is from."""

UNNAMED = ""
"""Stands for the camera of the samples that name neither a camera nor a scene."""


def _as_name(path: str) -> Document:
    is_name = {"$in": [{"$type": f"${path}"}, ["string", "int", "long"]]}
    return {"$cond": [is_name, {"$toString": f"${path}"}, UNNAMED]}


CAMERA: Document = {
    "$cond": [{"$eq": [_as_name("camera"), UNNAMED]}, _as_name(SCENE_FIELD), _as_name("camera")]
}
"""`camera_of`, as an expression for MongoDB."""


def camera_of(sample: Document) -> str:
    """Returns a sample's camera, or else its scene, or else `UNNAMED`."""
    return _name(sample.get("camera")) or _name(sample.get(SCENE_FIELD))


@dataclass(frozen=True)
class IgnoredRegions:
    """The regions of one dataset. It is false if there is none, and can be sent to a worker."""

    by_camera: Mapping[str, Region] = field(default_factory=dict)

    @classmethod
    def of(cls, samples: SampleCollection) -> "IgnoredRegions":
        dataset = dataset_of(samples)
        stored = dataset.info.get(REGIONS_KEY) or {}
        require_readable(stored.get("format", FORMAT), f"The regions of {dataset.name}")
        entries = stored.get("cameras", ())
        return cls({entry["camera"]: Region.of(entry["polygons"]) for entry in entries})

    def __bool__(self) -> bool:
        return any(self.by_camera.values())

    def for_camera(self, camera: str | None) -> Region:
        return self.by_camera.get(camera or UNNAMED, NO_REGION)

    def for_sample(self, sample: Document) -> Region:
        """Takes a document that was read with `CAMERA_READS`."""
        camera = camera_of(sample)
        if camera in self.by_camera or _name(sample.get("camera")):
            return self.for_camera(camera)
        return self.for_camera(UNNAMED)  # Its scene may have been found after the region was set.

    def to_document(self) -> Document:
        """It holds a list, since MongoDB would not take a name such as "No. 5" as a key."""
        entries = [
            {"camera": camera, "polygons": region.as_lists()}
            for camera, region in sorted(self.by_camera.items())
        ]
        return {"format": FORMAT, "cameras": entries}


def _name(value: object) -> str:
    """A label is not taken: BDD's `scene`, such as "highway", names no one place."""
    return str(value) if isinstance(value, str | int) else UNNAMED
