"""What one clause asks for, once its intent is known."""

import re
from dataclasses import dataclass

from agenticvision.assistant.actions import actions, has_parameter
from agenticvision.assistant.phrasebook import Cue, Trait, entry_of, has_trait
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.evidence import (
    has_own_verb,
    is_borne_out,
    names_samples,
)
from agenticvision.assistant.planning.builtin.leftovers import leftovers_in
from agenticvision.assistant.planning.builtin.lexicon import (
    DELETE,
    IMAGES,
    METRIC,
    NUMBER,
    ONLY,
    any_of,
)
from agenticvision.assistant.planning.builtin.operations import MAKE_COPIES
from agenticvision.assistant.planning.builtin.readers.registry import read_params
from agenticvision.assistant.planning.builtin.scopes import advice_on, as_images, scope_in
from agenticvision.assistant.planning.builtin.step_scopes import fitted, selection_for
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import NotUnderstoodError, Params, PlanStep, Scope
from agenticvision.assistant.selection.inventory import Inventory

# Parameters, by what they say about a request.
_DESCRIBE_A_GOAL = {"balance", "query", "leaks_only"}
_CONSTRAIN_A_GOAL = {"max_bytes", "count", "seed", "copies"}
_READ_FROM_ANY_TEXT = {"classes", "kinds", "text", "query", "balance"}
_NEVER_FROM_CONTEXT = {"operations", "classes", "mapping"}
_FIXED_BY_CONTEXT = {"source", "dest", "format", "count", "copies"}
_NO_CHOICE_OF_MEANS = {"unlabelled", "called", "having", "found"}
_LIKE_A_FILE = r"\b(?:like|similar to|resembling) (?:image )?([a-z]+[_-]?\d+)\b(?!\.\w)"


