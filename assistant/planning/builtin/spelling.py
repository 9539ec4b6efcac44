"""Brings a request into one spelling: of quotes, numbers, shorthand and mistyped words."""

import difflib
import re
from collections import Counter
from functools import cache, partial

from agenticvision.assistant.planning.builtin.examples import examples
from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    LITERAL,
    METRIC,
    NAMING,
    any_of,
    listed,
)
from agenticvision.assistant.planning.builtin.words import as_number
from agenticvision.assistant.planning.sentences import is_common_word
from agenticvision.assistant.selection.inventory import Inventory

# Curly quotes, the multiplication sign and dashes become their plain kin.
_PLAIN_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u00d7\u2013\u2014", "''\"\"x--")
_SHORTHAND = {
    "u": "you", "n": "and", "pls": "please", "plz": "please", "dont": "don't", "img": "image",
    "imgs": "images", "pic": "picture", "pics": "pictures", "vid": "video", "vids": "videos",
    "bbox": "box", "bboxes": "boxes", "augs": "augmentations", "dups": "duplicates", "gt": "labels",
    "anns": "annotations", "dets": "detections", "objs": "objects",
    "teh": "the", "frm": "from", "wiht": "with", "b4": "before", "doesnt": "doesn't",
    "arent": "aren't", "isnt": "isn't", "ppl": "people", "annots": "annotations", "thx": "thanks",
    "lables": "labels", "lable": "label", "r": "are", "btwn": "between", "wanna": "want to",
    "wont": "won't", "cant": "can't", "em": "them", "didnt": "didn't",
    "gimme": "give me", "lemme": "let me", "hw": "how", "wat": "what", "wich": "which",
    "trak": "track", "trck": "track",
}  # fmt: skip
_NUMBERS = {
    "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8,
    "nine": 9, "zero": 0, "thirteen": 13, "fourteen": 14, "sixteen": 16, "eighteen": 18,
    "ten": 10, "eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30,
    "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90,
    "a dozen": 12, "a hundred": 100, "a thousand": 1000,
}  # fmt: skip
_MULTIPLIERS = {"k": 1000, "hundred": 100, "thousand": 1000, "million": 10**6}

_SHORTEST_CORRECTED = 5  # Letters.
_LEAST_SIMILARITY = 0.8
_KNOWN_WORD = f"{ANY_KIND}|{METRIC}|{any_of('verbs', 'detectors', 'formats')}"

# "One" is more often a pronoun than a number.
_ONE = r"one(?= (?:hundred|thousand|frame|fps|epoch|cop|extra|augment))|(?<=version )one" + "".join(
    f"|(?<={word} )one" for word in ("than", "least", "most", "exactly", "camera", "cam", "batch")
)
_SPELT_OUT = "|".join(word for word in _NUMBERS if word != "one")
_TENS = "|".join(word for word in _NUMBERS if word.endswith("ty"))
_UNIT = "|".join(word for word, value in _NUMBERS.items() if 0 < value < 10)
_MULTIPLIER = "|".join(_MULTIPLIERS)
_DIGITS = rf"\d{{1,3}}(?:,\d{{3}})+|\d+(?:\.\d+)?(?= ?(?:{_MULTIPLIER})\b)"
_AMOUNT = (
    rf"(?<![\w./-])(?P<amount>(?:{_TENS})[ -](?:{_UNIT})\b|{_SPELT_OUT}|{_ONE}|{_DIGITS})"
    rf"(?: ?(?P<multiplier>{_MULTIPLIER}))?\b(?![/-])"
)
_KEPT_AS_TYPED = rf"{LITERAL}|{NAMING}[^,;]*?(?= and | then |[,;]|$)|\w*[_\d=(]\w*"
_WORD = r"(?<![\w'.-])(?P<word>[a-z]+)(?![\w'(=-])"


