"""Makes one new sample: its pixels, its labels, and the record of how it was made."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import fiftyone as fo
import numpy as np
import shapely
from numpy.random import Generator
from shapely import Geometry

from agenticvision.core.errors import SampleError
from agenticvision.curation.augmentation.inheritance import Inheritance, as_stored, placed_objects
from agenticvision.curation.augmentation.lineage import Lineage, Placement, Source, origin_of
from agenticvision.curation.augmentation.originals import Original, Partners, roots_of
from agenticvision.curation.outlining import Outliner
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD
from agenticvision.storage.label_states import CopiedStates
from agenticvision.storage.media import store_image
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, fingerprint
from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.picture import with_picture
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.augmentation.scene import Scene, SceneObject
from agenticvision.vision.boxes import Box, clip
from agenticvision.vision.images import LoadedImage, load_image
from agenticvision.vision.restored_encoding import LOSSLESS_FORMATS


@dataclass(frozen=True)
class CopyRequest:
    """A copy to make.

    Attributes:
        seed: With the pixels and the recipe, it fixes every random choice.
        number: Tells apart the copies that one recipe makes of one image.
    """

    original: Original
    recipe: Recipe
    seed: int
    number: int = 0

    @property
    def origin(self) -> str:
        return origin_of(self.original.id, self.recipe.operations, self.seed, self.number)


class Copy(NamedTuple):
    """A sample that is in no dataset yet.

    Attributes:
        pasted: How many objects were pasted into it.
        has_unswapped_keypoints: Whether it mirrors keypoints whose sides are unknown.
    """

    sample: fo.Sample
    pasted: int
    has_unswapped_keypoints: bool


class _Loaded(NamedTuple):
    stored: Document
    image: LoadedImage
    scene: Scene


_Draw = Callable[[Original, Sequence[str], Generator], Original | None]


class SampleCopier:
    """Makes changed copies of a dataset's samples. It writes their files, but to no dataset.

    Args:
        inheritance: Of the dataset that holds the originals.
        partners: The images that may be mixed into a copy.
        parent_field: Where a copy names its original. An augmented one can follow it later.

    Attributes:
        record_fields: The fields that say how a copy was made.
    """

    def __init__(self, inheritance: Inheritance, partners: Partners, parent_field: str) -> None:
        self._inheritance = inheritance
        self._partners = partners
        self._parent_field = parent_field
        self._is_augmenting = parent_field == PARENT_FIELD
        self._states = CopiedStates(inheritance.dataset)
        self._outliner = Outliner()

        self.record_fields = STATE_SCHEMA | {
            parent_field: fo.StringField(description="The id of the sample that it was made of"),
            RECIPE_FIELD: fo.DictField(description="The operations, seed and images that made it"),
        }

    def prepare_for(self, requests: Sequence[CopyRequest]) -> None:
        """Does the work that these copies share, before threads make them."""
        for recipe in {request.recipe for request in requests if request.recipe.pastes_in_place}:
            outlined = not recipe.pastes_bare_boxes
            self._partners.find_scenes(self._inheritance.dataset, outlined)

    def make(self, request: CopyRequest) -> Copy:
        parent = self._load(request.original, request.recipe)
        changed, sources = self._apply(request, parent)
        labels = self._inheritance.labels_for(
            parent.stored, request.origin, changed.size, changed.objects, changed.layers
        )

        is_lossless = parent.image.format in LOSSLESS_FORMATS
        file_format: Literal["png", "jpeg"] = "png" if is_lossless else "jpeg"
        path, state, metadata = store_image(
            changed.pixels, current_project().generated, file_format, request.origin
        )
        state.note_labels(self._states.records_for(parent.stored))

        values = self._inheritance.other_values(parent.stored) | labels
        values[self._parent_field] = str(request.original.id)
        values[RECIPE_FIELD] = self._lineage_of(request, changed, sources, labels).to_document()
        values[STATE_FIELD] = state.to_document()
        sample = fo.Sample(filepath=str(path), metadata=metadata, **values)

        is_mirrored = any(thing.is_mirrored for thing in changed.objects)
        is_unswapped = is_mirrored and self._inheritance.has_unknown_sides(parent.stored)
        return Copy(sample, sum(part.is_pasted for part in changed.parts), is_unswapped)

    def _apply(self, request: CopyRequest, parent: _Loaded) -> tuple[Scene, list[_Loaded]]:
        """Returns the changed scene, and the images that went into it."""
        loaded = {str(request.original.id): parent}
        rng = random_generator(parent.image, request.recipe, request.seed, request.number)

        def draw(choose: _Draw, classes: Sequence[str]) -> Scene | None:
            partner = choose(request.original, classes, rng)
            if partner is None:
                return None
            try:
                if str(partner.id) not in loaded:
                    loaded[str(partner.id)] = self._load(partner, request.recipe)
            except SampleError:  # It is reported when its own turn comes.
                return None
            return loaded[str(partner.id)].scene

        def outline(donor: Scene, thing: SceneObject) -> Geometry | None:
            return self._outline_of(thing, loaded[donor.parts[0].source])

        outlined = not request.recipe.pastes_bare_boxes
        partner = partial(draw, self._partners.draw)
        neighbour = partial(draw, partial(self._partners.draw_in_scene, outlined=outlined))
        changed = request.recipe(parent.scene, RandomSource(rng, partner, neighbour, outline))

        # Placed as they will be when a source is edited, so that only the edit makes a difference.
        if all(part.matrix is not None for part in changed.parts):
            objects = {source_id: each.scene.objects for source_id, each in loaded.items()}
            changed = replace(changed, objects=placed_objects(changed.parts, objects, changed.size))

        source_ids = dict.fromkeys(part.source for part in changed.parts)
        return changed, [loaded[source_id] for source_id in source_ids]

    def _outline_of(self, thing: SceneObject, donor: _Loaded) -> Geometry | None:
        """It asks for all of the donor's bare boxes at once, so that it is embedded only once."""
        size = donor.scene.size
        bare = [each for each in donor.scene.objects if each.name and not each.has_outline]
        bare = [each for each in bare if each.area]
        found = self._outliner.silhouettes(donor.image, [_box_of(each, size) for each in bare])

        silhouette = found[bare.index(thing)]
        if silhouette is None:
            return None
        parts = [shapely.Polygon(np.multiply(ring, size)) for ring in silhouette.outline()]
        return shapely.make_valid(shapely.MultiPolygon(parts))

    def _load(self, original: Original, recipe: Recipe) -> _Loaded:
        """Reads the sample as it is now, so that a label which was corrected meanwhile counts."""
        stored = next(self._inheritance.read([original.id], self._states.reads), None)
        if stored is None:
            raise SampleError("the sample was deleted meanwhile")

        image = load_image(stored["filepath"])
        scene = self._inheritance.scene_of(stored, image.pixels)
        if recipe.needs_picture or (self._is_augmenting and recipe.changes_light):
            scene = with_picture(scene)
        return _Loaded(stored, image, scene)

    def _lineage_of(
        self, request: CopyRequest, scene: Scene, sources: list[_Loaded], labels: dict[str, Any]
    ) -> Lineage:
        roots = (
            root for each in sources for root in roots_of(each.stored) or [each.image.content_hash]
        )
        lineage = Lineage(
            parent=str(request.original.id),
            operations=json.loads(json.dumps(request.recipe.operations)),  # Tuples become lists.
            seed=request.seed,
            number=request.number,
            roots=list(dict.fromkeys(roots)),
        )
        if not self._is_augmenting:
            return lineage

        return replace(
            lineage,
            sources=[source_of(each.stored, each.image, self._inheritance) for each in sources],
            placement=Placement(scene.size, scene.parts, as_stored(labels)).packed(),
        )


def _box_of(thing: SceneObject, size: tuple[int, int]) -> Box:
    left, top, right, bottom = (shapely.bounds(thing.area) / (size * 2)).tolist()
    return clip((left, top, right - left, bottom - top))


def random_generator(image: LoadedImage, recipe: Recipe, seed: int, number: int) -> Generator:
    """It goes by the pixels and not the id, so that the same data gives the same copy anywhere."""
    salt = fingerprint(image.content_hash, recipe.operations, number)
    return np.random.default_rng([seed, int(salt, 16)])


def source_of(stored: Document, image: LoadedImage, inheritance: Inheritance) -> Source:
    """Returns what a copy records of a sample that went into it."""
    labels = inheritance.fingerprints(stored)
    return Source(str(stored["_id"]), image.content_hash, image.width, image.height, labels)
