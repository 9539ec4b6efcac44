"""Which classes each batch has labels of, and which it lacks though other batches have them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.ontology.names import why_not_a_class
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.aggregations import equals, group_counts, value_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BATCH_FIELD
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.targets import is_ignored_class
from agenticvision.storage.views import by_image, label_path

_CLASSES_SHOWN = 4


@dataclass(frozen=True)
class ClassGap:
    """A batch that has no boxes of some classes which other batches label.

    If its images show such objects, they teach a detector to take them for background.

    Attributes:
        batch: The batch's name.
        classes: The classes that it lacks, the commonest in the other batches first.
        images: How many of its images have labels, or were checked and are empty.
        view: Those images.

    Example:
        for gap in agv.standardize_labels(dataset).gaps:
            print(gap.batch, "lacks", gap.classes)
    """

    batch: str
    classes: list[str]
    images: int
    view: SampleCollection = field(repr=False, compare=False)

    def __str__(self) -> str:
        return (
            f"The batch {self.batch} has no boxes of {some_of(self.classes, _CLASSES_SHOWN)}, "
            f"which others label. Any in its {counted(self.images, 'image')} count as background."
        )


def find_class_gaps(
    samples: SampleCollection, field: str, renamings: Mapping[str, str] | None = None
) -> list[ClassGap]:
    """Returns the view's batches that lack a class, the largest first. It changes nothing.

    `renamings` are merges to take as made. Images whose `field` is None do not count.
    """
    has_boxes = require_field(samples, field, *NAMED_LABELS) is fo.Detections
    if not (has_boxes and samples.has_field(BATCH_FIELD) and samples.media_type == "image"):
        return []
    labelled = by_image(samples).exists(field)

    totals: dict[str, int] = defaultdict(int)
    present = defaultdict(set)
    for batch, counts in classes_by_batch(labelled, field).items():
        for name, count in counts.items():
            new_name = (renamings or {}).get(name, name)
            totals[new_name] += count
            present[batch].add(new_name)
    classes = [name for name in sorted(totals, key=lambda name: -totals[name]) if _is_class(name)]

    gaps = []
    for row in group_counts(labelled, {"batch": value_of(BATCH_FIELD)}):
        batch = row["batch"]
        lacking = [name for name in classes if name not in present[batch]]
        if lacking and batch is not None:
            view = labelled.match({"$expr": equals(f"${BATCH_FIELD}", batch)})
            gaps.append(ClassGap(str(batch), lacking, row["count"], view))
    return gaps


def classes_by_batch(samples: SampleCollection, field: str) -> dict[object, dict[str, int]]:
    """Counts each batch's labels by class. Samples without a batch are under None."""
    one_row_per_label: list[Document] = [
        {"$project": {BATCH_FIELD: True, "name": f"${label_path(samples, field)}"}},
        {"$unwind": "$name"},
    ]
    keys = {"batch": value_of(BATCH_FIELD), "name": "$name"}

    counts: dict[object, dict[str, int]] = defaultdict(dict)
    for row in group_counts(samples, keys, first=one_row_per_label):
        if row.get("name") is not None:
            counts[row["batch"]][row["name"]] = row["count"]
    return counts


def _is_class(name: str) -> bool:
    return not (is_ignored_class(name) or why_not_a_class(name))
