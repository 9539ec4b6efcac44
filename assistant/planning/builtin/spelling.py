"""Brings a request into one spelling: of quotes, numbers, shorthand and mistyped words."""

import difflib
import re
from functools import cache

from agenticvision.assistant.planning.builtin.intents import examples
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    LITERAL,
    METRIC,
    NAMING,
    any_of,
)
from agenticvision.assistant.planning.builtin.values import as_number
from agenticvision.assistant.planning.sentences import is_common_word

_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u00d7\u2013\u2014", "''\"\"x--")
_SHORTHAND = {
    "u": "you", "n": "and", "pls": "please", "plz": "please", "dont": "don't", "img": "image",
    "imgs": "images", "pic": "picture", "pics": "pictures", "vid": "video", "vids": "videos",
    "bbox": "box", "bboxes": "boxes", "augs": "augmentations", "dups": "duplicates", "gt": "labels",
}  # fmt: skip
_NUMBERS = {
    "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8,
    "nine": 9, "ten": 10, "eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30,
    "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90,
    "a dozen": 12, "a hundred": 100, "a thousand": 1000,
}  # fmt: skip
_TIMES = {"k": 1000, "hundred": 100, "thousand": 1000, "million": 10**6}
_NEAR = 0.8


def respelt(request: str) -> str:
    """What is quoted, a path or the name of something new stays as it is."""
    kept = rf"{LITERAL}|{NAMING}[^,;]*?(?= and | then |[,;]|$)|\w*[_\d=(]\w*"
    spelt = "|".join(word for word in _NUMBERS if word != "one")
    one = r"one(?= (?:hundred|thousand|frame|fps|epoch|cop|extra|augment))|(?<=version )one"
    times = "|".join(_TIMES)
    amount = rf"{spelt}|{one}|\d{{1,3}}(?:,\d{{3}})+|\d+(?:\.\d+)?(?= ?(?:{times})\b)"
    numbers = rf"(?<![\w./-])(?P<amount>{amount})(?: ?(?P<times>{times}))?\b(?![/-])"
    words = r"(?<![\w'.-])(?P<word>[a-z]+)(?![\w'(=-])"
    return re.sub(rf"{numbers}|{kept}|{words}", _respelt, request.translate(_SIGNS), flags=re.I)


def _respelt(found: re.Match[str]) -> str:
    if amount := (found["amount"] or "").lower():
        value = _NUMBERS.get(amount) or float(amount.replace(",", ""))
        return str(as_number(str(value * _TIMES.get((found["times"] or "").lower(), 1))))
    if not (word := (found["word"] or "").lower()):
        return found[0]
    if word in _SHORTHAND:
        return _SHORTHAND[word]
    ours = f"{ANY_KIND}|{METRIC}|{any_of('verbs', 'detectors', 'formats')}"
    if len(word) < 5 or word in _vocabulary() or re.fullmatch(ours, word) or is_common_word(word):
        return found[0]
    near = difflib.get_close_matches(word, _vocabulary(), 3, _NEAR)
    # People drop, swap and double letters. A word with others in it is another word.
    return next(
        (each for each in near if {*word} <= {*each} and len(each) - len(word) < 2), found[0]
    )


@cache
def _vocabulary() -> list[str]:
    text = " ".join(each for some in examples().values() for each in some)
    return sorted({*re.findall(r"[a-z]{4,}", text.lower())})
