"""What a delivery's layout says: lists of the images in each split, and a folder for each class."""

import re

from agenticvision.curation.ingest.readers.delivery import Delivery, split_named
from agenticvision.curation.ingest.readers.shapes import class_name

# Folders are also named after what is in them, after cameras, and after days.
_NO_CLASS = re.compile(
    r"(?i)(jpeg)?(images?|imgs?|photos?|pictures?|frames?|data|raw|dcim|batch|part|day|cam(era)?)"
    r"[\W_]*\d*|.*\d{4}[\W_]?\d\d[\W_]?\d\d.*|\d{3}[a-z_]{5}"
)


def read_split_lists(delivery: Delivery) -> None:
    """VOC's image sets, and Darknet's train.txt and valid.txt."""
    for path in delivery.with_suffix(".txt"):
        if path not in delivery.understood and (split := split_named(path.stem)):
            with delivery.reading(path, "list of images"):
                for name in path.read_text("utf-8-sig").splitlines():
                    for image in delivery.candidates(name, path):
                        delivery.splits[image] = split
                        delivery.understood.add(path)


def read_class_folders(delivery: Delivery, asked_for: bool = False) -> None:
    """Unasked, only where every image lies one folder deep, apart from its split's folder."""
    if delivery.annotations or delivery.is_labels_only:
        return
    folders = {
        image: [
            part for part in image.parent.relative_to(delivery.root).parts if not split_named(part)
        ]
        for image in delivery.images
    }
    names = {parts[-1] for parts in folders.values() if parts}
    evident = (
        len(names) > 1
        and all(len(parts) == 1 for parts in folders.values())
        and not any(map(_NO_CLASS.fullmatch, names))
    )
    if asked_for or evident:
        delivery.folder_classes = {
            i: class_name(parts[-1]) for i, parts in folders.items() if parts
        }
        delivery.add_classes(sorted(names))
