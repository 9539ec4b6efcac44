"""PNG files in which each pixel has its object's class and number: Cityscapes, KITTI and MOTS."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.storage.shapes import TRACK
from agenticvision.vision.masks import read_mask

_CITYSCAPES_CLASSES = (
    *("unlabeled", "ego vehicle", "rectification border", "out of roi", "static", "dynamic"),
    *("ground", "road", "sidewalk", "parking", "rail track", "building", "wall", "fence"),
    *("guard rail", "bridge", "tunnel", "pole", "polegroup", "traffic light", "traffic sign"),
    *("vegetation", "terrain", "sky", "person", "rider", "car", "truck", "bus", "caravan"),
    *("trailer", "train", "motorcycle", "bicycle"),
)
_FIRST_COUNTED_CLASS = _CITYSCAPES_CLASSES.index("person")  # Those before it have no instances.
_VOID_CLASSES = _CITYSCAPES_CLASSES[: _CITYSCAPES_CLASSES.index("road")]
_CITYSCAPES_FILE = re.compile(r"(?P<frame>.+)_gt(Fine|Coarse)_instanceIds\.png")
_IDS_PER_CLASS = 1000
_KITTI_IDS_PER_CLASS = 256

_MOTS_CLASSES = {1: "car", 2: "pedestrian"}
_MOTS_IGNORED = 10_000

_Parser = Callable[[NDArray[Any]], Iterator[Shape]]


def read_cityscapes(delivery: Delivery) -> None:
    """KITTI's segmentation benchmark has the same classes."""
    images = set(delivery.images)
    masks = {}
    for path in delivery.with_suffix(".png"):
        if named := _CITYSCAPES_FILE.fullmatch(path.name):
            found = delivery.candidates(f"{named['frame']}_leftImg8bit.png", delivery.root / "any")
            photo = str(found[0]) if len(found) == 1 else f"{named['frame']}_leftImg8bit.png"
            masks[path] = (photo, _cityscapes_shapes)
            # The same objects, as they were drawn before they hid one another.
            polygons = path.name.replace("instanceIds.png", "polygons.json")
            delivery.understood.add(path.with_name(polygons))
        elif path.parent.name == "instance":
            twin = path.parent.with_name("image_2") / path.name
            if twin in images and twin not in delivery.annotations:
                masks[path] = (str(twin), _kitti_shapes)
    _attach_all(delivery, masks)


def read_mots(delivery: Delivery) -> None:
    """A mask is instances/x.png or instances/sequence/x.png, and its photo is under images/."""
    paths = [path for path in delivery.with_suffix(".png") if "instances" in path.parts[-3:-1]]
    photos = {image.with_suffix(""): image for image in delivery.images} if paths else {}
    names_in = cache(partial(_mots_classes, delivery))
    masks: dict[Path, tuple[str, _Parser]] = {}
    for path in paths:
        folder = next(parent for parent in path.parents if parent.name == "instances")
        photo = photos.get(folder.with_name("images") / path.relative_to(folder).with_suffix(""))
        if photo and photo not in delivery.annotations and _is_deep(path):
            masks[path] = (str(photo), partial(_mots_shapes, names=names_in(folder)))
    _attach_all(delivery, masks)


def _attach_all(delivery: Delivery, masks: Mapping[Path, tuple[str, _Parser]]) -> None:
    if masks:
        delivery.set_aside(masks, "mask")
    for path, (photo, parse) in masks.items():
        with delivery.reading(path, "mask of instances"):
            values = read_mask(path)
            height, width = values.shape
            shapes = list(parse(values))

            # The masks of Cityscapes' test set show only the camera's own car and the border.
            is_withheld = bool(shapes) and all(shape.label in _VOID_CLASSES for shape in shapes)
            delivery.attach(photo, Annotation(path, shapes, True, (width, height)), is_withheld)


def _is_deep(path: Path) -> bool:
    """Whether a PNG has 16 bits a pixel, as MOTS's numbers need. Its header says so."""
    try:
        with path.open("rb") as file:
            return file.read(25)[24:] == bytes([16])
    except OSError:
        return False


def _cityscapes_shapes(values: NDArray[Any]) -> Iterator[Shape]:
    for value in np.unique(values).tolist():
        is_instance = value >= _IDS_PER_CLASS
        class_id = value // _IDS_PER_CLASS if is_instance else value
        yield from _street_shape(class_id, values == value, is_instance)


def _kitti_shapes(values: NDArray[Any]) -> Iterator[Shape]:
    for value in np.unique(values).tolist():
        class_id, instance = divmod(value, _KITTI_IDS_PER_CLASS)
        yield from _street_shape(class_id, values == value, is_instance=instance > 0)


def _street_shape(class_id: int, pixels: NDArray[np.bool_], is_instance: bool) -> Iterator[Shape]:
    """Cars that were not told apart are a crowd. The road and the sky are no objects."""
    if class_id >= len(_CITYSCAPES_CLASSES):
        raise ValueError(f"class {class_id} is not one of Cityscapes', which go from 0 to 33")
    if class_id == 0:
        return

    shape = Shape.masked(_CITYSCAPES_CLASSES[class_id], pixels)
    if class_id < _FIRST_COUNTED_CLASS:
        yield replace(shape, is_semantic=True)
    else:
        yield shape if is_instance else replace(shape, attributes={"iscrowd": 1})


def _mots_classes(delivery: Delivery, folder: Path) -> Mapping[int, str]:
    listing = folder / "labels.txt"
    if listing in delivery.with_suffix(".txt"):
        delivery.understood.add(listing)
        with delivery.reading(listing, "class list"):
            return dict(enumerate(filter(str.strip, delivery.lines(listing)), 1))
    return _MOTS_CLASSES


def _mots_shapes(values: NDArray[Any], names: Mapping[int, str]) -> Iterator[Shape]:
    for value in np.unique(values[values > 0]).tolist():
        class_id = value // _IDS_PER_CLASS
        if class_id in names:
            yield Shape.masked(names[class_id], values == value, **{TRACK: value})
        elif value == _MOTS_IGNORED:
            yield Shape.masked("ignored regions", values == value, iscrowd=1)
        else:
            raise ValueError(f"the value {value} is of no class that MOTS or a labels.txt names")
