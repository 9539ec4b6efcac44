"""Adds changed copies of the training images to a dataset."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.augmentation import balancing
from agenticvision.curation.augmentation.generator import CopyRequest, SampleGenerator
from agenticvision.curation.augmentation.originals import Original, read_originals
from agenticvision.curation.augmentation.transform import OPERATIONS_HELP, checked_recipe
from agenticvision.curation.augmentation.weather import weather_orders
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import names_in
from agenticvision.storage.views import image_view, require_samples
from agenticvision.vision.augmentation.recipes import OperationSpec, Recipe


@dataclass
class AugmentReport(Report):
    """`processed` is how many samples were added.

    Attributes:
        added: Their number by purpose: "copies", "haze", "rain", "night" and "balance".
        before: Each class's count outside the validation and test splits; likewise `after`.
        short: The classes that balancing could not bring to half the median, and why.
    """

    added: dict[str, int] = field(default_factory=dict)
    before: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    short: dict[str, str] = field(default_factory=dict)

    def summary(self) -> list[str]:
        purposes = ", ".join(f"{name}: {count}" for name, count in self.added.items() if count)
        lines = [f"{self.dataset.name}: added {counted(self.processed, 'sample')} ({purposes})."]
        if not self.processed:
            lines = [f"{self.dataset.name}: there was nothing to add."]
        elif self.saved_version:
            lines.append(f"Checking out version {self.saved_version} removes them.")
        if self.added.get("balance"):
            rarest = sorted(self.before, key=self.before.__getitem__)
            grown = (f"{name} {self.before[name]} → {self.after[name]}" for name in rarest)
            lines.append(f"The rarest classes: {some_of(grown)}.")
        for reason in dict.fromkeys(self.short.values()):
            names = some_of(name for name, why in self.short.items() if why == reason)
            lines.append(f"Under half the median, since {reason}: {names}.")
        return lines


@step("Augment", effects=Effect.CHANGES_DATA | Effect.WRITES_FILES)
def augment(
    samples: SampleCollection,
    operations: Annotated[list[OperationSpec] | None, Field(description=OPERATIONS_HELP)] = None,
    copies: Annotated[
        int | None,
        Field(ge=0, le=100, description="How many of each image; 1 if only operations are given"),
    ] = None,
    balance: Annotated[
        bool | None, Field(description="Bring rare classes up to half the median class's count")
    ] = None,
    seed: Seed = 0,
    field: Annotated[str, Field(description="The field whose classes count")] = "ground_truth",
) -> AugmentReport:
    """Adds changed copies of training images, with their labels.

    Left to itself, it balances the classes and generates the haze, rain and night that the set
    lacks. It never copies validation and test images, or copies.
    """
    dataset, images = database.dataset_of(samples), image_view(samples)
    require_samples(images)
    if balance or field != "ground_truth":
        schema.require_field(dataset, field, fo.Detections, fo.Classification, fo.Classifications)
    everything = read_originals(images, field)
    training = [each for each in everything if each.split not in schema.HELD_OUT]
    if not (originals := [each for each in training if not each.parent]):
        raise AgenticVisionError(
            "These are all validation or test samples, or copies, which augment leaves alone; "
            "run split first."
        )
    recipe = checked_recipe(operations, originals) if operations else None
    left_to_itself = not (operations or balance) and copies is None
    if copies is None:
        copies = int(bool(operations) and not balance)
    counts = _count(training)
    report = AugmentReport(dataset, before=dict(counts))
    workshop = SampleGenerator(dataset, originals, field, PARENT_FIELD, seed, report)
    everyday = recipe or Recipe(balancing.EVERYDAY)
    plan = {"copies": [CopyRequest(each, everyday, n) for each in originals for n in range(copies)]}
    report.saved_version = History(dataset).ensure_saved("augment", permanent=True).number
    choices = {"operations": recipe and recipe.operations, "copies": copies, "balance": balance}
    with record_run("augment", choices | {"seed": seed, "field": field}, report):
        if left_to_itself:
            plan |= weather_orders(dataset, originals, seed)
        for purpose, orders in plan.items():
            done = report.processed
            for sample in workshop.fill(orders, f"Making {purpose}"):
                counts.update(names_in(sample.to_mongo_dict().get(field)))
            report.added[purpose] = report.processed - done
        if balance or (left_to_itself and balance is None):
            done = report.processed
            balancing.balance(workshop, originals, counts, field, recipe)
            report.added["balance"] = report.processed - done
            report.short = _still_short(counts, _count(everything))
        workshop.require_success()
    report.after = dict(counts)
    return report


def _count(samples: Iterable[Original]) -> Counter[str]:
    return Counter(name for each in samples for name in each.classes.elements())


def _still_short(counts: Counter[str], everywhere: Counter[str]) -> dict[str, str]:
    few = f"too few images show them, and none is copied over {balancing.MOST_COPIES} times"
    return {
        name: few if counts[name] else "only validation or test images show them"
        for name in sorted(everywhere)
        if counts[name] < balancing.goal_for(counts)
    }
