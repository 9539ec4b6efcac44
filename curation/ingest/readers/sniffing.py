"""Tells the format of text files from their first lines, without reading them whole."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
"""A pattern for a number as programs write it."""

_BYTES_SNIFFED = 4096
_FILES_SNIFFED_IN_A_FOLDER = 5


def opening_of(path: Path) -> str:
    """Returns the start of a file's text. One that cannot be read is its reader's to report."""
    try:
        with path.open("rb") as file:
            data = file.read(_BYTES_SNIFFED)
    except OSError:
        return ""
    return data.decode(json.detect_encoding(data), errors="replace")


def first_lines(path: Path) -> list[str]:
    """Returns the lines at the start of a file that are not blank, stripped."""
    return [line.strip() for line in opening_of(path).splitlines() if line.strip()]


def opens_like(path: Path, line: re.Pattern[str]) -> bool:
    """Whether any of a file's first lines has this form."""
    return any(map(line.fullmatch, first_lines(path)))


def in_folders_of(paths: Iterable[Path], shows_format: Callable[[Path], bool]) -> list[Path]:
    """Returns those paths in whose folder a file shows the format. An empty file shows none."""
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[path.parent].append(path)

    found = []
    for files in by_folder.values():
        samples = islice(filter(first_lines, files), _FILES_SNIFFED_IN_A_FOLDER)
        if any(map(shows_format, samples)):
            found += files
    return found
