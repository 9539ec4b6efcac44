"""Requests that no step carries out, and for which the nearest step would do something else."""

import re

from agenticvision.assistant.planning import goals
from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    IMAGES,
)
from agenticvision.assistant.planning.builtin.reading import Reading
from agenticvision.assistant.plans import Situation
from agenticvision.engine.reports import some_of

DELETE = r"(?:delete|drop|discard|erase|wipe|ditch|remove|throw (?:out|away)|get rid of)"
_DELETING = (
    rf"{DELETE} (?:(?:all|of|the|this|these|those|any|my|our|whole|unlabell?ed) )*"
    rf"(?:{ANY_KIND}(?:,| or| and)? )*(?:{IMAGES}(?<=s)|data ?set|everything|them)"
)


def refusal_of(
    clause: Clause, intent: str, readings: list[Reading], situation: Situation
) -> str | None:
    if re.search(r"\bworkflow\b", clause.command, re.I) and intent not in goals.GOALS:
        return f"The workflows that I can run: {some_of(situation.workflows) or 'none'}."
    is_bare = re.fullmatch(rf"{_DELETING}(?: with(?:out| no) \w+)?\W*", clause.command, re.I)
    if intent in ("remove_broken", "remove_duplicates", "standardize_labels"):
        earlier = [step.action for step in situation.last_steps]
        earlier += [each.intent for each in readings]
        is_meant = clause.context or {*earlier[-1:]} & {"find_duplicates", intent}
        is_other = bool(is_bare and not is_meant)
    else:
        is_described = re.match(rf"{_DELETING} (?:that|which|with) ", clause.command, re.I)
        is_other = bool(is_bare or is_described)
    return "I can remove only duplicates, broken files and classes." if is_other else None
