"""Finds the recordings in a folder that is being written to, and tells which are finished."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import psutil

from agenticvision.core.settings import settings
from agenticvision.curation.ingest.readers.source_files import OUR_OWN_FILES
from agenticvision.vision.images import folders_to_enter, load_image
from agenticvision.vision.video import VIDEO_SUFFIXES, Video
from agenticvision.vision.video_decoding import open_stream, stored_duration

# A name such as "a.mp4.part" has no media's suffix, and one that starts with a dot is hidden.
_TEMPORARY_FILE = re.compile(
    r"^~|^te?mp[-_.]|[-_.](te?mp|partial|incomplete|in[-_]?progress)$|\.(part|writing)$", re.I
)
_TEMPORARY_FOLDER = re.compile(r"te?mp|incomplete|@eadir|#recycle|#snapshot|\$recycle\.bin", re.I)
_CUT_OFF_FROM = 0.5  # Seconds missing at the end.


def recordings_in(folder: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """Yields the media in and below a folder, but for temporary files and those that we wrote."""
    home = settings().home.resolve()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here != folder and (here.resolve() == home or not OUR_OWN_FILES.isdisjoint(names)):
            subfolders.clear()
            continue

        entered = folders_to_enter(here, subfolders)
        subfolders[:] = [name for name in entered if not _TEMPORARY_FOLDER.fullmatch(name)]
        for name in names:
            stem, suffix = os.path.splitext(name)
            is_final = not (name.startswith(".") or _TEMPORARY_FILE.search(stem))
            if is_final and suffix.lower() in suffixes:
                yield here / name


def open_for_writing(folder: Path) -> set[Path]:
    """Returns the real paths of the files there that a program on this machine is writing.

    Only Linux tells, and only of the programs that this user may look at.
    """
    inside = folder.resolve()
    return {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r" and Path(file.path).is_relative_to(inside)
    }


def unfinished_part(path: Path) -> str | None:
    """Says what a file that can be read still lacks, as far as its format shows that.

    Raises:
        SampleError: If it cannot be read, as an MP4 cannot before its index has been written.
    """
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        load_image(path)
        return None

    video = Video.open(path)
    with open_stream(path) as (container, _):
        if container.duration is None and container.format.name.startswith("matroska"):
            return "its length has not been written yet"
        stored = stored_duration(container)

    if video.duration - stored > _CUT_OFF_FROM + 1 / video.frame_rate:
        return f"it has {stored:.1f} s of its {video.duration:.1f} s"
    return None
