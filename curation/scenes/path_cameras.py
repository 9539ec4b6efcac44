"""Finds a camera's name in a file's path, where it can be nothing else."""

import re

from agenticvision.curation.scenes.path_times import CAMERA_WORD, PathTime
from agenticvision.storage.splits import splits_among

_SEPARATORS = "-_. "
_WORDS = r"(?:[^\W\d_]+\d{0,3}[-_ ])*"
_NAMED = re.compile(rf"{_WORDS}{CAMERA_WORD}", re.I)
# In "camera_0001", it counts the files.
_UNDATED_NAME = re.compile(rf"{_WORDS}{CAMERA_WORD}(?=[-_. ])|cam(?:era)?\d\d?$", re.I)
_NAMED_FOLDER = re.compile(rf"(?P<words>{_WORDS}){CAMERA_WORD}(?:[-_ ][^\W\d_]+)*", re.I)
# These are a camera only before a time: "ch01" may be a chapter.
_CHANNEL = re.compile(
    r"(?:[^\W_]+[-_ ])*(?:ch|channel)[-_ ]?\d{1,3}(?!\d)"
    r"|\d{1,3}(?:\.\d{1,3}){3}(?:_\d\d(?!\d))?"  # Hikvision's address and channel.
    r"|D\d\d$",
    re.I,
)
_AXIS_FOLDER = re.compile(r"axis-[\da-f]{12}", re.I)
_GENERAL_NAME = re.compile(
    r"(?:(?:all|my|new|old|raw)[-_ ]?)?(?:archive|backup|batch|camera|cam|capture|cctv|clip|data"
    r"|dataset|dcim|delivery|download|dvr|event|export|file|footage|frame|image|img|incoming|input"
    r"|media|movie|nvr|out|output|photo|picture|rec|record|recording|screenshot|sd|segment|snapshot"
    r"|storage|tmp|upload|vid|video|week|day|night|raw)s?[-_ ]?\d*|[\W\d_]*",
    re.I,
)
_FOLDERS_SEARCHED = 5


def camera_in(path: str, found: PathTime | None, depth: int) -> str | None:
    """Returns the camera that a path without its suffix names, if that is sure.

    Args:
        found: The path's date, if it has one.
        depth: How many of its folders lie within the source. Those above it may be anything.
    """
    *folders, name = path.split("/")
    is_timed = found is not None and found.moment is not None
    prefix = found.before.rpartition("/")[2].strip(_SEPARATORS) if found and found.day else ""

    if found and found.camera:
        return found.camera
    if is_timed and prefix in folders[-_FOLDERS_SEARCHED:] and not _is_general(prefix):
        return prefix
    # In "camera_2026-03-01", the number is the date's.
    is_dated = found and found.day and (found.clock or not found.is_in_folder)
    if named := _NAMED.match(prefix) if is_dated else _UNDATED_NAME.match(name):
        return named[0]
    if folder := _camera_folder(folders, depth):
        return folder
    if not (found and is_timed):
        return None

    if suffix := _NAMED.match(found.after.lstrip(_SEPARATORS)):
        return suffix[0]
    if channel := _CHANNEL.match(prefix):
        return channel[0]
    return _folder_of_days(folders, found, depth) if found.is_in_folder else None


def _camera_folder(folders: list[str], depth: int) -> str | None:
    for height, folder in enumerate(reversed(folders[-_FOLDERS_SEARCHED:])):
        named = _NAMED_FOLDER.fullmatch(folder)
        if (named and (height < depth or not named["words"])) or _AXIS_FOLDER.fullmatch(folder):
            return folder
    return None


def _folder_of_days(folders: list[str], found: PathTime, depth: int) -> str | None:
    """Recordings that are named only by their times lie in a folder for each camera."""
    *kept, prefix = found.before.split("/")
    if prefix or found.after or not kept or _is_general(kept[-1]):
        return None

    height = folders[::-1].index(kept[-1])
    # One of Dahua's recorders has a folder for each channel below the day's.
    channel = next((name for name in folders[len(kept) + 1 :][:1] if name.isdigit()), "")
    if height >= depth:
        return None
    return f"{kept[-1]}_{channel}" if len(channel) == 3 and channel != "001" else kept[-1]


def _is_general(name: str) -> bool:
    return bool(_GENERAL_NAME.fullmatch(name) or splits_among([name]))
