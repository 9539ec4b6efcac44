"""The word lists of `lexicon.yaml`, and the patterns that several readers share."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def load(name: str) -> Any:
    """Returns the content of a YAML file in this folder."""
    return yaml.safe_load(files(__package__).joinpath(f"{name}.yaml").read_bytes())


@cache
def listed(name: str) -> list[str]:
    """Returns the entries of one word list."""
    return [entry.strip() for entry in load("lexicon")[name].split(", ")]


@cache
def any_of(*names: str) -> str:
    """Returns a pattern for one whole word or phrase of these lists."""
    entries = [entry for name in names for entry in listed(name)]
    return rf"(?<!\w)(?:{'|'.join(entries)})(?!\w)"


NUMBER = r"(?<![\w.])(-?\d+(?:\.\d+)?|\.\d+)"
QUOTED = r"""(?<!\w)(?:"([^"]+)"|'([^']+)'(?!\w)|`([^`]+)`)"""
NAME = rf"(?:{QUOTED}|([\w.-]*\w))"
ADDRESS = r"\b(?:s3|https?)://[^\s,;]*[^\s,;.]|\b(?:hf|kaggle):[\w.-]+/[\w.-]*\w"

# "80/10/10", "and/or" and "train/val" have slashes, but are not paths.
_NO_PATH = r"\d+(?:/\d+)+\b|(?:and/or|(?:train|val|test|frames?)\w*(?:/(?:train|val|test|s)\w*)+)\b"
PATH = (
    rf"(?<![\w/:])(?!(?:{_NO_PATH})(?!/))"
    r"(?:(?:[A-Z]:|~|\.{1,2}|[\w.-]+)?[/\\][\w./\\~+-]*[\w/]|[\w.-]+/"
    r"|[\w.-]+\.(?:zip|mp4|mov|avi|mkv|ts|pdf|jpe?g|png|webp|tiff?|html?)\b)"
)
LITERAL = rf"{QUOTED}|{ADDRESS}|{PATH}"

SIZE = r"(?<![\w.])(\d{2,5})\s*(?:px\s*)?(?:x|by|\*)\s*(\d{2,5})(?:\s*(?:px|pixels?)\b)?"
BYTES = rf"{NUMBER} ?([kmg])(?:i?b|(?:ilo|ega|iga)bytes?|egs?)\b"
VERSION = r"\b(?:versions?|v|snapshots?|checkpoints?|revisions?|commits?) ?(?:number |#)?(\d+)\b"

EVERY_DATASET = (
    r"\b(?:(?:in|across|through|over) )?"
    r"(?:(?:all|across)(?: of)?(?: the| my| our)?(?: other)? data ?sets"
    r"|(?:every|each|any of (?:my|our))(?: other)? data ?sets?|(?:my|our)(?: other)? data ?sets)\b"
)
NAMING = r"\b(?:called|named|titled|message|name it|call it|saying)\b"
ONLY = r"\b(?:only|just|nothing else|exactly)\b"
DELETE = any_of("deleting")
BOXES = any_of("boxes")
GROUPS = any_of("groups")
IMAGES = any_of("images")
METRIC = any_of("metrics")
NEGATION = any_of("negation")
EXCEPTING = any_of("excepting")
RESTRAINT = rf"^(?:{NEGATION}|{any_of('restraints')})"

KIND_LISTS = (
    "motion_blur",
    "defocus_blur",
    "any_blur",
    "noise",
    "jpeg",
    "rain",
    "haze",
    "low_light",
    "low_resolution",
)
ANY_KIND = any_of(*KIND_LISTS)

BARRING: dict[str, str] = {
    name: pattern.replace("$images", IMAGES) for name, pattern in load("lexicon")["barring"].items()
}
"""The patterns for what a request can rule out, by the names that the phrasebook uses."""
DUPLICATES = rf"\b(?:near[ -])?(?:duplicates|dupes|(?:duplicated?|dupe)(?= {IMAGES}))\b"
