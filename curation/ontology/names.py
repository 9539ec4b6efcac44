"""When two names are one class by their letters alone, and when a name is no class at all."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any

# Only names that mean the same to everybody.
_SYNONYMS = (
    ("airplane", "aeroplane", "plane"),
    ("bicycle", "pushbike"),
    ("car", "automobile", "passenger car"),
    ("cargo ship", "freighter", "cargo vessel"),
    ("cell phone", "mobile phone"),
    ("couch", "sofa"),
    ("cyclist", "bicyclist"),
    ("fire engine", "fire truck"),
    ("fishing boat", "fishing vessel"),
    ("jet ski", "personal watercraft"),
    ("life jacket", "life vest"),
    ("licence plate", "license plate", "number plate"),
    ("motorboat", "speedboat", "powerboat"),
    ("motorcycle", "motorbike"),
    ("person", "human", "pedestrian"),
    ("pickup", "pickup truck"),
    ("sailboat", "sailing boat"),
    ("ship", "vessel"),
    ("swimmer", "person in water", "person in the water"),
    ("traffic light", "traffic signal"),
    ("traffic sign", "road sign"),
    ("tram", "streetcar"),
    ("truck", "lorry"),
    ("tv", "television", "tv monitor"),
)

# Names that some use for one class, and others for two.
_NEAR_SYNONYMS = (
    ("bicycle", "bike", "cycle"),
    ("boat", "ship", "vessel", "watercraft"),
    ("bus", "coach"),
    ("car", "auto", "sedan"),
    ("cyclist", "rider", "biker"),
    ("motorcycle", "motorbike", "bike", "moto", "motor", "moped", "scooter"),
    ("motorcyclist", "rider", "biker"),
    ("person", "pedestrian", "ped", "walker"),
    ("sailboat", "yacht"),
    ("van", "minivan"),
)

_NAMES_CACHED = 2**16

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


@lru_cache(maxsize=_NAMES_CACHED)
def letters(name: str) -> str:
    """Returns a key that "Cargo ship" and "cargoship" share, but "-7.2" and "7.2" do not."""
    return _SPACE_BETWEEN_LETTERS.sub("", as_words(name))


@lru_cache(maxsize=_NAMES_CACHED)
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
    if meanings(name) & meanings(other):
        return "a synonym"
    return None


def meanings(name: str) -> set[int]:
    """Returns numbers of which a name shares one with each of its sure synonyms."""
    return _rows_with(name, _SYNONYMS)


def near_meanings(name: str) -> set[int]:
    """Returns numbers of which a name shares one with each name that may be its synonym."""
    return _rows_with(name, _NEAR_SYNONYMS)


def is_listed(name: str) -> bool:
    """Whether a name is among the synonyms that we know, and so is surely a word."""
    return bool(meanings(name) or near_meanings(name))


def by_spelling(names: Iterable[str]) -> dict[str, str]:
    """Returns for each name the first that differs from it only in case, separators or number."""
    owners: dict[str, str] = {}
    firsts: dict[str, str] = {}
    for name in names:
        own_forms = [letters(name), *sorted(forms(name))]
        firsts[name] = next((owners[form] for form in own_forms if form in owners), name)
        for form in own_forms:
            owners.setdefault(form, firsts[name])
    return firsts


def same_among(name: str, known: Iterable[str]) -> str | None:
    """Returns the known name that is the same class as `name`, in the closest spelling."""

    def distance(other: str) -> tuple[bool, bool, bool]:
        return other != name, letters(other) != letters(name), not forms(other) & forms(name)

    matches = [other for other in known if kinship(name, other)]
    return min(matches, key=distance, default=None)


def aligned_with(delivered: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Returns for each of a delivery's names the known one that is the same class, or itself.

    Names that the delivery uses side by side become one only if they differ in spelling alone.
    """
    aligned = {name: same_among(name, known) or name for name in delivered}
    spellings = by_spelling(delivered)
    sources = defaultdict(set)
    for name, new_name in aligned.items():
        sources[new_name].add(spellings[name])

    return {
        name: new_name if len(sources[new_name]) == 1 or forms(name) & forms(new_name) else name
        for name, new_name in aligned.items()
    }


@lru_cache(maxsize=_NAMES_CACHED)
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


def _rows_with(name: str, table: tuple[tuple[str, ...], ...]) -> set[int]:
    rows_by_form = _rows_by_form(table)
    return {row for form in forms(name) for row in rows_by_form.get(form, ())}


@cache
def _rows_by_form(table: tuple[tuple[str, ...], ...]) -> dict[str, set[int]]:
    rows = defaultdict(set)
    for row, names in enumerate(table):
        for form in frozenset().union(*map(forms, names)):
            rows[form].add(row)
    return rows