_ABBREVIATIONS = (
    (r"\b(auto|pre|re) (label|annotate)\b", r"\1-\2"),
    (r"\b(?:half(?: a)?[ -])(second|minute)\b", r"0.5 \1"),
    (r"\bevery other (second|minute)\b", r"every 2 \1s"),
    (r"^((?:blur|flip|crop|noise)s?(?:(?:,| and) \w+)*) augmentations?\b", r"augment with \1"),
    (r"\bresplit\b", "re-split"),
    (r"(?<!\S)w/o(?= )", "without"),
    (r"(?<!\S)w/(?= )", "with"),
    (r"(?<=s )(?<!\bas )w(?= (?!and |then )[a-z\d])", "with"),
    (r"(?<=\d)( ?[ap])\.m\b\.?(?! [A-Z](?-i:(?<=[A-Z])))", r"\1m"),
    (r"\b(vs|jan|feb|mar|apr|aug|sept?|oct|nov|dec)\.(?= \w)", r"\1"),
    (r"\b(less|more|fewer|smaller|larger|bigger|greater|lower|higher) then(?= [\d.])", r"\1 than"),
)
_BEFORE_A_NEW_NAME = r"\b(?:as|into|tag|(?<!want )(?<!need )(?<!like )(?<!you )to) $"


def respell(request: str, inventory: Inventory | None = None) -> str:
    """Returns the request respelt. Quoted text, paths and names stay as they were typed."""
    text = request.translate(_PLAIN_SIGNS)
    for pattern, replacement in _ABBREVIATIONS:
        text = re.sub(pattern, replacement, text, flags=re.I)

    known = inventory or Inventory()
    names = " ".join([*known.classes, *known.cameras, *known.batches, *known.tags]).lower()
    respelt = partial(_respell_match, set(re.findall(r"[a-z]+", names)))
    return re.sub(rf"{_AMOUNT}|{_KEPT_AS_TYPED}|{_WORD}", respelt, text, flags=re.I)


def _respell_match(names: set[str], match: re.Match[str]) -> str:
    if match["amount"] and re.search(rf"\bas {match['amount']}$", match.string):
        return match[0]
    if match["amount"]:
        return _in_digits(match["amount"].lower(), (match["multiplier"] or "").lower())
    if match["word"]:
        word = match["word"].lower()
        is_new_name = bool(re.search(_BEFORE_A_NEW_NAME, match.string[: match.start()], re.I))
        is_name = word in names or word.removesuffix("s") in names or match[0] in ("N", "R", "U")
        is_new_name = is_new_name and not (len(word) > 2 and word in _SHORTHAND)
        if is_name or (is_new_name and not match.string[match.end() :].startswith(" the ")):
            return match[0]
        return _SHORTHAND.get(word) or _correction_of(word) or match[0]
    return match[0]


def _in_digits(amount: str, multiplier: str) -> str:
    if amount in _NUMBERS or amount[0].isalpha():
        value: float = _NUMBERS.get(amount) or sum(
            map(_NUMBERS.__getitem__, re.split("[ -]", amount))
        )
    else:
        value = float(amount.replace(",", ""))
    return str(as_number(value * _MULTIPLIERS.get(multiplier, 1)))


def _correction_of(word: str) -> str | None:
    if len(word) < _SHORTEST_CORRECTED or word in _vocabulary():
        return None
    if re.fullmatch(_KNOWN_WORD, word) or is_common_word(word):
        return None

    # People drop, swap and double letters. A word with other letters in it is another word.
    for candidate in difflib.get_close_matches(word, _vocabulary(), cutoff=_LEAST_SIMILARITY):
        changes = (Counter(word) - Counter(candidate)) + (Counter(candidate) - Counter(word))
        if set(word) <= set(candidate) and changes.total() <= 1 and word[0] == candidate[0]:
            return candidate
    return None


@cache
def _vocabulary() -> list[str]:
    text = " ".join(phrase for phrases in examples().values() for phrase in phrases)
    return sorted({*re.findall(r"[a-z]{4,}", text.lower()), *listed("of_selections")})
