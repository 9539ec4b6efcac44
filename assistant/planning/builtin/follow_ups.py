"""Plans a request that only changes the last plan, such as "now only the night ones"."""

from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import IMAGES, any_of
from agenticvision.assistant.planning.builtin.questions import is_question
from agenticvision.assistant.planning.builtin.scopes import is_selection
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import NotUnderstoodError, Plan, Situation, UnfitError

_FOLLOW_UP = (
    r"(?:(?:do )?(?:the same|it|that|again) )*"
    r"(?:only|just|for|on|with|at|same|(?:what|how) about)\b"
)
_OWN_SUBJECT = rf"(?!the |only |just )(?:\w+ )?{IMAGES}(?<!ones)"


def is_follow_up(clause: Clause, situation: Situation) -> bool:
    words = Words(clause.text)
    if not situation.last_steps or clause.topic:
        return False
    if is_question(clause.command):
        return words.starts_with("(?:what|how) about")
    # "Any images without cars?" stands by itself, unlike "and in cam02?".
    is_whole_question = clause.is_asked and words.starts_with(_OWN_SUBJECT)
    if is_whole_question or words.starts_with(r"any(?:thing)?\b"):
        return False
    is_command = words.starts_with(rf"(?:only|just) {any_of('verbs', 'light_verbs')} ")
    is_change = words.starts_with(_FOLLOW_UP) and not is_command
    return is_change or is_selection(clause.text, situation.inventory)


def plan_follow_up(request: str, situation: Situation) -> Plan:
    """Plans a request such as "now only the night ones": the last plan again, changed."""
    steps = []
    doubt: UnfitError = NotUnderstoodError([request])
    for step in situation.last_steps:
        try:
            steps.append(amend(step, request, situation.inventory) or step)
        except NotUnderstoodError as error:  # The change may be for another of the steps.
            steps.append(step)
            doubt = error
    if steps == situation.last_steps:
        raise doubt
    return Plan(mode="specified", steps=[step.model_copy(deep=True) for step in steps])
