"""YOLO text: a file for each image, with a line of relative coordinates for each object."""

import math
from fnmatch import fnmatch
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import yaml

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Shape, paired

_NAME_LISTS = ("classes.txt", "_darknet.labels")
_FOLDERS_ABOVE = 2  # data.yaml is still found when the user names train/ or train/images/.


class _Legend(NamedTuple):
    """`per_keypoint` is 2 or 3 in a pose dataset, and 0 in any other."""

    names: dict[int, str]
    per_keypoint: int = 0


def read_yolo(delivery: Delivery) -> None:
    @cache
    def legend_for(folder: Path) -> _Legend:
        """The one that is nearest above `folder`."""
        if (legend := _legend_in(folder, delivery)).names:
            delivery.add_numbered_classes(dict(sorted(legend.names.items())))
            return legend
        at_the_top = (
            folder == folder.parent or folder in delivery.root.parents[_FOLDERS_ABOVE - 1 :]
        )
        return legend if at_the_top else legend_for(folder.parent)

    files = _label_files(delivery)
    for path, images in files.items():
        with delivery.reading(path, "YOLO text"):
            lines = path.read_text("utf-8-sig").splitlines()
            for name in images:
                parse = partial(_shape, legend=legend_for(path.parent))
                delivery.attach_lines(path, lines, parse, name=name)
    unnamed = {path for path in files if not legend_for(path.parent).names}
    if any(each.shapes and each.source in unnamed for each in delivery.annotations.values()):
        delivery.skip(
            min(unnamed).parent,
            "no data.yaml or classes.txt names its classes, so they are numbers",
        )


def _label_files(delivery: Delivery) -> dict[Path, list[str]]:
    """Each file with the names of its images: by where it lies, or else by its own name."""
    told = {Path(path) for path, _ in delivery.skipped} | delivery.understood
    texts = {path.with_suffix(""): path for path in delivery.with_suffix(".txt")}
    files: dict[Path, list[str]] = {}
    for image in [] if delivery.is_labels_only else delivery.images:
        places = (texts.get(stem, Path(f"{stem}.txt")) for stem in _label_places(image))
        path = next(filter(Path.is_file, places), None)
        if path and path not in told and image not in delivery.annotations:
            files.setdefault(path, []).append(str(image))
    for path in texts.values():
        if path in files or path in told or path.name.lower() in _NAME_LISTS:
            continue
        images = delivery.candidates(path.name, path)
        among_labels = path.parent.name.lower() == "labels" or "labels" in path.parts[-3:-1]
        if images and (among_labels or delivery.is_labels_only):
            if images[0] not in delivery.annotations:
                files[path] = [path.name]
        elif among_labels:
            delivery.skip(path, "there is no image for these labels")
    return files


def _label_places(image: Path) -> list[Path]:
    """Where the labels may be, without their suffix: under labels/, or beside the image."""
    stem = image.with_suffix("")
    parts = list(stem.parts)
    for depth in reversed(range(len(parts) - 1)):
        if parts[depth].lower() in ("images", "jpegimages"):
            return [Path(*parts[:depth], "labels", *parts[depth + 1 :]), stem]
    return [stem]


def _legend_in(folder: Path, delivery: Delivery) -> _Legend:
    files = list(folder.glob("[!.]*"))  # macOS leaves a ._data.yaml beside data.yaml.

    def named(pattern: str) -> list[Path]:
        return sorted(path for path in files if fnmatch(path.name.lower(), pattern))

    for path in sorted(named("*.y*ml"), key=lambda path: path.stem.lower() != "data"):
        with delivery.reading(path, "YAML"):
            # The base loader keeps classes such as "no" and "007" as they are written.
            content = yaml.load(path.read_bytes(), yaml.BaseLoader)
            names = content.get("names") if isinstance(content, dict) else None
            if isinstance(names, list | dict):
                delivery.understood.add(path)
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                per_keypoint = int((content.get("kpt_shape") or [0])[-1])
                return _Legend({int(index): str(name) for index, name in pairs}, per_keypoint)
    for path in chain(*map(named, (*_NAME_LISTS, "*.names"))):
        if path.is_file():
            delivery.understood.add(path)
            with delivery.reading(path, "class list"):
                lines = path.read_text("utf-8-sig").splitlines()
                return _Legend(dict(enumerate(filter(None, map(str.strip, lines)))))
    return _Legend({})


def _shape(line: str, legend: _Legend) -> Shape:
    index, *values = map(float, line.split())
    if not index.is_integer() or (legend.names and index not in legend.names):
        raise ValueError(f"class {index:g} is not in the class list")
    if not all(math.isfinite(value) and -1 < value <= 2 for value in values):
        raise ValueError("coordinates must be shares of the image, from 0 to 1")
    label = legend.names.get(int(index), str(int(index)))
    if len(values) in (4, 5) or (legend.per_keypoint and len(values) > 4):
        x, y, width, height, *rest = values
        box = (x - width / 2, y - height / 2, width, height)
        if not legend.per_keypoint:
            return Shape(label, box, {"confidence": rest[0]} if rest else {})
        groups = zip(*[iter(rest)] * legend.per_keypoint, strict=False)
        return Shape(label, box, points=[(g[0], g[1]) if all(g[2:]) else None for g in groups])
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"expected a box or a polygon, found {len(values)} coordinates")
    return Shape.polygon(label, paired(values))
