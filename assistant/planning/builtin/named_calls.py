"""Recognises a request for a saved workflow, or for a tool of an MCP server."""

import re
from typing import Any

from agenticvision.assistant.mcp.client import call_tool
from agenticvision.assistant.planning.builtin.lexicon import NEGATION, NUMBER, PATH, QUOTED
from agenticvision.assistant.planning.builtin.readers.registry import assigned_to
from agenticvision.assistant.planning.builtin.scopes import as_images, selection_in
from agenticvision.assistant.planning.builtin.words import GAP, Words, as_number
from agenticvision.assistant.planning.sentences import similarities
from agenticvision.assistant.plans import McpTool, Params, PlanStep, Situation
from agenticvision.assistant.workflows.run import run_workflow

_LEAST_SIMILARITY = 0.45
_RUN = r"(?:(?:re-?)?run|start|do|apply|use|execute|launch|kick off)"
_NUMBER_TYPES = ("integer", "number")
_UNNAMED_TEXT = (QUOTED, PATH, rf"\b(?:for|in|at|of|about) (?:the )?([^,?{GAP}]*\w)\W*$")


def call_named_in(clause: str, situation: Situation) -> PlanStep | None:
    """Returns the step for a workflow or tool that the clause names.

    A workflow that is only spoken of, or is ruled out, is not run.
    """
    if Words(clause).starts_with(NEGATION):
        return None

    for name in sorted(situation.workflows, key=len, reverse=True):
        if step := _workflow_step(name, clause, situation):
            return step
    for tool in situation.tools:
        words = Words(clause)
        # A tool's name may be an everyday word, so something else must show that it is meant.
        is_marked = "_" in tool.name or words.has(rf"\btool\b|{_as_spoken(tool.server)}")
        if is_marked and words.take(_as_spoken(tool.name)):
            return _tool_step(tool, words)
    return None


def call_described_by(request: str, tools: list[McpTool]) -> PlanStep | None:
    """Returns the step for the tool whose description fits the request best, if any fits."""
    if not tools or Words(request).starts_with(NEGATION):
        return None

    descriptions = [f"{tool.name.replace('_', ' ')}: {tool.description}" for tool in tools]
    scores = similarities(request, descriptions)
    if scores.max() <= _LEAST_SIMILARITY:
        return None
    return _tool_step(tools[scores.argmax()], Words(request))


def _as_spoken(name: str) -> str:
    """Returns a pattern for a name, in which spaces, dashes and underscores are the same."""
    parts = [re.escape(part) for part in re.split(r"[\s_-]", name)]
    return r"\b" + r"[\s_-]".join(parts) + r"\b"


def _workflow_step(name: str, clause: str, situation: Situation) -> PlanStep | None:
    lead = r"(?:the |my |our )?(?:saved )?(?:workflow (?:called |named )?)?"
    workflow = rf"{lead}\W?{_as_spoken(name)}\W?"
    params = {"workflow": name}

    words = Words(clause)
    if words.is_only(rf"\W*(?:please )?{_RUN} {workflow}(?: again| once more| now| please)*\W*"):
        return PlanStep(action=run_workflow.name, params=params)
    if words.has("workflow") and words.take(rf"^\W*(?:{_RUN} )?{workflow}"):
        words.take(r"\bworkflow\b")
        selection = selection_in(words.text, situation.inventory).require_whole(situation.inventory)
        where = as_images(selection.scope) if selection.picks else None
        return PlanStep(action=run_workflow.name, params=params, where=where)
    return None


def _tool_step(tool: McpTool, words: Words) -> PlanStep:
    """Takes `name=value` first. What is required beyond that is filled in order, by its type."""
    properties: dict[str, Any] = tool.input_schema.get("properties", {})
    required = tool.input_schema.get("required", ())
    assigned = {name: assigned_to(name, words) for name in properties}

    arguments: Params = {}
    for name, schema in properties.items():
        json_type = schema.get("type")
        text = assigned[name]
        if text is None and name in required:
            text = (
                words.first(NUMBER) if json_type in _NUMBER_TYPES else words.first(*_UNNAMED_TEXT)
            )
        if text is not None:
            arguments[name] = _as_type(text, json_type)

    params = {"server": tool.server, "tool": tool.name, "arguments": arguments}
    return PlanStep(action=call_tool.name, params=params)


def _as_type(text: str, json_type: object) -> object:
    if json_type == "boolean":
        return text.lower() in ("true", "yes")
    if json_type in _NUMBER_TYPES and re.fullmatch(NUMBER, text):
        return as_number(text)
    return text
