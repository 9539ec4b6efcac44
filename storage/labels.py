"""Labels as MongoDB holds them, and the fields that belong together."""

from dataclasses import dataclass

from agenticvision.storage.database import Document

_LIST_KEYS = ("detections", "classifications", "polylines", "keypoints")


def labels_in(value: Document | None) -> list[Document]:
    """The single labels in a stored field, be it a list of them or one."""
    if not value:
        return []
    lists = (value[key] or [] for key in _LIST_KEYS if key in value)
    return next(lists, [value] if "_id" in value else [])


def names_in(value: Document | None) -> list[str]:
    return [each["label"] for each in labels_in(value) if each.get("label") is not None]


def boxes_in(labels: Document | None) -> list[Document]:
    found = (labels or {}).get("detections") or ()
    return [each for each in found if len(each.get("bounding_box") or ()) == 4]


BOX_ID = "box_id"
"""The attribute by which a polygon or keypoints name the box that they belong to."""


@dataclass(frozen=True)
class LabelFields:
    """The fields that one delivery's labels go to. `boxes` is the one that the user named."""

    boxes: str

    @property
    def polygons(self) -> str:
        return f"{self.boxes}_polygons"

    @property
    def keypoints(self) -> str:
        return f"{self.boxes}_keypoints"

    @property
    def classes(self) -> str:
        return f"{self.boxes}_classes"

    @property
    def all(self) -> tuple[str, ...]:
        return self.boxes, self.polygons, self.keypoints, self.classes
