"""Which boxes are objects for a detector to learn, and which only look like them."""

from agenticvision.storage.database import Document
from agenticvision.storage.labels import REJECTED, boxes_in, names_in, tags_of
from agenticvision.vision.boxes import clip

# KITTI's, VisDrone's and UA-DETRAC's names for a place whose objects were not labelled.
_IGNORED_CLASSES = frozenset({"dontcare", "ignore", "ignoredregion", "ignoredregions"})
# COCO's flag, BDD's, Open Images' as FiftyOne loads it, and CrowdHuman's.
_REGION_FLAGS = ("iscrowd", "crowd", "IsGroupOf", "ignore")
_TRUE_VALUES = (1, "1", "true", "True")

_LEAST_SIDE = 1e-5  # A share of the image: under a tenth of a pixel, even at 8K.


def is_ignored_class(name: str | None) -> bool:
    """Whether a name such as `DontCare` marks places, and is no class of objects."""
    letters = "".join(filter(str.isalnum, name or ""))
    return letters.casefold() in _IGNORED_CLASSES


def is_crowd(box: Document) -> bool:
    """Whether a stored box is flagged as a region of many objects, or as one to ignore."""
    return any(_attribute(box, flag) in _TRUE_VALUES for flag in _REGION_FLAGS)


def is_region(box: Document) -> bool:
    """Whether a stored box marks a place where objects were not labelled one by one."""
    return is_crowd(box) or is_ignored_class(box.get("label"))


def has_size(box: Document) -> bool:
    """Whether a stored box has a width and a height inside its image."""
    values = list(box.get("bounding_box") or ())
    if len(values) != 4 or None in values:
        return False

    left, top, width, height = values
    if not (width > 0 and height > 0):  # NaN fails this too.
        return False
    _, _, width_inside, height_inside = clip((left, top, width, height))
    return width_inside >= _LEAST_SIDE and height_inside >= _LEAST_SIDE


def is_target(box: Document) -> bool:
    """Whether a stored box is one object of a class, for a detector to learn."""
    is_object = box.get("label") is not None and REJECTED not in tags_of(box)
    return is_object and has_size(box) and not is_region(box)


def targets_in(value: Document | None) -> list[Document]:
    """Returns the boxes of a stored field that are targets."""
    return [box for box in boxes_in(value) if is_target(box)]


def target_names(value: Document | None) -> list[str]:
    """Returns the class of each target in a stored field, which may hold labels of any kind."""
    if value and "detections" in value:
        return [box["label"] for box in targets_in(value)]
    return [name for name in names_in(value) if not is_ignored_class(name)]


def _attribute(box: Document, name: str) -> object:
    """FiftyOne keeps an attribute on the label itself, or in its older `attributes` map."""
    if name in box:
        return box[name]
    return ((box.get("attributes") or {}).get(name) or {}).get("value")
