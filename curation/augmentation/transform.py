"""Makes a new dataset by applying exactly the named operations."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from itertools import count
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.core.formats import FORMAT
from agenticvision.curation.augmentation.generator import CopyRequest, SampleGenerator
from agenticvision.curation.augmentation.originals import Original, read_originals
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.projects import create_dataset
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.views import image_view, require_samples
from agenticvision.vision.augmentation.recipes import OperationSpec, Recipe

OPERATIONS_HELP = (
    "albumentations' transforms, CutMix, MixUp, Mosaic, CopyPaste, Haze, Rain or Night, "
    "written like GaussianBlur(sigma=2.1)"
)

_INFO_KEY = "agenticvision_transform"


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
) -> Report:
    """Applies the operations to every image, in order, and puts the results in a new dataset.

    Boxes, masks, polygons and keypoints follow the pixels. The report's `dataset` is the new one.
    """
    source, images = database.dataset_of(samples), image_view(samples)
    require_samples(images)
    originals = read_originals(images, "ground_truth")
    recipe = checked_recipe(operations, originals)
    record = {"source": source.name, "operations": recipe.operations, "seed": seed}
    state = fingerprint(record, str(database.change_mark(source)), [str(o.id) for o in originals])
    report = Report(_derived(source, name, {"format": FORMAT, "state": state, **record}))
    workshop = SampleGenerator(source, originals, "ground_truth", "transformed_from", seed, report)
    with record_run("transform", record, report):
        deque(workshop.fill([CopyRequest(each, recipe) for each in originals], "Transforming"), 0)
    if not len(report.dataset):
        report.dataset.delete()
    workshop.require_success()
    return report


def checked_recipe(operations: Sequence[OperationSpec], originals: Sequence[Original]) -> Recipe:
    recipe, known = Recipe(operations), {name for each in originals for name in each.classes}
    for name in recipe.classes - known:
        raise unknown_name("class", name, known)
    return recipe


def _derived(source: fo.Dataset, name: str | None, record: database.Document) -> fo.Dataset:
    """A new dataset, or the one in which the same work on the same samples was begun."""
    numbered = (f"{source.name}-transformed{f'-{n}' if n > 1 else ''}" for n in count(1))
    for free in [name] if name else numbered:
        if not fo.dataset_exists(free):
            dataset = create_dataset(free)
            dataset.info = {_INFO_KEY: record}
            for shared in ("default_classes", "skeletons", "default_skeleton", "mask_targets"):
                setattr(dataset, shared, deepcopy(getattr(source, shared)))
            dataset.save()
            class_lists.copy(source, dataset)
            return dataset
        if fo.load_dataset(free).info.get(_INFO_KEY, {}).get("state") == record["state"]:
            return fo.load_dataset(free)
    raise AgenticVisionError(
        f"The dataset {name} exists, and nothing is overwritten; name another."
    )
