"""Counts of a field's labels: by class and split, and by place in the image."""

from collections import defaultdict
from dataclasses import dataclass

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.aggregations import SPLIT, group_counts
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, DEGRADATIONS_FIELD, Role
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.views import count_samples, label_path

CELLS = 12
"""The heat map has this many along each side."""
MAPPED_IMAGES = 20_000
"""A larger view's heat map is of about this many of its images, the same ones each time."""

_X_AXIS = 0
_Y_AXIS = 1


def label_fields(samples: SampleCollection) -> list[str]:
    """Returns the fields that hold classes, with the likeliest to be wanted first."""
    left_out = set(fields_with_role(samples, Role.FIXES, Role.CONFLICTS))
    if DEGRADATIONS_FIELD in fields_with_role(samples, Role.FINDING):
        left_out.add(DEGRADATIONS_FIELD)

    fields = samples.get_field_schema(embedded_doc_type=NAMED_LABELS)
    names = [name for name in fields if name not in left_out]
    return sorted(names, key=lambda name: (name != "ground_truth", name != AUTO_LABELS_FIELD))


@dataclass(frozen=True)
class Labels:
    """A field of labels, as the database's expressions reach it.

    Attributes:
        root: The path of the field's list of labels, or of its single one.
    """

    field: str
    root: str
    has_boxes: bool

    @classmethod
    def of(cls, samples: SampleCollection, field: str) -> "Labels":
        label_type = require_field(samples, field, *NAMED_LABELS)
        root = label_path(samples, field).removesuffix(".label")
        return cls(field, root, has_boxes=label_type is fo.Detections)

    @property
    def is_list(self) -> bool:
        return self.root != self.field

    @property
    def as_list(self) -> Document:
        """The expression for a sample's labels, which is a list also if it has one or none."""
        if self.is_list:
            return {"$ifNull": [f"${self.root}", []]}
        return {"$cond": [f"${self.root}", [f"${self.root}"], []]}

    def count_where(self, condition: Document) -> Document:
        """Returns the expression for how many of a sample's labels meet a condition on `$$this`."""
        return {"$size": {"$filter": {"input": self.as_list, "cond": condition}}}

    def by_class_and_split(self, samples: SampleCollection) -> dict[str, dict[str, int]]:
        """Counts each class's labels in each split, the commonest class first."""
        one_row_per_label: list[Document] = [
            {"$project": {"_id": False, "split": SPLIT, "name": f"${self.root}.label"}},
            {"$unwind": "$name"},
        ]
        keys = {"name": "$name", "split": "$split"}
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        for row in group_counts(samples, keys, first=one_row_per_label):
            if row.get("name") is not None:
                counts[row["name"]][row["split"]] = row["count"]

        names = sorted(counts, key=lambda name: (-sum(counts[name].values()), name))
        return {name: counts[name] for name in names}

    def heat_map(self, samples: SampleCollection) -> list[list[int]]:
        """Counts the boxes that have their centre in each cell, row by row from the top."""
        if not self.has_boxes:
            return []

        one_row_per_box: list[Document] = [
            *_thinning_stages(count_samples(samples)),
            {"$project": {"_id": False, "box": f"${self.root}.bounding_box"}},
            {"$unwind": "$box"},
        ]
        keys = {"row": row_of("$box"), "column": column_of("$box")}
        counts = [[0] * CELLS for _ in range(CELLS)]
        for cell in group_counts(samples, keys, first=one_row_per_box):
            if cell.get("row") in range(CELLS) and cell.get("column") in range(CELLS):
                counts[int(cell["row"])][int(cell["column"])] = cell["count"]
        return counts


def row_of(box: str) -> Document:
    """Returns the expression for the heat map's row that holds the centre of a box."""
    return _cell_along(_Y_AXIS, box)


def column_of(box: str) -> Document:
    """Returns the expression for the heat map's column that holds the centre of a box."""
    return _cell_along(_X_AXIS, box)


def _cell_along(axis: int, box: str) -> Document:
    start = {"$arrayElemAt": [box, axis]}
    extent = {"$arrayElemAt": [box, axis + 2]}
    centre = {"$add": [start, {"$multiply": [extent, 0.5]}]}
    return {"$floor": {"$multiply": [centre, CELLS]}}


def _thinning_stages(sample_count: int) -> list[Document]:
    if sample_count <= MAPPED_IMAGES:
        return []
    # FiftyOne gives every sample a random number, of which only the last digits vary.
    uniform = {"$mod": [{"$multiply": ["$_rand", 1e6]}, 1]}
    return [{"$match": {"$expr": {"$lt": [uniform, MAPPED_IMAGES / sample_count]}}}]
