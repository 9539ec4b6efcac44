"""Cuts a request into clauses, each of which asks for one thing."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from agenticvision.assistant.planning.builtin.lexicon import LITERAL, NEGATION, any_of, listed
from agenticvision.assistant.planning.builtin.spelling import respelt

_VERB = any_of("verbs", "light_verbs") + "(?!-)"
_STEMS = (verb.removesuffix("e") for verb in listed("verbs") + listed("light_verbs"))
_GERUND = rf"(?:{'|'.join(_STEMS)})\w?ing\b"
_ORDER = rf"(?P<order>before|prior to|after) (?:you {_VERB}|{_GERUND})"
_SPLIT = r"(?:\d+%? )?(?:train|val|test)\w*(?: \d+%?)?"
_UNBROKEN = rf"{LITERAL}|\b{_SPLIT}(?:(?:,| and|, and) {_SPLIT})+|\([^)]*\)"
_HARD_BREAKS = (
    r"(?:^|\s)\d[.)]\s+",
    r"[.!?]+(?:\s+|$)",
    r"[;\n]\s*(?:[-*] )?",
    r",? (?:and )?(?:then|followed by) ",
    rf" ?(?:->|→) ?(?={_VERB}|{any_of('detectors', 'deeds', 'metrics')})",
)
_SOFT_BREAKS = (
    r",\s*(?:and |but |so |plus )?",
    r":\s| -+ ",
    r" (?:and|(?<!\ball )(?<!everything )but|plus|so|&|\+) ",
    rf" (?={_ORDER.replace('?P<order>', '?:')}|without {_GERUND})",
)
_BREAK = rf"{_UNBROKEN}|(?P<hard>{'|'.join(_HARD_BREAKS)})|(?P<soft>{'|'.join(_SOFT_BREAKS)})"


@dataclass
class Clause:
    """`context` is what was stated before it, such as "the frames are grainy"."""

    command: str
    context: str = ""

    @property
    def text(self) -> str:
        return f"{self.context}, {self.command}" if self.context else self.command


class _Piece(NamedTuple):
    """`joint` joins it to the last, and `is_new` says whether that ended a sentence."""

    joint: str
    is_new: bool
    text: str

    @property
    def follows(self) -> bool:
        return bool(re.search(r"then|followed|->|→|\d", self.joint))


def clauses_of(request: str) -> list[Clause]:
    """In the order in which they are to be done."""
    clauses: list[Clause] = []
    context, postponed, postponed_at = "", list[Clause](), 0
    for piece in _pieces(respelt(request)):
        order = re.match(_ORDER, piece.text, re.I)
        text = piece.text[order.end("order") :] if order else piece.text
        if not (text := re.sub(rf"^\s*(?:you |{any_of('fillers')}[\s,]*)*", "", text, flags=re.I)):
            continue
        if postponed and piece.is_new and len(clauses) > postponed_at:  # Its sentence is over.
            clauses, postponed = clauses + postponed, []
        if context and (piece.follows or re.match(NEGATION, text, re.I)):
            clauses.append(Clause(context))  # It was a command after all, with a verb we lack.
            context = ""
        is_attached = len(clauses) > postponed_at * bool(postponed) and not (
            piece.is_new or context
        )
        if is_attached and re.fullmatch(any_of("light_verbs"), clauses[-1].command, re.I):
            clauses[-1].command += piece.joint + text
        elif order or piece.follows or _is_command(text, after_another=bool(is_attached)):
            clause, context = Clause(text, context), ""
            is_after = bool(order) and order["order"].lower() == "after"  # type: ignore[index]
            if order and piece.is_new and not is_after:
                postponed, postponed_at = [*postponed, clause], len(clauses)
                continue
            is_earlier = re.search(
                r"but first\b|\b(?:beforehand|first)$", piece.joint + piece.text, re.I
            )
            clauses.insert(len(clauses) - bool(is_attached and (is_after or is_earlier)), clause)
        elif is_attached:
            clauses[-1].command += piece.joint + piece.text
        else:
            context += piece.joint * bool(context) + text
    if context and clauses:
        clauses[-1].command += f", {context}"
    return clauses + postponed or [Clause(context)] * bool(context)


def _is_command(text: str, after_another: bool) -> bool:
    start = rf"(?:(?:just|only|always|\w+ly) )?(?:{_VERB}|{any_of('asking')}|{NEGATION})"
    if re.match(r"(?:test|train|label|box|split) \w+ (?:is|are|look|seem)\b", text, re.I):
        return False
    if after_another and re.search(
        rf"^{_GERUND} (?:it|them|the|as|to|coco|yolo)|{any_of('deeds')}", text, re.I
    ):
        return not re.match(r"(?:an?y|some|other)\b", text, re.I)
    return bool(re.match(start, text, re.I))


def _pieces(request: str) -> list[_Piece]:
    pieces, start, joint, is_new = [], 0, "", True
    for found in re.finditer(_BREAK, request, re.I):
        if found["hard"] or found["soft"]:
            pieces.append(_Piece(joint, is_new, request[start : found.start()].strip()))
            start, joint, is_new = found.end(), found[0], bool(found["hard"])
    return [*pieces, _Piece(joint, is_new, request[start:].strip())]
