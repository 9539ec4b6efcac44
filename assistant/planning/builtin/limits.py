"""What a request rules out: images to spare, steps to leave out, a size not to pass."""

import re

from agenticvision.assistant.actions import actions
from agenticvision.assistant.planning.builtin import readers
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.intents import best_intent
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    IMAGES,
    NEGATION,
    NUMBER,
    any_of,
)
from agenticvision.assistant.planning.builtin.phrases import scope_in
from agenticvision.assistant.planning.builtin.reading import Reading
from agenticvision.assistant.planning.builtin.values import Words
from agenticvision.assistant.plans import PlanStep, Scope, UnfitError
from agenticvision.storage.schema import HELD_OUT
from agenticvision.vision.kinds import KINDS

RESTRAINT = rf"^(?:{NEGATION}|{any_of('restraints')})"
_CHANGING_PIXELS = rf"pixel|(?:touch|chang|modif|alter|edit)\w* (?:\w+ )?{IMAGES}"
_BARRED_BY = {
    _CHANGING_PIXELS: {"restore", "transform", "augment"},
    r"label|annotat|box|class": {"auto_label", "standardize_labels", "accept_labels"},
    r"delet|remov|drop|throw": {"remove_duplicates", "remove_broken"},
    r"dup(?:e|lic)|copies": {"remove_duplicates"},
    r"restor(?!ed)|enhanc(?!ed)": {"restore"},
}  # fmt: skip
_KEEP_TO_SPLITS = ("augment", "train", "evaluate")  # They spare the held-out splits by themselves.


class Limits:
    """Shares the planner's lists of what was read so far, and of what was not understood."""

    def __init__(self, readings: list[Reading], unclear: list[str]) -> None:
        self.readings, self.unclear = readings, unclear
        self.barred: set[str] = set()
        self.spared: list[str] = []
        self.untouched: list[Scope] = []
        self.size = ""
        self.are_given = False

    def applied_to(self, steps: list[PlanStep], reading: Reading) -> list[PlanStep]:
        """What was barred is left out of a goal. A step that was asked for by name stays."""
        for step in steps:
            step.where, action = reading.where, actions()[step.action]
            is_writing = action.effects.edits_dataset and action.subject == "samples"
            left_out = [
                each
                for each in (*reading.left_out, *self.untouched * is_writing)
                if not (
                    step.action in _KEEP_TO_SPLITS and each.tags and {*each.tags} <= {*HELD_OUT}
                )
            ]
            if left_out := [each for n, each in enumerate(left_out) if each not in left_out[:n]]:
                step.where = Scope.both(step.where, Scope(but_not=left_out))
            if step.action == "restore" and self.size:
                step.params |= readers.limit_in(Words(self.size))
            if step.action == "restore" and self.spared:
                step.params["kinds"] = [
                    k for k in step.params.get("kinds", KINDS) if k not in self.spared
                ]
        return [s for s in steps if s.action == reading.intent or s.action not in self.barred]

    def without_exception(self, clause: Clause) -> tuple[Clause, list[Scope]]:
        """In "resize all except the test set to 64x64", what is excepted is not what is meant."""
        found = re.search(any_of("excepting"), clause.command, re.I)
        if not found or re.match(RESTRAINT, clause.command, re.I):
            return clause, []
        if best_intent(clause.text)[0] in ("search", "collect", "commit"):  # It is their text.
            return clause, []
        head, rest = clause.command[: found.start()], Words(clause.command[found.end() :])
        if scope := scope_in(rest):
            self.are_given, tail = True, rest.text.rpartition("¦")[2].strip()
            return Clause(head + tail, clause.context), each_part_of(scope)
        if rest.has("|".join([ANY_KIND, *_BARRED_BY])):
            self.restrain(Clause(rest.text))
            return Clause(head, clause.context), []
        raise UnfitError(
            f"I cannot leave out “{rest.text.strip()}”; give me a view of the images to work on."
        )

    def restrain(self, clause: Clause) -> None:
        self.are_given = True
        words = Words(re.sub(RESTRAINT, "", clause.command, flags=re.I))
        if scope := scope_in(words):
            self.untouched += each_part_of(scope)
            for reading in self.readings[-1:]:
                reading.left_out += each_part_of(scope)
            return
        self.spared += (kinds := words.kinds())
        self.unclear += [clause.command] * words.has(NUMBER)
        barred = [steps for pattern, steps in _BARRED_BY.items() if words.has(pattern)]
        if not (kinds or barred) and words.text.strip():
            barred = [{best_intent(words.text)[0]}]
        self.barred = self.barred.union(*barred)


def each_part_of(scope: Scope) -> list[Scope]:
    """Whoever spares "the test set and the dark ones" means either, and not both at once."""
    return [Scope(**{name: value}) for name, value in scope if value]
