"""What a copy takes over from the images that it is made of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import bson
import fiftyone as fo
from bson import ObjectId

from agenticvision.core.files import content_hash
from agenticvision.curation.augmentation import scene_labels
from agenticvision.curation.augmentation.keypoints import KeypointSides
from agenticvision.curation.augmentation.scene_labels import LabelIds, LabelWriter
from agenticvision.storage.database import Document
from agenticvision.storage.evaluations import evaluation_marks
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD, role_of
from agenticvision.storage.labels import labels_in
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.vision.augmentation.scene import Layers, Part, Scene, SceneObject, recognisable
from agenticvision.vision.pixels import Pixels, size_of

TRANSFORMED_FROM = "transformed_from"

_BUILT_IN_FIELDS = ("id", "filepath", "metadata", "created_at", "last_modified_at")
_RECORD_FIELDS = (STATE_FIELD, PARENT_FIELD, TRANSFORMED_FROM, RECIPE_FIELD)
_FINGERPRINT_LENGTH = 16


class Inheritance:
    """Reads a dataset's samples as sources, and works out the values of their copies.

    Args:
        dataset: Holds the sources.
        field: The field whose boxes may be pasted. If it holds none, those of all fields may.

    Attributes:
        fields: The fields that a copy takes over.
        label_fields: Those of them that hold labels.
        map_fields: Those that hold segmentations and heat maps.
        keypoint_fields: Those that hold keypoints.
    """

    def __init__(self, dataset: fo.Dataset, field: str) -> None:
        self.dataset = dataset
        self.sides = KeypointSides(dataset)
        self._evaluations = evaluation_marks(dataset)

        left_out = {*_BUILT_IN_FIELDS, *_RECORD_FIELDS, *self._evaluations.fields}
        self.fields = {
            name: definition
            for name, definition in dataset.get_field_schema().items()
            if name not in left_out and _holds_for_a_copy(definition)
        }
        self.label_fields = self._fields_of(fo.Label)
        self.keypoint_fields = self._fields_of(fo.Keypoint, fo.Keypoints)

        self._placed_fields = scene_labels.placed_fields(self.fields)
        self._pasted_fields = [field] if field in self._placed_fields else [*self._placed_fields]
        self.map_fields = scene_labels.map_fields(self._placed_fields)

    def reads(self, also: Sequence[str]) -> set[str]:
        """Returns the fields that tell all about a source or a copy."""
        return {"filepath", *_RECORD_FIELDS, *self.fields, *also}

    def read(self, ids: Iterable[ObjectId], also: Sequence[str] = ()) -> Iterator[Document]:
        """Reads samples as they are now, less what evaluations wrote on their labels."""
        return map(self.without_evaluations, read_samples(self.dataset, ids, self.reads(also)))

    def without_evaluations(self, sample: Document) -> Document:
        """Returns a stored sample without the attributes that evaluations wrote on its labels."""
        cleaned = dict(sample)
        for name in self._evaluations.attributes.keys() & sample.keys():
            cleaned[name] = deepcopy(sample[name])
            for label in labels_in(cleaned[name]):
                for attribute in self._evaluations.attributes_in(name):
                    label.pop(attribute, None)
        return cleaned

    def fingerprints(self, source: Document) -> dict[str, str]:
        """Returns a short hash of each field that has labels, which any edit of them changes."""
        hashes = {}
        for name in self.label_fields:
            if source.get(name) is not None:
                content = {"labels": essence(source[name]), "sides": self._orders(source, name)}
                hashes[name] = content_hash(bson.encode(content))[:_FINGERPRINT_LENGTH]
        return hashes

    def has_unknown_sides(self, source: Document) -> bool:
        """Whether it has keypoints of which nobody has said which are left and which right."""
        return any(None in self._orders(source, name) for name in self.keypoint_fields)

    def scene_of(self, source: Document, pixels: Pixels) -> Scene:
        size = size_of(pixels)
        layers = scene_labels.to_layers(source, size, self._placed_fields)
        whole = Part(str(source["_id"]), Scene(pixels).frame)
        return Scene(pixels, self.objects_of(source, size), layers, (whole,))

    def objects_of(self, source: Document, size: tuple[int, int]) -> tuple[SceneObject, ...]:
        return scene_labels.to_objects(source, size, self._placed_fields, self._pasted_fields)

    def labels_for(
        self,
        parent: Document,
        origin: str,
        size: tuple[int, int],
        objects: Iterable[SceneObject],
        layers: Layers,
    ) -> dict[str, Any]:
        """Returns the labels of a copy that shows these objects and layers, by field."""
        ids = LabelIds(origin)
        writer = LabelWriter(size, ids, self.sides)
        values = writer.to_labels(objects, layers, parent, self._placed_fields)

        for name in self.label_fields:
            if name not in self._placed_fields and parent.get(name) is not None:
                stored = deepcopy(parent[name])
                for label in labels_in(stored):
                    label["_id"] = ids.of(name, label["_id"])
                values[name] = self.fields[name].to_python(stored)
        return values

    def other_values(self, parent: Document) -> dict[str, Any]:
        """Returns the inherited values that are no labels."""
        return {
            name: field.to_python(parent[name])
            for name, field in self.fields.items()
            if name not in self.label_fields and parent.get(name) is not None
        }

    def _fields_of(self, *kinds: type) -> list[str]:
        return [
            name
            for name, field in self.fields.items()
            if issubclass(getattr(field, "document_type", object), kinds)
        ]

    def _orders(self, source: Document, field: str) -> list[list[int] | None]:
        keypoints = labels_in(source.get(field)) if field in self.keypoint_fields else []
        return [
            self.sides.order(field, keypoint.get("label"), len(keypoint.get("points") or ()))
            for keypoint in keypoints
        ]


def placed_objects(
    parts: Iterable[Part], objects: Mapping[str, Sequence[SceneObject]], size: tuple[int, int]
) -> tuple[SceneObject, ...]:
    """Returns what a copy of this size shows of its sources' `objects`, which are given by id."""
    return recognisable(
        (thing for part in parts for thing in part.place(objects[part.source])), size
    )


def essence(value: Any) -> Any:
    """Returns a stored value less what FiftyOne's saving changes: empty values, and their order."""
    if isinstance(value, dict):
        return {
            key: essence(value[key]) for key in sorted(value) if value[key] not in (None, [], {})
        }
    if isinstance(value, list | tuple):
        return [essence(item) for item in value]
    return value


def as_stored(labels: Mapping[str, Any]) -> Document:
    """Returns FiftyOne's labels as the database would give them back."""
    return bson.decode(bson.encode({name: label.to_dict() for name, label in labels.items()}))


def _holds_for_a_copy(field: fo.Field) -> bool:
    """What a step found out about the old pixels does not, and nor does an embedding of them."""
    role = role_of(field)
    return role.is_inherited if role else not isinstance(field, fo.VectorField)
