"""Adds changed copies of the training images to a dataset."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.augmentation.balancing import EVERYDAY, MOST_COPIES, Balancer, goal_for
from agenticvision.curation.augmentation.copying import CopyRequest, SampleCopier
from agenticvision.curation.augmentation.generator import SampleGenerator
from agenticvision.curation.augmentation.originals import Original, count_classes, read_originals
from agenticvision.curation.augmentation.transform import (
    DEFAULT_FIELD,
    OPERATIONS_HELP,
    checked_recipe,
)
from agenticvision.curation.augmentation.weather import weather_requests
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.schema import require_field
from agenticvision.storage.splits import HELD_OUT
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
    """

    added: dict[str, int] = field(default_factory=dict)
    before: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    short: dict[str, str] = field(default_factory=dict)

    def summary(self) -> list[str]:
        lines = self._additions()
        if self.added.get("balance"):
            rarest = sorted(self.before, key=lambda name: self.before[name])
            changes = (f"{name} {self.before[name]} → {self.after[name]}" for name in rarest)
            lines.append(f"The rarest classes: {some_of(changes)}.")

        for reason in dict.fromkeys(self.short.values()):
            names = some_of(name for name in self.short if self.short[name] == reason)
            lines.append(f"Under half the median, since {reason}: {names}.")
        return lines

    def _additions(self) -> list[str]:
        if not self.processed:
            return [f"{self.dataset.name}: there was nothing to add."]
        purposes = ", ".join(f"{name}: {count}" for name, count in self.added.items() if count)
        return [
            f"{self.dataset.name}: added {counted(self.processed, 'sample')} ({purposes}).",
            f"Checking out version {self.saved_version} removes them.",
        ]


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
    field: Annotated[str, Field(description="The field whose classes count")] = DEFAULT_FIELD,
) -> AugmentReport:
    """Adds changed copies of training images, with their labels.

    Left to itself, it balances the classes and generates the haze, rain and night that the set
    lacks. It never copies validation and test images, or copies. A copy inherits the labels and
    your own fields, but not what steps or evaluations found out about the old pixels. Asking again
    for the same adds nothing.

    Args:
        samples: The images to copy. The copies are added to their dataset.

    Returns:
        How many samples were added for each purpose, and the classes' counts before and after.

    Raises:
        InvalidInputError: If there is no training image, or an operation's parameters are wrong.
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

    all_images = read_originals(images, field)
    training_images = [image for image in all_images if image.split not in HELD_OUT]
    originals = _without_copies(training_images)
    recipe = checked_recipe(operations, originals) if operations else None

    is_left_to_itself = not operations and not balance and copies is None
    if copies is None:
        copies = 1 if operations and not balance else 0
    edit.record(
        operations=recipe.operations if recipe else None,
        copies=copies,
        balance=balance,
        seed=seed,
        field=field,
    )

    counts_before = count_classes(training_images)
    report = AugmentReport(dataset, before=dict(counts_before))
    copier = SampleCopier(dataset, originals, field, PARENT_FIELD, seed)
    generator = SampleGenerator(edit, copier, report, counted_field=field)

    requests = {"copies": _plain_copies(originals, recipe or Recipe(EVERYDAY), copies)}
    if is_left_to_itself:
        requests |= weather_requests(dataset, originals, seed)
    for purpose in requests:
        report.added[purpose] = generator.generate(requests[purpose], f"Making {purpose}")

    if balance or (is_left_to_itself and balance is None):
        report.added["balance"] = Balancer(generator, originals, recipe).balance(counts_before)
        report.short = _classes_under_goal(counts_before + generator.added_classes, all_images)

    generator.require_success()
    report.after = dict(counts_before + generator.added_classes)
    return report


def _without_copies(training_images: list[Original]) -> list[Original]:
    originals = [image for image in training_images if not image.parent]
    if not originals:
        raise InvalidInputError(
            "These are all validation or test samples, or copies, which augment leaves alone; "
            "run split first."
        )
    return originals


def _plain_copies(originals: list[Original], recipe: Recipe, copies: int) -> list[CopyRequest]:
    return [
        CopyRequest(original, recipe, number) for original in originals for number in range(copies)
    ]


def _classes_under_goal(counts: Counter[str], all_images: list[Original]) -> dict[str, str]:
    """Returns the classes that are still rare in training, each with the reason."""
    goal = goal_for(counts)
    return {
        name: _TOO_FEW_REASON if counts[name] else _HELD_OUT_REASON
        for name in sorted(count_classes(all_images))
        if counts[name] < goal
    }
