"""YOLO text: a file for each image, with a line of relative coordinates for each object."""

import math
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Shape, paired
from agenticvision.storage.shapes import Skeleton
from agenticvision.vision.augmentation.sides import names_for
from agenticvision.vision.boxes import Point

_CLASS_LISTS = ("classes.txt", "_darknet.labels")
_IMAGE_FOLDERS = ("images", "jpegimages")
_FOLDERS_ABOVE = 2  # data.yaml is still found when the user names train/ or train/images/.
_BOX_VALUES = 4
_FEWEST_POLYGON_VALUES = 6


class _Legend(NamedTuple):
    """What the numbers on a line mean.

    Attributes:
        names: The classes, by their index.
        values_per_keypoint: 2 or 3 in a pose dataset, and 0 in any other.
        licence: What Roboflow states in the same file.
        keypoint_names: Made up from `flip_idx`, to say which points are a pair.
        origin: The address of the Roboflow project.
    """

    names: dict[int, str]
    values_per_keypoint: int = 0
    licence: str | None = None
    keypoint_names: tuple[str, ...] = ()
    origin: str | None = None


class _Legends:
    """Finds the legend that is nearest above a folder, and gives its classes to the delivery."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._by_folder: dict[Path, _Legend] = {}

    def of(self, folder: Path) -> _Legend:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder)
        return self._by_folder[folder]

    def _find(self, folder: Path) -> _Legend:
        legend = _legend_in(folder, self._delivery)
        if legend.names:
            self._delivery.add_numbered_classes(dict(sorted(legend.names.items())))
            return legend

        is_highest = folder in self._delivery.root.parents[_FOLDERS_ABOVE - 1 :]
        return legend if is_highest or folder == folder.parent else self.of(folder.parent)


def read_yolo(delivery: Delivery) -> None:
    legends = _Legends(delivery)
    without_names = set()
    for path, image_names in _label_files(delivery).items():
        with delivery.reading(path, "YOLO text"):
            lines = path.read_text("utf-8-sig").splitlines()
            legend = legends.of(path.parent)
            if not legend.names:
                without_names.add(path)
            for name in image_names:
                delivery.attach_lines(path, lines, partial(_shape, legend=legend), name=name)
                _note_source(delivery, legend, name, path)

    if without_names and _has_shapes_from(delivery, without_names):
        reason = "no data.yaml or classes.txt names its classes, so they are numbers"
        delivery.skip(min(without_names).parent, reason)


def _note_source(delivery: Delivery, legend: _Legend, image_name: str, path: Path) -> None:
    for stated, value in ((delivery.licences, legend.licence), (delivery.origins, legend.origin)):
        if value:
            stated.update(dict.fromkeys(delivery.candidates(image_name, path), value))


def _has_shapes_from(delivery: Delivery, paths: Collection[Path]) -> bool:
    annotations = delivery.annotations.values()
    return any(annotation.shapes and annotation.source in paths for annotation in annotations)


def _label_files(delivery: Delivery) -> dict[Path, list[str]]:
    """Returns each label file with the names of its images."""
    reported = {Path(skipped.path) for skipped in delivery.skipped}
    files = {} if delivery.is_labels_only else _found_by_place(delivery, reported)

    for path in delivery.with_suffix(".txt"):
        is_taken = path in files or path in delivery.understood or path in reported
        if is_taken or path.name.lower() in _CLASS_LISTS:
            continue
        images = delivery.candidates(path.name, path)
        is_among_labels = path.parent.name.lower() == "labels" or "labels" in path.parts[-3:-1]
        if images and (is_among_labels or delivery.is_labels_only):
            if images[0] not in delivery.annotations:
                files[path] = [path.name]
        elif is_among_labels:
            delivery.skip(path, "there is no image for these labels")
    return files


def _found_by_place(delivery: Delivery, reported: Collection[Path]) -> dict[Path, list[str]]:
    """Finds the files that lie where YOLO looks for an image's labels, also outside the source."""
    delivered = {os.path.splitext(path)[0]: path for path in delivery.with_suffix(".txt")}
    files = defaultdict(list)
    for image in delivery.images:
        if image in delivery.annotations:
            continue
        places = (delivered.get(stem) or Path(f"{stem}.txt") for stem in _label_stems(image))
        path = next(filter(Path.is_file, places), None)
        if path and path not in delivery.understood and path not in reported:
            files[path].append(str(image))
    return files


