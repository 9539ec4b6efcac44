"""YOLO text: a file for each image, with a line of relative coordinates for each object."""

import math
from functools import cache
from pathlib import Path

import yaml

from agenticvision.curation.annotations.delivery import Annotation, Delivery, LabelledBox

_NAME_LISTS = ("classes.txt", "_darknet.labels")
_FOLDERS_ABOVE = 2  # data.yaml is still found when the user names train/ or train/images/.


def read_yolo(delivery: Delivery) -> None:
    @cache
    def names_for(folder: Path) -> dict[int, str]:
        """The class list that is nearest above `folder`."""
        if names := _names_in(folder, delivery):
            delivery.add_classes([names[index] for index in sorted(names)])
            return names
        at_the_top = (
            folder == folder.parent or folder in delivery.root.parents[_FOLDERS_ABOVE - 1 :]
        )
        return {} if at_the_top else names_for(folder.parent)

    texts = {path.with_suffix(""): path for path in delivery.with_suffix(".txt")}
    used = set()
    for image in delivery.images:
        for stem in _label_places(image):
            path = texts.get(stem) or stem.with_name(f"{stem.name}.txt")
            if image not in delivery.annotations and path.is_file():
                used.add(path)
                with delivery.reading(path, "YOLO text"):
                    names, problems = names_for(path.parent), len(delivery.skipped)
                    boxes = _read_file(delivery, path, names)
                    # A file of bad lines must not pass for an image with no objects.
                    if boxes or len(delivery.skipped) == problems:
                        delivery.annotations[image] = Annotation(path, boxes)
    unnamed = {path for path in used if not names_for(path.parent)}
    if any(each.boxes and each.source in unnamed for each in delivery.annotations.values()):
        delivery.skip(
            min(unnamed).parent,
            "no data.yaml or classes.txt names its classes, so they are numbers",
        )
    label_folders = {path.parent for path in used if "labels" in path.parts}
    for path in texts.values():
        if path.parent in label_folders and path not in used and path.name not in _NAME_LISTS:
            delivery.skip(path, "there is no image for these labels")


def _label_places(image: Path) -> list[Path]:
    """Where the labels may be, without their suffix: under labels/, or beside the image."""
    stem = image.with_suffix("")
    parts = list(stem.parts)
    for depth in reversed(range(len(parts) - 1)):
        if parts[depth].lower() in ("images", "jpegimages"):
            return [Path(*parts[:depth], "labels", *parts[depth + 1 :]), stem]
    return [stem]


def _names_in(folder: Path, delivery: Delivery) -> dict[int, str]:
    for path in sorted(folder.glob("*.y*ml"), key=lambda path: (path.stem != "data", path)):
        with delivery.reading(path, "YAML"):
            # The base loader keeps classes such as "no" and "007" as they are written.
            content = yaml.load(path.read_bytes(), yaml.BaseLoader)
            names = content.get("names") if isinstance(content, dict) else None
            if isinstance(names, list | dict):
                delivery.understood.add(path)
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(index): str(name) for index, name in pairs}
    for path in [*(folder / name for name in _NAME_LISTS), *sorted(folder.glob("*.names"))]:
        if path.is_file():
            delivery.understood.add(path)
            with delivery.reading(path, "class list"):
                lines = path.read_text("utf-8-sig").splitlines()
                return dict(enumerate(filter(None, map(str.strip, lines))))
    return {}


def _read_file(delivery: Delivery, path: Path, names: dict[int, str]) -> list[LabelledBox]:
    boxes = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        try:
            boxes += [_box(line, names)] if line.strip() else []
        except ValueError as error:
            delivery.skip(path, f"line {number}: {error}")
    return boxes


def _box(line: str, names: dict[int, str]) -> LabelledBox:
    index, *values = map(float, line.split())
    if not index.is_integer() or (names and index not in names):
        raise ValueError(f"class {index:g} is not in the class list")
    if not all(math.isfinite(value) and -1 < value < 2 for value in values):
        raise ValueError("coordinates must be shares of the image, from 0 to 1")
    label = names.get(int(index), str(int(index)))
    if len(values) in (4, 5):
        x, y, width, height, *confidence = values
        attributes = {"confidence": confidence[0]} if confidence else {}
        return LabelledBox(label, (x - width / 2, y - height / 2, width, height), attributes)
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"expected a box or a polygon, found {len(values)} coordinates")
    xs, ys = values[::2], values[1::2]
    return LabelledBox(label, (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)))
