"""Text files that list the images of a split: VOC's image sets, and Darknet's train.txt."""

import os
import re
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.layout_names import split_in_name, split_named
from agenticvision.engine.reports import counted, some_of

_TRAINING_AND_VALIDATION = "trainval"
_FOLDER_OF_LISTS = re.compile(r"(?i)(image|data)?[-_ ]?(sets?|splits?|lists?)|main")
_KITTI_CAMERA = re.compile(r"image_\d+")


def read_split_lists(delivery: Delivery) -> None:
    """Reads the lists that are named after a split. The first to name an image decides."""
    lists = {path: split for path in delivery.untouched(".txt") if (split := _split_of(path))}
    images: dict[Path, list[Path]] = {}
    for path in sorted(lists, key=lambda path: _precedence(path, lists[path])):
        with delivery.reading(path, "list of images"):
            images[path] = listed_images(delivery, path, is_certain=False)

    not_for_testing = {image for path in images if lists[path] != "test" for image in images[path]}
    for path, listed in images.items():
        # KITTI's testing folder, which people often leave out, counts its images from 0 again.
        shared = not_for_testing.intersection(listed) if lists[path] == "test" else ()
        if any(_KITTI_CAMERA.fullmatch(image.parent.name) for image in shared):
            delivery.skip(path, "it lists the images of KITTI's testing folder, which is missing")
            continue
        for image in listed:
            delivery.state_split(image, lists[path])


def listed_images(delivery: Delivery, path: Path, is_certain: bool) -> list[Path]:
    """Returns the images that a list names, and reports those that are missing.

    Args:
        is_certain: Whether the file is known to be a list. If not, it must name an image.
    """
    # VOC's lists for each class, such as boat_train.txt, give a number after each name.
    may_have_columns = is_certain or split_named(path.stem) is not None
    in_set = _moved_up(delivery, path)
    images = []
    missing = []
    for line in filter(None, map(str.strip, delivery.lines(path))):
        name = line.strip('"')
        if may_have_columns and not delivery.names.namesakes(name):
            name = re.split(r"[\s,;]", name)[0]
        candidates = delivery.candidates(name, in_set)
        if len(set(map(_scene_folder, candidates))) == 1:
            images += candidates
        elif not line.startswith("#"):
            missing.append(name)

    is_evident = split_named(path.stem) is not None or len(images) >= len(missing)
    if not (is_certain or (images and is_evident)):
        return []

    delivery.understood.add(path)
    if missing and path.is_relative_to(delivery.root) and not delivery.is_labels_only:
        count = counted(len(missing), "image")
        delivery.skip(path, f"it lists {count} missing from the folder: {some_of(missing, 3)}")
    return images


def _moved_up(delivery: Delivery, path: Path) -> Path:
    """A folder such as ImageSets does not say where the listed images are."""
    folder = path.parent
    while delivery.root in folder.parents and _FOLDER_OF_LISTS.fullmatch(folder.name):
        if any(str(image).startswith(f"{folder}{os.sep}") for image in delivery.images):
            break
        folder = folder.parent
    return folder / path.name


def _scene_folder(image: Path) -> Path:
    """KITTI's left and right pictures of one moment share a name, and must share a split."""
    is_one_camera = _KITTI_CAMERA.fullmatch(image.parent.name)
    return image.parent.parent if is_one_camera else image.parent


def _split_of(path: Path) -> str | None:
    return "train" if path.stem.lower() == _TRAINING_AND_VALIDATION else split_in_name(path)


def _precedence(path: Path, split: str) -> tuple[bool, ...]:
    """VOC's tasks each have their own splits, and those in Main are for detection.

    An image that is listed both for training and for testing is held out.
    """
    is_last_resort = path.stem.lower() == _TRAINING_AND_VALIDATION
    is_for_another_task = path.parent.name.lower() in ("action", "layout", "segmentation")
    is_named_loosely = split_named(path.stem) is None
    return is_for_another_task, is_last_resort, is_named_loosely, split == "train", split == "test"
