"""Counts of a field's labels: by class and split, by place in the image, and per image."""

from dataclasses import dataclass

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.storage import schema
from agenticvision.storage.aggregations import SPLIT, group_counts
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, DEGRADATIONS_FIELD
from agenticvision.storage.views import label_path

CELLS = 12
"""Along each side of the heat map."""
MAPPED_IMAGES = 20_000
"""A larger view's heat map is of about this many of its images, the same ones each time."""


def label_fields(samples: SampleCollection) -> list[str]:
    """Those that hold classes, with the likeliest to be wanted first."""
    names = samples.get_field_schema(embedded_doc_type=schema.NAMED_LABELS)
    wanted = (name for name in names if name != DEGRADATIONS_FIELD and not name.endswith("_issues"))
    return sorted(wanted, key=lambda name: (name != "ground_truth", name != AUTO_LABELS_FIELD))


@dataclass(frozen=True)
class Labels:
    """`root` is the path of the field's list of labels, or of its single one."""

    field: str
    root: str
    has_boxes: bool

    @classmethod
    def of(cls, samples: SampleCollection, field: str) -> "Labels":
        kind = schema.require_field(samples, field, *schema.NAMED_LABELS)
        root = label_path(samples, field).removesuffix(".label")
        return cls(field, root, kind is fo.Detections)

    @property
    def is_list(self) -> bool:
        return self.root != self.field

    @property
    def as_list(self) -> Document:
        if self.is_list:
            return {"$ifNull": [f"${self.root}", []]}
        return {"$cond": [f"${self.root}", [f"${self.root}"], []]}

    def by_class_and_split(self, samples: SampleCollection) -> dict[str, dict[str, int]]:
        """The commonest class first."""
        first: list[Document] = [
            {"$project": {"_id": False, "split": SPLIT, "name": f"${self.root}.label"}},
            {"$unwind": "$name"},
        ]
        counts: dict[str, dict[str, int]] = {}
        for row in group_counts(samples, {"name": "$name", "split": "$split"}, first=first):
            if row.get("name") is not None:
                counts.setdefault(row["name"], {})[row["split"]] = row["count"]
        return dict(sorted(counts.items(), key=lambda pair: (-sum(pair[1].values()), pair[0])))

    def heat_map(self, samples: SampleCollection) -> list[list[int]]:
        """How many boxes have their centre in each cell, row by row from the top."""
        if not self.has_boxes:
            return []
        first: list[Document] = [
            {"$project": {"_id": False, "box": f"${self.root}.bounding_box"}},
            {"$unwind": "$box"},
        ]
        if (total := len(samples)) > MAPPED_IMAGES:
            # FiftyOne gives every sample a random number, of which only the last digits vary.
            luck = {"$mod": [{"$multiply": ["$_rand", 1e6]}, 1]}
            first.insert(0, {"$match": {"$expr": {"$lt": [luck, MAPPED_IMAGES / total]}}})
        counts = [[0] * CELLS for _ in range(CELLS)]
        keys = {"row": cell_along(1, "$box"), "column": cell_along(0, "$box")}
        for cell in group_counts(samples, keys, first=first):
            if all(cell.get(key) in range(CELLS) for key in keys):
                counts[int(cell["row"])][int(cell["column"])] = cell["count"]
        return counts


def cell_along(axis: int, box: str) -> Document:
    start, extent = ({"$arrayElemAt": [box, index]} for index in (axis, axis + 2))
    return {"$floor": {"$multiply": [{"$add": [start, {"$multiply": [extent, 0.5]}]}, CELLS]}}
