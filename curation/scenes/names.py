"""Reads what a file's path says of its clip, its number and its time."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from pathlib import PurePath

from agenticvision.curation.scenes.path_times import time_in
from agenticvision.storage.splits import splits_among

_SEPARATORS = "-_. /"
_ROBOFLOW_NAME = re.compile(r"(?P<original>.+?)(_(jpe?g|png|bmp|webp))?\.rf\.[\da-f]{32}", re.I)
_VIDEO_ENDING = r"[-_.](mp4|mov|avi|mkv|webm|m4v|mpe?g|wmv|mts)"
_FRAME_OF_CLIP = re.compile(
    rf"(?P<clip>.*?[^\W_])({_VIDEO_ENDING}[-_. ]+(frame)?|[-_. ]*(frame|frm))[-_. ]*"
    r"(?P<number>\d{1,15})",
    re.I,
)
_NUMBERED = re.compile(r"(?P<before>.*?)(?P<number>\d{1,19})(?P<after>\D*)")
_PLAIN_FOLDERS = frozenset({"images", "jpegimages", "img", "img1", "imgs", "frames", "data"})


@dataclass(frozen=True, slots=True)
class Numbering:
    """A file's place among those whose names differ only by a number.

    Attributes:
        series: The path without the number.
        is_clip: Whether the name says that these are frames of one video.
    """

    series: str
    number: int
    is_clip: bool


@dataclass(frozen=True, slots=True)
class Dating:
    """When a path says that its picture was taken.

    Attributes:
        camera: The path without the date and time.
        time: None if it gives only the day.
    """

    camera: str
    day: date
    time: datetime | None


def roboflow_original(path: str) -> str | None:
    """Returns the name that Roboflow's flipped, cropped and recoloured copies of a photo share."""
    match = _ROBOFLOW_NAME.fullmatch(PurePath(path).stem)
    return _joined(path, match["original"]) if match else None


def plain_path(path: str) -> str:
    """Returns a path without its ending, Roboflow's hash, and folders such as `train/images`."""
    return roboflow_original(path) or _joined(path, PurePath(path).stem)


def numbering_of(path: str) -> Numbering | None:
    """Reads the last number in a file's name."""
    folder, _, name = plain_path(path).rpartition("/")
    if frame := _FRAME_OF_CLIP.fullmatch(name):
        return Numbering(f"{folder}/{frame['clip']}", int(frame["number"]), is_clip=True)

    if numbered := _NUMBERED.fullmatch(name):
        series = f"{folder}/{numbered['before']}{numbered['after']}"
        return Numbering(series, int(numbered["number"]), is_clip=False)
    return None


def dating_of(path: str) -> Dating | None:
    """Reads the date in a file's name or its nearest folders, with any time that follows."""
    numbering = numbering_of(path)
    found = time_in(numbering.series if numbering and numbering.is_clip else plain_path(path))
    # A folder's date is as often that of a delivery, unless the name goes on with the time.
    if not (found and found.day) or found.other_day or (found.is_in_folder and not found.clock):
        return None

    before = found.before.replace(found.day.isoformat(), "")
    camera = before + re.sub(r"^[-_. ]\d+$", "", found.after)
    return Dating(camera, found.day, found.moment)


def title_of(path: str) -> str:
    """Returns the last part of a series or camera that holds more than separators."""
    parts = (part.strip(_SEPARATORS) for part in reversed(path.split("/")))
    return next(filter(None, parts), "scene")


def _joined(path: str, name: str) -> str:
    return f"{_plain_folder(str(PurePath(path).parent))}/{name}"


@lru_cache(maxsize=1024)
def _plain_folder(folder: str) -> str:
    """A delivery spreads one clip over the folders of its splits."""
    parts = PurePath(folder).as_posix().split("/")
    return "/".join(
        part for part in parts if not splits_among([part]) and part.lower() not in _PLAIN_FOLDERS
    )