def _label_stems(image: Path) -> list[str]:
    """Returns where the labels may be, without their suffix: under labels/, or beside the image."""
    stem = image.with_suffix("")
    parts = stem.parts
    for depth in reversed(range(len(parts) - 1)):
        if parts[depth].lower() in _IMAGE_FOLDERS:
            return [os.path.join(*parts[:depth], "labels", *parts[depth + 1 :]), str(stem)]
    return [str(stem)]


def _legend_in(folder: Path, delivery: Delivery) -> _Legend:
    yaml_files = _files_named(folder, "*.y*ml")
    for path in sorted(yaml_files, key=lambda path: path.stem.lower() != "data"):
        with delivery.reading(path, "YAML"):
            if legend := _legend_in_yaml(path):
                delivery.understood.add(path)
                return legend

    for path in filter(Path.is_file, _files_named(folder, *_CLASS_LISTS, "*.names")):
        delivery.understood.add(path)
        with delivery.reading(path, "class list"):
            lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
            return _Legend(dict(enumerate(filter(None, lines))))
    return _Legend({})


def _files_named(folder: Path, *patterns: str) -> list[Path]:
    """Hidden files are left out, since macOS leaves a ._data.yaml beside data.yaml."""
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:  # A folder above the source may be closed to the user.
        return []
    return [
        folder / name for pattern in patterns for name in names if fnmatch(name.lower(), pattern)
    ]


def _legend_in_yaml(path: Path) -> _Legend | None:
    # The base loader keeps classes such as "no" and "007" as they are written.
    content = yaml.load(path.read_bytes(), yaml.BaseLoader)
    names = content.get("names") if isinstance(content, dict) else None
    if not isinstance(names, list | dict):
        return None

    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    values_per_keypoint = int((content.get("kpt_shape") or [0])[-1])
    project = content.get("roboflow")
    licence = str(project.get("license", "")) if isinstance(project, dict) else None
    origin = str(project.get("url", "")) if isinstance(project, dict) else None
    keypoint_names = names_for([int(index) for index in content.get("flip_idx") or ()])
    class_names = {int(index): str(name) for index, name in pairs}
    return _Legend(class_names, values_per_keypoint, licence, keypoint_names, origin)


def _shape(line: str, legend: _Legend) -> Shape:
    index, *values = map(float, line.split())
    if not index.is_integer() or (legend.names and index not in legend.names):
        raise ValueError(f"class {index:g} is not in the class list")
    if not all(math.isfinite(value) and -1 < value <= 2 for value in values):
        raise ValueError("coordinates must be shares of the image, from 0 to 1")

    label = legend.names.get(int(index), str(int(index)))
    is_pose = legend.values_per_keypoint and len(values) > _BOX_VALUES
    if is_pose or len(values) in (_BOX_VALUES, _BOX_VALUES + 1):
        x, y, width, height, *rest = values
        box = (x - width / 2, y - height / 2, width, height)
        if is_pose:
            points = _keypoints(rest, legend.values_per_keypoint)
            skeleton = Skeleton(legend.keypoint_names) if legend.keypoint_names else None
            return Shape(label, box, points=points, skeleton=skeleton)
        return Shape(label, box, {"confidence": rest[0]} if rest else {})

    if len(values) < _FEWEST_POLYGON_VALUES or len(values) % 2:
        raise ValueError(f"expected a box or a polygon, found {len(values)} coordinates")
    return Shape.polygon(label, paired(values))


def _keypoints(values: Sequence[float], values_per_keypoint: int) -> list[Point | None]:
    """A third value of 0 says that the point cannot be seen."""
    points: list[Point | None] = []
    for start in range(0, len(values) - values_per_keypoint + 1, values_per_keypoint):
        x, y, *visibility = values[start : start + values_per_keypoint]
        points.append((x, y) if all(visibility) else None)
    return points
