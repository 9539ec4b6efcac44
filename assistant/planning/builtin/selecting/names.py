"""Finds a dataset's classes, cameras, batches and tags, however they are spelt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from agenticvision.assistant.planning.builtin.lexicon import (
    BOXES,
    GROUPS,
    IMAGES,
    QUOTED,
    any_of,
    listed,
)
from agenticvision.assistant.planning.builtin.selecting.tokens import Role, Token, condition
from agenticvision.assistant.planning.builtin.vocabulary import is_known_anywhere
from agenticvision.assistant.plans import UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.curation.ontology.names import forms, letters, meanings, singular
from agenticvision.storage.splits import without_splits

_MOST_WORDS = 5
_WORD = r"[^\W_](?:[\w.+-]*\w)?"
_NOUNS = {
    "camera": r"cam(?:era)?s?",
    "batch": r"batch(?:es)?|deliver(?:y|ies)",
    "tags": r"tagged(?: as| with)?|tags?|(?:marked|flagged)(?: as)?",
}
_ASSIGNING = r"(?: (?:called|named|is|number|no\.?|id)\b)? ?[=:#]* ?"
_CLASS_NOUN = r"(?:class(?:es)?|categor(?:y|ies))\b"
_RESERVED = any_of(
    "images", "boxes", "groups", "glue", "articles", "prepositions", "padding", "verbs",
    "light_verbs", "formats", "detectors", "grammar",
)  # fmt: skip


class Names:
    """Looks the phrases of a request up among a dataset's names."""

    def __init__(self, inventory: Inventory | None) -> None:
        self._is_known = inventory is not None
        self._inventory = inventory or Inventory()
        self._values = {
            "camera": self._inventory.cameras,
            "batch": self._inventory.batches,
            "tags": without_splits(self._inventory.tags),
        }
        self._by_key = {kind: _index(names) for kind, names in self._values.items()}

        self._classes = list(dict.fromkeys(self._inventory.classes))
        self._classes += set(self._inventory.predicted_classes).difference(self._classes)
        self._by_form: dict[object, list[str]] = defaultdict(list)
        for name in self._classes:
            for form in (*forms(name), *meanings(name)):
                self._by_form[form].append(name)

    def classes_for(self, phrase: str) -> list[str]:
        """Returns the classes that a phrase names: as typed, or else in another number or word."""
        if phrase in self._classes:
            return [phrase]
        spelt_alike = [name for name in self._classes if letters(name) == letters(phrase)]
        if spelt_alike or not self._classes:
            return spelt_alike

        for keys in (forms(phrase), meanings(phrase)):
            if found := sorted({name for key in keys for name in self._by_form.get(key, ())}):
                return found
        return []

    def class_at(self, text: str, start: int) -> Token | None:
        """The rule for a class. A name that the dataset lacks is kept, for the check to refuse."""
        is_marked = re.search(rf"\b{_CLASS_NOUN} $", text[:start], re.I)
        for phrase, end, is_quoted in _phrases_at(text, start):
            before_noun = re.match(rf" (?:{_CLASS_NOUN}|{BOXES})", text[end:], re.I)
            names = self.classes_for(phrase)
            if not is_quoted and _is_reserved(phrase):
                is_plural = phrase.lower() == "trains"
                names = names if is_marked or before_noun or is_plural else []
            elif not names and ((is_quoted and (is_marked or before_noun)) or _is_thing(phrase)):
                names = [phrase if is_quoted else singular(phrase.lower())]
            if names:
                return Token(Role.CLASS, boxes=Boxes(classes=names), end=end)
        return None

    def source_at(self, text: str, start: int) -> Token | None:
        """The rule for a camera, a batch or a tag, with or without the noun that says which."""
        token = self._bare_name_at(text, start) or self._after_noun_at(text, start)
        return token or self._before_noun_at(text, start) or self._part_of_name_at(text, start)

    def sibling_at(self, text: str, start: int, earlier: Token) -> Token | None:
        """Reads the end of "cameras 1 and 2" or "vendor A or B" in the light of its beginning."""
        kind = next(iter(earlier.scope.keys & {"camera", "batch"}), None)
        name = getattr(earlier.scope, kind or "tags")
        match = re.compile(r"(?:\d+|[a-z])(?![\w:]| ?[ap]m| [a-z]+s\b)", re.I).match(text, start)
        if not (kind and match and isinstance(name, str)):
            return None

        stem = re.sub(r"(?:\d+|[A-Za-z])$", "", name)
        names = self._by_key[kind].get(_key(stem + match[0]), [])
        if len(names) != 1 or (match[0] == "a" and text[match.end() :].strip()):
            return None
        return _source(kind, names[0], match.end())

    def is_dataset(self, word: str) -> bool:
        """Whether the word is a part of the dataset's own name."""
        return word.lower() in (self._inventory.name.lower(), *_parts(self._inventory.name))

    def _bare_name_at(self, text: str, start: int) -> Token | None:
        for phrase, end, is_quoted in _phrases_at(text, start):
            describes = text[:start].endswith("the ") and re.match(f" {IMAGES}", text[end:])
            is_own_tag = describes and phrase in self._values["tags"]
            if not (is_quoted or is_own_tag) and (_is_reserved(phrase) or phrase.isdecimal()):
                continue
            found = {kind: self._find(kind, phrase) for kind in _NOUNS}
            for kind, noun in _NOUNS.items():
                suffix = re.compile(rf"[ -](?:{noun})\b(?! ?\d)", re.I).match(text, end)
                if suffix and (name := found[kind]):
                    return _source(kind, name, suffix.end())

            # A tag is often an everyday word, so something must show that it is meant as a name.
            is_spared = re.search(r"\b(?:except|but|excluding)(?: the)? $", text[:start], re.I)
            is_plural = self._find("tags", phrase.removesuffix("s")) and not found["tags"]
            if is_spared or (is_plural and not is_known_anywhere(phrase)):
                found["tags"] = found["tags"] or self._find("tags", phrase.removesuffix("s"))
            elif not (is_quoted or _looks_like_id(phrase) or re.match(f" {IMAGES}", text[end:])):
                found["tags"] = None
            kinds = [kind for kind, name in found.items() if name]
            is_class = kinds and self.classes_for(phrase)
            if is_class and re.match(rf" (?:{_CLASS_NOUN}|{BOXES})", text[end:], re.I):
                return None
            if len(kinds) > 1 or is_class:
                choices = [kind.removesuffix("s") for kind in kinds]
                if is_class:
                    choices.append("class")
                raise UnfitError(f"Is “{phrase}” the {' or the '.join(choices)}? Say which.")
            if kinds:
                return _source(kinds[0], found[kinds[0]] or "", end)
        return None

    def _after_noun_at(self, text: str, start: int) -> Token | None:
        for kind, noun in _NOUNS.items():
            lead = re.compile(rf"(?:{noun})\b{_ASSIGNING}", re.I).match(text, start)
            # At the head of a clause, "tag" is a verb.
            if not lead or (lead[0].lower() == "tag " and not re.search(r"the $", text[:start])):
                continue

            phrases = list(_phrases_at(text, lead.end()))
            for phrase, end, _ in phrases:
                name = self._find(kind, phrase) or self._find(kind, f"{kind} {phrase}")
                if name := name or self._only_name_with(kind, phrase):
                    return _source(kind, name, end)
            if not phrases:
                continue
            word, end, is_quoted = phrases[-1]
            if is_quoted or _looks_like_id(word) or (kind == "tags" and not _is_reserved(word)):
                return _source(kind, word, end)
            if not (_is_reserved(word) or is_known_anywhere(word)):
                return _source(kind, word, end)
        return None

    def _before_noun_at(self, text: str, start: int) -> Token | None:
        match = re.compile(rf"({_WORD}) (camera|cam|batch|delivery)\b", re.I).match(text, start)
        if not (match and self._is_known) or _is_reserved(match[1]):
            return None
        kind = "camera" if match[2].lower().startswith("cam") else "batch"
        name = self._only_name_with(kind, match[1])
        return _source(kind, name, match.end()) if name else None

    def _part_of_name_at(self, text: str, start: int) -> Token | None:
        """Takes "the pier" for pier3, and "cam07" for a camera although there is none such."""
        match = re.compile(r"([a-z]+)(?:[_-]?\d+|(?-i: ?[A-Z])| \d+)?(?![\w.-]\w)\b", re.I)
        found = match.match(text, start)
        if not found:
            return None
        stem = re.sub(r"(?<=[a-z])[A-Z]$", "", found[1])
        is_numbered = stem != found[0]

        for kind in ("camera", "batch"):
            stems = {_parts(name)[0] for name in self._values[kind] if _parts(name)}
            if is_numbered and stem.lower() in stems | {"cam" if kind == "camera" else "vendor"}:
                return _source(kind, found[0], found.end())
            name = None if _is_reserved(stem) else self._only_name_with(kind, stem)
            is_place = re.search(r"\b(?:from|at) (?:the )?$", text[:start], re.I)
            is_place = is_place or re.match(f" {IMAGES}", text[found.end() :])
            if name and is_place and not is_numbered and not self.classes_for(stem):
                return _source(kind, name, found.end())
        if is_numbered and " " not in found[0] and stem.lower() in self._inventory.file_prefixes:
            token = condition(names=found[0])
            token.end = found.end()
            return token
        return None

    def _find(self, kind: str, phrase: str) -> str | None:
        names = self._by_key[kind].get(_key(phrase), [])
        if phrase in names:
            return phrase
        if len(names) > 1:
            raise UnfitError(f"Is “{phrase}” {' or '.join(names)}? Write it as the dataset does.")
        return names[0] if names else None

    def _only_name_with(self, kind: str, word: str) -> str | None:
        if kind == "tags" or not word.isalpha() or (len(word) > 1 and _is_reserved(word)):
            return None
        names = [name for name in self._values[kind] if word.lower() in _parts(name)]
        return names[0] if len(names) == 1 else None


