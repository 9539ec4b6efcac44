"""Finds the image that a name in an annotation file means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from agenticvision.curation.ingest.readers.folder_fit import (
    Doubt,
    FolderFit,
    Layout,
    Verdict,
    Whereabouts,
    shared_start,
)
from agenticvision.curation.ingest.readers.layout_names import comparable, folder_key
from agenticvision.vision.images import IMAGE_SUFFIXES

_SUFFIXES_OF_LISTS = (".json", ".xml", ".csv", ".tsv")
_ABSOLUTE = re.compile(r"/|~|[a-z][a-z0-9+]*:/")  # It takes in drive letters and addresses.
_COUNTED_NAME = re.compile(r"\D*0*\d{0,5}")  # Any camera may have a frame_000001 or an IMG_1234.


class Fit(NamedTuple):
    """How well an entry fits an image. The earlier criteria count first.

    Attributes:
        is_sure: Whether nothing that the entry states speaks against the image.
        stated_folders: How many of the stated folders, from the end, the image's path has.
        named_folders: How many of the image's folders the annotation file is named after or is in.
        is_own_file: Whether the annotation file is named after the image.
        is_spelt_alike: Whether the name agrees in its case too.
    """

    is_sure: bool
    stated_folders: int
    named_folders: int
    is_own_file: bool
    is_spelt_alike: bool


class Match(NamedTuple):
    """The images that fit an entry best, and equally well.

    Attributes:
        doubt: The folder, split or suffix in the entry that the image does not have.
    """

    images: list[Path]
    fit: Fit = Fit(False, 0, 0, False, False)
    doubt: str = ""


class ImageNames:
    """Tools write names in any case, with either slash, and with the folders of another machine."""

    def __init__(
        self, root: Path, images: Sequence[Path], files: Iterable[Path], is_labels_only: bool
    ) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_place: dict[tuple[str, str], list[Path]] = defaultdict(list)
        self._folders: dict[Path, Path] = {}
        folders: dict[str, Path] = {}
        for image in images:
            stem = comparable(image.stem)
            place = os.path.dirname(image)
            self._by_stem[stem].append(image)
            self._by_place[place, stem].append(image)
            self._folders[image] = folders.setdefault(place, image.parent)

        label_files = filter(self._may_hold_labels, files)
        self.layout = Layout(root, folders.values(), label_files, is_labels_only)

    def namesakes(self, name: str) -> list[Path]:
        """Returns the images with this name, whatever their folder and suffix."""
        return self._by_stem.get(self._stem_of(_as_path(name)), [])

    def match(self, name: str, near: Path, subset: str | None = None) -> Match:
        """Finds the image that an entry of the annotation file `near` means."""
        written = _as_path(name)
        stem = self._stem_of(written)
        namesakes = self._by_stem.get(stem)
        if not namesakes:
            return Match([])

        entry = self._whereabouts(written, near, subset)
        stated_place = os.path.normpath(os.path.join(entry.file_folder, written.parent))
        at_stated_place = None if subset else self._by_place.get((stated_place, stem))
        is_distinctive = len(namesakes) == 1 and not _COUNTED_NAME.fullmatch(stem)
        tolerated = Doubt.GRAVE if is_distinctive else Doubt.SLIGHT

        ranked = []
        for image in at_stated_place or self._worth_judging(entry, stem):
            folder_fit = self.layout.fit(entry, self._folders[image])
            if at_stated_place:
                folder_fit = folder_fit._replace(verdict=Verdict())
            if folder_fit.verdict.doubt <= tolerated:
                ranked.append((_match(image, written, near, folder_fit), folder_fit))
        return _best(ranked)

    def _worth_judging(self, entry: Whereabouts, stem: str) -> list[Path]:
        namesakes = self._by_stem[stem]
        folders = self.layout.only_folders(entry)
        if folders is None or len(folders) > len(namesakes):
            return namesakes
        return [
            image for folder in folders for image in self._by_place.get((str(folder), stem), ())
        ]

    def _stem_of(self, written: PurePosixPath) -> str:
        """A name may lack its suffix, as in 2024.05.01, or have two, as in a.jpg.txt."""
        name = comparable(written.name)
        stem, suffix = os.path.splitext(name)
        stems = [stem, name] if suffix in IMAGE_SUFFIXES else [name]
        if re.fullmatch(r"\.[a-z][a-z0-9]{1,4}", suffix):
            inner_stem, inner_suffix = os.path.splitext(stem)
            stems += [stem, inner_stem] if inner_suffix in IMAGE_SUFFIXES else [stem]
        stems.append(unquote(stems[0]))
        return next((stem for stem in stems if stem in self._by_stem), "")

    def _whereabouts(self, written: PurePosixPath, near: Path, subset: str | None) -> Whereabouts:
        folder = comparable(str(written.parent))
        file_stem = comparable(near.stem)
        return Whereabouts(
            stated=tuple(folder_key(part) for part in folder.split("/") if part.strip(".")),
            is_absolute=bool(_ABSOLUTE.match(f"{folder}/")),
            subset=folder_key((subset or "").strip()),
            file_folder=near.parent,
            file_stem="" if file_stem in self._by_stem else file_stem,
            file_suffix=near.suffix.lower(),
        )

    def _may_hold_labels(self, path: Path) -> bool:
        """Of the text files, only a list of a split and an image's own file count."""
        suffix = path.suffix.lower()
        if suffix == ".txt":
            return comparable(path.stem) in self._by_stem or "train" in path.stem.lower()
        return suffix in _SUFFIXES_OF_LISTS


def shared_ending(first: Path, second: Path) -> int:
    """Counts the parts in which two paths agree, from their ends."""
    return shared_start(first.parts[::-1], second.parts[::-1])


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.strip().replace("\\", "/"))


def _match(image: Path, written: PurePosixPath, near: Path, folder_fit: FolderFit) -> Match:
    suffix = written.suffix.lower()
    was_converted = suffix in IMAGE_SUFFIXES and suffix != image.suffix.lower()
    doubt = folder_fit.verdict.cause or (suffix if was_converted else "")
    fit = Fit(
        is_sure=not doubt,
        stated_folders=folder_fit.stated_folders,
        named_folders=folder_fit.named_folders,
        is_own_file=comparable(near.stem) == comparable(image.stem),
        is_spelt_alike=written.name.startswith(image.stem),
    )
    return Match([image], fit, doubt)


def _best(ranked: Sequence[tuple[Match, FolderFit]]) -> Match:
    """The right folder counts for more than the right suffix."""
    if len(ranked) < 2:
        return ranked[0][0] if ranked else Match([])

    def rank(match: Match, folder_fit: FolderFit) -> tuple[object, ...]:
        return -folder_fit.verdict.doubt, *folder_fit[1:], match.fit

    ranks = [rank(*pair) for pair in ranked]
    best_rank = max(ranks)
    best = [match for (match, _), rank in zip(ranked, ranks, strict=True) if rank == best_rank]
    return best[0]._replace(images=[match.images[0] for match in best])
