"""Labels as MongoDB holds them, and the fields that belong together."""

from collections.abc import Sequence
from dataclasses import dataclass

from agenticvision.storage.database import Document

BOX_ID = "box_id"
"""The attribute by which a polygon or keypoints name the box that they belong to."""

REVIEW = "review"
"""Tags a prediction or a fix that is too uncertain to be taken unseen."""
ACCEPTED = "accepted"
REJECTED = "rejected"
TAKEN_PREFIX = "taken into "
"""With a field's name, it tags a prediction that `accept_labels` has dealt with."""
MODEL_LABELLED = "model-labelled"
"""Tags, among the user's own labels, those that a model made."""
CORRECTED = "corrected"
"""Tags a box of a track that somebody has moved. No other correction then moves it."""

_LIST_KEYS = ("detections", "classifications", "polylines", "keypoints")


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
    def semantic(self) -> str:
        """A mask for all of each class, such as water or road. These are no objects."""
        return f"{self.boxes}_semantic"

    @property
    def issues(self) -> str:
        """The fixes that `find_label_issues` suggests. They are not among `all`."""
        return f"{self.boxes}_issues"

    @property
    def conflicts(self) -> str:
        """The delivered labels that wait beside `boxes`. They are not among `all`."""
        return f"{self.boxes}_conflicts"

    @property
    def state(self) -> str:
        """Shows whether `boxes` is unlabelled, partly labelled or labelled."""
        return f"{self.boxes}_state"

    @property
    def all(self) -> tuple[str, ...]:
        return self.boxes, self.polygons, self.keypoints, self.classes, self.semantic


def labels_in(value: Document | None) -> list[Document]:
    """Returns the single labels in a stored field, be it a list of them or one."""
    if not value:
        return []
    key = _list_key(value)
    if key:
        return value[key] or []
    return [value] if "_id" in value else []


def names_in(value: Document | None) -> list[str]:
    """Returns the class of each label in a stored field."""
    return [label["label"] for label in labels_in(value) if label.get("label") is not None]


def boxes_in(value: Document | None) -> list[Document]:
    """Returns the detections in a stored field that have a whole box."""
    detections = (value or {}).get("detections") or ()
    return [box for box in detections if len(box.get("bounding_box") or ()) == 4]


def tags_of(label: Document) -> list[str]:
    """Returns a copy of the tags of a stored label or sample, which need not have any."""
    return list(label.get("tags") or ())


def joined_labels(first: object, second: object) -> Document | None:
    """Joins two stored lists of labels, or returns None if they are not lists of one kind.

    Of a label that is in both, the second's is kept.
    """
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return None
    key = _list_key(first)
    if key is None or key != _list_key(second):
        return None
    by_id = {label["_id"]: label for label in (*labels_in(first), *labels_in(second))}
    return second | {key: list(by_id.values())}


def stored_labels(kind: type, labels: Sequence[Document]) -> Document | None:
    """Returns the value of a field of this kind, such as `fo.Detections`, that holds `labels`."""
    key = kind.__name__.lower()
    if key in _LIST_KEYS:
        return {"_cls": kind.__name__, key: list(labels)}
    return labels[0] if labels else None


def _list_key(value: Document) -> str | None:
    return next((key for key in _LIST_KEYS if key in value), None)
