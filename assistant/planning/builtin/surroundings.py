"""What the words of a clause can refer to."""

import re
from dataclasses import dataclass, replace

from agenticvision.assistant.planning.builtin.clauses import Clause
from agenticvision.assistant.planning.builtin.lexicon import any_of
from agenticvision.assistant.planning.builtin.scopes import (
    Selection,
    as_images,
    is_selection,
    selection_in,
    sparing,
    whole_selection_in,
)
from agenticvision.assistant.planning.builtin.selecting.scanning import ALL, Heeding, tokens_of
from agenticvision.assistant.planning.builtin.selecting.tokens import PICKING, Role, Token
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import NotUnderstoodError, Scope, UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory

_THEM = r"(?<!\bin )(?<!\bon )\b(?:them|those|their|results|matches|hits)\b"
_IT = r"(?<!\bin )(?<!\bon )\b(?:it|its|these|that(?= as\b|\W*$))\b"
_ONE_IMAGE = r"(?:image|frame|photo|picture|sample|shot|file)\b"
_THE_REST = r"\b(?:the (?:rest|others?|remaining)|everything else)\b"
_STATEMENTS = (
    r"(?:i|we) (?:don't|do not|no longer|won't) (?:need|want|use|care about) (?P<subject>.+?)"
    r"(?P<rest> any ?more\b.*|)",
    r"(?P<subject>.+?) (?P<rest>(?:is|are|was|were|looks?|seems?|came out|turned out|got)\b.*)",
)
_SOURCES = {"camera", "batch", "tags", "taken", "hours", "weekdays", "names"}


@dataclass(frozen=True)
class Surroundings:
    """What is known when a clause is read.

    Attributes:
        inventory: The dataset's names, if the plan is for a dataset.
        mentioned: The samples for which "them" stands.
        is_topic: Whether the clause is about those, whatever it says: "in cam01, …".
        is_subject: Whether a statement about those leads to it: "cam01 is broken, …".
        unplaced: The words of its context that may pick samples, and have no other use.
    """

    inventory: Inventory | None = None
    mentioned: Scope | None = None
    is_topic: bool = False
    is_subject: bool = False
    unplaced: tuple[Token, ...] = ()

    def refers_back(self, text: str, own: Scope | None) -> bool:
        """Whether a clause with this scope of its own speaks of the samples last mentioned."""
        if self.mentioned is None:
            return False
        words = Words(text)
        if self.is_subject:
            return words.has(f"{_THEM}|{_IT}") or (own is None and bool(self.mentioned.images.keys))
        # "Those from cam01" needs nothing before it, unlike "those" alone.
        is_described = own is not None and words.has(r"\bthose\b")
        return self.is_topic or (words.has(_THEM) and not is_described)

    def scope_for(self, text: str, own: Scope | None, is_exact: bool) -> Scope | None:
        """Returns a clause's scope, with that of the samples to which it refers.

        Raises:
            NotUnderstoodError: If its context names samples, and may or may not mean those.
        """
        if self.mentioned and is_exact and Words(text).has(_THE_REST):
            return sparing(own or Scope(), as_images(self.mentioned))
        if self.refers_back(text, own):
            return self._within_mentioned(
                own or Scope(), Words(text).has(any_of("images") + "(?<!ones)")
            )

        repeated = {token.text.lower() for token in tokens_of(text, self.inventory)}
        unplaced = [
            token.text
            for token in self.unplaced
            if (is_exact or token.scope.keys & _SOURCES) and token.text.lower() not in repeated
        ]
        if unplaced:
            raise NotUnderstoodError(
                unplaced, "If it says which samples you mean, put it after the verb."
            )
        return own

    def selection_in(self, text: str, heeding: Heeding = ALL) -> Selection:
        """Reads words that must all be a selection, and gives its pronouns their meaning.

        Raises:
            UnfitError: If a word is not understood, or it is unsure what a pronoun stands for.
        """
        selection = whole_selection_in(text, self.inventory, heeding)
        own = None if selection.scope.is_everything else selection.scope
        selection.scope = self.scope_for(text, own, is_exact=True) or Scope()
        if not self.refers_back(text, own) and self._points_at_nothing(Words(text), selection):
            raise UnfitError(
                f"Which samples or labels do you mean by “{text.strip(' ¦')}”? Name them, or "
                "select their images in the App first."
            )
        return selection

    def _points_at_nothing(self, words: Words, selection: Selection) -> bool:
        is_selected = words.has(r"\b(?:selected|highlighted)\b")
        if selection.scope.boxes and not words.has(r"view|data ?set|images|frames"):
            return is_selected or (not selection.picks and words.has(r"\b(?:these|those|this)\b"))
        is_whole = self.inventory is not None and self.inventory.is_whole
        is_pointing = words.has(rf"{_THEM}|\b(?:this|that) {_ONE_IMAGE}")
        return is_whole and (is_selected or (not selection.picks and is_pointing))

    def _within_mentioned(self, own: Scope, means_images: bool) -> Scope:
        earlier = self.mentioned or Scope()
        if means_images or (own.boxes and own.boxes.classes):
            earlier = as_images(earlier)

        images = Scope.each_of(earlier.images, own.images)
        if own.amount and not earlier.amount:  # "The first 5 of them".
            images = (
                Scope.both(Scope.each_of(earlier.images, _unlimited(own)), _amount(own)) or images
            )
        boxes = list(filter(None, [earlier.boxes, own.boxes]))
        return images.model_copy(update={"boxes": Boxes.each_of(*boxes) if boxes else None})


def surroundings_of(clause: Clause, earlier: Surroundings) -> Surroundings:
    """Returns `earlier` with what the clause's own topic and context add."""
    inventory = earlier.inventory
    if clause.topic:
        topic = selection_in(clause.topic, inventory).require_whole(inventory)
        earlier = Surroundings(inventory, topic.scope, is_topic=True)
    if not clause.context:
        return earlier

    unplaced = tuple(_picking_in(clause.context, inventory))
    if not Words(clause.context).has(any_of("stating")):  # It is no statement, so it says where.
        others = [
            token for token in tokens_of(clause.context, inventory) if token.role is Role.OTHER
        ]
        unplaced += tuple(
            token for token in others if not Words(token.text).is_only(any_of("padding"))
        )

    for pattern in _STATEMENTS:
        match = re.fullmatch(pattern, clause.context, re.I)
        is_plain = match and not (_picking_in(match["rest"], inventory) or earlier.is_topic)
        if match and is_plain and unplaced and is_selection(match["subject"], inventory):
            subject = selection_in(match["subject"], inventory).require_whole(inventory)
            return Surroundings(inventory, subject.scope, is_subject=True, unplaced=unplaced)
    return replace(
        earlier,
        mentioned=None if unplaced and not earlier.is_topic else earlier.mentioned,
        unplaced=unplaced,
    )


def _picking_in(text: str, inventory: Inventory | None) -> list[Token]:
    tokens = tokens_of(text, inventory, Heeding(kinds=False))
    is_selective = any_of("selective")
    return [
        token
        for token in tokens
        if token.role in PICKING or Words(token.text).is_only(is_selective)
    ]


def _unlimited(scope: Scope) -> Scope:
    return Scope.each_of(*(part for part in scope.images.parts() if not part.amount))


def _amount(scope: Scope) -> Scope:
    return next(part for part in scope.parts() if part.amount)
