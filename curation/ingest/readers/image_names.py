"""Finds the image that a name in an annotation file means."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class _Fit(NamedTuple):
    """How well an image fits a name. The earlier criteria count first.

    Attributes:
        name_parts: How many parts of the name, from its end, the image's path has.
        shared_folders: How many folders the image shares with the annotation file.
        is_named_by_file: Whether the annotation file is named after a folder of the image.
    """

    name_parts: int
    shared_folders: int
    is_named_by_file: bool


class ImageNames:
    """Tools write names in any case, with either slash, and with the folders of another machine."""

    def __init__(self, images: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for image in images:
            self._by_stem[_comparable(image.stem)].append(image)

    def candidates(self, name: str, near: Path) -> list[Path]:
        """Returns the images that best fit a name which the annotation file `near` states."""
        wanted = PurePosixPath(_comparable(name.strip()).replace("\\", "/"))
        images = self._by_stem.get(wanted.stem) or self._by_stem.get(wanted.name, [])
        if len(images) < 2:
            return list(images)

        fits = [_fit(image, wanted, near) for image in images]
        best_fit = max(fits)
        return [image for image, fit in zip(images, fits, strict=True) if fit == best_fit]


def shared_ending(first: Path, second: Path) -> int:
    """Counts the parts in which two paths agree, from their ends."""
    return _shared_start(first.parts[::-1], second.parts[::-1])


def _fit(image: Path, wanted: PurePosixPath, near: Path) -> _Fit:
    parts_from_end = [_comparable(part) for part in reversed(image.parts)]
    nearest_folders = parts_from_end[1:3]
    return _Fit(
        name_parts=_shared_start(parts_from_end, wanted.parts[::-1]),
        shared_folders=_shared_start(image.parts, near.parts),
        is_named_by_file=any(folder in _comparable(near.stem) for folder in nearest_folders),
    )


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
