"""Cuts a request into clauses, each of which asks for one thing."""

import re
from dataclasses import dataclass

from agenticvision.assistant.planning.builtin.breaks import GERUND, VERB, Phrase, phrases_of
from agenticvision.assistant.planning.builtin.lexicon import NEGATION, any_of
from agenticvision.assistant.planning.builtin.scopes import begins_with_selection, is_selection
from agenticvision.assistant.planning.builtin.spelling import respell
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.selection.inventory import Inventory

_DO_FIRST = r"but first\b|\b(?:beforehand|first)$"

_COMMAND = rf"(?:(?:just|only|always|\w+ly) )?(?:{VERB}|{any_of('asking')}|{NEGATION})"
_VERBLESS_COMMAND = rf"^{GERUND} (?:it|them|the|as|to|coco|yolo)|{any_of('deeds')}"
_STATEMENT = (
    r"(?:test|train|label|box|split) \w+ (?:is|are|look|seem)\b"
    r"|(?:test|train) (?:sets?|splits?|images|frames|as|in|from)\b"
    r"|no (?:longer|idea|one)\b|(?:i|we) need (?:some )?help"
)
_NOUN_AS_VERB = r"(?:box|label|split|name) (?!is |of |count|size|width|height|area|conf|[=<>])"
_REMARK = (
    r"because\b|(?:since|as) (?:it|they|we|i)\b|(?:so|in order) (?:that|to)\b"
    r"|(?:it|they|that|those|these|this|we|i)(?:'s|'re|'m|'ve| (?:is|are|was|were|am|looks?|don't"
    r"|do not|no longer|think|have|had|can't|won't|just))\b(?!.*(?:up to you|yours|your))"
)
_POLITE = (
    r"\b(?:(?:can|could|would|will|won't) (?:you|u|we)|(?:can|could|may) i (?:get|have)"
    r"|please|pl[sz]|mind \w+ing|possible to|why not|why don't (?:you|we)|let'?s)\b"
    r"|, (?:ok(?:ay)?|yes|yeah)\W*$"
)


@dataclass
class Clause:
    """A part of a request that asks for one thing.

    Attributes:
        command: What it asks for.
        context: What was stated before it, such as "the frames are grainy", or as its reason.
        topic: The samples that its sentence begins with, as in "in cam01, …".
        is_joined: Whether it continues the sentence of the clause before it.
        is_asked: Whether a question mark makes it a question, however it is worded.
    """

    command: str
    context: str = ""
    topic: str = ""
    is_joined: bool = False
    is_asked: bool = False

    @property
    def text(self) -> str:
        return f"{self.context}, {self.command}" if self.context else self.command


def clauses_of(request: str, inventory: Inventory | None = None) -> list[Clause]:
    """Returns the clauses in the order in which they are to be carried out."""
    builder = _ClauseBuilder(inventory)
    for phrase in phrases_of(respell(request, inventory)):
        builder.add(phrase)
    clauses = builder.finish()

    if request.rstrip(" !").endswith("?") and not Words(request).has(_POLITE):
        _mark_as_asked(clauses)
    return clauses


def _mark_as_asked(clauses: list[Clause]) -> None:
    """The mark is for its whole sentence, but in "dedupe, how many are left?" only for its end."""
    for clause in reversed(clauses):
        clause.is_asked = True
        if not clause.is_joined or Words(clause.command).starts_with(any_of("asking")):
            return


