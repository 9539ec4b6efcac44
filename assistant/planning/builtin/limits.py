"""What a request rules out: images to spare, steps to leave out, and a size not to pass."""

import re
from dataclasses import dataclass, field

from agenticvision.assistant import phrasebook
from agenticvision.assistant.actions import action_of, has_parameter
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.intents import best_guess
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    BARRING,
    EXCEPTING,
    NUMBER,
    RESTRAINT,
)
from agenticvision.assistant.planning.builtin.readers import read_size_limit
from agenticvision.assistant.planning.builtin.reading import Reading
from agenticvision.assistant.planning.builtin.scopes import scope_in
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import PlanStep, Scope, UnfitError
from agenticvision.storage.splits import HELD_OUT
from agenticvision.vision.kinds import KINDS, Kind


@dataclass
class Limits:
    """The limits of one request.

    Attributes:
        readings: The planner's list of what it has read so far.
        unclear: The planner's list of what it has not understood.
        barred_steps: The steps that no goal may bring in.
        spared_kinds: The degradations that are not to be treated.
        untouched: The samples that no step may change.
        size_clause: The clause that limits the size of files.
        are_given: Whether the request has any limit.
    """

    readings: list[Reading]
    unclear: list[str]
    barred_steps: set[str] = field(default_factory=set)
    spared_kinds: list[Kind] = field(default_factory=list)
    untouched: list[Scope] = field(default_factory=list)
    size_clause: str = ""
    are_given: bool = False

    def limit_size(self, clause: Clause) -> None:
        """Takes in a clause such as "keep the files under 2 MB"."""
        self.are_given = True
        self.size_clause = clause.command

    def restrain(self, clause: Clause) -> None:
        """Takes in a clause such as "don't touch the test set" or "don't delete anything"."""
        self.are_given = True
        words = Words(re.sub(RESTRAINT, "", clause.command, flags=re.I))
        if scope := scope_in(words):
            self.untouched += scope.parts()
            if self.readings:
                self.readings[-1].left_out += scope.parts()
            return

        kinds = words.kinds()
        self.spared_kinds += kinds
        if words.has(NUMBER):
            self.unclear.append(clause.command)

        barred_steps = _steps_barred_by(words)
        if not (kinds or barred_steps) and words.text.strip():
            barred_steps = {best_guess(words.text).intent}
        self.barred_steps |= barred_steps

    def split_exception(self, clause: Clause) -> tuple[Clause, list[Scope]]:
        """Returns "resize all except the test set to 64x64" without its exception, and that too."""
        excepting = re.search(EXCEPTING, clause.command, re.I)
        if not excepting or Words(clause.command).starts_with(RESTRAINT):
            return clause, []
        if has_trait(best_guess(clause.text).intent, Trait.READS_FREE_TEXT):
            return clause, []

        before = clause.command[: excepting.start()]
        excepted = Words(clause.command[excepting.end() :])
        if scope := scope_in(excepted):
            self.are_given = True
            after = excepted.text.rpartition(GAP)[2].strip()
            return Clause(before + after, clause.context), scope.parts()

        if excepted.has(ANY_KIND) or _steps_barred_by(excepted):
            self.restrain(Clause(excepted.text))
            return Clause(before, clause.context), []
        raise UnfitError(
            f"I cannot leave out “{excepted.text.strip()}”; "
            "give me a view of the images to work on."
        )

    def apply(self, steps: list[PlanStep], reading: Reading) -> list[PlanStep]:
        """Returns the steps for a reading, within the limits.

        What was barred is left out of a goal. A step that was asked for by name stays.
        """
        for step in steps:
            step.where = self._scope_for(step, reading)
            if self.size_clause and has_parameter(step, "max_bytes"):
                step.params |= read_size_limit(Words(self.size_clause))
            if self.spared_kinds and has_trait(step.action, Trait.TREATS_DEGRADATIONS):
                kinds = step.params.get("kinds", KINDS)
                step.params["kinds"] = [kind for kind in kinds if kind not in self.spared_kinds]

        barred_steps = self.barred_steps - {reading.intent}
        return [step for step in steps if step.action not in barred_steps]

    def _scope_for(self, step: PlanStep, reading: Reading) -> Scope | None:
        candidates = reading.left_out + (self.untouched if _changes_samples(step) else [])

        left_out: list[Scope] = []
        for scope in candidates:
            if scope not in left_out and not _spares_by_itself(step, scope):
                left_out.append(scope)
        return Scope.both(reading.where, Scope(but_not=left_out)) if left_out else reading.where


def _steps_barred_by(words: Words) -> set[str]:
    ruled_out = {name for name, pattern in BARRING.items() if words.has(pattern)}
    entries = phrasebook.entries()
    return {name for name, entry in entries.items() if ruled_out.intersection(entry.barred_by)}


def _changes_samples(step: PlanStep) -> bool:
    action = action_of(step)
    is_writing = action.effects.edits_dataset or has_trait(step.action, Trait.MAKES_DATASET)
    return is_writing and action.subject == "samples"


def _spares_by_itself(step: PlanStep, scope: Scope) -> bool:
    is_held_out = bool(scope.tags) and set(scope.tags) <= set(HELD_OUT)
    return is_held_out and has_trait(step.action, Trait.SPARES_HELD_OUT)
