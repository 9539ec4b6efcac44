"""Reads a request clause by clause, and plans nothing unless it has a use for every word.

The plain verbs, renamings and questions have a grammar each. For any other clause a classifier says
which step is meant, and readers find its selection and its values.
"""

from agenticvision.assistant.actions import action_of
from agenticvision.assistant.mcp.client import call_tool
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin.clauses import Clause, clauses_of
from agenticvision.assistant.planning.builtin.follow_ups import is_follow_up, plan_follow_up
from agenticvision.assistant.planning.builtin.guessing import only_answers, split_shared_verb
from agenticvision.assistant.planning.builtin.lexicon import EVERY_DATASET, EXCEPTING
from agenticvision.assistant.planning.builtin.named_calls import call_described_by, call_named_in
from agenticvision.assistant.planning.builtin.refusals import refuse_the_misleading
from agenticvision.assistant.planning.builtin.request_reader import RequestReader
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import NotUnderstoodError, Plan, PlanStep, Situation, UnfitError

_DONT = r"(?:don't|do not|never)\b"
_NOTHING_TO_DO = "As you say, I will do nothing. What would you like done instead?"
_QUESTION_OR_COMMAND = (
    "I change nothing for a question. If you want it done, say it without the question mark."
)
_ONLY_THE_VIEW = (
    "I have been given a view, and not the whole dataset. Clear its filters and its selection, "
    "and ask again; or leave out “the whole dataset”, if you mean the view."
)


def draft(request: str, situation: Situation) -> Plan:
    """Returns the plan for a request. It is not yet completed or checked.

    Raises:
        UnfitError: If a word of it is not understood, or it asks for what cannot be done.
    """
    clauses = clauses_of(request, situation.inventory)
    if not clauses:
        return Plan()

    wanted = [clause.command for clause in clauses if not Words(clause.command).starts_with(_DONT)]
    for command in (*wanted, ", ".join(wanted)):
        refuse_the_misleading(command)

    is_of_a_view = situation.inventory and not situation.inventory.is_whole
    if is_of_a_view and Words(request).has(r"\b(?:whole|entire|full|complete) data ?set\b"):
        raise UnfitError(_ONLY_THE_VIEW)

    plan = _draft_of(request, clauses, situation)
    plan.request = request
    # A tool may well answer a question, and what it does is not known here.
    changing = [step for step in plan.steps if not only_answers(step.action)]
    if all(clause.is_asked for clause in clauses) and any(
        step.action != call_tool.name for step in changing
    ):
        raise UnfitError(_QUESTION_OR_COMMAND)

    # "Can we drop the vans?" asks whether they can be spared as often as it asks for that.
    is_wondering = Words(request).is_only(r"(?:can|could) we (?!please).*\?\s*")
    if is_wondering and any(has_trait(step.action, Trait.EMPTIES) for step in plan.steps):
        raise UnfitError(_QUESTION_OR_COMMAND)
    if Words(request).has(EVERY_DATASET) and any(map(_works_on_one_dataset, plan.steps)):
        raise UnfitError("Should I do that for this dataset alone? Only a search spans several.")
    return plan


def _works_on_one_dataset(step: PlanStep) -> bool:
    return action_of(step).subject is not None and not has_trait(step.action, Trait.READS_NAMES)


def _draft_of(request: str, clauses: list[Clause], situation: Situation) -> Plan:
    if len(clauses) == 1 and not Words(request).has(EXCEPTING):
        call = call_named_in(request, situation)  # As typed, so that no argument is respelt.
        if call:
            return Plan(mode="specified", steps=[call])
    if len(clauses) == 1 and is_follow_up(clauses[0], situation):
        return plan_follow_up(clauses[0].text, situation)

    reader = RequestReader(situation)
    try:
        for clause in clauses:
            for part in split_shared_verb(clause):
                reader.read(part)
    except NotUnderstoodError:
        call = None if reader.readings else call_described_by(request, situation.tools)
        if call:
            return Plan(mode="specified", steps=[call])
        if len(clauses) > 1 and is_follow_up(clauses[0], situation):
            return plan_follow_up(request, situation)
        raise
    return reader.plan() if reader.readings else Plan(question=_NOTHING_TO_DO)
