"""Reads a run of words about boxes, such as "more than 2 cars or vans under 30 px"."""

import re
from dataclasses import dataclass, field

from agenticvision.assistant.planning.builtin.selecting.tokens import JOINING, Role, Token
from agenticvision.assistant.plans import UnfitError
from agenticvision.assistant.selection.boxes import BoxCount, Boxes
from agenticvision.assistant.selection.ranges import Range
from agenticvision.assistant.selection.scope import Scope

STARTS_BOXES = frozenset({Role.CLASS, Role.MEASURE, Role.VAGUE, Role.COUNT, Role.BOXES})

_BETWEEN = {*JOINING, Role.ARTICLE, Role.GLUE, Role.WITH, Role.NOT, Role.PRONOUN}
_LINKS = {"of", "as", "for"}


@dataclass
class _Item:
    """One kind of box in a list, such as "2 cars" in "2 cars and a van"."""

    classes: list[str] = field(default_factory=list)
    limits: list[Boxes] = field(default_factory=list)
    count: Range | None = None
    has_noun: bool = False
    has_late_limits: bool = False
    vague_words: list[Token] = field(default_factory=list)

    @property
    def unmeasured(self) -> list[Token]:
        """The words such as "small" for which it has no number of their own kind."""
        measures = {name for part in self.boxes.walk() for name in part.measures}
        has_size = bool(measures - {"confidence"})
        return [
            word
            for word in self.vague_words
            if not ("confidence" in measures if "conf" in word.text.lower() else has_size)
        ]

    @property
    def boxes(self) -> Boxes:
        return Boxes.each_of(Boxes(classes=self.classes), *self.limits)


@dataclass
class BoxPhrase:
    """A run of words about boxes.

    Attributes:
        tokens: Those that it has read.
        end: The place after its last token.
        is_choice: Whether "or" joins its items.
        is_before_images: Whether it describes the noun that follows, as in "boat images".
    """

    tokens: list[Token] = field(default_factory=list)
    end: int = 0
    is_choice: bool = False
    is_before_images: bool = False
    items: list[_Item] = field(default_factory=lambda: [_Item()])

    @property
    def has_noun(self) -> bool:
        return any(item.has_noun for item in self.items)

    @property
    def has_counts(self) -> bool:
        return any(item.count for item in self.items)

    @property
    def is_measure_alone(self) -> bool:
        return not (self.has_noun or any(item.classes for item in self.items))

    @property
    def boxes(self) -> Boxes:
        """The boxes of any of its items."""
        fields = [token.boxes.field for token in self.tokens if token.boxes.field != Boxes().field]
        boxes = Boxes.either(*(item.boxes for item in self.items))
        return boxes.model_copy(update={"field": fields[0]}) if fields else boxes

    def as_content(self, is_denied: bool = False, is_only: bool = False) -> Scope:
        """Returns the images that have these boxes, or none of them, or no others."""
        whole = self.boxes
        if is_only:
            others = Boxes(field=whole.field, but_not=[whole])
            return Scope(having=[_counted(whole), _counted(others, Range(at_most=0))])
        if is_denied and not self.has_counts:
            return Scope(having=[_counted(whole, Range(at_most=0))])

        is_one_kind = self.is_choice or self.is_before_images
        if is_one_kind and not any(item.count for item in self.items[1:]):
            scope = Scope(having=[_counted(whole, self.items[0].count)])
        else:
            kinds = [item.boxes.model_copy(update={"field": whole.field}) for item in self.items]
            counts = [item.count for item in self.items]
            scopes = [Scope(having=[each]) for each in map(_counted, kinds, counts)]
            scope = Scope.either(*scopes) if self.is_choice else Scope.each_of(*scopes)
        return Scope(but_not=[scope]) if is_denied else scope


def box_phrase_at(tokens: list[Token], start: int) -> BoxPhrase:
    """Reads as far as the tokens speak of boxes. A lone number or "small" makes no phrase."""
    phrase = BoxPhrase()
    between: list[Token] = []
    for place, token in enumerate(tokens[start:], start):
        if token.role in _BETWEEN or token.text.lower() in _LINKS:
            between.append(token)
        elif token.role in STARTS_BOXES and _continues(phrase, token, between):
            _add(phrase, token, between)
            phrase.end = place + 1
            between = []
        else:
            break

    roles = {token.role for token in phrase.tokens}
    if not roles & {Role.CLASS, Role.MEASURE, Role.BOXES}:
        return BoxPhrase()
    # Such a word stays unread, and so the request is asked about unless the step knows it.
    unmeasured = [word for item in phrase.items for word in item.unmeasured]
    phrase.tokens = [token for token in phrase.tokens if token not in unmeasured]

    following = [token.role for token in tokens[phrase.end :] if token.role is not Role.CONDITION]
    is_adjacent = tokens[phrase.end - 1].role is Role.CLASS and following[:1] == [Role.IMAGES]
    phrase.is_before_images = is_adjacent and not any(
        re.match("from|in|on", token.text) for token in tokens[phrase.end : phrase.end + 1]
    )
    _share_limits(phrase)
    return phrase


