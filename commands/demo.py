"""A small demo, made from photos that FiftyOne's own dependencies ship.

It is a delivery with the usual flaws, so that each step and panel has something to find.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from agenticvision.core.files import write_atomically
from agenticvision.core.settings import settings
from agenticvision.vision.images import encode, load_image
from agenticvision.vision.kinds import Kind
from agenticvision.vision.synthesis.faults import Degradation, degrade

DEMO_DATASET = "agenticvision-demo"

_LEVEL = 3
_DESCRIPTION = "AgenticVision's demo. Its boxes are model-labelled."


class _Box(NamedTuple):
    """In pixels of the original photo."""

    name: str
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class _Photo:
    """A package's photo, and the faults of its degraded copies. With no split, it has no boxes."""

    package: str
    resource: str
    mixtures: tuple[tuple[Kind, ...], ...]
    split: str | None = None
    boxes: tuple[_Box, ...] = ()

    @property
    def path(self) -> Path:
        return Path(str(files(self.package) / self.resource))


@dataclass(frozen=True)
class _Image:
    """One file of the demo."""

    name: str
    photo: _Photo
    faults: tuple[Degradation, ...] = ()
    is_flipped: bool = False


_MOTORCYCLE = _Photo("skimage", "data/motorcycle_left.png", (("rain",), ("low_light", "noise")))
_ASTRONAUT = _Photo(
    "skimage",
    "data/astronaut.png",
    mixtures=(("noise",), ("low_resolution",)),
    split="train",
    boxes=(_Box("person", 20, 15, 365, 512), _Box("helmet", 278, 344, 512, 512)),
)
_COFFEE = _Photo(
    "skimage",
    "data/coffee.png",
    mixtures=(("motion_blur",), ("haze",)),
    split="train",
    boxes=(_Box("cup", 170, 17, 411, 308), _Box("spoon", 325, 65, 426, 328)),
)
_FLOWER = _Photo(
    "sklearn",
    "datasets/images/flower.jpg",
    mixtures=(("defocus_blur",), ("noise", "jpeg")),
    split="train",
    boxes=(_Box("flower", 168, 84, 441, 360), _Box("flower", 290, 378, 428, 427)),
)
_PALACE = _Photo(
    "sklearn",
    "datasets/images/china.jpg",
    mixtures=(("haze",), ("rain", "haze")),
    split="train",
    boxes=(_Box("tower", 64, 28, 358, 392),),
)
_ADMIRAL = _Photo(
    "matplotlib",
    "mpl-data/sample_data/grace_hopper.jpg",
    mixtures=(("jpeg",), ("haze", "noise")),
    split="val",
    boxes=(_Box("Person", 10, 22, 512, 600),),  # A second spelling, for the labels panel to mend.
)
_PHOTOS = (_MOTORCYCLE, _ASTRONAUT, _COFFEE, _FLOWER, _PALACE, _ADMIRAL)

_DUPLICATE = _Image("coffee-copy.jpg", _COFFEE)
_LEAK = _Image("astronaut-flipped.png", replace(_ASTRONAUT, split="val"), is_flipped=True)


def make_demo(folder: Path | None = None) -> Path:
    """Writes the demo: six photos with two degraded copies each, a duplicate and a leak.

    All but the motorcycles have model-labelled boxes, in a COCO file for each split. One class is
    spelt in two ways.

    Args:
        folder: Where to write it. By default that is `demo` in `AGV_HOME`. Files that are there
            already stay.

    Returns:
        The folder.

    Example:
        print(len(list(agv.make_demo().iterdir())))
    """
    folder = folder or settings().home / "demo"
    images = [*_photos_and_degraded_copies(), _DUPLICATE, _LEAK]
    for image in images:
        if not (folder / image.name).exists():
            _write_image(image, folder / image.name)

    for split in ("train", "val"):
        path = folder / f"{split}.json"
        if not path.exists():
            _write_labels([image for image in images if image.photo.split == split], path)
    return folder


def _photos_and_degraded_copies() -> Iterator[_Image]:
    for seed, photo in enumerate(_PHOTOS):
        for kinds in ((), *photo.mixtures):
            name = "-".join((photo.path.stem, *kinds))
            faults = tuple(Degradation(kind, _LEVEL, seed) for kind in kinds)
            yield _Image(f"{name}.png", photo, faults)


def _write_image(image: _Image, path: Path) -> None:
    pixels = degrade(load_image(image.photo.path).pixels, image.faults)
    if image.is_flipped:
        pixels = pixels[:, ::-1].copy()
    write_atomically(path, encode(pixels, path.suffix))


def _write_labels(images: Sequence[_Image], path: Path) -> None:
    classes = sorted({box.name for photo in _PHOTOS for box in photo.boxes})
    entries = []
    annotations: list[dict[str, object]] = []
    for image_id, image in enumerate(images, start=1):
        original = load_image(image.photo.path)
        written = load_image(path.with_name(image.name))
        size = {"width": written.width, "height": written.height}
        entries.append({"id": image_id, "file_name": image.name, **size})

        scale = written.width / original.width  # A copy of low resolution can be smaller.
        for box in image.photo.boxes:
            left = original.width - box.right if image.is_flipped else box.left
            bounds = (left, box.top, box.right - box.left, box.bottom - box.top)
            annotation = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": classes.index(box.name) + 1,
                "bbox": [value * scale for value in bounds],
            }
            annotations.append(annotation)

    coco = {
        "info": {"description": _DESCRIPTION},
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "images": entries,
        "annotations": annotations,
    }
    write_atomically(path, json.dumps(coco, indent=1).encode())
