"""Finds the words of a clause that nothing has read, and that would change its meaning."""

import re
from dataclasses import dataclass, field

from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning.builtin.lexicon import (
    ADDRESS,
    ANY_KIND,
    BOXES,
    EXCEPTING,
    GROUPS,
    IMAGES,
    PATH,
    QUOTED,
    any_of,
)
from agenticvision.assistant.planning.builtin.selecting.names import names_in
from agenticvision.assistant.planning.builtin.selecting.scanning import Heeding, tokens_of
from agenticvision.assistant.planning.builtin.selecting.tokens import Role
from agenticvision.assistant.planning.builtin.vocabulary import (
    describes_images,
    has_phrase,
    is_filler,
    is_known_anywhere,
    knows,
)
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.selection.inventory import Inventory

_WORD = rf"{QUOTED}|{ADDRESS}|{PATH}|\w(?:[\w'.:-]*\w)?%?|[,{GAP}]"
_NEGATION = rf"not?|never|without|unless|\w+n't|non-\w+|neither|nor|instead|{EXCEPTING}"
_HARMLESS = (
    r"\b(?:and )?(?:nothing|no(?:thing)? more) else\b|\bnothing more\b|\b(?:whether )?or not\b"
    r"|\bno (?:other|further|more) \w+|\bno (?:edits|changes|rush)\b|\bif (?:you can|possible)\b"
    r"|\b(?:and )?that's (?:it|all)\b"
    r"|\b(?:a|one) (?:more time|by one)\b|\b(?:right|for) now\b"
    r"|\bfirst(?: of all)?(?=\W*$)|^\W*first\b"
)
# In "our 3 vendors never agree", neither the number nor the denial is an instruction.
_COMPLAINT = r"(?:i|we) (?:suspect|think|fear|doubt|bet|have|got)\b|(?:our|my|there|some)\b"
_BEFORE_A_NAME = r"from|of|in|on|at|near|for|with|within|inside|showing|containing|only|just|where"
_DETERMINERS = r"the|an?|all|any|every|each|these|those|this|that|my|our|some"


@dataclass
class Leftovers:
    """What is left of a clause.

    Attributes:
        unread: The words that stop the plan.
        names: Unknown words that stand where a camera's or a batch's name would, if there is no
            dataset in which to look them up.
    """

    unread: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def leftovers_in(
    words: Words, intent: str, inventory: Inventory | None, is_exact: bool = False
) -> Leftovers:
    """Judges the words that a step's reader and the selection have left.

    A name, a number, a date, a negation and a further verb always count. Any other word that the
    phrasebook lacks counts where it could say which samples are meant. For a step with the trait
    `exact`, or with `is_exact`, it counts anywhere.
    """
    left = Words(re.sub(rf"(?<={GAP})'s?", "", words.text))
    left.take_all(_HARMLESS)
    left.take_all(any_of("opening"))
    entry = entry_of(intent)
    found = Leftovers()
    if entry.unread:
        found.unread += [match[0] for match in left.take_all(any_of(entry.unread))]
    found.unread += _names_in(left, intent, inventory)

    is_exact = is_exact or has_trait(intent, Trait.EXACT)
    if not is_exact and left.starts_with(_COMPLAINT):
        left.take_all(r"\b\d+(?= \w+s\b)")
        if has_trait(intent, Trait.ANSWERS):
            left.take_all(r"\b(?:not|never|no|\w+n't)\b")
    parts = [match[0] for match in re.finditer(_WORD, left.text, re.I)]
    flagged = []
    for place, word in enumerate(parts):
        before, after = parts[:place], parts[place + 1 :]
        if _is_telling(word, after, intent) or (
            inventory and _narrows_down(word, before, after, intent, inventory)
        ):
            flagged.append(place)
        elif _is_harmless(word, intent, inventory, is_exact):
            continue
        elif is_exact or _is_further_verb(before, after):
            flagged.append(place)
        elif _could_pick(before, after, intent):
            if inventory is None and word.isalpha() and not _is(word, any_of("selective")):
                found.names.append(word.lower())
            else:
                flagged.append(place)

    found.unread += _runs(parts, flagged)
    return found


def _names_in(left: Words, intent: str, inventory: Inventory | None) -> list[str]:
    """Takes the dataset's own names, and dates, that no selection has taken."""
    heeding = Heeding(kinds=False, splits=False, amounts=False, looks=False)
    unread: list[str] = []
    for token in reversed(tokens_of(left.text, inventory, heeding)):
        is_class = token.role is Role.CLASS and not has_trait(intent, Trait.READS_CLASSES)
        is_source = token.scope.keys & {"camera", "batch", "tags", "taken", "hours", "weekdays"}
        if is_class or is_source:
            unread.insert(0, token.text)
        if token.role is Role.CLASS or is_source:
            left.text = f"{left.text[: token.start]}{GAP}{left.text[token.end :]}"
    return unread


