"""Reads requests to save a plan as a workflow, or to back the project up."""

import re

from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import PATH, QUOTED, any_of
from agenticvision.assistant.plans import PlanStep

_THAT = r"(?:that|this|it|(?:all )?(?:the|those|these|that|this)(?: last)? (?:steps|plan|request))"
_NAME = (
    rf"(?P<name>{QUOTED}|(?!{any_of('articles', 'prepositions', 'padding')})[\w-]+(?: [\w-]+)??)"
)
_CALLED = r"(?:,? (?:called|named|as|name it|call it))?:?"
_SAVING = rf"(?:save|store|keep|make|turn|create|remember)(?: {_THAT})?(?: as| into)?(?: an?| the)?"
_WORKFLOWS = (
    rf"{_SAVING}(?: new)? workflow(?: (?:of|from|out of) {_THAT})?(?:{_CALLED} {_NAME})?",
    rf"{_SAVING} {_NAME} workflow",
)
_PROJECT = r"(?:(?:the|my|our|this|whole|entire) )*(?:project|everything)"
_BACKUP = (
    rf"(?:back ?up {_PROJECT}|back {_PROJECT} up"
    rf"|(?:(?:make|create|take|do|run) )?(?:an? )?(?:full |project )?backup(?: of {_PROJECT})?)"
    rf"(?: (?:to|into|in|as|at) (?P<dest>{QUOTED}|{PATH}))?"
)
_POLITELY = rf"(?:,? {any_of('padding')})*\W*"


def keeping_in(clause: Clause) -> PlanStep | None:
    """Returns the step, if the whole clause asks for one of the two."""
    wordings = [(pattern, "save_as_workflow") for pattern in _WORKFLOWS]
    for pattern, action in [*wordings, (_BACKUP, "back_up_project")]:
        if match := re.fullmatch(pattern + _POLITELY, clause.command, re.I):
            values = {name: text.strip("\"'`") for name, text in match.groupdict().items() if text}
            return PlanStep(action=action, params=values)
    return None
