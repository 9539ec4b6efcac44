"""Reads the names of files: one, a pattern or a range."""

import re
from functools import partial

from agenticvision.assistant.planning.builtin.lexicon import IMAGES, QUOTED
from agenticvision.assistant.planning.builtin.selecting.names import Names
from agenticvision.assistant.planning.builtin.selecting.tokens import Rule, Token, condition, rule

_PICTURE_FILE = r"[\w*?.-]+\.(?:jpe?g|png|webp|tiff?|bmp)"
RANGE_OF_FILES = (
    r"(?P<stem>[a-z]+[_-]?)(?P<first>\d+)(?: (?:through|thru|to|until) | ?(?:-|\.\.) ?)"
    r"(?P=stem)?(?P<last>\d+)"
)
_LONGEST_RANGE_OF_FILES = 500


def file_rules() -> list[Rule]:
    name = rf"(?P<name>{QUOTED}|[\w*?.-]*[\w*])"
    named = r"(?:whose |with (?:an? |the )?)?(?:file ?)?names?(?: that)?"
    subject = rf"(?:(?:{named}|named|called) )"

    def pattern(shape: str, match: re.Match[str]) -> Token:
        return condition(names=shape.format(match["name"].strip("\"'`")))

    return [
        rule(rf"{subject}?(?:start|begin)\w* with {name}", partial(pattern, "{}*")),
        rule(rf"{subject}?end(?:s|ing)? (?:with|in) {name}", partial(pattern, "*{}")),
        rule(rf"{subject}(?:contain|includ)\w* {name}", partial(pattern, "*{}*")),
        rule(rf"{name} in (?:the|their|its) (?:file ?)?names?", partial(pattern, "*{}*")),
        rule(
            rf"(?:named|called|matching|file ?names?(?: is| matches)?) (?=\S*[\d*_\"'`]){name}",
            partial(pattern, "{}"),
        ),
        rule(rf"(?P<name>\w+_)(?= {IMAGES})", partial(pattern, "{}*")),
        rule(rf"(?P<name>{_PICTURE_FILE}|[\w.-]+\*[\w*.-]*)(?![\w/])", partial(pattern, "{}")),
    ]


def range_of_files(names: Names, match: re.Match[str]) -> Token | None:
    """Reads "frame10 through frame14", if "frame10" alone would be a file."""
    first = names.source_at(match["stem"] + match["first"], 0)
    numbers = range(int(match["first"]), int(match["last"]) + 1)
    if not (first and first.scope.names and 1 < len(numbers) <= _LONGEST_RANGE_OF_FILES):
        return None
    digits = len(match["first"])
    return condition(names=[f"{match['stem']}{number:0{digits}}" for number in numbers])
