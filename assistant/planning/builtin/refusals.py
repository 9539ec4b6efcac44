"""Requests that no step carries out, and for which the nearest step would do something else."""

import re

from agenticvision.assistant.actions import actions
from agenticvision.assistant.planning.builtin import lexicon
from agenticvision.assistant.planning.builtin.lexicon import LITERAL
from agenticvision.assistant.plans import UnfitError


def refuse_the_impossible(command: str) -> None:
    """Raises `UnfitError` if the clause asks for something in the lexicon's `cannot`.

    An entry that is named after a step holds only until that step exists.
    """
    text = re.sub(LITERAL, "_", command)
    for name, entry in lexicon.load("lexicon")["cannot"].items():
        match = re.search(rf"\b(?:{entry['asked_by']})\b", text, re.I)
        if match and name not in actions():
            raise UnfitError(f"I cannot {entry['do']} (“{match[0]}”), so I have planned nothing.")


def refuse_the_misleading(command: str) -> None:
    """Raises `UnfitError`, with what to do instead, for a request in the lexicon's `misleading`."""
    text = re.sub(LITERAL, "_", command)
    for entry in lexicon.load("lexicon")["misleading"].values():
        if re.search(rf"\b(?:{entry['asked_by']})\b", text, re.I):
            raise UnfitError(entry["answer"])
