"""Works out the labels that a copy should have, now that its sources' have changed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.augmentation import own_edits
from agenticvision.curation.augmentation.copying import random_generator, source_of
from agenticvision.curation.augmentation.inheritance import Inheritance, as_stored, placed_objects
from agenticvision.curation.augmentation.lineage import Lineage, Placement, Source
from agenticvision.curation.augmentation.originals import roots_of
from agenticvision.storage.database import Document
from agenticvision.storage.labels import LabelFields, labels_in
from agenticvision.vision.augmentation.operation import RandomSource
from agenticvision.vision.augmentation.recipes import Recipe
from agenticvision.vision.images import load_image


@dataclass(frozen=True)
class Relabelling:
    """What brings a copy up to date.

    Attributes:
        values: The new value of each field that needs one.
        lineage: The record to store with them.
        overrules: Whether that replaces an edit which was made on the copy itself.
    """

    values: Document
    lineage: Lineage
    overrules: bool = False


class Relabeller:
    """Places the labels of a copy's sources on it again. It writes nothing.

    Args:
        inheritance: Of the dataset that holds the sources.
        field: The labels that are trained on. They follow the sources even if they were replaced
            on the copy, where any other field then becomes the copy's own.
        followed: The fields to bring up to date.
    """

    def __init__(self, inheritance: Inheritance, field: str, followed: Collection[str]) -> None:
        self._inheritance = inheritance
        self._trained_fields = LabelFields(field).all
        self.followed = [name for name in inheritance.label_fields if name in followed]

    def relabel(self, copy: Document, sources: Sequence[Document]) -> Relabelling | None:
        """Returns None if the copy has to be made anew, since its labels cannot be placed.

        Args:
            copy: As it is stored.
            sources: As `Inheritance.read` gives them, in the order of the copy's lineage.
        """
        copy = self._inheritance.without_evaluations(copy)
        lineage = Lineage.of(copy)
        if lineage.placement is None:
            return self._relabel_unrecorded(copy, lineage, sources[0])

        records = [
            replace(record, labels=self._inheritance.fingerprints(source))
            for record, source in zip(lineage.sources, sources, strict=True)
        ]
        changed_fields = self._changed_fields(lineage.sources, records)
        if not changed_fields:
            return Relabelling({}, lineage)

        placement = Placement.unpacked(lineage.placement)
        has_matrices = all(part.matrix is not None for part in placement.parts)
        if has_matrices and changed_fields.isdisjoint(self._inheritance.map_fields):
            fresh = self._placed(lineage, placement, sources)
        elif replayed := self._replayed(lineage, sources[0]):
            fresh = replayed[1].inherited
        else:
            return None

        values, overrules = self._joined(copy, placement.inherited, fresh)
        packed = replace(placement, inherited=fresh).packed()
        return Relabelling(values, replace(lineage, sources=records, placement=packed), overrules)

    def was_edited(self, copy: Document) -> bool:
        """Whether a copy's labels were changed on it. Of a copy of 0.1.0, whether anything was."""
        placement = Lineage.of(copy).placement
        if placement is None:
            return bool(copy.get("last_modified_at") != copy.get("created_at"))

        inherited = Placement.unpacked(placement).inherited
        copy = self._inheritance.without_evaluations(copy)
        return not all(
            own_edits.is_same(inherited.get(name), copy.get(name)) for name in self._trained_fields
        )

    def _changed_fields(self, before: Sequence[Source], after: Sequence[Source]) -> set[str]:
        return {
            name
            for old, new in zip(before, after, strict=True)
            for name in self.followed
            if old.labels.get(name) != new.labels.get(name)
        }

    def _placed(
        self, lineage: Lineage, placement: Placement, sources: Sequence[Document]
    ) -> Document:
        """Returns fresh labels, without a look at any image."""
        objects = {
            record.id: self._inheritance.objects_of(source, (record.width, record.height))
            for record, source in zip(lineage.sources, sources, strict=True)
        }
        shown = placed_objects(placement.parts, objects, placement.size)
        labels = self._inheritance.labels_for(sources[0], lineage.origin, placement.size, shown, {})

        map_fields = self._inheritance.map_fields & placement.inherited.keys()
        return as_stored(labels) | {name: placement.inherited[name] for name in map_fields}

    def _replayed(self, lineage: Lineage, parent: Document) -> tuple[Source, Placement] | None:
        """Runs the recipe again with its seed, if that is sure to move the pixels as before."""
        try:
            recipe = Recipe(lineage.operations)
            if lineage.number < 0 or not recipe.is_repeatable:
                return None

            image = load_image(parent["filepath"])
            if list(lineage.roots) != (roots_of(parent) or [image.content_hash]):
                return None

            scene = self._inheritance.scene_of(parent, image.pixels)
            rng = random_generator(image, recipe, lineage.seed, lineage.number)
            changed = recipe(scene, RandomSource(rng))
        except AgenticVisionError:  # Making it anew reports the cause.
            return None

        objects = changed.objects
        if all(part.matrix is not None for part in changed.parts):
            objects = placed_objects(changed.parts, {lineage.parent: scene.objects}, changed.size)
        labels = self._inheritance.labels_for(
            parent, lineage.origin, changed.size, objects, changed.layers
        )
        placement = Placement(changed.size, changed.parts, as_stored(labels))
        return source_of(parent, image, self._inheritance), placement

    def _joined(
        self, copy: Document, inherited: Mapping[str, Document], fresh: Mapping[str, Document]
    ) -> tuple[Document, bool]:
        values = {}
        overrules = False
        for name in self.followed:
            present = copy.get(name)
            before = inherited.get(name) or _under_another_name(present, inherited)
            is_own = labels_in(present) and not own_edits.shares_labels(before, present)
            if is_own and name not in self._trained_fields:
                continue  # Such as the predictions of a model that ran over the copy itself.

            result = own_edits.joined(before, present, fresh.get(name))
            overrules |= result.overrules
            if not own_edits.is_same(present, result.value):
                values[name] = result.value
        return values, overrules

    def _relabel_unrecorded(
        self, copy: Document, lineage: Lineage, parent: Document
    ) -> Relabelling | None:
        """Release 0.1.0 recorded neither where a copy's sources lie, nor what it inherited."""
        is_parent_unedited = _is_unedited_since(parent, copy)
        keypoint_fields = [name for name in self._inheritance.keypoint_fields if copy.get(name)]
        mixes_images = Recipe(lineage.operations).mixes_images
        if is_parent_unedited and not keypoint_fields and not mixes_images:
            return Relabelling({}, lineage)

        replayed = self._replayed(lineage, parent)
        if replayed is None:
            return None
        record, placement = replayed

        fields = [
            name for name in self.followed if name in {*self._trained_fields, *keypoint_fields}
        ]
        fresh = {name: placement.inherited.get(name) for name in fields}
        is_same = all(own_edits.looks_the_same(copy.get(name), fresh[name]) for name in fields)
        if is_same:
            return Relabelling({}, lineage)

        lineage = replace(lineage, sources=[record], placement=placement.packed())
        return Relabelling(fresh, lineage, overrules=self.was_edited(copy))


def _under_another_name(
    present: Document | None, inherited: Mapping[str, Document]
) -> Document | None:
    """Returns what a field inherited before it was renamed or cloned."""
    earlier = (value for value in inherited.values() if own_edits.shares_labels(value, present))
    return next(earlier, None)


def _is_unedited_since(parent: Document, copy: Document) -> bool:
    """It goes by the time in the copy's id, which cloning and checking out do not renew."""
    made_at = copy["_id"].generation_time
    modified_at = parent.get("last_modified_at")
    return bool(modified_at and modified_at.replace(tzinfo=modified_at.tzinfo or UTC) < made_at)
