"""Tries the grammars on a clause: those of the questions, the plain verbs and the renamings."""

import re

from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.enquiries import StepFor, enquiry_in
from agenticvision.assistant.planning.builtin.guessing import only_answers
from agenticvision.assistant.planning.builtin.lexicon import any_of
from agenticvision.assistant.planning.builtin.plain_verbs import plain_verb_in
from agenticvision.assistant.planning.builtin.questions import counts_for, is_question
from agenticvision.assistant.planning.builtin.renamings import renaming_in
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import PlanStep


def steps_by_grammar(
    clause: Clause, surroundings: Surroundings, step_for: StepFor
) -> list[PlanStep] | None:
    """Returns the steps, or None if no grammar fits and the classifier is to be asked."""
    command = re.sub(r"^(?:just|only|simply) (?!keep)", "", clause.command, flags=re.I)
    if enquiry := enquiry_in(command, surroundings, step_for):
        return [enquiry]
    if clause.is_asked and not is_question(command):
        return _steps_for_bare_question(command, surroundings, step_for)
    if not is_question(command):
        if steps := plain_verb_in(command, surroundings):
            return steps
        if renaming := renaming_in(command, surroundings):
            return [renaming]
    return counts_for(command, surroundings)


def _steps_for_bare_question(
    command: str, surroundings: Surroundings, step_for: StepFor
) -> list[PlanStep] | None:
    """Takes "delete cam01?" for "should I …", and "any trucks?" for "are there …"."""
    if not Words(command).starts_with(any_of("verbs", "light_verbs", "asking")):
        is_worded = Words(command).has(r"\b(?:count|number|average|mean|most|distribution)\b")
        return counts_for(command if is_worded else f"are there {command}", surroundings)

    step = step_for(command)
    if step and not only_answers(step.action):
        return [PlanStep(action="advise", params={"action": step.action}, where=step.where)]
    return counts_for(command, surroundings)
