"""The words that say nothing, and those with which each step is asked for."""

import re
from collections import Counter
from functools import cache

from agenticvision.assistant import phrasebook
from agenticvision.assistant.planning.builtin import lexicon
from agenticvision.assistant.planning.builtin.examples import examples
from agenticvision.assistant.planning.builtin.lexicon import any_of

_WORD = r"[a-z]+(?:'[a-z]+)?"
_LEAST_TYPICAL = 0.1  # Of the share of the examples of the step that has a word most often.
_MOST_OWNERS_OF_A_WORD = 2
_FREE_TEXT = ("things", "scene")  # These wordings only stand for whatever a user looks for.


def is_filler(word: str) -> bool:
    """Whether a word changes the meaning of no request."""
    return bool(_filler().fullmatch(word))


def knows(intent: str, word: str) -> bool:
    """Whether the word, in any of its forms, is in the phrasebook's entry for a step."""
    return all(stem(part) in _stems_of(intent) for part in re.split("[-/]", word))


def is_known_anywhere(word: str) -> bool:
    """Whether any step is asked for with the word, or it is an everyday one that picks nothing."""
    return all(stem(part) in _all_stems() for part in re.split("[-/]", word))


def is_typical(intent: str, word: str) -> bool:
    """Whether a step is asked for with the word, and not far more rarely than another is."""
    if "-" in word:
        return any(is_typical(intent, part) for part in word.split("-"))
    if stem(word) in {*_own_words(intent), *map(stem, intent.split("_"))}:
        return True
    shares = {name: counts[stem(word)] for name, counts in _shares_of_examples().items()}
    return shares.get(intent, 0) > _LEAST_TYPICAL * max(shares.values())


def describes_images(intent: str, word: str) -> bool:
    """Whether the step's examples put the word before a noun, as in "fix the bad frames"."""
    before_noun = rf"\b{re.escape(word.lower())} {any_of('images', 'boxes', 'predictions')}"
    return bool(re.search(before_noun, " ; ".join(examples().get(intent, ())).lower()))


def has_phrase(intent: str, phrase: str) -> bool:
    """Whether the phrasebook's entry for a step has these very words."""
    return bool(re.search(rf"\b{re.escape(phrase.lower())}\b", _text_of(intent)))


def steps_of_verb(verb: str) -> set[str]:
    """Returns the steps and goals of which an example begins with this verb."""
    if verb.lower() not in _verbs():
        return set()
    by_intent = examples().items()
    lead = f"{verb.lower()} "
    return {name for name, texts in by_intent if any(f"{text} ".startswith(lead) for text in texts)}


def as_command(deed: str) -> str:
    """Turns "removed the boats" and "removing the boats" into "remove the boats"."""
    first, space, rest = deed.partition(" ")
    verbs = [verb for verb in sorted(_verbs()) if stem(verb) == stem(first)]
    return f"{verbs[0]}{space}{rest}" if verbs and first.lower() not in verbs else deed


def stem(word: str) -> str:
    """Returns what "copy", "copies" and "copied" have in common."""
    word = word.lower().removesuffix("'s").replace("iz", "is")
    bare = re.sub(r"(?:ations?|ings?|ed|e?s|ly|e)$", "", word)
    bare = bare if len(bare) > 2 else word
    return re.sub(r"(.)\1$", r"\1", bare).replace("y", "i").removesuffix("e")


def forget() -> None:
    """Drops what was worked out from the phrasebook."""
    for cached in (_text_of, _stems_of, _all_stems, _shares_of_examples, _own_words):
        cached.cache_clear()


@cache
def _verbs() -> frozenset[str]:
    return frozenset(filter(str.isalpha, lexicon.listed("verbs")))


@cache
def _filler() -> re.Pattern[str]:
    lists = ("articles", "prepositions", "glue", "padding")
    return re.compile(rf"{any_of(*lists)}|\W*", re.I)


@cache
def _text_of(intent: str) -> str:
    entry = phrasebook.entry_of(intent)
    text = " ; ".join([entry.examples, *entry.patterns, entry.words])
    wordings = lexicon.load("wordings")
    names = set(re.findall(r"\$(\w+)", text)) - set(_FREE_TEXT)
    text = " ; ".join([re.sub(r"\$\w+", "", text), *(wordings[name] for name in sorted(names))])
    things = "|".join(lexicon.listed("things"))
    return re.sub(rf"\b(?:{things})(?:e?s)?\b", "", text.lower())


@cache
def _stems_of(intent: str) -> frozenset[str]:
    return frozenset(map(stem, re.findall(_WORD, _text_of(intent))))


@cache
def _all_stems() -> frozenset[str]:
    entries = phrasebook.entries()
    is_plain = {
        name: phrasebook.Trait.READS_FREE_TEXT not in entry.traits
        for name, entry in entries.items()
    }
    stems = [_stems_of(name) for name in entries if is_plain[name] and name != "other"]
    return frozenset(map(stem, lexicon.listed("everyday"))).union(*stems)


@cache
def _shares_of_examples() -> dict[str, Counter[str]]:
    """For each step, the thousandths of its examples that have each stem."""
    shares = {}
    for intent, texts in examples().items():
        stems = [set(map(stem, re.findall(_WORD, text.lower()))) for text in texts]
        counts = Counter(each for of_text in stems for each in of_text)
        shares[intent] = Counter({each: 1000 * counts[each] // len(texts) for each in counts})
    return shares


@cache
def _own_words(intent: str) -> frozenset[str]:
    """The stems of its entry that hardly any other entry has."""
    owners = Counter(each for name in phrasebook.entries() for each in _stems_of(name))
    return frozenset(each for each in _stems_of(intent) if owners[each] <= _MOST_OWNERS_OF_A_WORD)
