"""The splits that data.yaml states: folders, lists of folders, and files that list images."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.yolo_legends import Legend
from agenticvision.curation.ingest.readers.layout_names import (
    comparable,
    is_container,
    nearest_split,
    split_in_name,
    split_of_folder,
)
from agenticvision.curation.ingest.readers.split_lists import listed_images
from agenticvision.engine.reports import counted
from agenticvision.storage.splits import UNSPLIT

_HELD_OUT_FIRST = ("val", "test", "train")


def read_stated_splits(delivery: Delivery, legends: Sequence[Legend]) -> dict[Path, Legend]:
    """Gives images the splits that the legends state, and returns the legend of each of them."""
    if not legends:
        return {}

    contents = _Contents(delivery)
    legend_of: dict[Path, Legend] = {}
    for legend in legends:
        assert legend.file is not None
        splits_by_place: dict[Path, list[str]] = defaultdict(list)
        for split, places in legend.splits.items():
            for stated in places:
                if place := contents.find(stated, legend.file.parent, legend.base):
                    splits_by_place[place].append(split)
                elif legend.file.is_relative_to(delivery.root) and not delivery.is_labels_only:
                    _note_absence(delivery, legend.file, split, stated)

        images = {place: contents.images_at(place) for place in splits_by_place}
        _state_splits(delivery, legend.file, splits_by_place, images)
        for image in chain.from_iterable(images.values()):
            legend_of.setdefault(image, legend)
    return legend_of


class _Contents:
    """The folders and files of a delivery, by their paths in any case."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._by_folder = defaultdict(list)
        for image in delivery.images:
            self._by_folder[image.parent].append(image)

        folders = {above for folder in self._by_folder for above in (folder, *folder.parents)}
        self._folders = {comparable(str(folder)): folder for folder in folders}
        self._files = {comparable(str(path)): path for path in delivery.files}

    def find(self, stated: str, folder: Path, base: str) -> Path | None:
        """Returns the folder, list or image that a legend in `folder` means."""
        for guess in _guesses(stated, folder, base, self._delivery.root):
            key = comparable(os.path.normpath(guess))
            if place := self._folders.get(key) or self._files.get(key):
                return place

            path = Path(os.path.normpath(guess))
            is_list_above_source = path.suffix == ".txt" and path.is_relative_to(folder)
            if is_list_above_source and self._delivery.may_read(path):
                return path
        return None

    def images_at(self, place: Path) -> list[Path]:
        if comparable(str(place)) in self._folders:
            inside = (folder for folder in self._by_folder if folder.is_relative_to(place))
            return [image for folder in inside for image in self._by_folder[folder]]
        if place in self._by_folder.get(place.parent, ()):
            return [place]
        with self._delivery.reading(place, "list of images"):
            return listed_images(self._delivery, place, is_certain=True)
        return []


def _guesses(stated: str, folder: Path, base: str, root: Path) -> Iterator[Path]:
    """Yields where ultralytics would look, and then where the set would be had it been moved."""
    place = PurePosixPath(stated.strip().replace("\\", "/"))
    from_base = PurePosixPath(base.strip().replace("\\", "/")) / place
    # A folder that holds the source holds every image, whatever was meant.
    leads_up = not place.name.strip(".")
    if not leads_up:
        yield folder / from_base

    # Roboflow writes ../train/images for train/images, and `path` is often another machine's.
    for start in range(len(from_base.parts)):
        ending = from_base.parts[start:]
        dropped = place.parts[: max(0, len(place.parts) - len(ending))]
        is_specific = not all(map(is_container, ending)) or not nearest_split(dropped)
        if ending[0] not in ("/", "..") and is_specific:
            yield folder.joinpath(*ending)
            yield root.joinpath(*ending)
    if leads_up:
        yield folder


def _state_splits(
    delivery: Delivery,
    file: Path,
    splits_by_place: Mapping[Path, Sequence[str]],
    images: Mapping[Path, Sequence[Path]],
) -> None:
    """An image that is in two splits is held out."""
    by_split: dict[str | None, set[Path]] = defaultdict(set)
    for place, splits in splits_by_place.items():
        by_split[_one_split(place, splits)].update(images[place])

    for split in _HELD_OUT_FIRST:
        for image in by_split[split]:
            delivery.state_split(image, split)

    if shared := by_split["train"] & (by_split["val"] | by_split["test"]):
        count = counted(len(shared), "image")
        delivery.skip(file, f"it gives {count} both to train and to another split, which has them")


def _one_split(place: Path, splits: Sequence[str]) -> str | None:
    """ultralytics needs a train and a val, so one place is often stated for both."""
    if len(set(splits)) == 1:
        return splits[0]
    if place.name == UNSPLIT:  # Our own export of images that had no split.
        return None
    named = split_in_name(place) or split_of_folder(place.parent.name)
    return named if named in splits else splits[0]


def _note_absence(delivery: Delivery, file: Path, split: str, stated: str) -> None:
    """Roboflow states all three splits, whether or not the set has them."""
    delivery.notes.append(f"{file.name} gives {stated} for {split}, but there are no such images.")
