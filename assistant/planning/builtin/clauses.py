"""Cuts a request into clauses, each of which asks for one thing."""

import re
from dataclasses import dataclass

from agenticvision.assistant.planning.builtin.lexicon import LITERAL, NEGATION, any_of, listed
from agenticvision.assistant.planning.builtin.spelling import respell
from agenticvision.assistant.planning.builtin.words import Words

_VERB = any_of("verbs", "light_verbs") + "(?!-)"
_STEMS = [verb.removesuffix("e") for verb in listed("verbs") + listed("light_verbs")]
_GERUND = rf"(?:{'|'.join(_STEMS)})\w?ing\b"
_ORDERING = rf"(?:before|prior to|after)(?= (?:you {_VERB}|{_GERUND}))"
_FILLERS = rf"^\s*(?:you |{any_of('fillers')}[\s,]*)*"
_DO_FIRST = r"but first\b|\b(?:beforehand|first)$"

_COMMAND = rf"(?:(?:just|only|always|\w+ly) )?(?:{_VERB}|{any_of('asking')}|{NEGATION})"
_VERBLESS_COMMAND = rf"^{_GERUND} (?:it|them|the|as|to|coco|yolo)|{any_of('deeds')}"
_STATEMENT = r"(?:test|train|label|box|split) \w+ (?:is|are|look|seem)\b"

_SPLIT = r"(?:\d+%? )?(?:train|val|test)\w*(?: \d+%?)?"
_UNBROKEN = rf"{LITERAL}|\b{_SPLIT}(?:(?:,| and|, and) {_SPLIT})+|\([^)]*\)"
_SENTENCE_BREAKS = (
    r"(?:^|\s)\d[.)]\s+",
    r"[.!?]+(?:\s+|$)",
    r"[;\n]\s*(?:[-*] )?",
    r",? (?:and )?(?:then|followed by) ",
    rf" ?(?:->|→) ?(?={_VERB}|{any_of('detectors', 'deeds', 'metrics')})",
)
_PHRASE_BREAKS = (
    r",\s*(?:and |but |so |plus )?",
    r":\s| -+ ",
    r" (?:and|(?<!\ball )(?<!everything )but|plus|so|&|\+) ",
    rf" (?={_ORDERING}|without {_GERUND})",
)
_BREAK = (
    rf"{_UNBROKEN}"
    rf"|(?P<sentence>{'|'.join(_SENTENCE_BREAKS)})"
    rf"|(?P<phrase>{'|'.join(_PHRASE_BREAKS)})"
)


@dataclass
class Clause:
    """A part of a request that asks for one thing.

    Attributes:
        command: What it asks for.
        context: What was stated before it, such as "the frames are grainy".
    """

    command: str
    context: str = ""

    @property
    def text(self) -> str:
        return f"{self.context}, {self.command}" if self.context else self.command


def clauses_of(request: str) -> list[Clause]:
    """Returns the clauses in the order in which they are to be carried out."""
    builder = _ClauseBuilder()
    for phrase in _phrases_of(respell(request)):
        builder.add(phrase)
    return builder.finish()


@dataclass(frozen=True)
class _Phrase:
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
        """Whether "then", an arrow or a list's number leads to it."""
        return bool(re.search(r"then|followed|->|→|\d", self.separator))

    @property
    def ordering(self) -> str:
        """The "before" or "after" that it begins with, as in "before exporting", if any."""
        match = re.match(_ORDERING, self.text, re.I)
        return match[0].lower() if match else ""

    @property
    def content(self) -> str:
        """Its text without the ordering, and without words such as "please" at its start."""
        return re.sub(_FILLERS, "", self.text[len(self.ordering) :], flags=re.I)


class _ClauseBuilder:
    """Joins phrases into clauses, and puts those in order."""

    def __init__(self) -> None:
        self._clauses: list[Clause] = []
        self._context = ""
        # A sentence that begins "Before exporting, …" exports after its other clauses.
        self._postponed: list[Clause] = []
        self._postponed_at = 0

    def add(self, phrase: _Phrase) -> None:
        content = phrase.content
        if not content:
            return
        self._close_earlier_parts(phrase)

        is_attached = self._is_attached(phrase)
        if is_attached and Words(self._clauses[-1].command).is_only(any_of("light_verbs")):
            self._clauses[-1].command += phrase.separator + content
        elif phrase.ordering or phrase.is_next_step or _is_command(content, is_attached):
            self._start_clause(phrase, is_attached)
        elif is_attached:
            self._clauses[-1].command += phrase.separator + phrase.text
        elif self._context:
            self._context += phrase.separator + content
        else:
            self._context = content

    def finish(self) -> list[Clause]:
        if self._context and self._clauses:
            self._clauses[-1].command += f", {self._context}"
        clauses = self._clauses + self._postponed
        if self._context and not clauses:
            return [Clause(self._context)]
        return clauses

    def _close_earlier_parts(self, phrase: _Phrase) -> None:
        if self._postponed and phrase.starts_sentence and len(self._clauses) > self._postponed_at:
            self._clauses += self._postponed
            self._postponed = []

        if self._context and (phrase.is_next_step or Words(phrase.content).starts_with(NEGATION)):
            # It was a command after all, with a verb that the lexicon lacks.
            self._clauses.append(Clause(self._context))
            self._context = ""

    def _is_attached(self, phrase: _Phrase) -> bool:
        """Whether the phrase directly follows a clause of its own sentence."""
        if phrase.starts_sentence or self._context:
            return False
        if self._postponed:
            return len(self._clauses) > self._postponed_at
        return bool(self._clauses)

    def _start_clause(self, phrase: _Phrase, is_attached: bool) -> None:
        clause = Clause(phrase.content, self._context)
        self._context = ""

        is_after = phrase.ordering == "after"
        comes_first = is_after or Words(phrase.separator + phrase.text).has(_DO_FIRST)
        if phrase.ordering and phrase.starts_sentence and not is_after:
            self._postponed.append(clause)
            self._postponed_at = len(self._clauses)
        elif is_attached and comes_first:
            self._clauses.insert(-1, clause)
        else:
            self._clauses.append(clause)


def _is_command(text: str, follows_command: bool) -> bool:
    words = Words(text)
    if words.starts_with(_STATEMENT):
        return False
    if follows_command and words.has(_VERBLESS_COMMAND):
        return not words.starts_with(r"(?:an?y|some|other)\b")
    return words.starts_with(_COMMAND)


def _phrases_of(request: str) -> list[_Phrase]:
    phrases = []
    start = 0
    separator = ""
    starts_sentence = True
    for match in re.finditer(_BREAK, request, re.I):
        if not (match["sentence"] or match["phrase"]):
            continue
        text = request[start : match.start()].strip()
        phrases.append(_Phrase(separator, starts_sentence, text))

        start = match.end()
        separator = match[0]
        starts_sentence = bool(match["sentence"])
    return [*phrases, _Phrase(separator, starts_sentence, request[start:].strip())]