@dataclass(eq=False)
class Reading:
    """One thing that a request asks for.

    Attributes:
        intent: The step or goal.
        params: The values that the request gives it.
        where: The samples that it is to work on.
        is_fixed: Whether it names a value or a limit.
        is_open: Whether it asks for whatever else helps.
        is_bare: Whether it is a verb alone, whose object is that of the next clause.
        may_remove: Whether the means that the assistant chooses may remove labels.
        names_images: Whether its verb has the images as its object, as in "check the frames for …".
    """

    intent: str
    params: Params
    where: Scope | None
    is_fixed: bool
    is_open: bool = False
    is_bare: bool = False
    may_remove: bool = True
    names_images: bool = False

    @staticmethod
    def of(step: PlanStep) -> "Reading":
        """Returns the reading of a step that leaves nothing open."""
        is_overview = has_trait(step.action, Trait.TAKES_BOXES) and has_trait(
            step.action, Trait.ANSWERS
        )
        is_fixed = bool(step.params or step.where) or not is_overview
        return Reading(step.action, step.params, step.where, is_fixed)

    @property
    def is_goal(self) -> bool:
        """Whether it leaves the means to the assistant."""
        means = self.params.keys() - _DESCRIBE_A_GOAL - _CONSTRAIN_A_GOAL
        return has_trait(self.intent, Trait.OPEN_ENDED) and not means

    @property
    def finds_samples(self) -> bool:
        """Whether it picks samples, as a search does, and "find the hazy frames" too."""
        rates_some = has_trait(self.intent, Trait.RATES_DEGRADATIONS) and bool(self.params)
        return rates_some or has_trait(self.intent, Trait.FINDS_SAMPLES)

    @property
    def is_listing(self) -> bool:
        """Whether it only names samples, as "take the frames of cam01" does."""
        return has_trait(self.intent, Trait.COUNTS) and self.params.get("by") == "image"

    def take_values_from(self, clause: Clause, inventory: Inventory | None) -> bool:
        """Takes in a clause that only gives values, such as "use a confidence of 0.4".

        Returns:
            Whether it was such a clause.
        """
        words = Words(clause.command)
        new_params = self._new_params_in(words)
        if not new_params or words.has(f"{NUMBER}|{METRIC}"):
            return False
        words.take(rf"^\W*(?:only |just )?{any_of('setting')}")
        left = leftovers_in(words, self.intent, inventory)
        if left.unread or left.names:
            return False

        self.params |= new_params
        self.is_fixed = True
        return True

    def take_upper_limit_from(self, clause: Clause) -> bool:
        """Takes in "no more than 20 epochs", and returns whether it was such a clause."""
        words = Words(clause.command)
        if not words.take(r"\b(?:more than|over|above|below|under|less than|exceed\w*)\b"):
            return False
        new_params = self._new_params_in(words)
        if not new_params or words.has(NUMBER):
            return False

        self.params |= new_params
        self.is_fixed = True
        return True

    def absorb(self, later: "Reading", clause: Clause) -> bool:
        """Takes "dehaze and denoise" as one step, so that the restoration agent orders the two.

        Returns:
            Whether the later reading, of this clause, is now a part of this one.
        """
        if self.is_bare and clause.is_joined and later.where and _takes_samples(self.intent):
            self.where = self.where or as_images(later.where)

        is_same_intent = later.intent == self.intent
        if later.is_open and is_same_intent and not has_trait(self.intent, Trait.EXTENDS):
            if later.where not in (None, self.where):
                return False
            self.is_open = True
        elif not self._is_continued_by(later, clause):
            return False

        for name, value in later.params.items():
            if later.is_open and name in _DESCRIBE_A_GOAL and name in self.params:
                continue  # "You choose the sources" is nothing to search for.
            self.params[name] = _joined(self.params.get(name), value)
        self.is_fixed |= later.is_fixed
        self.is_bare &= later.is_bare
        return True

    def _new_params_in(self, words: Words) -> Params:
        return {
            name: value
            for name, value in read_params(self.intent, words).items()
            if name not in self.params and name not in _READ_FROM_ANY_TEXT
        }

    def _is_continued_by(self, later: "Reading", clause: Clause) -> bool:
        has_own_object = Words(clause.command).has(rf"{IMAGES}|\beverything\b")
        shares_samples = later.where is None and not (has_own_object or "mapping" in later.params)
        if later.is_open or not (later.where == self.where or shares_samples):
            return False
        if later.intent == self.intent:
            return has_trait(self.intent, Trait.ADDS_UP)

        # In "augment with mosaic and flip", the flip is one more way of making copies.
        step_for_copies = entry_of(later.intent).redirects.get(Cue.COPIES)
        is_way = not (has_own_object or Words(clause.command).has(r"\bthem\b"))
        return step_for_copies == self.intent and is_way


def reading_of(
    intent: str, clause: Clause, is_open: bool, surroundings: Surroundings, stands_in: bool = False
) -> Reading:
    """Reads a clause's values and scope.

    Args:
        intent: The step or goal that it asks for.
        clause: The clause.
        is_open: Whether it asks for whatever else helps.
        surroundings: What its words can refer to.
        stands_in: Whether it is worded like a count or a plain verb, whose grammar has refused it.

    Raises:
        UnfitError: If words are left that would change its meaning.
    """
    inventory = surroundings.inventory
    words = Words(clause.command)
    example = _example_in(words, intent, inventory)
    early = read_params(intent, words) if has_trait(intent, Trait.READS_VALUES_FIRST) else {}
    where = selection_for(intent, words, inventory)
    params = read_params(intent, words) | early | example

    step_for_copies = entry_of(intent).redirects.get(Cue.COPIES)
    if step_for_copies and _asks_for_copies(params, words):
        return reading_of(step_for_copies, clause, is_open, surroundings, stands_in)

    is_fixed = _is_fixed(params, where, words)
    if clause.context:
        stated = _params_with_context(intent, clause, inventory)
        is_fixed |= bool(stated.keys() & _FIXED_BY_CONTEXT)
        params = stated | params
    if not (is_open or clause.context or has_own_verb(clause.command, intent, bool(params))):
        raise NotUnderstoodError([clause.command.split()[0]], "I know of no step that does that.")

    is_part = names_samples(clause.command, inventory) and not is_open
    with_context = f"{clause.command}, {clause.context}"
    is_sure = Words(clause.command).has(entry_of(intent).on_video)
    if is_part and not is_sure and not is_borne_out(with_context, intent, params, inventory):
        raise NotUnderstoodError([clause.command], "What should I do with those samples?")

    is_exact = _must_be_exact(intent, clause, params, where) or (stands_in and is_part)
    if inventory and not has_trait(intent, Trait.ANSWERS):
        is_exact |= (stands_in and not is_open) or _removes_images(intent)
    left = leftovers_in(words, intent, inventory, is_exact)
    if left.unread:
        raise NotUnderstoodError(left.unread, advice_on(left.unread, inventory))
    if left.names and picks_samples(intent) and not is_open:
        where = Scope.both(where, Scope(called=left.names))

    if picks_samples(intent):
        where = surroundings.scope_for(clause.command, where, has_trait(intent, Trait.EXACT))
    if params.get("balance") and where and where.boxes:  # It finds the rare classes by itself.
        where = where.images if where.images.keys else None

    step = fitted(PlanStep(action=intent, params=params, where=where))
    is_bare = len(clause.command.split()) == 1
    command = Words(clause.command)
    may_remove = command.has(DELETE) or not command.has(any_of("renaming_only"))
    names_images = command.has(rf"(?:{IMAGES}|them|these) for\b")
    return Reading(
        intent, step.params, step.where, is_fixed, is_open, is_bare, may_remove, names_images
    )


