"""Finds the image files that belong to a photo and are none themselves, such as its mask.

A name alone does not decide, since `mask/` may be a class of photos. The file must have its photo,
or its pixels must show what it is.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from PIL import Image

from agenticvision.curation.ingest.readers.by_products import BY_PRODUCT, find_by_products
from agenticvision.curation.ingest.readers.layout_names import (
    comparable,
    is_container,
    nearest_split,
    split_of_folder,
)

MASK = "mask"
DEPTH_MAP = "depth map"
THUMBNAIL = "thumbnail"
OVERLAY = "overlay"

# No folder of photos is called so.
_CERTAIN_FOLDERS = {
    MASK: r"segmentation(class|object)(aug|png|raw)?|gt(fine|coarse)"
    r"|(panoptic|stuff)_(train|val|test)\w*|(train|val|test)annot",
    THUMBNAIL: r"@eadir|\.?@?_+thumb(nail)?s?",
    OVERLAY: r"(segmentation\w+|annotations)visualization",
}
_WORDS = {
    MASK: r"masks?|seg|segs|segm|segmaps?|segmentations?|semseg|semantics?|instances?|panoptic"
    r"|parts|gt|gt(fine|coarse|left|right)|ground_?truths?|labels?|label_?(ids|maps?)|instanceids"
    r"|annotations?|anns?|annot|trimaps?|scribbles?|mattes?|alpha",
    DEPTH_MAP: r"depths?|depth(left|right|_?maps?)|disp|disparity|disparities",
    THUMBNAIL: r"thumbs?|thumbnails?|tn|previews?|small|\d{2,4}x\d{2,4}",
    OVERLAY: r"overlays?|viz|visuali[sz]ations?|visuali[sz]ed",
}
_FOLDERS = {kind: rf"(.*[-_ ])?({words})([-_ ].*)?" for kind, words in _WORDS.items()}
_ENDINGS = {
    kind: re.compile(rf"(?P<stem>.+?)[-_. ]({words})\d*([-_.].*)?")
    for kind, words in _WORDS.items()
}
_STARTS = {kind: re.compile(rf"({words})[-_](?P<stem>.+)") for kind, words in _WORDS.items()}
_PHOTO_FOLDER = re.compile(r"(?i)image|img|rgb|colou?r|photo")
_PHOTO_MARKS = re.compile(r"^(image|img|rgb)[-_]?|[-_](image|img|rgb|color|leftimg8bit|sat)$")

_FILES_LOOKED_AT = 3
_MOST_VALUES_IN_A_MASK = 64
_LARGEST_LOOKED_AT = 50_000_000
_LOSSY_FORMATS = ("JPEG", "MPO", "HEIF", "AVIF")
_DEEP_MODES = ("I", "I;16", "I;16B", "F")

_Item = TypeVar("_Item")


class _Group(NamedTuple):
    """Files that are named alike, and so are judged together.

    Attributes:
        kind: What their names or their folder suggest that they are, if anything.
        is_marked: Whether it is their own names that do.
    """

    folder: Path
    suffix: str
    kind: str | None
    is_marked: bool


class _Look(NamedTuple):
    """What a file's pixels are like.

    Attributes:
        is_flat: Whether it is stored without loss, and has only a few values.
    """

    pixels: int = 0
    mode: str = ""
    is_flat: bool = False

    @property
    def is_map_of_classes(self) -> bool:
        return self.is_flat and self.mode in ("1", "L", "P", *_DEEP_MODES)


def find_side_files(images: Sequence[Path]) -> dict[Path, str]:
    """Returns the side files among the images, each with its kind."""
    by_folder = defaultdict(list)
    for image in images:
        by_folder[image.parent].append(image)

    root = Path(os.path.commonpath(list(by_folder) or [Path(os.sep)]))

    side_files = dict.fromkeys(find_by_products(by_folder, root), BY_PRODUCT)
    groups: dict[_Group, list[Path]] = defaultdict(list)
    for folder, listed in by_folder.items():
        files = [file for file in listed if file not in side_files]
        names = [comparable(name) for name in folder.relative_to(root).parts]
        if certain_kind := _kind_among(names, _CERTAIN_FOLDERS):
            side_files |= dict.fromkeys(files, certain_kind)
            continue
        folder_kind = _kind_of_folder(names)
        for file in files:
            own_kind, _ = _mark_on(comparable(file.stem))
            group = _Group(folder, file.suffix.lower(), own_kind or folder_kind, bool(own_kind))
            groups[group].append(file)

    photos = _Photos(file for group, files in groups.items() if not group.kind for file in files)
    for group, files in groups.items():
        side_files |= _side_files_in(group, files, photos, root)
    return side_files if len(side_files) < len(images) else {}


class _Photos:
    """The files whose names suggest nothing, by their stems."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            stem = comparable(file.stem)
            for key in {stem, _PHOTO_MARKS.sub("", stem)}:
                self._by_stem[key].append(file)

    def of(self, file: Path) -> list[Path]:
        """Returns the photos that a side file may belong to."""
        stem = comparable(file.stem)
        shorter_stems = [stem[: mark.start()] for mark in re.finditer("[-_.]", stem)]
        folders = map(
            comparable, file.parts[-3:-1]
        )  # A photo with many masks has a folder of them.
        for key in (_mark_on(stem)[1], stem, *reversed(shorter_stems), *folders):
            if photos := self._by_stem.get(key):
                return photos
        return []

    def twin_of(self, file: Path) -> Path | None:
        """Returns a file of the same name in another format."""
        namesakes = self._by_stem[comparable(file.stem)]
        return next((other for other in namesakes if other.suffix != file.suffix), None)


