"""What a dataset holds, in figures."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, NamedTuple

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.reporting.concerns import (
    Concern,
    concerns_with_classes,
    concerns_with_images,
)
from agenticvision.curation.reporting.label_statistics import Labels, label_fields
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.aggregations import (
    NO_SPLIT,
    SPLIT,
    group_counts,
    run_concurrently,
    value_of,
)
from agenticvision.storage.database import Document
from agenticvision.storage.schema import SPLITS
from agenticvision.storage.views import whole_samples

WIDTH, HEIGHT = (
    {"$ifNull": [f"$metadata.{side}", f"$metadata.frame_{side}", None]}
    for side in ("width", "height")
)


class Size(NamedTuple):
    width: int
    height: int
    images: int


@dataclass
class Description(Report):
    """
    Attributes:
        label_field: The one that was counted, if there is any.
        splits: How many samples each has; those in no split are under "none".
        classes: Each class's labels in each split, the commonest first.
        sizes: The commonest first. Samples without metadata are left out.
        heat_map: How many boxes have their centre in each of 12 by 12 cells, from the top left.
            Of a view of over 20,000 images, it counts about that many.
        objects_per_image: How many images have each number of labels.
    """

    samples: int = 0
    label_field: str | None = None
    labels: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    classes: dict[str, dict[str, int]] = field(default_factory=dict)
    sizes: list[Size] = field(default_factory=list)
    heat_map: list[list[int]] = field(default_factory=list)
    objects_per_image: dict[int, int] = field(default_factory=dict)
    batches: dict[str, int] = field(default_factory=dict)
    attention: list[Concern] = field(default_factory=list)

    def summary(self) -> list[str]:
        labels = f"{counted(self.labels, 'label')} of {counted(len(self.classes), 'class')}"
        held = f", and {labels} in {self.label_field}" if self.label_field else ""
        lists = {
            "Classes": [f"{name} {sum(n.values())}" for name, n in self.classes.items()],
            "Splits": [f"{name} {count}" for name, count in self.splits.items()],
            "Sizes": [f"{width}x{height} ({count})" for width, height, count in self.sizes],
            "Batches": [f"{name} ({count})" for name, count in self.batches.items()],
        }
        return [
            f"{self.dataset.name}: {counted(self.samples, 'sample')}{held}.",
            *(f"{title}: {some_of(entries)}." for title, entries in lists.items() if entries),
            *(f"{each.text}; see {each.action}." for each in self.attention),
        ]


@step("Describe", effects=Effect.NONE)
def describe(
    samples: SampleCollection,
    field: Annotated[
        str | None, Field(description="The labels to count; ground_truth if there is one")
    ] = None,
) -> Description:
    """Counts classes, splits, sizes, batches and objects, and lists what needs attention."""
    samples = whole_samples(samples)
    field = field or next(iter(label_fields(samples)), None)
    labels = Labels.of(samples, field) if field else None
    report = Description(database.dataset_of(samples), label_field=field)
    keys = {"split": SPLIT, "batch": value_of("batch"), "width": WIDTH, "height": HEIGHT}
    keys |= {"objects": {"$size": labels.as_list}} if labels else {}
    report.heat_map, report.classes, rows, report.attention = run_concurrently(
        partial(labels.heat_map, samples) if labels else list,
        partial(labels.by_class_and_split, samples) if labels else dict,
        partial(group_counts, samples, keys),
        partial(concerns_with_images, samples),
    )
    splits = _totals(rows, "split")
    report.samples = report.processed = splits.total()
    report.splits = {name: splits[name] for name in (*SPLITS, NO_SPLIT) if splits[name]}
    report.batches = {str(name): n for name, n in _totals(rows, "batch").most_common()}
    report.objects_per_image = dict(sorted(_totals(rows, "objects").items()))
    sized = [row | {"size": (row["width"], row["height"])} for row in rows if row["width"]]
    report.sizes = [Size(size[0], size[1], n) for size, n in _totals(sized, "size").most_common()]
    report.labels = sum(sum(by_split.values()) for by_split in report.classes.values())
    report.attention += concerns_with_classes(field, report.classes) if field else []
    report.attention.sort(key=lambda each: each.kind == "unchecked")
    return report


def _totals(rows: list[Document], key: str) -> Counter[Any]:
    totals = Counter[Any]()
    for row in rows:
        if isinstance(row.get(key), str | int | tuple):
            totals[row[key]] += row["count"]
    return totals