def _example_in(words: Words, intent: str, inventory: Inventory | None) -> Params:
    """In "images like frame03", the file is what to look for, and not where to look."""
    match = re.search(_LIKE_A_FILE, words.text, re.I)
    if not (match and intent in actions() and has_parameter(PlanStep(action=intent), "like")):
        return {}
    scope = scope_in(Words(match[1]), inventory)
    if scope and not scope.names:
        return {}
    words.take(_LIKE_A_FILE)
    return {"like": match[1]}


def _takes_samples(intent: str) -> bool:
    return intent not in actions() or actions()[intent].subject == "samples"


def picks_samples(intent: str) -> bool:
    """Whether a request can say which samples the step or goal works on."""
    return _takes_samples(intent) and not has_trait(intent, Trait.READS_NAMES)


def _removes_images(intent: str) -> bool:
    return has_trait(intent, Trait.REMOVES) and not has_trait(intent, Trait.TAKES_BOXES)


def _must_be_exact(intent: str, clause: Clause, params: Params, where: Scope | None) -> bool:
    """Restoring, tidying and describing must not stand in for a removal or a count of a part."""
    if has_trait(intent, Trait.ANSWERS) and has_trait(intent, Trait.TAKES_BOXES):
        return where is not None
    is_removal = Words(clause.command).starts_with(rf"{DELETE}\b")
    return is_removal and not (params or entry_of(intent).needs[1:])


def _asks_for_copies(params: Params, words: Words) -> bool:
    operations = params.get("operations", ())
    names = {operation["name"] for operation in operations if isinstance(operation, dict)}
    return bool(names & MAKE_COPIES) or words.has(r"augment|\bcop(?:y|ies)\b|\bvariants?\b")


def _is_fixed(params: Params, where: Scope | None, words: Words) -> bool:
    if params == {"models": ["latest"]}:  # "Our model" is no choice of means.
        return False
    is_limited = bool(where and as_images(where).keys - _NO_CHOICE_OF_MEANS) or words.has(ONLY)
    return is_limited or bool(params.keys() - _DESCRIBE_A_GOAL)


def _params_with_context(intent: str, clause: Clause, inventory: Inventory | None) -> Params:
    words = Words(clause.text)
    selection_for(intent, words, inventory)
    params = read_params(intent, words)
    return {name: value for name, value in params.items() if name not in _NEVER_FROM_CONTEXT}


def _joined(earlier: object, later: object) -> object:
    """Lists and mappings add up. Any other value replaces the earlier one."""
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + [item for item in later if item not in earlier]
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | later
    return later
