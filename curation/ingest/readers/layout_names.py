"""What the names of folders and files say about a delivery's layout."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

_SPLIT = re.compile(r"(?i)(train(?=\d|ing|$)|val|test)(?:ing|id|idation)?[-_]?\d*")

# A word for what a folder holds, and not for where that came from.
_CONTAINER = re.compile(
    r"(?i)(jpe?g|png)?(images?|imgs?)|jpe?gs?|pngs?|photos|pictures|pics|frames|rgb|raw|media|files"
    r"|data|datasets?|set|default|obj|dcim|labels?|annotations?|anns?|annots?|xmls?|jsons?|txts?"
)


def split_named(name: str) -> str | None:
    """Returns "train", "val" or "test" for names such as Training, valid and val2017."""
    match = _SPLIT.fullmatch(name.strip())
    return match[1].lower() if match else None


@lru_cache(maxsize=4096)
def split_of_folder(name: str) -> str | None:
    """Like `split_named`, and also for names such as train_images and obj_valid_data."""
    others = [word for word in words_in(name) if not _CONTAINER.fullmatch(word)]
    return split_named(name) or (split_named(others[0]) if len(others) == 1 else None)


def split_in_name(path: Path) -> str | None:
    """Returns the split that a file such as instances_val2017.json is named after.

    A name with two, such as train_val.json, gives none.
    """
    splits = set(filter(None, map(split_named, words_in(path.stem))))
    return splits.pop() if len(splits) == 1 else None


def nearest_split(folders: Iterable[str]) -> str | None:
    """Returns the split of the last of these folders that is named after one."""
    splits = list(filter(None, map(split_of_folder, folders)))
    return splits[-1] if splits else None


@lru_cache(maxsize=4096)
def is_container(name: str) -> bool:
    """Whether a folder, such as JPEGImages, is only named after the kind of file that it holds."""
    return all(_CONTAINER.fullmatch(word) for word in words_in(name))


@lru_cache(maxsize=4096)
def folder_key(name: str) -> str:
    """Returns what a folder of labels shares with its folder of images, as label_2 with image_2."""
    words = [word for word in words_in(comparable(name)) if not _CONTAINER.fullmatch(word)]
    return "_".join(words) or comparable(name)


def telling(folders: Iterable[str]) -> tuple[str, ...]:
    """Returns the folders that tell namesakes apart, such as cameras. Splits are left out."""
    return tuple(name for name in folders if not is_container(name) and not split_of_folder(name))


def are_numbered_alike(first: str, second: str) -> bool:
    """Whether two names, such as cam1 and cam2, differ only in their numbers."""
    return first != second and re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second)


def words_in(name: str) -> list[str]:
    return [word for word in re.split(r"[-_. ]", name) if word]


def comparable(name: str) -> str:
    """Windows ignores case, and macOS writes an accent as a character of its own."""
    return unicodedata.normalize("NFC", name).casefold()
