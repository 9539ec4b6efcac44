"""When two names are one class by their letters alone, and when a name is no class at all."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

# Only names that nobody would keep apart. "Boat" and "ship" are left to how their boxes look.
_SYNONYMS = (
    ("airplane", "aeroplane", "plane"),
    ("bicycle", "pushbike"),
    ("car", "automobile", "passenger car"),
    ("cargo ship", "freighter", "cargo vessel"),
    ("cell phone", "mobile phone"),
    ("couch", "sofa"),
    ("cyclist", "bicyclist"),
    ("jet ski", "personal watercraft"),
    ("life jacket", "life vest"),
    ("licence plate", "license plate", "number plate"),
    ("motorboat", "speedboat", "powerboat"),
    ("motorcycle", "motorbike"),
    ("motorcyclist", "biker"),
    ("person", "human"),
    ("sailboat", "sailing boat"),
    ("ship", "vessel"),
    ("swimmer", "person in water", "person in the water"),
    ("truck", "lorry"),
    ("traffic light", "traffic signal"),
    ("tv", "television", "tv monitor"),
)

NUMBER = "a number, whose name may have been lost"
"""What `why_not_a_class` says of a bare number. Such labels are sound but for their name."""

_NOT_CLASSES = {
    "a position": r"[-+]?\d+[.,]\d{3,}°?\s*[NS]?[\s,;_]+[-+]?\d+[.,]\d{3,}°?\s*[EW]?",
    "a date or time": r"\d{4}[-/.:]\d\d[-/.:]\d\d.*|\d\d?:\d\d(:\d\d)?",
    "a file or address": r".*\.(jpe?g|png|mp4|txt|xml|json)|https?://.*|(img|dji|dsc)[ _-]?\d+",
    "an identifier": r"[\da-f]{8}(-?[\da-f]{4}){3,}[\da-f]*",
    "a line of a read-me": r"(\S+\s+){9,}.*|.*(roboflow|exported via).*",
    "a placeholder": r"n/?a|null|nan|undefined|todo",
    NUMBER: r"\d{1,4}",
    "figures or signs": r"[\W\d_]*",
}

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])[_-]+(?=[^\W\d])")
_SPACE_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")


def as_words(name: str) -> str:
    """Writes a name in lower-case words: "CargoShip" and "cargo_ship" become "cargo ship"."""
    spaced = _WORD_BREAK.sub(" ", name)
    folded = unicodedata.normalize("NFKC", spaced).casefold()
    return " ".join(folded.split())


def letters(name: str) -> str:
    """Returns a key that "Cargo ship" and "cargoship" share, but "-7.2" and "7.2" do not."""
    return _SPACE_BETWEEN_LETTERS.sub("", as_words(name))


@lru_cache(maxsize=4096)
def forms(name: str) -> frozenset[str]:
    """Returns a name's letters, as they are and in the plural. A noun and its plural share one."""
    words = as_words(name)
    if not re.fullmatch(r"[a-z ]+", words):
        return frozenset({letters(name)})

    if words.endswith("s"):
        plurals = [f"{words}es"]
    else:
        plurals = [_english().plural_noun(words), f"{words}s"]
    return frozenset(letters(form) for form in (words, *plurals))


def singular(name: str) -> str:
    """Returns the singular of a name that may be a plural. "Bus" and "glass" stay as they are."""
    if name.endswith(("ss", "us", "is")) and not name.endswith(("taxis", "skis")):
        return name
    return _english().singular_noun(name) or name


def kinship(name: str, other: str) -> str | None:
    """Returns why two names are one class, or None if the names alone do not show that."""
    if letters(name) == letters(other):
        return "the same letters"
    if forms(name) & forms(other):
        return "a plural"
    if any(forms(name) & group and forms(other) & group for group in _synonym_groups()):
        return "a synonym"
    return None


def same_among(name: str, known: Iterable[str]) -> str | None:
    """Returns the known name that is the same class as `name`, in the closest spelling."""

    def distance(other: str) -> tuple[bool, bool]:
        return other != name, letters(other) != letters(name)

    matches = [other for other in known if kinship(name, other)]
    return min(matches, key=distance, default=None)


def why_not_a_class(name: str) -> str | None:
    """Returns what a name seems to be instead, such as "a position", or None for a class."""
    for reason, pattern in _NOT_CLASSES.items():
        if re.fullmatch(pattern, name.strip(), re.IGNORECASE):
            return reason
    return None


@cache
def _english() -> Any:
    import inflect  # The import takes a second.

    return inflect.engine()


@cache
def _synonym_groups() -> list[frozenset[str]]:
    return [frozenset(form for name in group for form in forms(name)) for group in _SYNONYMS]
