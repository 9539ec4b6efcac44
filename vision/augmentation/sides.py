"""Which keypoints change places in a mirror."""

import re
from collections.abc import Sequence

COCO_KEYPOINTS = (
    "nose", "left_eye", "right_eye", "left_ear", "right_ear", "left_shoulder", "right_shoulder",
    "left_elbow", "right_elbow", "left_wrist", "right_wrist", "left_hip", "right_hip",
    "left_knee", "right_knee", "left_ankle", "right_ankle",
)  # fmt: skip

_PAIRS = (("left", "right"), ("l", "r"), ("port", "starboard"))
_OPPOSITES = {word: other for pair in _PAIRS for word, other in (pair, pair[::-1])}
# The words of left_eye, LeftEye, LEye and LEFT-EYE.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def mirrored_name(name: str) -> str:
    """Returns a name with its left and right exchanged, or as it is if it names no side."""
    return _WORD.sub(_opposite_word, name)


def names_a_side(name: str) -> bool:
    """Whether a class, such as `turn_left`, is another class in a mirror."""
    return any(word.lower() in ("left", "right") for word in _WORD.findall(name))


def mirrored_order(names: Sequence[str]) -> list[int]:
    """Returns, for each of these keypoints, the index of the one that it is in a mirror."""
    index_of = {name.lower(): index for index, name in enumerate(names)}
    order = list(range(len(names)))
    for index, name in enumerate(names):
        opposite = mirrored_name(name)
        if opposite != name:
            order[index] = index_of.get(opposite.lower(), index)
    return order


def names_for(order: Sequence[int]) -> tuple[str, ...]:
    """Makes up names that have this `mirrored_order`. As in COCO, the first of a pair is left."""
    if list(order) == mirrored_order(COCO_KEYPOINTS):
        return COCO_KEYPOINTS

    names = []
    for index, other in enumerate(order):
        side = "point" if other == index else "left" if index < other else "right"
        names.append(f"{side}_{min(index, other)}")
    return tuple(names)


def _opposite_word(match: re.Match[str]) -> str:
    word = match.group()
    opposite = _OPPOSITES.get(word.lower())
    if opposite is None:
        return word
    if word.isupper():
        return opposite.upper()
    return opposite.capitalize() if word.istitle() else opposite
