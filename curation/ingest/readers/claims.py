"""Decides between two entries that both lead to one image."""

from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from agenticvision.curation.ingest.readers.image_names import Fit


class Claim(NamedTuple):
    """An entry's claim to an image.

    Attributes:
        name: The image's name, as the entry states it.
        source: The annotation file.
        doubt: The folder, split or suffix in the entry that the image does not have.
        subset: The split or subset that the entry states.
    """

    name: str
    source: Path
    fit: Fit
    doubt: str
    subset: str | None


class Ruling(Enum):
    """Which of two entries means the image."""

    BOTH = auto()
    EARLIER = auto()
    LATER = auto()
    UNKNOWN = auto()
    """They mean two images, and nothing tells which of them this is."""


def rule_on(earlier: Claim, later: Claim) -> Ruling:
    """The entry that fits worse means an image that is missing.

    Files of two formats, or two files that write their paths differently, label the same images.
    """
    if earlier.source.suffix.lower() != later.source.suffix.lower():
        return Ruling.BOTH

    if earlier.fit == later.fit:
        return Ruling.BOTH if earlier.doubt == later.doubt else Ruling.UNKNOWN

    are_written_alike = earlier.source == later.source or earlier.name == later.name
    if not are_written_alike and earlier.fit.is_sure == later.fit.is_sure:
        return Ruling.BOTH
    return Ruling.EARLIER if earlier.fit > later.fit else Ruling.LATER
