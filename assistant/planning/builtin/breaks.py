"""Cuts a request at its punctuation, and at words such as "and" and "then"."""

import re
from dataclasses import dataclass

from agenticvision.assistant.planning.builtin.lexicon import DELETE, LITERAL, any_of, listed

VERB = any_of("verbs", "light_verbs") + "(?!-)"
_STEMS = [verb.removesuffix("e") for verb in listed("verbs") + listed("light_verbs")]
GERUND = rf"(?:{'|'.join(_STEMS)})\w?ing\b"
_ORDERING = rf"(?:before|prior to|after)(?= (?:you {VERB}|{GERUND}))"
_FILLERS = rf"^\s*(?:you |{any_of('fillers')}[\s,]*)*"

_SPLIT = r"(?:\d+%? )?(?:train|val|test)\w*(?: \d+%?)?"
_UNBROKEN = (
    rf"{LITERAL}|\b{_SPLIT}(?:(?:,| and|, and) {_SPLIT})+|\([^)]*\)"
    r"|search and rescue|black and white|(?:copy|cut) and paste|precision and recall"
    r"|before and after|between \d[\w:.]*(?: ?[ap]m)? and \d"
    r"|tracks? ?#?\d+(?:(?:,|,? and| &| \+) (?:track )?#?\d+\b(?! ?%))+(?! (?:is|looks)\b)"
    r"|conflicts?[^.;]*?\b(?:keep|tak|prefer)\w*"
    rf"|(?:,| and| then)+ {DELETE} "
    r"(?:(?:all )?(?:the )?(?:rest|others?)(?: \w+)?|everything else)\W*$"
)
_LOOKING_THROUGH = (
    r"\b(?:(?:go|look|comb|sift|run|scan) (?:through|over)|(?:take|have) a look at|look at) "
    rf"(?:{any_of('articles')} |these )*"
    rf"(?:{any_of('images')}|data ?set|everything|these|them|it),? and "
)
_LIST_NUMBER = r"(?:^|\s)\d[.)]\s+"
_SENTENCE_BREAKS = (
    r"[.!?]+(?:\s+|$)",
    r"[;\n]\s*(?:[-*] )?",
    r",? (?:and )?(?:then|followed by) ",
    rf" ?(?:->|→) ?(?={VERB}|{any_of('detectors', 'deeds', 'metrics')})",
)
_PHRASE_BREAKS = (
    r",\s*(?:and |but |so |plus )?",
    r":\s| -+ ",
    r" (?:and|(?<!\ball )(?<!everything )but|plus|so|&|\+) ",
    rf" (?={_ORDERING}"
    r"|without (?!training|testing)\w+ing\b(?! (?:box|label|light))"
    r"|because |(?:since|as) (?:it|they|we|i)'\w|in order to )",
)
_BREAK = (
    rf"{_UNBROKEN}"
    rf"|(?P<sentence>{'|'.join(_SENTENCE_BREAKS)})"
    rf"|(?P<phrase>{'|'.join(_PHRASE_BREAKS)})"
)


@dataclass(frozen=True)
class Phrase:
    """The text between two breaks.

    Attributes:
        separator: The break before it, such as ", and ".
        starts_sentence: Whether that break ended a sentence.
    """

    separator: str
    starts_sentence: bool
    text: str

    @property
    def is_next_step(self) -> bool:
        """Whether "then" or an arrow leads to it."""
        return bool(re.search(r"then|followed|->|→", self.separator))

    @property
    def ordering(self) -> str:
        """The "before" or "after" that it begins with, as in "before exporting", if any."""
        match = re.match(_ORDERING, self.text, re.I)
        return match[0].lower() if match else ""

    @property
    def content(self) -> str:
        """Its text without the ordering, and without words such as "please" at its start."""
        return re.sub(_FILLERS, "", self.text[len(self.ordering) :], flags=re.I)


def phrases_of(request: str) -> list[Phrase]:
    # A number before a full stop may well end a sentence, unless the request is a numbered list.
    if re.search(r"(?:^|\s)1[.)]\s.*\s2[.)]\s", request, re.S):
        request = re.sub(_LIST_NUMBER, " then ", request)

    request = re.sub(_LOOKING_THROUGH, "", request, flags=re.I)

    phrases = []
    start = 0
    separator = ""
    starts_sentence = True
    for match in re.finditer(_BREAK, request, re.I):
        if not (match["sentence"] or match["phrase"]):
            continue
        text = request[start : match.start()].strip()
        phrases.append(Phrase(separator, starts_sentence, text))

        start = match.end()
        separator = match[0]
        starts_sentence = bool(match["sentence"])
    return [*phrases, Phrase(separator, starts_sentence, request[start:].strip())]
