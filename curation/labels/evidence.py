"""Gathers what a dataset's deliveries show of which names are one class, and which are two."""

from collections import Counter
from dataclasses import dataclass

import fiftyone as fo

from agenticvision.curation.labels.box_matches import BoxMatches, SharedObjects
from agenticvision.curation.labels.labellings import labelled_twice, other_vendors_fields
from agenticvision.curation.labels.side_by_side import SideBySide
from agenticvision.storage.conflicts import conflicts_in
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.views import label_path


@dataclass(frozen=True)
class Evidence:
    """What is known of a field's names. It comes from the whole dataset, whatever the view.

    Attributes:
        shared_objects: The names that two deliveries gave to the same objects.
        established: Those of them that are an earlier field's, and so are to stay.
    """

    side_by_side: SideBySide
    shared_objects: list[SharedObjects]
    established: set[str]

    @classmethod
    def of(cls, dataset: fo.Dataset, field: str) -> "Evidence":
        waiting = waiting_names(dataset, field).values()
        has_boxes = require_field(dataset, field, *NAMED_LABELS) is fo.Detections
        if not has_boxes or dataset.media_type != "image":
            return cls(SideBySide.of(dataset, field, waiting), [], set())

        matches = BoxMatches(labelled_twice(dataset, field))
        names_by_field = {
            other: matches.boxes.keys() & dataset.distinct(label_path(dataset, other))
            for other in other_vendors_fields(dataset, field)
        }
        side_by_side = SideBySide.of(dataset, field, [*waiting, *names_by_field.values()])

        earlier = _fields_before(dataset, field)
        established = set().union(*(names_by_field.get(other, ()) for other in earlier))
        return cls(side_by_side, matches.shared_objects(side_by_side), established)


def waiting_names(dataset: fo.Dataset, field: str) -> dict[str, Counter[str]]:
    """Counts by batch the names of the delivered labels that wait beside those of `field`."""
    counts: dict[str, Counter[str]] = {}
    for conflict in conflicts_in(dataset, field):
        for batch, labels in conflict.delivered.items():
            names = [label["label"] for label in labels if label.get("label") is not None]
            counts.setdefault(batch, Counter()).update(names)
    return counts


def _fields_before(dataset: fo.Dataset, field: str) -> list[str]:
    fields = sorted(dataset.get_field_schema(), key=lambda name: name != "ground_truth")
    return fields[: fields.index(field)]
