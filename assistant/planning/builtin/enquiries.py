"""Reads questions about what was done and what to do: "why did you …", "should I …"."""

import re
from collections.abc import Callable

from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin.lexicon import VERSION
from agenticvision.assistant.planning.builtin.scopes import as_images, scope_in
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.vocabulary import as_command
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import NotUnderstoodError, PlanStep

_SHOULD_WE = (
    r"(?:(?:do you think|would you say|i wonder (?:if|whether)) )?"
    r"(?:(?:should|shall|must|ought) (?:i|we)(?: to)?|(?:i|we) should(?=.*\?)"
    r"|do (?:i|we) (?:need|have) to"
    r"|(?:is it|would it be) (?:a good idea|worth(?: it)?|wise|safe|ok(?:ay)?|better|bad|fine)"
    r"(?: to| if (?:i|we))?"
    r"|(?:would|do) you (?:recommend|suggest|advise)|would it (?:help|hurt) to"
    r"|does it make sense to"
    r"|what (?:would|will) happen if (?:i|we|you)|what happens if (?:i|we|you)|what if (?:i|we)"
    r"|do you think (?:i|we) should|(?:can|could) (?:i|we) safely|can i(?! get| have| see)"
    r"|how (?:do|can|would) (?:i|we))"
)
_WHAT_NEXT = (
    r"what (?:(?:should|shall|do|can) (?:i|we) do|to do|do you (?:suggest|recommend)"
    r"|(?:is|'s) next)(?: next| now| first)?|what(?:'s)? (?:next|now)"
)
_WHY = r"why (?:did|have|was|were|is|are|has)(?:n't)?(?: you| we)?"
_WHAT_CHANGED = (
    r"what(?:'s| has| have)?(?: just)? (?:changed|happened|been changed)"
    r"|what (?:did|have) (?:you|that|it|we|i)(?: just)? (?:changed?|do|done)"
    r"|(?:did|has) anything changed?|(?:show|list)(?: me)? (?:the |your )?(?:last |recent )?changes"
)
_SINCE = r"(?: (?:since|in|with|by))?(?: the)?(?: (?P<since>today|yesterday|\d{4}-\d\d-\d\d))?"
_JUST_NOW = r"(?: (?:just now|last (?:step|time|run)|that|so far|recently|in the data ?set))?"

StepFor = Callable[[str], PlanStep | None]
"""Returns the step that a command would be planned as, if it can tell."""


def enquiry_in(command: str, surroundings: Surroundings, step_for: StepFor) -> PlanStep | None:
    """Returns the step that only reads, for a question of one of these kinds."""
    text = command.strip(" ?.!")
    if match := re.fullmatch(rf"(?:{_WHAT_CHANGED}){_SINCE}{_JUST_NOW}", text, re.I):
        since = {"since": match["since"].lower()} if match["since"] else {}
        return PlanStep(action="what_changed", params=since)
    if re.match(_WHAT_CHANGED, text, re.I) and not Words(text).has(
        rf"{VERSION}|version|snapshot|commit|\d"
    ):
        raise NotUnderstoodError([text], "I can say what changed in the last step, or since a day.")
    if re.fullmatch(_WHAT_NEXT, text, re.I):
        return PlanStep(action="advise")

    if match := re.fullmatch(rf"{_SHOULD_WE} (?P<deed>.+?)(?: or not| first| now)?", text, re.I):
        step = step_for(as_command(match["deed"]))
        if step and has_trait(step.action, Trait.ANSWERS):
            return None
        where = step.where if step else None
        params = {"action": step.action} if step else {}
        return PlanStep(action="advise", params=params, where=where)

    if match := re.fullmatch(rf"{_WHY}(?: (?P<deed>.+))?", text, re.I):
        deed = Words(match["deed"] or "")
        step = step_for(as_command(deed.text))
        where = scope_in(deed, surroundings.inventory)
        where = where if where and where.names else None  # The others may be gone by now.
        params = {"action": step.action} if step else {}
        return PlanStep(action="explain", params=params, where=where and as_images(where))
    return None
