"""The example phrases of each intent: those in the phrasebook, and those made from its patterns."""

import random
import re
from functools import cache

from agenticvision.assistant import phrasebook
from agenticvision.assistant.planning.builtin import lexicon

_EXAMPLES_PER_PATTERN = 16
_PLACEHOLDER = r"\$(?P<name>\w+)|\{(?P<choices>[^{}]*)\}"


@cache
def examples() -> dict[str, list[str]]:
    """Returns the phrases by intent. They are the same in every process."""
    rng = random.Random(0)
    by_intent = {}
    for intent, entry in phrasebook.entries().items():
        written = [phrase.strip() for phrase in entry.examples.split(";") if phrase.strip()]
        generated = [_fill(pattern, rng) for pattern in entry.patterns * _EXAMPLES_PER_PATTERN]
        if written or generated:
            by_intent[intent] = written + generated
    return by_intent


def _fill(pattern: str, rng: random.Random) -> str:
    def choose(placeholder: re.Match[str]) -> str:
        name = placeholder["name"]
        choices: str = lexicon.load("wordings")[name] if name else placeholder["choices"]
        return rng.choice(choices.split("|"))

    text = pattern
    while re.search(_PLACEHOLDER, text):  # A choice may hold further placeholders.
        text = re.sub(_PLACEHOLDER, choose, text)
    return " ".join(text.split())