def _is_telling(word: str, after: list[str], intent: str) -> bool:
    if _is(word, _NEGATION):
        return not has_phrase(intent, " ".join([word, *after[:1]])) or not after
    if re.search(r"\d", word):
        return not has_trait(intent, Trait.IGNORES_NUMBERS)
    if _is(word, r"(?:delet|remov|renam|dropp)(?:e|ing)") and not knows(intent, word):
        is_about_removing = Cue.DELETING in entry_of(intent).redirects
        return bool(intent) and not (is_about_removing or has_trait(intent, Trait.REMOVES))
    if _is(word, rf"{QUOTED}|{ADDRESS}|{PATH}|\w+_\w+"):
        return not (_is(word, "ground_truth|auto_labels") and knows(intent, word.split("_")[0]))
    return _is(word, rf"{any_of('moments')}|half|third|quarter|alternate") and not knows(
        intent, word
    )


def _narrows_down(
    word: str, before: list[str], after: list[str], intent: str, inventory: Inventory
) -> bool:
    """Finds "old" in "restore the old images", although another step is asked for with it.

    Where a word stands for some of the images, it does not help that it is known in other places.
    """
    if _is(word, ANY_KIND) and not knows(intent, word):
        return True
    says_nothing = rf"per|{IMAGES}|{any_of('grammar', 'of_all_images', 'light_verbs')}"
    if is_filler(word) or _is(word, says_nothing) or names_in(inventory).is_dataset(word):
        return False
    if not before or (not _is(before[-1], f"{_DETERMINERS}|only|just|{GAP}") and len(before) > 1):
        return False

    noun = after[0] if after else ""
    if _is(noun, r"cam(?:era)?s?|batch(?:es)?|vendors?|deliver(?:y|ies)"):
        return not has_trait(intent, Trait.SUPPLIES_DATA) or has_trait(intent, Trait.MAKES_DATASET)
    if _is(noun, rf"{any_of('plural_images', 'predictions')}"):
        is_sought = has_trait(intent, Trait.ANSWERS) or has_trait(intent, Trait.REMOVES)
        return not (knows(intent, word) if is_sought else describes_images(intent, word))
    is_object = len(before) == 2 and _is(before[-1], _DETERMINERS)
    return is_object and _is(word, rf"{BOXES}|{any_of('findings')}") and not knows(intent, word)


def _is_harmless(word: str, intent: str, inventory: Inventory | None, is_exact: bool) -> bool:
    if is_filler(word) or _is(word, rf"{IMAGES}|{any_of('grammar')}") or knows(intent, word):
        return True
    if names_in(inventory).is_dataset(word):
        return True
    if inventory and inventory.holds_videos and _is(word, any_of("videos")):
        return True
    return not (is_exact or _is(word, any_of("selective"))) and is_known_anywhere(word)


def _is_further_verb(before: list[str], after: list[str]) -> bool:
    """Finds "watermark" in "denoise and watermark them"."""
    is_joined = bool(before) and _is(before[-1], "and|then|also")
    return is_joined and (not after or _is(after[0], rf"{_DETERMINERS}|them|it|me|us|{IMAGES}"))


def _could_pick(before: list[str], after: list[str], intent: str) -> bool:
    """Whether a word describes the images, or is the object of the verb or of a preposition."""
    if not before:
        return False
    if any(_is(word, rf"{IMAGES}|{GROUPS}|{BOXES}|only") for word in after[:1]):
        return True

    lead = [word for word in before if not _is(word, _DETERMINERS)]
    is_object = len(lead) == 1 and len(before) > 1
    is_alone = len(before) == 1 and (not after or _is(after[0], f"[,{GAP}]"))
    follows_images = len(lead) > 1 and _is(lead[-1], "taken|shot|captured|recorded|show|are|,")
    return is_object or is_alone or follows_images or (bool(lead) and _is(lead[-1], _BEFORE_A_NAME))


def _runs(parts: list[str], places: list[int]) -> list[str]:
    runs: list[str] = []
    for place in places:
        runs.append(f"{runs.pop()} {parts[place]}" if place - 1 in places else parts[place])
    return runs


def _is(word: str, pattern: str) -> bool:
    return Words(word).is_only(pattern)