@lru_cache(maxsize=8)
def names_in(inventory: Inventory | None) -> Names:
    return Names(inventory)


def _source(kind: str, name: str, end: int) -> Token:
    token = condition(**{kind: name})
    token.end = end
    return token


def _phrases_at(text: str, start: int) -> Iterator[tuple[str, int, bool]]:
    """Yields the runs of words that begin here, the longest first, and whether they are quoted."""
    if quoted := re.compile(QUOTED).match(text, start):
        yield quoted[0][1:-1], quoted.end(), True
        return

    run = re.compile(rf"{_WORD}(?: {_WORD}){{0,{_MOST_WORDS - 1}}}").match(text, start)
    words = list(re.finditer(_WORD, run[0])) if run else []
    for word in reversed(words):
        yield text[start : start + word.end()], start + word.end(), False


def _parts(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def _key(name: str) -> str:
    """Returns what "cam01", "Cam 1" and "camera-1" have in common."""
    parts = [f"<{int(part)}>" if part.isdecimal() else part for part in _parts(name)]
    return re.sub(r"^cam(?:era)?s?(?=<)", "cam", "".join(parts).replace("vendors", "vendor"))


def _index(names: Iterable[str]) -> dict[str, list[str]]:
    by_key = defaultdict(list)
    for name in names:
        by_key[_key(name)].append(name)
    return by_key


def _looks_like_id(word: str) -> bool:
    return bool(re.search(r"[\d_]|[a-z][A-Z]|^[A-Z]$", word))


def _is_reserved(phrase: str) -> bool:
    return bool(re.fullmatch(rf"{_RESERVED}|{GROUPS}", phrase, re.I))


def _is_thing(phrase: str) -> bool:
    return letters(phrase) in _forms_of_things()


@cache
def _forms_of_things() -> frozenset[str]:
    return frozenset().union(*map(forms, listed("things")))
