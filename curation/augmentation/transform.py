"""Makes a new dataset by applying exactly the named operations."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import ConflictError, unknown_name
from agenticvision.core.formats import FORMAT
from agenticvision.curation.augmentation.copying import CopyRequest, SampleCopier
from agenticvision.curation.augmentation.following import Staleness, stale_copies
from agenticvision.curation.augmentation.generator import SampleGenerator
from agenticvision.curation.augmentation.inheritance import TRANSFORMED_FROM, Inheritance
from agenticvision.curation.augmentation.originals import (
    Original,
    Partners,
    count_classes,
    read_originals,
)
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.edit import Edit, editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import name_lock
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, change_mark, dataset_of
from agenticvision.storage.fields import role_of
from agenticvision.storage.label_states import LabelState
from agenticvision.storage.projects import create_dataset
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.views import has_samples, image_view, require_samples, sample_ids
from agenticvision.vision.augmentation.recipes import OperationSpec, Recipe

DEFAULT_FIELD = "ground_truth"
OPERATIONS_HELP = (
    "albumentations' transforms, CutMix, MixUp, Mosaic, CopyPaste, Reframe, Haze, Rain or Night, "
    "written like GaussianBlur(sigma=2.1)"
)

_INFO_KEY = "agenticvision_transform"
_SHARED_SETTINGS = ("default_classes", "skeletons", "default_skeleton", "mask_targets")


@dataclass
class TransformReport(Report):
    """What `transform` made. Its `dataset` is the new one.

    Attributes:
        notes: What was asked for and could not be done.
    """

    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        return super().summary() + self.notes


@step(
    "Transform",
    effects=Effect.READS_WHOLE_STATE | Effect.ADDS_RESULTS | Effect.WRITES_FILES,
    opens_edit=True,
)
def transform(
    samples: SampleCollection,
    operations: Annotated[list[OperationSpec], Field(min_length=1, description=OPERATIONS_HELP)],
    name: Annotated[
        str | None, Field(description="The new dataset's name; by default made from this one's")
    ] = None,
    seed: Seed = 0,
) -> TransformReport:
    """Applies the operations to every image, in order, and puts the results in a new dataset.

    Boxes, masks, polygons and keypoints follow the pixels, and a flip swaps left and right
    keypoints. Each new sample names its source in `transformed_from`. A run that was stopped goes
    on in the dataset that it had begun.

    Args:
        samples: The images to transform. They are not changed.

    Returns:
        A report whose `dataset` is the new one.

    Raises:
        ConflictError: If another dataset has the name.
        InvalidInputError: If an operation's parameters are wrong.
        NotFoundError: If an operation or a class does not exist.
        StepFailedError: If no image could be made.

    Example:
        report = agv.transform(dataset, ["Resize(width=640, height=384)"])
        print(report.dataset.name)
    """
    source = dataset_of(samples)
    images = image_view(samples)
    require_samples(images)
    require_whole_state(source)

    inheritance = Inheritance(source, DEFAULT_FIELD)
    all_images = read_originals(inheritance, sample_ids(images), DEFAULT_FIELD)
    stale = stale_copies(images, DEFAULT_FIELD, LabelState)
    originals = [image for image in all_images if image.id not in stale]

    recipe = checked_recipe(operations, originals)
    copier = SampleCopier(inheritance, Partners(originals), TRANSFORMED_FROM)
    requests = [CopyRequest(original, recipe, seed) for original in originals]

    choices = {"source": source.name, "operations": recipe.operations, "seed": seed}
    ids = [str(original.id) for original in originals]
    state = fingerprint(choices, str(change_mark(source)), ids)
    target = _target_dataset(source, name, {"format": FORMAT, "state": state, **choices})

    report = TransformReport(target)
    report.skipped += [_as_skipped(image, stale) for image in all_images if image.id in stale]
    with editing(target) as edit:
        edit.record(**choices)
        _declare_with_roles(edit, inheritance.fields)
        generator = SampleGenerator(edit, copier, report)
        generator.generate(requests, "Transforming")
        report.notes = generator.notes()
        edit.complete(report)

    if not has_samples(target):
        target.delete()
    generator.require_success()
    return report


def checked_recipe(operations: Sequence[OperationSpec], originals: Sequence[Original]) -> Recipe:
    """Returns the operations as a recipe, if the images have the classes that they name."""
    recipe = Recipe(operations)
    known_classes = count_classes(originals).keys()
    unknown_classes = sorted(recipe.classes - known_classes)
    if unknown_classes:
        raise unknown_name("class", unknown_classes[0], known_classes)
    return recipe


def _as_skipped(copy: Original, stale: Mapping[ObjectId, Staleness]) -> Skipped:
    """In the new dataset, nothing would tell that the copy is out of date."""
    reason = f"this augmented copy is out of date, since {stale[copy.id].reason}; run augment"
    return Skipped(copy.path, reason, sample_id=copy.id)


def _target_dataset(source: fo.Dataset, name: str | None, record: Document) -> fo.Dataset:
    """Returns a new dataset, or the one in which the same work on the same samples was begun."""
    for candidate in [name] if name else _default_names(source):
        if not fo.dataset_exists(candidate):
            with name_lock(candidate, transform.label) as created_meanwhile:
                if created_meanwhile is None:
                    return _create_like(source, candidate, record)

        existing = fo.load_dataset(candidate)
        if existing.info.get(_INFO_KEY, {}).get("state") == record["state"]:
            return existing
    raise ConflictError(f"The dataset {name} exists, and nothing is overwritten; name another.")


def _default_names(source: fo.Dataset) -> Iterator[str]:
    yield f"{source.name}-transformed"
    yield from (f"{source.name}-transformed-{number}" for number in count(2))


def _create_like(source: fo.Dataset, name: str, record: Document) -> fo.Dataset:
    dataset = create_dataset(name)
    dataset.info = {_INFO_KEY: record}
    for setting in _SHARED_SETTINGS:
        setattr(dataset, setting, deepcopy(getattr(source, setting)))
    dataset.save()

    class_lists.copy(source, dataset)
    return dataset


def _declare_with_roles(edit: Edit, fields: Mapping[str, fo.Field]) -> None:
    """A model's labels must still be known as such in the new dataset."""
    for name, definition in fields.items():
        if role := role_of(definition):
            edit.declare({name: definition.copy()}, role)
