"""The word lists of `lexicon.yaml`, and the patterns that several readers share."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def load(name: str) -> Any:
    return yaml.safe_load(files(__package__).joinpath(f"{name}.yaml").read_bytes())


def listed(name: str) -> list[str]:
    return [each.strip() for each in load("lexicon")[name].split(", ")]


def any_of(*names: str) -> str:
    """A pattern for one whole word or phrase of these lists."""
    return rf"(?<!\w)(?:{'|'.join(each for name in names for each in listed(name))})(?!\w)"


NUMBER = r"(?<![\w.])(-?\d+(?:\.\d+)?|\.\d+)"
QUOTED = r"""(?<!\w)(?:"([^"]+)"|'([^']+)'(?!\w)|`([^`]+)`)"""
NAME = rf"(?:{QUOTED}|([\w.-]*\w))"
ADDRESS = r"\b(?:s3|https?)://[^\s,;]*[^\s,;.]|\b(?:hf|kaggle):[\w.-]+/[\w.-]*\w"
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
NAMING = r"\b(?:called|named|titled|message|name it|call it|saying)\b"
IMAGES = any_of("images")
METRIC = any_of("metrics")
NEGATION = any_of("negation")
KIND_LISTS = (
    "motion_blur", "defocus_blur", "any_blur", "noise", "jpeg", "rain", "haze", "low_light",
    "low_resolution",
)  # fmt: skip
ANY_KIND = any_of(*KIND_LISTS)
