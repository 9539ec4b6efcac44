"""Knows the images that `send_for_labelling` named, whatever a tool has added to their names."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from agenticvision.curation.ingest.readers.image_names import Fit, ImageNames, Match
from agenticvision.storage.vendor_packages import Package, key_in

_PERFECT_FIT = Fit(True, 0, 0, False, True)


class SentNames(ImageNames):
    """A sent image stands as `<label file>/<key>`, so that each of several files may label it."""

    def __init__(
        self,
        root: Path,
        images: Sequence[Path],
        files: Iterable[Path],
        is_labels_only: bool,
        packages: Iterable[Package],
    ) -> None:
        super().__init__(root, images, files, is_labels_only)
        self._root = root
        self._keys = {key for package in packages for key in package.images}

    def namesakes(self, name: str) -> list[Path]:
        key = self._key_of(name)
        return [self._root / key] if key else super().namesakes(name)

    def match(self, name: str, near: Path, subset: str | None = None) -> Match:
        key = self._key_of(name)
        return Match([near / key], _PERFECT_FIT) if key else super().match(name, near, subset)

    def _key_of(self, name: str) -> str | None:
        key = key_in(name) if self._keys else None
        return key if key in self._keys else None