class _ClauseBuilder:
    """Joins phrases into clauses, and puts those in order."""

    def __init__(self, inventory: Inventory | None) -> None:
        self._inventory = inventory
        self._clauses: list[Clause] = []
        self._topic = ""
        self._context = ""
        # A sentence that begins "Before exporting, …" exports after its other clauses.
        self._postponed: list[Clause] = []
        self._postponed_at = 0

    def add(self, phrase: Phrase) -> None:
        content = phrase.content
        if not content:
            return
        self._close_earlier_parts(phrase)

        is_attached = self._is_attached(phrase)
        if is_attached and Words(self._clauses[-1].command).is_only(any_of("light_verbs")):
            self._clauses[-1].command += phrase.separator + content
        elif is_attached and self._goes_on_selecting(phrase):
            self._clauses[-1].command += phrase.separator + phrase.text
        elif self._clauses and not self._context and _is_remark(phrase):
            last = self._clauses[-1]
            last.context = ", ".join(filter(None, [last.context, _without_because(content)]))
        elif self._context and self._adds_a_split(phrase):
            self._context += phrase.separator + content
        elif not is_attached and (rest := self._after_topic(phrase)):
            self._start_clause(rest, is_attached)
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

    def _goes_on_selecting(self, phrase: Phrase) -> bool:
        """Whether it is a further part of the clause's selection, as "not the test set" is."""
        if phrase.is_next_step or Words(phrase.content).starts_with(_NOUN_AS_VERB):
            return False
        if Words(phrase.content).starts_with(r"(?:it|they)(?:'s|'re| is| are| looks?)\b"):
            return False
        if Words(phrase.content).starts_with(r"(?:not?|without)\b"):
            return bool(begins_with_selection(phrase.content, self._inventory))
        # "Test" is a verb too, but not in "everywhere but test".
        is_split = "but" in phrase.separator or Words(phrase.content).is_only(r"test(?:ing)?\W*")
        return is_selection(f"in {phrase.content}" if is_split else phrase.content, self._inventory)

    def _adds_a_split(self, phrase: Phrase) -> bool:
        """In "a YOLO export of val + test", the last word is no verb."""
        follows_split = Words(self._context).has(r"\b(?:train|val|test)\w*$")
        return follows_split and Words(phrase.content).starts_with(r"(?:train|test)\b(?! on| a)")

    def _after_topic(self, phrase: Phrase) -> Phrase | None:
        """Takes "in cam01" off "in cam01 delete the boats", and returns the rest."""
        if _is_command(phrase.content, follows_command=False):
            return None
        length = begins_with_selection(phrase.content, self._inventory)
        topic, rest = phrase.content[:length], phrase.content[length:].strip()
        if is_only := re.search(r" (?:only|just)$", topic):
            topic, rest = topic[: is_only.start()], f"{is_only[0].strip()} {rest}"
        begins_command = Words(rest).starts_with(
            rf"(?:only |just |please )?(?:{any_of('verbs')}|how many)"
        )
        if not (length and begins_command) or Words(topic).has(r"\b(?:is|are|was|were|have|has)$"):
            return None
        if self._context and is_selection(self._context, self._inventory):
            topic, self._context = f"{self._context}{phrase.separator}{topic}", ""
        self._topic = topic
        return Phrase(phrase.separator, phrase.starts_sentence, rest)

    def _close_earlier_parts(self, phrase: Phrase) -> None:
        if phrase.starts_sentence and not phrase.is_next_step:
            self._topic = ""
        if (
            phrase.starts_sentence
            and self._clauses
            and is_selection(self._context, self._inventory)
        ):
            self._clauses[-1].command += f", {self._context}"
            self._context = ""

        if self._postponed and phrase.starts_sentence and len(self._clauses) > self._postponed_at:
            self._clauses += self._postponed
            self._postponed = []

        is_limit = Words(phrase.content).starts_with(NEGATION) and _is_command(
            phrase.content, False
        )
        is_limit = is_limit and not begins_with_selection(phrase.content, self._inventory)
        is_topic = "then" not in phrase.separator and is_selection(self._context, self._inventory)
        if self._context and ((phrase.is_next_step and not is_topic) or is_limit):
            # It was a command after all, with a verb that the lexicon lacks.
            self._clauses.append(Clause(self._context))
            self._context = ""

    def _is_attached(self, phrase: Phrase) -> bool:
        """Whether the phrase directly follows a clause of its own sentence."""
        if phrase.starts_sentence or self._context:
            return False
        if self._postponed:
            return len(self._clauses) > self._postponed_at
        return bool(self._clauses)

    def _start_clause(self, phrase: Phrase, is_attached: bool) -> None:
        if is_selection(self._context, self._inventory):
            self._topic, self._context = self._context, ""
        clause = Clause(phrase.content, self._context, self._topic, not phrase.starts_sentence)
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


def _is_remark(phrase: Phrase) -> bool:
    """Whether it gives a reason for the clause before it, as "they are useless" does."""
    is_purpose = "so" in phrase.separator.split() and not Words(phrase.content).starts_with(VERB)
    is_purpose = is_purpose and not Words(phrase.text).starts_with(any_of("fillers", "asking"))
    return not phrase.is_next_step and (is_purpose or Words(phrase.text).starts_with(_REMARK))


def _without_because(remark: str) -> str:
    return re.sub(r"^(?:because|since|as) ", "", remark, flags=re.I)


def _is_command(text: str, follows_command: bool) -> bool:
    words = Words(text)
    if words.starts_with(_STATEMENT):
        return False
    if follows_command and words.has(_VERBLESS_COMMAND):
        return not words.starts_with(r"(?:an?y|some|other)\b")
    return words.starts_with(_COMMAND)
