"""Recognises a request for a saved workflow, or for a tool of an MCP server."""

import re
from typing import Any

from agenticvision.assistant.planning.builtin.lexicon import NEGATION, NUMBER, PATH, QUOTED
from agenticvision.assistant.planning.builtin.phrases import scope_in
from agenticvision.assistant.planning.builtin.values import Words, as_number
from agenticvision.assistant.planning.sentences import likeness
from agenticvision.assistant.plans import McpTool, Plan, PlanStep, Situation

_FITS = 0.45
_RUN = r"(?:(?:re-?)?run|start|do|apply|use|execute|launch|kick off)"


def named_in(request: str, situation: Situation) -> PlanStep | None:
    """For one clause. A workflow that is only spoken of, or ruled out, is not run."""

    def says(name: str) -> str:
        return r"\b" + r"[\s_-]".join(map(re.escape, re.split(r"[\s_-]", name))) + r"\b"

    if re.match(NEGATION, request, re.I):
        return None
    for name in sorted(situation.workflows, key=len, reverse=True):
        named = rf"(?:the |my |our )?(?:saved )?(?:workflow (?:called |named )?)?\W?{says(name)}\W?"
        words = Words(request)
        is_all = re.fullmatch(rf"\W*(?:please )?{_RUN} {named}\W*", request, re.I)
        if is_all or (words.has("workflow") and words.take(rf"^\W*(?:{_RUN} )?{named}")):
            where = None if is_all else scope_in(words)
            return PlanStep(action="run_workflow", params={"workflow": name}, where=where)
    for tool in situation.tools:
        is_marked = "_" in tool.name or re.search(rf"\btool\b|{says(tool.server)}", request, re.I)
        if is_marked and (words := Words(request)).take(says(tool.name)):
            return _calling(tool, words)
    return None


def described_by(request: str, situation: Situation) -> Plan | None:
    """For a request that no step of our own fits."""
    if not situation.tools or re.match(NEGATION, request, re.I):
        return None
    scores = likeness(
        request, [f"{t.name.replace('_', ' ')}: {t.description}" for t in situation.tools]
    )
    if scores.max() <= _FITS:
        return None
    step = _calling(situation.tools[scores.argmax()], Words(request))
    return Plan(mode="specified", steps=[step])


def _calling(tool: McpTool, words: Words) -> PlanStep:
    """Takes name=value first. What is required beyond that is filled in order, by its type."""
    properties: dict[str, Any] = tool.input_schema.get("properties", {})
    texts = {
        name: words.first(rf"\b{re.escape(name)} ?[=:] ?(?:{QUOTED}|([^\s,]+))")
        for name in properties
    }
    arguments: dict[str, Any] = {}
    for name, schema in properties.items():
        is_number = schema.get("type") in ("integer", "number")
        unnamed = (
            (NUMBER,)
            if is_number
            else (QUOTED, PATH, r"\b(?:for|in|at|of|about) (?:the )?([^,?¦]*\w)\W*$")
        )
        text = texts[name] or (
            words.first(*unnamed) if name in tool.input_schema.get("required", ()) else None
        )
        if text is not None and schema.get("type") == "boolean":
            arguments[name] = text.lower() in ("true", "yes")
        elif text is not None:
            arguments[name] = as_number(text) if is_number and re.fullmatch(NUMBER, text) else text
    params = {"server": tool.server, "tool": tool.name, "arguments": arguments}
    return PlanStep(action="call_tool", params=params)
