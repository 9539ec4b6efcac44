"""What a delivery's layout says: lists of the images in each split, and a folder for each class."""

import re
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery, split_named
from agenticvision.curation.ingest.readers.shapes import class_name

# Folders are also named after what is in them, after days, and by cameras (such as 100CANON).
_NOT_A_CLASS = re.compile(
    r"(jpeg)?(images?|imgs?|photos?|pictures?|frames?|data|raw|dcim|batch|part|day|cam(era)?)"
    r"[\W_]*\d*"
    r"|.*\d{4}[\W_]?\d\d[\W_]?\d\d.*"
    r"|\d{3}[a-z_]{5}",
    re.IGNORECASE,
)


def read_split_lists(delivery: Delivery) -> None:
    """Reads VOC's image sets, and Darknet's train.txt and valid.txt."""
    for path in delivery.with_suffix(".txt"):
        split = split_named(path.stem)
        if not split or path in delivery.understood:
            continue
        with delivery.reading(path, "list of images"):
            for name in path.read_text("utf-8-sig").splitlines():
                for image in delivery.candidates(name, path):
                    delivery.splits[image] = split
                    delivery.understood.add(path)


def read_class_folders(delivery: Delivery, asked_for: bool = False) -> None:
    """Takes each image's folder for its class.

    Unless that was asked for, every image must lie one folder deep, apart from its split's folder.
    """
    if delivery.annotations or delivery.is_labels_only:
        return

    folders = {image.parent for image in delivery.images}
    names_by_folder = {folder: _names_below(delivery.root, folder) for folder in folders}
    classes = {folder: names[-1] for folder, names in names_by_folder.items() if names}
    is_evident = (
        len(set(classes.values())) > 1
        and all(len(names) == 1 for names in names_by_folder.values())
        and not any(map(_NOT_A_CLASS.fullmatch, classes.values()))
    )
    if not (asked_for or is_evident):
        return

    delivery.add_classes(sorted(classes.values()))
    for image in delivery.images:
        if image.parent in classes:
            delivery.folder_classes[image] = class_name(classes[image.parent])


def _names_below(root: Path, folder: Path) -> list[str]:
    return [name for name in folder.relative_to(root).parts if not split_named(name)]
