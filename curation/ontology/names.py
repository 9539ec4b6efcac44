"""When two names are one class by their letters alone, and when a name is no class at all."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

# Only names that nobody would keep apart. "Boat" and "ship" are left to how their boxes look.
_SYNONYMS = (
    "airplane, aeroplane, plane", "bicycle, pushbike", "car, automobile, passenger car",
    "cargo ship, freighter, cargo vessel", "cell phone, mobile phone", "couch, sofa",
    "cyclist, bicyclist", "jet ski, personal watercraft", "life jacket, life vest",
    "licence plate, license plate, number plate", "motorboat, speedboat, powerboat",
    "motorcycle, motorbike", "motorcyclist, biker", "person, human", "sailboat, sailing boat",
    "ship, vessel", "swimmer, person in water, person in the water", "truck, lorry",
    "traffic light, traffic signal", "tv, television, tv monitor",
)  # fmt: skip
NUMBER = "a number, whose name may have been lost"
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


def as_words(name: str) -> str:
    """ "CargoShip" and "cargo_ship" as "cargo ship"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])[_-]+(?=[^\W\d])", " ", name)
    return " ".join(unicodedata.normalize("NFKC", spaced).casefold().split())


def letters(name: str) -> str:
    """The same for "Cargo ship" and "cargoship", but not for "-7.2" and "7.2"."""
    return re.sub(r"(?<=[^\W\d]) (?=[^\W\d])", "", as_words(name))


@lru_cache(maxsize=4096)
def forms(name: str) -> frozenset[str]:
    """Its letters, as they are and in the plural. A singular and its plural share one."""
    words = as_words(name)
    if not re.fullmatch(r"[a-z ]+", words):
        return frozenset({letters(name)})
    plurals = (_english().plural_noun(words), f"{words}s") if words[-1] != "s" else (f"{words}es",)
    return frozenset(map(letters, (words, *plurals)))


def singular(name: str) -> str:
    """Of a name that a user may have put in the plural. "Bus" and "glass" stay as they are."""
    is_singular = re.search(r"(ss|us|is)$", name) and not name.endswith(("taxis", "skis"))
    return name if is_singular else _english().singular_noun(name) or name


def kinship(name: str, other: str) -> str | None:
    """Why the two are one class, if their names are enough to tell."""
    if letters(name) == letters(other):
        return "the same letters"
    if forms(name) & forms(other):
        return "a plural"
    if any(forms(name) & group and forms(other) & group for group in _synonym_groups()):
        return "a synonym"
    return None


def same_among(name: str, known: Iterable[str]) -> str | None:
    """The closest of those that are the same class as `name`."""
    kin = [other for other in known if kinship(name, other)]
    return min(kin, key=lambda k: (k != name, letters(k) != letters(name)), default=None)


def why_not_a_class(name: str) -> str | None:
    matching = (k for k, shape in _NOT_CLASSES.items() if re.fullmatch(shape, name.strip(), re.I))
    return next(matching, None)


@cache
def _english() -> Any:
    import inflect  # It takes a second.

    return inflect.engine()


@cache
def _synonym_groups() -> list[frozenset[str]]:
    return [frozenset().union(*map(forms, group.split(", "))) for group in _SYNONYMS]
