"""Finds the stills or the video that a file of tracks is for, and gives them its labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.frame_labels import FrameLabels
from agenticvision.engine.reports import counted


class Footage:
    """A delivery's videos, and its images by their folder."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery

    @cached_property
    def _stills(self) -> dict[Path, list[Path]]:
        by_folder = defaultdict(list)
        for image in self._delivery.images:
            by_folder[image.parent].append(image)
        return by_folder

    def names(self) -> set[str]:
        """Returns the names that a file of tracks may have, in lower case."""
        names = [folder.name for folder in self._stills]
        names += (video.stem for video in self._delivery.videos)
        return set(map(str.casefold, names))

    def find(self, home: Path, names: Iterable[str], or_only: bool = True) -> list[Path]:
        """Returns the folder of stills and the video below `home` that have one of these names.

        Earlier names count first. With `or_only`, one that is alone of its kind needs no name,
        unless one of the other kind has it.
        """
        folders = [folder for folder in self._stills if folder.is_relative_to(home)]
        videos = [video for video in self._delivery.videos if video.is_relative_to(home)]

        found = []
        for kind in (folders, videos):
            fitting = ([path for path in kind if _is_named(path, name)] for name in names)
            found.append(next(filter(None, fitting), []))
        if or_only and not any(found):
            found = [folders, videos]
        return [paths[0] for paths in found if len(paths) == 1]

    def attach(self, places: Sequence[Path], labels: FrameLabels, subset: str = "") -> None:
        """Gives labels to what `find` found, or reports that it found nothing."""
        delivery = self._delivery
        delivery.understood.add(labels.source)
        if not places:
            reason = "it labels frames, but no one video or folder of stills beside it fits"
            delivery.skip(labels.source, reason)

        for place in places:
            if place in self._stills:
                self._attach_stills(self._stills[place], labels, subset)
            elif delivery.frame_labels.setdefault(place, labels) is labels:
                delivery.add_classes(labels.listed_classes)
            else:
                delivery.skip(labels.source, f"{place.name} already has labels from another file")

    def _attach_stills(self, images: list[Path], labels: FrameLabels, subset: str) -> None:
        stills = _by_frame(images, labels)
        if not any(map(labels.labels, stills)):
            reason = f"the names in {images[0].parent.name} do not tell which frame each image is"
            self._delivery.skip(labels.source, reason)
            return

        for number, image in sorted(stills.items()):
            is_partial = number in labels.partly_read
            if labels.labels(number):
                self._delivery.attach(str(image), labels.annotation(number), is_partial, subset)

        if absent := sorted(labels.shapes.keys() - stills.keys()):
            frames = counted(len(absent), "labelled frame")
            self._delivery.skip(labels.source, f"there is no image for {frames}, from {absent[0]}")


def _is_named(path: Path, name: str) -> bool:
    return name.casefold() in (path.name.casefold(), path.stem.casefold())


def _by_frame(images: list[Path], labels: FrameLabels) -> dict[int, Path]:
    """Numbers stills by the last digits of their names, which must all differ."""
    numbered = [(int(digits), image) for image in images if (digits := _last_digits(image))]
    stills = dict(numbered)
    if len(stills) < len(numbered):
        return {}

    # Stills that were cut out by another tool count from 0 or 1, as that tool does.
    if 0 in stills and labels.first_number == 1:
        return {number + 1: image for number, image in stills.items()}
    frames = labels.covered
    if frames.start == 0 and sorted(stills) == list(range(1, len(frames) + 1)):
        return dict(zip(frames, map(stills.__getitem__, sorted(stills)), strict=True))
    return stills


def _last_digits(image: Path) -> str:
    match = re.search(r"(\d+)\D*$", image.stem)
    return match[1] if match else ""
