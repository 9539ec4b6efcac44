"""Keeps a model's predictions and old copies of labels from being taken for the ground truth.

Such files show only once they are read, and by then they may have displaced the true labels. So a
delivery that has any is read again without them.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.label_sets import LabelSet
from agenticvision.curation.ingest.readers.layout_names import comparable, is_container, split_named
from agenticvision.engine.reports import some_of

_PREDICTED = re.compile(r"preds?|predict(ed|ions?)?|infer(red|ence)?|pseudo|runs")
_OUTDATED = re.compile(
    r"old(er)?|backups?|bak|bkp|copy|orig|prev(ious)?|archived?|deprecated|obsolete|trash"
)
_FORMAT_WORDS = ("instances", "coco", "voc", "yolo", "cvat", "of")


class _Standing(IntEnum):
    """How far a set is to be believed. The lower, the further."""

    CURRENT = 0
    OUTDATED = 1
    SCORED = 2
    """It may be a model's output, or one that somebody has reviewed."""
    PREDICTED = 3


_REASONS = {
    _Standing.OUTDATED: "its name marks an old copy",
    _Standing.SCORED: "every object in it has a confidence, as predictions do",
    _Standing.PREDICTED: "its name marks a model's predictions",
}


def without_lesser_labels(read: Callable[[Sequence[Path]], Delivery]) -> Delivery:
    """Returns a delivery that is read without the sets that a better one rivals, and reports them.

    Args:
        read: Reads the delivery anew, without the files that it is given.
    """
    whole = delivery = read([])
    root = whole.root

    def read_without(sets: Iterable[LabelSet]) -> Delivery:
        return read([path for label_set in sets for path in _files_of(label_set, whole)])

    lesser: list[LabelSet] = []
    while found := _new_lesser_sets(delivery, lesser):
        lesser += found
        delivery = read_without(lesser)

    kept = list(delivery.label_sets)
    losers: list[tuple[LabelSet, LabelSet]] = []
    for label_set in sorted(lesser, key=lambda label_set: _standing(label_set, root)):
        if winner := next((other for other in kept if _displaces(other, label_set, root)), None):
            losers.append((label_set, winner))
        else:
            kept.append(label_set)

    if len(losers) < len(lesser):
        delivery = read_without(loser for loser, _ in losers) if losers else whole
    _report(delivery, losers)
    return delivery


def _new_lesser_sets(delivery: Delivery, known: Sequence[LabelSet]) -> list[LabelSet]:
    places = {(label_set.place, label_set.suffix) for label_set in known}
    return [
        label_set
        for label_set in delivery.label_sets
        if (label_set.place, label_set.suffix) not in places
        and _standing(label_set, delivery.root) is not _Standing.CURRENT
    ]


def _files_of(label_set: LabelSet, delivery: Delivery) -> list[Path]:
    if not label_set.place.is_dir():
        return [label_set.place]
    stems = {comparable(media.stem) for media in label_set.media}
    files = (path for path in label_set.place.iterdir() if path.suffix.lower() == label_set.suffix)
    has_media = any(media.parent == label_set.place for media in label_set.media)
    is_shared = has_media or label_set.place == delivery.root
    return [path for path in files if not is_shared or comparable(path.stem) in stems]


def _standing(label_set: LabelSet, root: Path) -> _Standing:
    """A name that the images' own path has too, such as old/, says nothing of their labels."""
    place = label_set.place
    image_folders = set(label_set.media[0].parts).difference(root.parts)
    paths = (path for path in (place, *place.parents) if root in path.parents)
    names = [path.name for path in paths if image_folders.isdisjoint([path.name, path.stem])]
    words = [_telling_words(name.removesuffix(label_set.suffix)) for name in names]

    if any(_PREDICTED.fullmatch(word) for listed in words for word in listed):
        return _Standing.PREDICTED
    if label_set.is_scored:
        return _Standing.SCORED
    # The mark comes last, since old_town.json is named after a place.
    if any(_OUTDATED.fullmatch(listed[-1]) for listed in words if listed):
        return _Standing.OUTDATED
    return _Standing.CURRENT


def _telling_words(name: str) -> list[str]:
    words = re.findall(r"[^\W\d_]{2,}", name.lower())
    return [w for w in words if not (is_container(w) or split_named(w) or w in _FORMAT_WORDS)]


def _displaces(better: LabelSet, lesser: LabelSet, root: Path) -> bool:
    """The surer it is that a set is not the truth, the less the two need to have in common."""
    standing = _standing(lesser, root)
    if _standing(better, root) >= standing or (lesser.objects and not better.objects):
        return False
    if standing is _Standing.SCORED:
        return not set(better.media).isdisjoint(lesser.media)
    if standing is _Standing.OUTDATED:
        folders = {media.parent for media in better.media}
        return any(media.parent in folders for media in lesser.media)
    return True


def _report(delivery: Delivery, losers: Iterable[tuple[LabelSet, LabelSet]]) -> None:
    for loser, winner in losers:
        reason = _REASONS[_standing(loser, delivery.root)]
        delivery.pass_over(loser.place, winner.place, reason)

    if scored := [delivery.shown(each.place) for each in delivery.label_sets if each.is_scored]:
        delivery.notes.append(
            f"Every object in {some_of(scored, 3)} has a confidence. If they are a model's "
            "predictions, field= keeps them apart from the ground truth."
        )
