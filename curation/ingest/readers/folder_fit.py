"""Judges whether the image that an entry means can lie in a given folder.

Cameras and splits use the same file names, so a namesake elsewhere is another image. But tools
also state the folders of another machine, and people rename folders afterwards.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from agenticvision.curation.ingest.readers.layout_names import (
    are_numbered_alike,
    folder_key,
    is_container,
    nearest_split,
    split_in_name,
    split_of_folder,
    telling,
    words_in,
)

_NEAREST_FOLDERS = 3  # Further up a path, the names are those of a machine, not of a dataset.
_CACHED_FITS = 200_000

Folders = tuple[str, ...]
"""The names of folders from the outermost inwards, in their `folder_key` form."""


class Doubt(IntEnum):
    """How far an entry's folders, split or subset differ from an image's."""

    NONE = 0
    SLIGHT = 1
    """The entry has the image, unless another entry fits it better."""
    GRAVE = 2
    """The entry has the image only if the name is one that no other camera would give."""
    CERTAIN = 3
    """It is another image."""


class Verdict(NamedTuple):
    """A doubt, with the name in the entry that raises it."""

    doubt: Doubt = Doubt.NONE
    cause: str = ""


class Whereabouts(NamedTuple):
    """What an entry and its file say of where the image is.

    Attributes:
        stated: The folders of the path that the entry states.
        subset: The split or subset that it states.
        file_folder: The folder of the annotation file.
        file_stem: The name of that file, unless it is named after the image.
    """

    stated: Folders
    is_absolute: bool
    subset: str
    file_folder: Path
    file_stem: str
    file_suffix: str


class FolderFit(NamedTuple):
    """How well a folder fits an entry.

    Attributes:
        stated_folders: How many of the stated folders, from the end, the image's path has.
        named_folders: How many of its telling folders the subset or the annotation file names.
        preference: What decides between images that are equal in those.
    """

    verdict: Verdict
    stated_folders: int
    named_folders: int
    preference: tuple[int, ...]


class Layout:
    """The folders of a delivery's images and annotation files."""

    def __init__(
        self,
        root: Path,
        image_folders: Collection[Path],
        label_files: Iterable[Path],
        is_labels_only: bool,
    ) -> None:
        self._root = root
        self._is_labels_only = is_labels_only
        self._below_root = lru_cache(_CACHED_FITS)(self._folders_below_root)
        self._own = {folder: self._own_folders(folder) for folder in image_folders}
        self._known: dict[str, list[Path]] = {}
        for folder, names in self._own.items():
            for name in set(names):
                self._known.setdefault(name, []).append(folder)
        self._splits = set(map(nearest_split, self._own.values()))
        self._has_one_place = len(set(map(telling, self._own.values()))) == 1

        self._labelled_folders: set[tuple[str, str]] = set()
        self._splits_with_files: set[tuple[str, str | None]] = set()
        for path in label_files:
            suffix = path.suffix.lower()
            self._labelled_folders.update((suffix, name) for name in self._below_root(path.parent))
            self._splits_with_files.add((suffix, split_in_name(path)))

        self.fit = lru_cache(_CACHED_FITS)(self._fit)
        self.only_folders = lru_cache(_CACHED_FITS)(self._only_folders)
        self._folders_in_stem = lru_cache(_CACHED_FITS)(self._find_folders_in_stem)

    def has_file_for(self, split: str, suffix: str) -> bool:
        """Whether an annotation file with this suffix is named after the split."""
        return (suffix, split) in self._splits_with_files

    def _only_folders(self, entry: Whereabouts) -> list[Path] | None:
        """Returns the few folders that can fit, if the entry names one. Clips are in thousands."""
        names = telling(entry.stated or self._below_root(entry.file_folder))
        return self._known.get(names[-1]) if names else None

    def _fit(self, entry: Whereabouts, folder: Path) -> FolderFit:
        own = self._own[folder]
        whole_path = _keys_of(folder)
        file_folders = self._below_root(entry.file_folder)
        verdicts = [self._by_path(entry, folder), self._by_split_in_path(entry, own, file_folders)]

        # A path that names every folder of the image leaves nothing to infer.
        needed = {name for name in own if not is_container(name)}
        if not (needed and needed.issubset(entry.stated)):
            verdicts += [
                self._by_subset(entry, own),
                self._by_implied_split(entry, own, file_folders),
                self._by_place_of_file(entry, own, file_folders),
                self._by_name_of_file(entry, own),
            ]

        named = {entry.subset, *file_folders, *self._folders_in_stem(entry.file_stem)}
        split = nearest_split(own)
        preference = (
            split is not None and split == _implied_split(entry, file_folders),
            len(named.intersection(own)),
            shared_start(folder.parts, entry.file_folder.parts),
            needed.issubset({*named, *entry.stated}),
            split == "train" and _implied_split(entry, file_folders) == "val",
        )
        return FolderFit(
            max(verdicts),
            shared_start(whole_path[::-1], entry.stated[::-1]),
            len(named.intersection(telling(own))),
            preference,
        )

    def _by_path(self, entry: Whereabouts, folder: Path) -> Verdict:
        """The first telling folder, from the end, in which the two paths differ decides."""
        stated = telling(entry.stated)[::-1]
        actual = telling(_keys_of(folder))[::-1]
        depth = shared_start(stated, actual)
        if depth == len(stated):
            return Verdict()

        name = stated[depth]
        actual_name = actual[depth] if depth < len(actual) else ""
        is_foreign = entry.is_absolute or self._is_labels_only
        if name in self._known and not (depth and is_foreign and name in self._own[folder]):
            return Verdict(Doubt.CERTAIN, name)

        if depth >= len(telling(self._own[folder])):  # They differ only above the source.
            is_parent = not entry.is_absolute and name == entry.stated[-1]
            is_sibling = is_parent and are_numbered_alike(name, actual_name)
            return Verdict(Doubt.CERTAIN if is_sibling else Doubt.SLIGHT, name)

        if are_numbered_alike(name, actual_name):
            return Verdict(Doubt.CERTAIN, name)
        if is_foreign:
            return Verdict(Doubt.SLIGHT if depth or self._has_one_place else Doubt.GRAVE, name)
        is_shared = actual_name in self._below_root(entry.file_folder)
        return Verdict(Doubt.SLIGHT if is_shared else Doubt.CERTAIN, name)

    def _by_split_in_path(self, entry: Whereabouts, own: Folders, file_folders: Folders) -> Verdict:
        names = [name for name in entry.stated[-_NEAREST_FOLDERS:] if split_of_folder(name)]
        if not names or set(names).issubset(own):
            return Verdict()

        name = names[-1]
        split = nearest_split(own)
        if entry.is_absolute and split and split == nearest_split(file_folders):
            return Verdict(Doubt.SLIGHT, name)  # The file has moved to a split with its image.
        if self._is_labels_only and split != split_of_folder(name):
            return Verdict(Doubt.GRAVE if split else Doubt.SLIGHT, name)

        missing = [name for name in names if name not in own]
        if self._known.keys() & missing:
            return Verdict(Doubt.CERTAIN, name)
        if split_of_folder(name) == (split or split_of_folder(self._root.name)):
            return Verdict()
        if split is None:
            return Verdict(Doubt.SLIGHT, name)
        return Verdict(Doubt.GRAVE if entry.is_absolute else Doubt.CERTAIN, name)

    def _by_subset(self, entry: Whereabouts, own: Folders) -> Verdict:
        """This is for a subset that is no split, such as a camera."""
        subset = entry.subset
        if not telling([subset]) or subset in (*own, folder_key(self._root.name)):
            return Verdict()
        is_elsewhere = subset in self._known or _has_sibling(subset, own)
        return Verdict(Doubt.CERTAIN if is_elsewhere else Doubt.SLIGHT, subset)

    def _by_implied_split(self, entry: Whereabouts, own: Folders, file_folders: Folders) -> Verdict:
        wanted = _implied_split(entry, file_folders)
        split = nearest_split(own)
        if wanted is None or wanted == split or (split and split == nearest_split(entry.stated)):
            return Verdict()
        if wanted in self._splits:
            return Verdict(Doubt.GRAVE if self._is_labels_only else Doubt.CERTAIN, wanted)

        is_subset = split_of_folder(entry.subset) is not None
        if split is None:
            root_split = split_of_folder(self._root.name)
            is_doubtful = root_split != wanted and (is_subset or root_split is not None)
            return Verdict(Doubt.SLIGHT, wanted) if is_doubtful else Verdict()

        # People hold out a part of the training folder by a column, or by a file for each split.
        has_lists = not nearest_split(file_folders) and self.has_file_for(split, entry.file_suffix)
        is_held_out = split == "train" and (is_subset or has_lists)
        return Verdict(Doubt.SLIGHT if is_held_out else Doubt.GRAVE, wanted)

    def _by_place_of_file(self, entry: Whereabouts, own: Folders, file_folders: Folders) -> Verdict:
        """A file under cam1/ labels no image under cam2/."""
        file_only = [name for name in telling(file_folders) if name not in own]
        image_only = [name for name in telling(own) if name not in (*file_folders, *entry.stated)]
        has_own_files = any(
            (entry.file_suffix, name) in self._labelled_folders for name in image_only
        )
        for name in file_only:
            if name in self._known or _has_sibling(name, image_only) or has_own_files:
                return Verdict(Doubt.CERTAIN, name)
        return Verdict()

    def _by_name_of_file(self, entry: Whereabouts, own: Folders) -> Verdict:
        """cam1.json labels no image under cam2/."""
        named = self._folders_in_stem(entry.file_stem)
        if named.intersection(own):
            return Verdict()
        for name in telling([entry.file_stem, *words_in(entry.file_stem)]):
            if not name.isdecimal() and _has_sibling(name, own):
                return Verdict(Doubt.CERTAIN, name)

        others = telling(sorted(named))
        return Verdict(Doubt.GRAVE, others[0]) if others and telling(own) else Verdict()

    def _find_folders_in_stem(self, stem: str) -> set[str]:
        """Returns the images' folders that a file such as instances_cam_1.json is named after."""
        spaced = f" {' '.join(words_in(stem))} "
        return {name for name in self._known if stem and f" {' '.join(words_in(name))} " in spaced}

    def _own_folders(self, folder: Path) -> Folders:
        if self._is_labels_only:
            return _keys_of(folder)[-_NEAREST_FOLDERS:]
        return self._below_root(folder)

    def _folders_below_root(self, folder: Path) -> Folders:
        """Labels that come alone may be named by their folder, as in labels/cam1."""
        base = self._root.parent if self._is_labels_only else self._root
        return _keys_of(folder.relative_to(base)) if folder.is_relative_to(base) else ()


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """Counts the parts in which two sequences agree, from their starts."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def _implied_split(entry: Whereabouts, file_folders: Folders) -> str | None:
    """The subset counts first, then the annotation file's folder, then its name."""
    named_split = split_in_name(Path(f"{entry.file_stem}.any"))
    return split_of_folder(entry.subset) or nearest_split(file_folders) or named_split


def _has_sibling(name: str, folders: Iterable[str]) -> bool:
    return any(are_numbered_alike(name, folder) for folder in folders)


def _keys_of(folder: Path) -> Folders:
    return tuple(map(folder_key, folder.parts))
