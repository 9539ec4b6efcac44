"""What a request rules out: samples to spare, steps to leave out, and a size not to pass."""

import re
from dataclasses import dataclass, field, replace

from agenticvision.assistant import phrasebook
from agenticvision.assistant.actions import action_of, has_parameter
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.intents import best_guess
from agenticvision.assistant.planning.builtin.leftovers import leftovers_in
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    BARRING,
    EXCEPTING,
    RESTRAINT,
    any_of,
)
from agenticvision.assistant.planning.builtin.operations import Operation, operations_in
from agenticvision.assistant.planning.builtin.readers.quality import read_size_limit
from agenticvision.assistant.planning.builtin.reading import Reading
from agenticvision.assistant.planning.builtin.scopes import (
    is_selection,
    scope_in,
    selection_in,
    without_sources,
)
from agenticvision.assistant.planning.builtin.sparing import spare
from agenticvision.assistant.planning.builtin.verbs.regions import is_about_a_region
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import NotUnderstoodError, PlanStep, Scope, UnfitError
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.engine.reports import some_of
from agenticvision.storage.splits import HELD_OUT
from agenticvision.vision.kinds import KINDS, Kind

_SPARING = r"^(?:keep|retain|ignore|spare|exclude|omit|preserve|save)(?! only| just)\b"
_ANY_CHANGE = (
    r"^\W*(?:(?:touch|chang|modif|alter|edit|includ|us|mess|affect|bother|do)\w*(?: with)?\b|out\b)"
)
_AS_THEY_ARE = (
    r"\b(?:alone|untouched|unchanged|intact|be|out|in place|though|as (?:it is|they are|is)"
    r"|the same|(?:where|how) (?:it is|they are))\W*$"
)
_THE_REST = r"\b(?:the rest|everything else|anything else|(?:all )?(?:the )?others?(?: \w+)?)\b"


@dataclass
class _Spared:
    """Samples that the steps must leave alone.

    Attributes:
        after: The reading that the request names them after, which spares them whatever it does.
        steps: The only other steps that spare them, if the request names a deed.
    """

    scope: Scope
    after: Reading | None
    steps: set[str] | None


