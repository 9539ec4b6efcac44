"""What one clause asks for, once its intent is known."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    IMAGES,
    METRIC,
    NUMBER,
    ONLY,
    any_of,
)
from agenticvision.assistant.planning.builtin.operations import MAKE_COPIES
from agenticvision.assistant.planning.builtin.readers import read_params
from agenticvision.assistant.planning.builtin.scopes import scope_in
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import Params, Scope

# Parameters, by what they say about a request.
_DESCRIBE_A_GOAL = {"balance", "query", "leaks_only"}
_CONSTRAIN_A_GOAL = {"max_bytes", "count", "seed", "copies"}
_READ_FROM_ANY_TEXT = {"classes", "kinds", "text", "query", "balance"}
_NEVER_FROM_CONTEXT = {"operations", "classes", "mapping"}
_FIXED_BY_CONTEXT = {"source", "dest", "format"}

_WHAT_WAS_FOUND = rf"\b(?:them|those|results|matches|hits)\b(?! {IMAGES})"
_FILTER = r"containing|showing|taken|from (?:yesterday|today|last)"


@dataclass
class Reading:
    """One thing that a request asks for.

    Attributes:
        intent: The step or goal.
        params: The values that the request gives it.
        where: The samples that it is to work on.
        is_fixed: Whether it names a value or a limit.
        is_open: Whether it asks for whatever else helps.
        unread: The numbers and limits that no parameter took.
        left_out: The samples that it is to spare.
    """

    intent: str
    params: Params
    where: Scope | None
    is_fixed: bool
    is_open: bool
    unread: list[str] = field(default_factory=list)
    left_out: list[Scope] = field(default_factory=list)

    @property
    def is_goal(self) -> bool:
        """Whether it leaves the means to the assistant."""
        means = self.params.keys() - _DESCRIBE_A_GOAL - _CONSTRAIN_A_GOAL
        return has_trait(self.intent, Trait.OPEN_ENDED) and not means

    def take_values_from(self, clause: Clause) -> bool:
        """Takes in a clause that only gives values, such as "use a confidence of 0.4".

        Returns:
            Whether it was such a clause.
        """
        words = Words(clause.command)
        new_params = {
            name: value
            for name, value in read_params(self.intent, words).items()
            if name not in self.params and name not in _READ_FROM_ANY_TEXT
        }
        if not new_params or words.has(f"{NUMBER}|{METRIC}"):
            return False

        self.params |= new_params
        self.is_fixed = True
        return True

    def absorb(self, later: "Reading", clause: Clause) -> bool:
        """Takes "dehaze and denoise" as one step, so that the restoration agent orders the two.

        Returns:
            Whether the later reading, of this clause, is now a part of this one.
        """
        is_same_intent = later.intent == self.intent
        if later.is_open and is_same_intent and not has_trait(self.intent, Trait.EXTENDS):
            self.is_open = True
        elif not self._is_continued_by(later, clause):
            return False

        for name, value in later.params.items():
            self.params[name] = _joined(self.params.get(name), value)
        self.is_fixed |= later.is_fixed
        self.left_out += later.left_out
        return True

    def _is_continued_by(self, later: "Reading", clause: Clause) -> bool:
        if later.is_open or later.where not in (None, self.where):
            return False
        if later.intent == self.intent:
            return has_trait(self.intent, Trait.ADDS_UP)

        # In "augment with mosaic and flip", the flip is one more way of making copies.
        has_own_object = Words(clause.command).has(rf"{IMAGES}|\b(?:them|everything)\b")
        step_for_copies = entry_of(later.intent).redirects.get(Cue.COPIES)
        return step_for_copies == self.intent and not has_own_object


def reading_of(
    intent: str, clause: Clause, is_open: bool, has_found: bool, classes: Collection[str]
) -> Reading:
    """Reads a clause's values and scope.

    Args:
        intent: The step or goal that it asks for.
        clause: The clause.
        is_open: Whether it asks for whatever else helps.
        has_found: Whether there are samples to which "them" can refer.
        classes: The dataset's classes.
    """
    words = Words(clause.command)
    where = _scope_for(intent, words)
    params = read_params(intent, words)

    step_for_copies = entry_of(intent).redirects.get(Cue.COPIES)
    if step_for_copies and _asks_for_copies(params, words):
        return reading_of(step_for_copies, clause, is_open, has_found, classes)

    is_fixed = _is_fixed(params, where, words)
    if clause.context:
        stated = _params_with_context(intent, clause)
        is_fixed |= bool(stated.keys() & _FIXED_BY_CONTEXT)
        params = stated | params
    if has_found and not where and words.has(_WHAT_WAS_FOUND):
        where = Scope(found=True)

    unread = [f"{part} in “{clause.command}”" for part in _unread_parts(intent, words, classes)]
    return Reading(intent, params, where, is_fixed, is_open, unread)


def _scope_for(intent: str, words: Words) -> Scope | None:
    traits = entry_of(intent).traits
    if Trait.READS_NAMES in traits:
        return None

    by_kind = Trait.READS_KINDS not in traits
    if Trait.TREATS_DEGRADATIONS in traits:
        # In "fix the dark ones" darkness is what to treat; in "denoise the dark ones", where.
        mentions = re.findall(ANY_KIND, words.text, re.I)
        by_kind = len({tuple(Words(mention).kinds()) for mention in mentions}) > 1

    by_split = Trait.READS_SPLITS not in traits
    if Trait.READS_SPLIT_PAIRS in traits:
        by_split = len(re.findall(r"\b(?:train|val|test|leak)", words.text, re.I)) == 1
    return scope_in(words, by_kind, by_split)


def _asks_for_copies(params: Params, words: Words) -> bool:
    operations = params.get("operations", ())
    names = {operation["name"] for operation in operations if isinstance(operation, dict)}
    return bool(names & MAKE_COPIES) or words.has(r"augment")


def _is_fixed(params: Params, where: Scope | None, words: Words) -> bool:
    if params == {"models": ["latest"]}:  # "Our model" is no choice of means.
        return False
    is_limited = bool(where and not where.unlabelled) or words.has(ONLY)
    return is_limited or bool(params.keys() - _DESCRIBE_A_GOAL)


def _params_with_context(intent: str, clause: Clause) -> Params:
    params = read_params(intent, Words(clause.text))
    return {name: value for name, value in params.items() if name not in _NEVER_FROM_CONTEXT}


def _unread_parts(intent: str, words: Words, classes: Collection[str]) -> list[str]:
    """Returns what is left of the clause, and would change its meaning."""
    entry = entry_of(intent)
    patterns = []
    if Trait.IGNORES_NUMBERS not in entry.traits:
        patterns.append(NUMBER)
    if entry.unread:
        patterns.append(any_of(entry.unread))

    if Trait.WORKS_ON_PIXELS in entry.traits:
        any_class = "|".join(re.escape(name) for name in classes if name)
        if any_class:
            patterns.append(rf"\b(?:only|just|with) (?:the |an? )?(?:{any_class})(?:e?s)?\b")
        patterns.append(rf"{IMAGES} (?:{_FILTER})\b(?! +{GAP})[^,{GAP}]*")
    return [match[0].strip() for pattern in patterns for match in words.take_all(pattern)]


def _joined(earlier: object, later: object) -> object:
    """Lists and mappings add up. Any other value replaces the earlier one."""
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + [item for item in later if item not in earlier]
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | later
    return later
