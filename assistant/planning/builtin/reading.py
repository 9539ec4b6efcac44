"""What one clause asks for, once its intent is known."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin import readers
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    IMAGES,
    METRIC,
    NUMBER,
    any_of,
)
from agenticvision.assistant.planning.builtin.operations import MAKE_COPIES
from agenticvision.assistant.planning.builtin.phrases import scope_in
from agenticvision.assistant.planning.builtin.values import Words
from agenticvision.assistant.plans import Scope

ONLY = r"\b(?:only|just|nothing else|exactly)\b"

# Without values, these leave the means to the agent. Any other step can be done in only one way.
_GOALS = {*goals.GOALS, "restore", "augment", "standardize_labels", "collect"}
_PART_OF_A_GOAL = {"balance", "query", "leaks_only"}
_CONSTRAINTS = {"max_bytes", "count", "seed", "copies"}
_FREE_TEXT = {"classes", "kinds", "text", "query", "balance"}
_READ_KINDS = ("tag_degradations", "search", "collect", "select")
_TAKE_NAMES = ("ingest", "commit", "standardize_labels", "collect")
_KNOW_SPLITS = ("split", "find_duplicates", "remove_duplicates", "augment", "train", "evaluate")
_OPEN_TO_MORE = ("restore", "tag_degradations", "augment", "auto_label", "standardize_labels")
_WORK_ON_PIXELS = ("augment", "export", "restore", "transform", *goals.GOALS)
_FILTER = r"containing|showing|taken|from (?:yesterday|today|last)"
_LEFT_OVER = {
    "export": any_of("formats"),
    "split": r"\bby (?!class|label|categor|default)[a-z]+",
}
_ADD_UP = (*_OPEN_TO_MORE, "transform", "score_quality", "train")


@dataclass
class Reading:
    """
    Attributes:
        is_fixed: It names a value or a limit.
        is_open: It asks for whatever else helps.
        unread: The numbers and limits that no parameter took.
        left_out: The samples that it is to spare.
    """

    intent: str
    params: dict[str, Any]
    where: Scope | None
    is_fixed: bool
    is_open: bool
    unread: list[str] = field(default_factory=list)
    left_out: list[Scope] = field(default_factory=list)

    @property
    def is_goal(self) -> bool:
        return self.intent in _GOALS and not self.params.keys() - _PART_OF_A_GOAL - _CONSTRAINTS

    def takes_values_from(self, clause: Clause) -> bool:
        """If it gives nothing but values for this step, as "use a confidence of 0.4" does."""
        read = readers.read(self.intent, words := Words(clause.command))
        params = {k: v for k, v in read.items() if k not in self.params and k not in _FREE_TEXT}
        if not params or words.has(f"{NUMBER}|{METRIC}"):
            return False
        self.params, self.is_fixed = self.params | params, True
        return True

    def absorbs(self, new: "Reading", clause: Clause) -> bool:
        """Takes "dehaze and denoise" as one step, so that the agent orders the two."""
        has_object = re.search(rf"{IMAGES}|\b(?:them|everything)\b", clause.command, re.I)
        is_more_operations = (self.intent, new.intent) == (
            "augment",
            "transform",
        ) and not has_object
        is_same = self.intent == new.intent
        if new.is_open and is_same and new.intent not in _OPEN_TO_MORE:
            self.is_open = True
        elif (
            new.is_open
            or new.where not in (None, self.where)
            or not (is_more_operations or (is_same and new.intent in _ADD_UP))
        ):
            return False
        for name, value in new.params.items():
            if isinstance(earlier := self.params.get(name), list):
                value = earlier + [each for each in value if each not in earlier]
            self.params[name] = earlier | value if isinstance(earlier, dict) else value
        self.is_fixed |= new.is_fixed
        self.left_out += new.left_out
        return True


def reading_of(
    intent: str, clause: Clause, is_open: bool, has_found: bool, classes: Collection[str]
) -> Reading:
    words, where = Words(clause.command), None
    if intent not in _TAKE_NAMES:
        # In "fix the dark ones" darkness is what to treat; in "denoise the dark ones", where.
        named = {tuple(Words(each).kinds()) for each in re.findall(ANY_KIND, words.text, re.I)}
        by_kind = intent not in _READ_KINDS and (intent != "restore" or len(named) > 1)
        is_one_split = len(re.findall(r"\b(?:train|val|test|leak)", words.text, re.I)) == 1
        by_split = intent not in _KNOW_SPLITS or (intent == "remove_duplicates" and is_one_split)
        where = scope_in(words, by_kind, by_split)
    params = readers.read(intent, words)
    names = {each["name"] for each in params.get("operations", ()) if isinstance(each, dict)}
    if intent == "transform" and (names & {*MAKE_COPIES} or words.has("augment")):
        return reading_of("augment", clause, is_open, has_found, classes)
    is_limited = (where and not where.unlabelled) or words.has(ONLY)
    is_fixed = bool(is_limited or params.keys() - _PART_OF_A_GOAL) and params != {
        "models": ["latest"]
    }
    if clause.context:
        stated = readers.read(intent, Words(clause.text))
        stated = {k: v for k, v in stated.items() if k not in ("operations", "classes", "mapping")}
        is_fixed |= bool(stated.keys() & {"source", "dest", "format"})
        params = stated | params
    if (
        has_found
        and not where
        and words.has(rf"\b(?:them|those|results|matches|hits)\b(?! {IMAGES})")
    ):
        where = Scope(found=True)
    numbers = () if intent in ("search", "describe", "commit") else words.take_all(NUMBER)
    left = [*numbers, *(words.take_all(_LEFT_OVER[intent]) if intent in _LEFT_OVER else ())]
    if intent in _WORK_ON_PIXELS:  # No step of these can pick images by what they show.
        things = "|".join(map(re.escape, filter(None, classes))) or "(?!)"
        left += words.take_all(rf"\b(?:only|just|with) (?:the |an? )?(?:{things})(?:e?s)?\b")
        left += words.take_all(rf"{IMAGES} (?:{_FILTER})\b(?! +¦)[^,¦]*")
    unread = [f"{each[0].strip()} in “{clause.command}”" for each in left]
    return Reading(intent, params, where, is_fixed, is_open, unread)
