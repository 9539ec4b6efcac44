"""A folder for each class, as ImageNet and torchvision's ImageFolder lay photos out."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import dropwhile, filterfalse
from pathlib import Path
from typing import NamedTuple

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.layout_names import (
    is_container,
    nearest_split,
    split_named,
    split_of_folder,
)
from agenticvision.curation.ingest.readers.shapes import class_name
from agenticvision.engine.reports import some_of

_YEAR = r"(19|20)\d\d"
_MONTH = r"(0[1-9]|1[0-2])"
_DAY = r"([0-2]\d|3[01])"
# Folders are also named after days, cameras and clips, and by cameras (such as 100CANON).
_NOT_A_CLASS = re.compile(
    r"(images?|imgs?|photos?|pictures?|frames?|data|batch|part|day|cam(era)?"
    r"|seq(uence)?|clip|vid(eo)?|mvi|run|session|scene|set|folder)[\W_]*\d+"
    r"|batch|extras?|unlabell?ed|unsplit|(?-i:[1-9]\d\d[A-Z][A-Z_\d]{4})"
    rf"|(.*\D)?({_YEAR}[\W_]?{_MONTH}[\W_]?{_DAY}|\d\d?[\W_]\d\d?[\W_]{_YEAR}).*"
    rf"|{_YEAR}[\W_]{_MONTH}",
    re.IGNORECASE,
)
_REMEDY = "format='class_folders' takes each image's folder for its class"


class _Place(NamedTuple):
    """Where a folder of images lies.

    Attributes:
        names: The folders that lead to it, without splits and without those that all images share.
    """

    names: tuple[str, ...]
    split: str | None


class _Doubt(NamedTuple):
    """Why folders are not evidently classes.

    Attributes:
        names: The folders that could be, if they are laid out like classes.
        is_close: Whether some of them are also named like classes.
    """

    names: Collection[str] = ()
    is_close: bool = False


def read_class_folders(delivery: Delivery, asked_for: bool = False) -> None:
    """Takes each image's folder for its class, if that was asked for or is evident."""
    if delivery.annotations or delivery.is_labels_only or not delivery.images:
        return
    if delivery.partly_read and not asked_for:  # It has labels, though none could be read.
        return

    counts = Counter(image.parent for image in delivery.images)
    places = _places(counts, _base_of(delivery), delivery.root)
    doubt = _doubt_about(places, counts)
    if doubt and not asked_for:
        _point_out(delivery, doubt)
        return

    # As in torchvision, a class takes in the folders below it.
    classes = {folder: _class_of(place, outermost=not doubt) for folder, place in places.items()}
    delivery.add_classes(sorted(filter(None, classes.values())))
    for image in delivery.images:
        if name := classes[image.parent]:
            delivery.folder_classes[image] = class_name(name)
            if split_of_folder(name):
                delivery.correct_folder_split(image, places[image.parent].split)

    nested = {"/".join(place.names) for place in places.values() if len(place.names) > 1}
    if nested and not doubt:
        delivery.notes.append(
            f"The images in {some_of(sorted(nested), 3)} got the class of the outermost folder."
        )


def _base_of(delivery: Delivery) -> Path:
    """Returns the folder that holds the classes. An archive often wraps them in another."""
    folders = {path.parent for path in delivery.files} - {delivery.root}
    folders.update(image.parent for image in delivery.images)
    shared = Path(os.path.commonpath(list(folders)))
    return shared.parent if len(folders) == 1 and shared != delivery.root else shared


def _places(folders: Collection[Path], base: Path, root: Path) -> dict[Path, _Place]:
    paths = {folder: folder.relative_to(base).parts for folder in folders}
    above = [name for name in base.relative_to(root.parent).parts if split_named(name)]

    # The classes of all splits count as siblings.
    siblings = defaultdict(set)
    for parts in paths.values():
        for depth, name in enumerate(parts):
            siblings[_with_any_split(parts[:depth])].add(name)

    places = {}
    for folder, parts in paths.items():
        is_class = bool(parts) and _is_class_among(parts, siblings[_with_any_split(parts[:-1])])
        leading, last = (parts[:-1], parts[-1:]) if is_class else (parts, ())
        names = list(dropwhile(is_container, filterfalse(split_of_folder, leading)))
        # Tiny ImageNet has train/n01443537/images.
        if split_named(base.name) or (leading and split_of_folder(leading[0])):
            names = list(filterfalse(is_container, names))
        places[folder] = _Place((*names, *last), nearest_split([*above, *leading]))
    return places


def _is_class_among(parts: tuple[str, ...], siblings: Collection[str]) -> bool:
    """A folder called train is a class beside bus, and a split beside val."""
    splits = {name for name in siblings if split_of_folder(name)}
    has_classes = any(_may_be_class(name) for name in siblings if name not in splits)
    is_inside_split = nearest_split(parts[:-1]) is not None
    if split_of_folder(parts[-1]):
        return has_classes and (is_inside_split or len(splits) == 1)
    return has_classes or not is_container(parts[-1])


def _doubt_about(places: Mapping[Path, _Place], counts: Mapping[Path, int]) -> _Doubt | None:
    """Most images must lie one folder deep, and most of those folders be named like classes."""
    names = {place.names[0] for place in places.values() if len(place.names) == 1}
    if len(names) < 2:
        return _Doubt()

    # A split that has no folders at all, such as a competition's test set, is only unlabelled.
    splits_with_classes = {place.split for place in places.values() if place.names}
    in_classes = sum(counts[folder] for folder, place in places.items() if len(place.names) == 1)
    in_all = sum(
        counts[folder] for folder, place in places.items() if place.split in splits_with_classes
    )
    likely = set(filter(_may_be_class, names))
    is_in_splits = len(splits_with_classes - {None}) > 1
    has_likely_names = 2 * len(likely) + is_in_splits > len(names)
    if has_likely_names and 2 * in_classes >= in_all:
        return None
    return _Doubt(names, is_close=bool(likely))


def _point_out(delivery: Delivery, doubt: _Doubt) -> None:
    examples = some_of(sorted(doubt.names), 3)
    clause = f"folders, such as {examples}, were not taken for classes; {_REMEDY}"
    if doubt.is_close:
        delivery.skip(delivery.root, f"its {clause}")
    elif doubt.names:
        delivery.notes.append(f"The {clause}.")


def _class_of(place: _Place, outermost: bool) -> str | None:
    if not place.names:
        return None
    names = list(filterfalse(is_container, place.names)) or place.names
    return names[0] if outermost else names[-1]


def _may_be_class(name: str) -> bool:
    return not (_NOT_A_CLASS.fullmatch(name) or is_container(name))


def _with_any_split(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("*" if split_of_folder(name) else name for name in parts)