def _side_files_in(
    group: _Group, files: Sequence[Path], photos: _Photos, root: Path
) -> dict[Path, str]:
    if group.kind is None:
        return dict.fromkeys(files, MASK) if _are_unnamed_masks(group, files, photos) else {}

    paired = [file for file in files if photos.of(file)]
    if 2 * len(paired) < len(files) and not group.is_marked:
        return {}
    if not _most(_is_kind(group, file, photos.of(file), root) for file in _some_of(paired)):
        return {}

    # A folder of masks may hold some whose photos were deleted.
    is_whole_group = not group.is_marked or 2 * len(paired) > len(files)
    return dict.fromkeys(files if is_whole_group else paired, group.kind)


def _are_unnamed_masks(group: _Group, files: Sequence[Path], photos: _Photos) -> bool:
    if group.suffix not in (".png", ".bmp", ".tif", ".tiff", ".gif"):
        return False
    pairs = [(file, twin) for file in _some_of(files) if (twin := photos.twin_of(file))]
    return len(pairs) == len(_some_of(files)) and all(
        _look_at(file).is_map_of_classes and not _look_at(twin).is_flat for file, twin in pairs
    )


def _is_kind(group: _Group, file: Path, photos: Sequence[Path], root: Path) -> bool:
    photo = min(photos, key=lambda photo: len(set(photo.parts).difference(file.parts)))
    look = _look_at(file)
    if group.kind == THUMBNAIL:
        is_by_size = not re.search("thumb|preview|tn", comparable(str(file.relative_to(root))))
        is_a_class = is_by_size and not group.is_marked and not _is_among_photos(photo, file, root)
        return look.pixels < _look_at(photo).pixels and not is_a_class
    if group.kind == MASK and (look.is_flat if group.is_marked else look.is_map_of_classes):
        return True
    if group.kind == DEPTH_MAP and look.mode in ("L", *_DEEP_MODES):
        return True

    if not group.is_marked or file.parent != photo.parent:
        return _is_among_photos(photo, file, root)
    # face_mask.jpg may be a photo, beside face.jpg.
    return group.kind != MASK or look.mode == "L" or file.suffix != photo.suffix


def _is_among_photos(photo: Path, file: Path, root: Path) -> bool:
    """Whether the photo lies where a set's photos do, and not in a class beside the file's."""
    photo_folders = photo.parent.relative_to(root).parts
    file_folders = file.parent.relative_to(root).parts
    is_in_same_split = nearest_split(file_folders) in (None, nearest_split(photo_folders))
    return is_in_same_split and all(
        is_container(name) or split_of_folder(name) or _PHOTO_FOLDER.search(name)
        for name in set(photo_folders).difference(file_folders)
    )


def _look_at(path: Path) -> _Look:
    try:
        with Image.open(path) as image:
            pixels = image.width * image.height
            if image.format in _LOSSY_FORMATS or pixels > _LARGEST_LOOKED_AT:
                return _Look(pixels, image.mode)
            countable = image.convert("I") if image.mode.startswith("I;") else image
            return _Look(pixels, image.mode, bool(countable.getcolors(_MOST_VALUES_IN_A_MASK)))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return _Look()  # It is reported when it is read.


def _mark_on(stem: str) -> tuple[str | None, str]:
    """Returns the kind that a name such as 0001_mask suggests, and the name without that mark."""
    for patterns in (_ENDINGS, _STARTS):
        for kind, pattern in patterns.items():
            if match := pattern.fullmatch(stem):
                return kind, match["stem"]
    return None, stem


def _kind_of_folder(names: Sequence[str]) -> str | None:
    """The nearest folder that says what it holds decides."""
    for name in reversed(names):
        if kind := _kind_among([name], _FOLDERS):
            return kind
        if _PHOTO_FOLDER.search(name):
            break
    return None


def _kind_among(names: Sequence[str], patterns: dict[str, str]) -> str | None:
    for name in reversed(names):
        for kind, pattern in patterns.items():
            if re.fullmatch(pattern, name):
                return kind
    return None


def _some_of(items: Sequence[_Item]) -> Sequence[_Item]:
    return items[:: max(1, len(items) // _FILES_LOOKED_AT)][:_FILES_LOOKED_AT]


def _most(answers: Iterable[bool]) -> bool:
    listed = list(answers)
    return 2 * sum(listed) > len(listed)
