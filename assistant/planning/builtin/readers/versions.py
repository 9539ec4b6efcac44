"""Reads the values of the steps that save, compare and bring back versions."""

from agenticvision.assistant.planning.builtin.lexicon import NAMING, QUOTED, VERSION, any_of
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Params, UnfitError

_NO_NAME = any_of("padding", "grammar", "glue", "articles", "images", "fillers", "everyday")


def read_commit(words: Words) -> Params:
    no_message = r"it is|is\b|an? (?:new )?(?:version|snapshot|checkpoint)\W*$"
    message = words.first(
        QUOTED,
        rf"{NAMING}:? (.+)",
        rf"\bas (?!{no_message})(?:version )?(.+)",
        r"\b(?:note|name):? (.+)",
        ": (.+)",
        rf"\b(?:version|snapshot|checkpoint) (?!{_NO_NAME}\W*$)([\w.-]*\w)\W*$",
    )
    return {"message": message}


def read_diff(words: Words) -> Params:
    numbers = [int(match[1]) for match in words.take_all(r"(?<![\d.])(\d+)")]
    return dict(zip(("a", "b"), numbers, strict=False))


def read_checkout(words: Words) -> Params:
    versions_back = words.number(r"§ (?:version|snapshot|commit)s?\b")
    if versions_back and versions_back > 1:
        raise UnfitError("To which version should I go back? Give its number.")
    changes_back = words.number(
        r"§ (?:step|change|edit|request|action|thing|time)s?\b", r"(?:last|previous|^undo) §"
    )
    if changes_back or words.take(r"\btwice\b"):
        return {"number": -(changes_back or 2)}

    is_first = words.has(r"\b(?:first|original|initial) (?:version|snapshot|state)")
    return {"number": words.number(VERSION, "§") or (1 if is_first else None)}