def size_of_images(boxes: Boxes) -> Scope | None:
    """In "images under 640 px wide", a size is that of the images themselves."""
    measures = boxes.measures
    if measures and measures.keys() <= {"width", "height"}:
        return Scope(numbers={f"metadata.{name}": limits for name, limits in measures.items()})
    if measures.keys() != {"side"}:
        return None

    side = measures["side"]
    sides = [Scope(numbers={f"metadata.{name}": side}) for name in ("width", "height")]
    is_upper_limit = side.above is None and side.at_least is None
    return Scope.each_of(*sides) if is_upper_limit else Scope.either(*sides)


def _continues(phrase: BoxPhrase, token: Token, between: list[Token]) -> bool:
    roles = {each.role for each in between}
    if not phrase.tokens:
        return True
    if token.role is Role.MEASURE:
        return True
    is_linked = any(each.text.lower() in _LINKS for each in between) and not roles & JOINING
    if token.role is Role.CLASS and is_linked and phrase.items[-1].classes:
        return False  # "Vans as cars" is no list.
    if token.role is Role.COUNT:
        return bool(roles & JOINING) and Role.NOT not in roles
    if token.role is Role.CLASS and Role.WITH in roles:  # "Boxes with the label car".
        return not phrase.items[-1].classes and not roles & JOINING
    if token.role is Role.BOXES and Role.WITH in roles:
        return not roles & JOINING and not phrase.items[-1].classes
    return not (Role.NOT in roles and (roles & JOINING or phrase.items[-1].classes))


def _add(phrase: BoxPhrase, token: Token, between: list[Token]) -> None:
    roles = {each.role for each in between}
    item = phrase.items[-1]
    is_named = bool(item.classes or item.has_noun)
    is_denying = any(limit.but_not and not limit.measures for limit in item.limits[-1:])

    if token.role is Role.CLASS and (Role.NOT in roles or (is_denying and roles & JOINING)):
        item.limits.append(Boxes(but_not=[token.boxes]))
    elif token.role is Role.MEASURE and not (
        roles & JOINING and Role.ARTICLE in roles and not item.limits
    ):
        limit = Boxes(but_not=[token.boxes]) if Role.NOT in roles else token.boxes
        if Role.OR in roles and item.limits:
            limit = Boxes.either(item.limits.pop(), limit)
        elif Role.OR in roles or (Role.PRONOUN in roles and Role.AND in roles):
            item = _next_item(phrase, roles)
        item.limits.append(limit)
        item.has_late_limits = is_named
    else:
        is_next = roles & JOINING or (token.role is Role.CLASS and item.classes)
        if is_next and (is_named or item.limits):
            item = _next_item(phrase, roles)
        item.classes += token.boxes.classes
        item.limits += [token.boxes] if token.role is Role.MEASURE else []
        item.count = token.count or item.count
        item.vague_words += [token] if token.role is Role.VAGUE else []
        item.has_noun |= token.role is Role.BOXES
    phrase.tokens += [*between, token]


def _next_item(phrase: BoxPhrase, roles: set[Role]) -> _Item:
    phrase.is_choice |= Role.OR in roles
    phrase.items.append(_Item())
    return phrase.items[-1]


def _share_limits(phrase: BoxPhrase) -> None:
    """In "cars and vans under 10 px", the size holds for both."""
    *earlier, last = phrase.items
    if last.has_late_limits and last.classes and not any(item.limits for item in earlier):
        for item in earlier:
            item.limits = last.limits
    is_unnamed = [not (item.classes or item.limits or item.count) for item in phrase.items]
    if any(is_unnamed) and not all(is_unnamed):
        words = " ".join(token.text for token in phrase.tokens)
        raise UnfitError(f"Which boxes are “{words}”? A part of that stands for all of them.")


def _counted(boxes: Boxes, count: Range | None = None) -> BoxCount:
    return BoxCount(**dict(boxes), count=count or Range(at_least=1))