@dataclass
class Limits:
    """The limits of one request.

    Attributes:
        readings: The planner's list of what it has read so far.
        inventory: The dataset's names.
        barred_steps: The steps that no goal may bring in.
        spared_kinds: The degradations that are not to be treated.
        size_clause: The clause that limits the size of files.
        mentioned: The samples in "don't delete the test set", for a "just tag it" that follows.
        are_given: Whether the request has any limit.
    """

    readings: list[Reading]
    inventory: Inventory | None
    barred_steps: set[str] = field(default_factory=set)
    spared_kinds: list[Kind] = field(default_factory=list)
    size_clause: str = ""
    mentioned: Scope | None = None
    are_given: bool = False
    _spared: list[_Spared] = field(default_factory=list)
    _unread: list[str] = field(default_factory=list)
    _barred_operations: set[str] = field(default_factory=set)
    _may_remove: bool = True

    def limit_size(self, clause: Clause) -> None:
        """Takes in a clause such as "keep the files under 2 MB"."""
        self.are_given = True
        self.size_clause = clause.command

    def is_sparing(self, clause: Clause) -> bool:
        """Whether it is a clause such as "but keep the ones with boats"."""
        words = Words(clause.command)
        is_keeping = words.starts_with("keep|retain|save")
        if is_about_a_region(clause.command) or not words.take(_SPARING):
            return False
        last = self.readings[-1].intent if self.readings else ""
        is_exact = has_trait(last, Trait.TAKES_ALL) or has_trait(last, Trait.RENAMES)
        says_so = words.take(_AS_THEY_ARE)
        if is_keeping and not (says_so or is_exact or has_trait(last, Trait.REMOVES)):
            return False

        rest = re.sub(r"^\W+|¦", "", words.text).strip()
        is_all_else = Words(rest).is_only(rf"{_THE_REST}|(?:the|their) (?:images|frames|files)")
        return is_all_else or is_selection(rest, self.inventory)

    def restrain(self, clause: Clause) -> None:
        """Takes in a clause such as "don't touch the test set" or "don't delete anything"."""
        self.are_given = True
        words = Words(re.sub(rf"{RESTRAINT}|{_SPARING}", "", clause.command, flags=re.I))
        words.take(_AS_THEY_ARE)
        if words.take(_THE_REST):
            words.take_all(r"\b(?:touch|change|else)\b")
        deed = Words(words.text)
        self._may_remove &= not deed.has(BARRING["removing"])
        is_any_change = words.take(_ANY_CHANGE) or is_selection(words.text, self.inventory)

        steps = None if is_any_change else _steps_barred_by(deed) | self._steps_named_by(deed)
        scope = scope_in(words, self.inventory)
        if scope:
            self._spare(scope, steps)
        else:
            self._barred_operations |= _names_of(operations_in(Words(words.text)))
            kinds = words.kinds()
            self.spared_kinds += kinds
            barred_steps = _steps_barred_by(deed)
            self.barred_steps |= barred_steps if kinds or barred_steps else steps or set()

        words.take_all(
            any_of("verbs") + "|" + "|".join(rf"\w*(?:{each})\w*" for each in BARRING.values())
        )
        left = leftovers_in(words, "", self.inventory, is_exact=bool(scope))
        self._unread += left.unread + left.names

    def without_exception(self, clause: Clause) -> Clause:
        """Takes "except the haze" or "except the labels" off a clause, as a limit."""
        excepting = re.search(EXCEPTING, clause.command, re.I)
        excepted = Words(clause.command[excepting.end() :] if excepting else "")
        if not (excepting and (excepted.has(ANY_KIND) or _steps_barred_by(excepted))):
            return clause
        is_free_text = has_trait(best_guess(clause.text).intent, Trait.READS_FREE_TEXT)
        if is_free_text or selection_in(excepted.text, self.inventory).picks:
            return clause
        if not has_trait(best_guess(clause.command[: excepting.start()]).intent, Trait.OPEN_ENDED):
            return clause

        self.restrain(Clause(excepted.text))
        return replace(clause, command=clause.command[: excepting.start()])

    def apply(self, steps: list[PlanStep], reading: Reading) -> list[PlanStep]:
        """Returns the steps for a reading, within the limits.

        What was barred is left out of a goal. A step that was asked for by name stays.
        """
        limited = []
        for step in steps:
            step.where = reading.where and reading.where.model_copy(deep=True)
            if self.size_clause and has_parameter(step, "max_bytes"):
                step.params |= read_size_limit(Words(self.size_clause))
            if self.spared_kinds and has_trait(step.action, Trait.TREATS_DEGRADATIONS):
                kinds = step.params.get("kinds", KINDS)
                step.params["kinds"] = [kind for kind in kinds if kind not in self.spared_kinds]
            if not (self._may_remove and reading.may_remove):
                step.params.pop("remove_non_classes", None)
            for spared in self._spared:
                step = spare(step, spared.scope) if _must_spare(step, reading, spared) else step
            limited.append(step)

        # "Any datasets of ships? Don't download" leaves the step that only looks.
        has_finder = len(limited) > 1 and has_trait(reading.intent, Trait.QUERIES_OUTSIDE)
        barred_steps = self.barred_steps - (set() if has_finder else {reading.intent})
        return [step for step in limited if step.action not in barred_steps]

    def require_met(self, steps: list[PlanStep]) -> None:
        """Raises `NotUnderstoodError` for a limit that was not understood, or that no step has."""
        if self._unread:
            raise NotUnderstoodError(self._unread)
        if self.size_clause and not any(has_parameter(step, "max_bytes") for step in steps):
            raise NotUnderstoodError([self.size_clause], "Only restoring can limit a file's size.")
        for step in steps:
            self._require_operations_allowed(step)

    def _require_operations_allowed(self, step: PlanStep) -> None:
        """A step that chooses its own operations cannot be told to leave one out."""
        if not (self._barred_operations and has_parameter(step, "operations")):
            return
        operations = _names_of(step.params.get("operations", []))
        if not operations or operations & self._barred_operations:
            barred = some_of(sorted(self._barred_operations))
            raise UnfitError(
                f"Which operations should I use, if not {barred}? "
                "Name them, as in “augment with rotation and colour jitter”."
            )

    def _spare(self, scope: Scope, steps: set[str] | None) -> None:
        last = self.readings[-1] if self.readings else None
        if steps is not None:
            self.mentioned = scope
        is_about_last = last and (steps is None or last.intent in steps or last.is_goal)
        self._spared.append(_Spared(scope, last if is_about_last else None, steps))

    def _steps_named_by(self, deed: Words) -> set[str]:
        verb = (deed.text.split() or [""])[0].lower()
        named = {name for name in phrasebook.entries() if name == verb}
        if deed.starts_with(rf"\W*{any_of('renaming')}"):
            named |= {name for name in phrasebook.entries() if has_trait(name, Trait.RENAMES)}
        command = without_sources(deed.text, self.inventory)
        return named | ({best_guess(command).intent} if command.strip() else set())


def _names_of(operations: list[Operation | str]) -> set[str]:
    return {each.split("(")[0] if isinstance(each, str) else each["name"] for each in operations}


def _steps_barred_by(words: Words) -> set[str]:
    ruled_out = {name for name, pattern in BARRING.items() if words.has(pattern)}
    entries = phrasebook.entries()
    return {name for name, entry in entries.items() if ruled_out.intersection(entry.barred_by)}


def _must_spare(step: PlanStep, reading: Reading, spared: _Spared) -> bool:
    is_held_out = spared.scope.keys == {"splits"} and set(spared.scope.splits) <= set(HELD_OUT)
    if is_held_out and has_trait(step.action, Trait.SPARES_HELD_OUT):
        return False
    if spared.steps is not None:
        return step.action in spared.steps or (spared.after is reading and not reading.is_goal)

    action = action_of(step)
    is_writing = action.effects.edits_dataset or has_trait(step.action, Trait.MAKES_DATASET)
    is_named = spared.after in (None, reading)
    return (is_writing or is_named) and action.subject == "samples"
