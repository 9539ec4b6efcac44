"""Adds changed copies of the training images to a dataset."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.augmentation.balancing import MOST_COPIES, Balancer, goal_for
from agenticvision.curation.augmentation.copying import CopyRequest, SampleCopier
from agenticvision.curation.augmentation.everyday import everyday_recipe
from agenticvision.curation.augmentation.following import Follower
from agenticvision.curation.augmentation.generator import SampleGenerator
from agenticvision.curation.augmentation.lineage import MOST_COPIES_ASKED
from agenticvision.curation.augmentation.mending import Mender, Mending
from agenticvision.curation.augmentation.originals import Original, Partners, count_classes
from agenticvision.curation.augmentation.stock import Stock
from agenticvision.curation.augmentation.transform import (
    DEFAULT_FIELD,
    OPERATIONS_HELP,
    checked_recipe,
)
from agenticvision.curation.augmentation.weather import weather_requests
from agenticvision.curation.training_rule import Include
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.schema import require_field
from agenticvision.storage.views import image_view, require_samples
from agenticvision.vision.augmentation.recipes import OperationSpec, Recipe

_TOO_FEW_REASON = f"too few images show them, and none is copied over {MOST_COPIES} times"
_HELD_OUT_REASON = "only validation or test images show them"


@dataclass
class AugmentReport(Report):
    """What `augment` added. `processed` is the number of new samples.

    Attributes:
        added: Their number by purpose: "copies", "haze", "rain", "night" and "balance".
        before: Each class's count outside the validation and test splits.
        after: The same, with the new samples.
        short: The classes that balancing could not bring to half the median, and why.
        pasted: How many objects were pasted.
        mended: What became of earlier copies that were out of date: `relabelled`, `removed`,
            `remade`, and in `overruled` the ids of those that lost an edit of their own.
        left_out: How many images were not copied, by the state of their labels.
        notes: What was left out, or could not be done.
    """

    added: dict[str, int] = field(default_factory=dict)
    before: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    short: dict[str, str] = field(default_factory=dict)
    pasted: int = 0
    mended: Mending = field(default_factory=Mending)
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = self._additions() + self.mended.summary(self.saved_version)
        if self.added.get("balance"):
            rarest = sorted(self.before, key=lambda name: self.before[name])
            changes = (f"{name} {self.before[name]} → {self.after[name]}" for name in rarest)
            lines.append(f"The rarest classes: {some_of(changes)}.")
            lines.append(self._means_of_balancing())

        for reason in dict.fromkeys(self.short.values()):
            names = some_of(name for name in self.short if self.short[name] == reason)
            lines.append(f"Under half the median, since {reason}: {names}.")
        return lines + self.notes

    def _means_of_balancing(self) -> str:
        if self.pasted:
            return f"Pasted {counted(self.pasted, 'object')}."
        return (
            "Balancing pasted nothing: that takes an object with a mask or polygon, which segment "
            "makes, in another frame of the same view and light."
        )

    def _additions(self) -> list[str]:
        total = sum(self.added.values())
        if not total:
            return [f"{self.dataset.name}: there was nothing to add."]
        purposes = ", ".join(f"{name}: {count}" for name, count in self.added.items() if count)
        return [
            f"{self.dataset.name}: added {counted(total, 'sample')} ({purposes}).",
            f"Checking out version {self.saved_version} removes them.",
        ]


@step("Augment", effects=Effect.CHANGES_DATA | Effect.WRITES_FILES)
def augment(
    samples: SampleCollection,
    operations: Annotated[list[OperationSpec] | None, Field(description=OPERATIONS_HELP)] = None,
    copies: Annotated[
        int | None,
        Field(
            ge=0,
            le=MOST_COPIES_ASKED,
            description="How many of each image; 1 if only operations are given",
        ),
    ] = None,
    balance: Annotated[
        bool | None, Field(description="Bring rare classes up to half the median class's count")
    ] = None,
    seed: Seed = 0,
    field: Annotated[str, Field(description="The field whose classes count")] = DEFAULT_FIELD,
    include: Include = None,
) -> AugmentReport:
    """Adds changed copies of training images, with their labels.

    Left to itself, it balances the classes and generates the haze, rain and night that the set
    lacks. It copies only labelled images, and never validation and test images, or copies. A copy
    inherits the labels and your own fields, but not what steps or evaluations found out about the
    old pixels. Asking again for the same adds nothing.

    Each run first brings the earlier copies of these images up to date with their sources, and
    removes those whose source is deleted, held out or not labelled. `copies=0` does only that.

    Args:
        samples: The images to copy. The copies are added to their dataset.

    Returns:
        How many samples were added for each purpose, and the classes' counts before and after.

    Raises:
        InvalidInputError: If there is no labelled training image, or an operation is wrong.
        NotFoundError: If an operation, a class or `field` does not exist.
        StepFailedError: If no copy could be made.

    Example:
        report = agv.augment(dataset, ["HorizontalFlip", "Rain(level=2)"], copies=1)
        print(report.added)
    """
    edit = edit_of(samples)
    dataset = edit.dataset
    images = image_view(samples)
    require_samples(images)
    require_whole_state(dataset)
    if balance or field != DEFAULT_FIELD:
        require_field(dataset, field, fo.Detections, fo.Classification, fo.Classifications)

    is_left_to_itself = not operations and not balance and copies is None
    if copies is None:
        copies = 1 if operations and not balance else 0

    follower = Follower(dataset, field, include)
    stock = Stock(follower.inheritance, images, field, include)
    recipe = checked_recipe(operations, stock.originals) if operations else None
    edit.record(
        operations=recipe.operations if recipe else None,
        copies=copies,
        balance=balance,
        seed=seed,
        field=field,
    )

    mender = Mender(edit, follower)
    mender.mend(stock.copy_ids)
    report = AugmentReport(dataset, mended=mender.result, left_out=stock.left_out)
    report.skipped += mender.skipped

    partners = Partners(stock.originals)
    copier = SampleCopier(follower.inheritance, partners, PARENT_FIELD)
    remakes = mender.remake_requests(field)
    report.mended.remade = SampleGenerator(edit, copier, report).generate(remakes, "Making anew")

    earlier_copies = stock.read_copies()
    counts_before = count_classes([*stock.originals, *earlier_copies])
    generator = SampleGenerator(edit, copier, report, counted_field=field)

    requests = {"copies": _plain_copies(stock.originals, recipe, copies, seed)}
    if is_left_to_itself:
        requests |= weather_requests(dataset, stock.originals, earlier_copies, seed)
    for purpose in requests:
        report.added[purpose] = generator.generate(requests[purpose], f"Making {purpose}")

    if balance or (is_left_to_itself and balance is None):
        if recipe is None:
            partners.find_scenes(dataset)
        balancer = Balancer(generator, stock.originals, partners, recipe, seed)
        report.added["balance"] = balancer.balance(counts_before, earlier_copies)
        report.short = _classes_under_goal(counts_before + generator.added_classes, stock)

    generator.require_success()
    report.before = dict(counts_before)
    report.after = dict(counts_before + generator.added_classes)
    report.pasted = generator.pasted
    report.notes = stock.notes + (generator.notes() if recipe else [])
    return report


def _plain_copies(
    originals: list[Original], recipe: Recipe | None, copies: int, seed: int
) -> list[CopyRequest]:
    return [
        CopyRequest(original, recipe or everyday_recipe(original.may_be_mirrored), seed, number)
        for original in originals
        for number in range(copies)
    ]


def _classes_under_goal(counts: Counter[str], stock: Stock) -> dict[str, str]:
    """Returns the classes that are still rare in training, each with the reason."""
    goal = goal_for(counts)
    return {
        name: _TOO_FEW_REASON if counts[name] else _HELD_OUT_REASON
        for name in sorted(stock.classes)
        if counts[name] < goal
    }
