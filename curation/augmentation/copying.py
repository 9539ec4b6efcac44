"""Makes one new sample: its pixels, its labels, and the record of how it was made."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import fiftyone as fo
import numpy as np

from agenticvision.core.errors import SampleError
from agenticvision.core.formats import FORMAT
from agenticvision.curation.augmentation import scene_labels
from agenticvision.curation.augmentation.originals import Original, Partners, roots_of
from agenticvision.storage.database import Document
from agenticvision.storage.evaluations import evaluation_marks
from agenticvision.storage.fields import RECIPE_FIELD, role_of
from agenticvision.storage.labels import labels_in
from agenticvision.storage.media import store_image
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, fingerprint
from agenticvision.storage.samples import read_samples
from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.images import LoadedImage, load_image
from agenticvision.vision.restored_encoding import LOSSLESS_FORMATS

_BUILT_IN_FIELDS = ("id", "filepath", "metadata", "created_at", "last_modified_at")


@dataclass(frozen=True)
class CopyRequest:
    """A copy to make. `number` tells apart the copies that one recipe makes of one image."""

    original: Original
    recipe: Recipe
    number: int = 0


class _Loaded(NamedTuple):
    stored: Document
    image: LoadedImage
    scene: Scene


class SampleCopier:
    """Makes changed copies of a dataset's samples. It writes their files, but to no dataset.

    Args:
        source: The dataset that holds the originals.
        originals: The images that may be mixed into a copy.
        field: The field whose boxes may be pasted. If it holds none, those of all fields may.
        parent_field: Where a copy names its original.
        seed: With the pixels and the recipe, it fixes every random choice.

    Attributes:
        inherited_fields: The fields of `source` that a copy takes over.
        record_fields: The fields that say how a copy was made.
    """

    def __init__(
        self,
        source: fo.Dataset,
        originals: Sequence[Original],
        field: str,
        parent_field: str,
        seed: int,
    ) -> None:
        self._source = source
        self._partners = Partners(originals)
        self._parent_field = parent_field
        self._seed = seed
        self._evaluations = evaluation_marks(source)

        self.record_fields = STATE_SCHEMA | {
            parent_field: fo.StringField(description="The id of the sample that it was made of"),
            RECIPE_FIELD: fo.DictField(description="The operations, seed and images that made it"),
        }
        left_out = {*_BUILT_IN_FIELDS, *self.record_fields, *self._evaluations.fields}
        self.inherited_fields = {
            name: definition
            for name, definition in source.get_field_schema().items()
            if name not in left_out and _holds_for_a_copy(definition)
        }

        self._placed_fields = scene_labels.placed_fields(self.inherited_fields)
        self._pasted_fields = [field] if field in self._placed_fields else [*self._placed_fields]

    def origin_of(self, request: CopyRequest) -> str:
        """Returns the key by which a copy is known to have been made already."""
        original_id = str(request.original.id)
        return fingerprint(original_id, request.recipe.operations, self._seed, request.number)

    def make(self, request: CopyRequest) -> fo.Sample:
        stored, image, scene = self._load(request.original)

        # It goes by the pixels and not the id, so that the same data gives the same copy anywhere.
        salt = fingerprint(image.content_hash, request.recipe.operations, request.number)
        rng = np.random.default_rng([self._seed, int(salt, 16)])
        draw_partner = partial(self._draw_partner, request.original, rng)
        changed = request.recipe(scene, RandomSource(rng, draw_partner))

        values = self._unplaced_values(stored)
        values |= scene_labels.to_labels(changed, stored, self._placed_fields)
        values[self._parent_field] = str(request.original.id)
        values[RECIPE_FIELD] = self._record_of(request.recipe, changed)

        file_format: Literal["png", "jpeg"] = "png" if image.format in LOSSLESS_FORMATS else "jpeg"
        path, state, metadata = store_image(
            changed.pixels, current_project().generated, file_format, self.origin_of(request)
        )
        values[STATE_FIELD] = state.to_document()
        return fo.Sample(filepath=str(path), metadata=metadata, **values)

    def _load(self, original: Original) -> _Loaded:
        """Reads the sample as it is now, so that a label which was corrected meanwhile counts."""
        names = ["filepath", RECIPE_FIELD, *self.inherited_fields]
        stored = next(read_samples(self._source, [original.id], names), None)
        if stored is None:
            raise SampleError("the sample was deleted meanwhile")
        self._drop_evaluation_marks(stored)

        image = load_image(stored["filepath"])
        scene = scene_labels.to_scene(
            stored, image.pixels, self._placed_fields, self._pasted_fields
        )
        sources = tuple(roots_of(stored) or [image.content_hash])
        return _Loaded(stored, image, replace(scene, sources=sources))

    def _drop_evaluation_marks(self, stored: Document) -> None:
        for field in self._placed_fields:
            for label in labels_in(stored.get(field)):
                for attribute in self._evaluations.attributes_in(field):
                    label.pop(attribute, None)

    def _draw_partner(
        self, original: Original, rng: np.random.Generator, classes: Sequence[str]
    ) -> Scene | None:
        partner = self._partners.draw(original, classes, rng)
        if partner is None:
            return None
        try:
            return self._load(partner).scene
        except SampleError:  # It is reported when its own turn comes.
            return None

    def _unplaced_values(self, stored: Document) -> dict[str, Any]:
        """Returns the values that do not move with the pixels. Labels among them get new ids."""
        values = {}
        for name, field in self.inherited_fields.items():
            if name in self._placed_fields or stored.get(name) is None:
                continue
            value = field.to_python(stored[name])
            values[name] = value.copy() if isinstance(value, fo.Label) else value
        return values

    def _record_of(self, recipe: Recipe, scene: Scene) -> Document:
        return {
            "format": FORMAT,
            "operations": json.loads(json.dumps(recipe.operations)),  # Tuples become lists.
            "seed": self._seed,
            "roots": list(dict.fromkeys(scene.sources)),
        }


def _holds_for_a_copy(field: fo.Field) -> bool:
    """What a step found out about the old pixels does not, and nor does an embedding of them."""
    role = role_of(field)
    return role.is_inherited if role else not isinstance(field, fo.VectorField)
