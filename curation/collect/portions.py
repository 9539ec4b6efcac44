"""Fetches only as many of a source's files as the wanted images need."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from agenticvision.core.files import content_hash
from agenticvision.curation.collect.downloads import place_in, require_allowed
from agenticvision.curation.collect.parquet import row_count
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.projects import current_project
from agenticvision.vision.images import IMAGE_SUFFIXES
from agenticvision.vision.video import VIDEO_SUFFIXES

Download = Callable[[str, Path, Callable[[int], object]], None]
"""Saves the file of a name at a path, unless it is there, and tells of its bytes as they come."""

_MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {".parquet", ".zip", ".pdf"}
# An archive of labels holds no image, and so may lie anywhere in the order.
_LABEL_ARCHIVE_WORDS = ("annotation", "label")


def fetch_portion(
    title: str, sizes: Mapping[str, int], folder: Path, count: int, download: Download
) -> bool:
    """Downloads files until they hold `count` images, and returns whether there are more.

    The order is shuffled, so that a portion has some of every class and camera. It is the same each
    time, so that a larger portion builds on a smaller one.

    Args:
        title: Names the source on the progress bar.
        sizes: The bytes of each of its files, by name.
        folder: Where they go.
        count: How many images are wanted.
        download: Fetches one file.

    Raises:
        SourceError: If they would be more than `AGV_MAX_DOWNLOAD_GB` allows.
    """
    shared, groups = _grouped(list(sizes))
    project = current_project()
    fetched_bytes = 0
    images = 0

    # How many images a table or an archive holds is known only once it is here.
    expected = [*shared, *(name for group in groups[:count] for name in group)]
    with progress_bar(
        f"Downloading {title}", sum(map(sizes.__getitem__, expected)), "B"
    ) as advance:
        for names in (shared, *groups):
            if images >= count:
                return True

            group_bytes = sum(sizes[name] for name in names)
            fetched_bytes += group_bytes
            require_allowed(fetched_bytes)
            project.require_space(2 * group_bytes)  # Archives and tables are unpacked too.
            for name in names:
                path = place_in(folder, name)
                download(name, path, advance)
                images += _images_in(path)
    return False


def _grouped(names: list[str]) -> tuple[list[str], list[list[str]]]:
    """Returns the files that all images need, and each other file with those of its stem.

    An image's labels and masks have its stem, and may lie in any folder.
    """
    media_stems = {PurePosixPath(name).stem for name in names if _is_media(name)}
    shared = []
    by_stem = defaultdict(list)
    for name in names:
        stem = PurePosixPath(name).stem
        if stem in media_stems:
            by_stem[stem].append(name)
        else:
            shared.append(name)

    stems = sorted(by_stem, key=lambda stem: content_hash(stem.encode()))
    return shared, [by_stem[stem] for stem in stems]


def _is_media(name: str) -> bool:
    path = PurePosixPath(name.lower())
    holds_labels = path.suffix == ".zip" and any(word in path.stem for word in _LABEL_ARCHIVE_WORDS)
    return path.suffix in _MEDIA_SUFFIXES and not holds_labels


def _images_in(path: Path) -> int:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return row_count(path)
    if suffix == ".zip":
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return sum(Path(name).suffix.lower() in IMAGE_SUFFIXES for name in archive.namelist())
    return int(suffix in _MEDIA_SUFFIXES and path.exists())
