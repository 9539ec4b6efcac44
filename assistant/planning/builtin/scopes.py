"""Reads which samples or boxes a clause speaks of."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import fiftyone as fo

from agenticvision.assistant.planning.builtin.lexicon import BOXES, IMAGES, any_of
from agenticvision.assistant.planning.builtin.selecting.draft import Joined, Phrase
from agenticvision.assistant.planning.builtin.selecting.joining import join
from agenticvision.assistant.planning.builtin.selecting.names import names_in
from agenticvision.assistant.planning.builtin.selecting.scanning import ALL, Heeding, tokens_of
from agenticvision.assistant.planning.builtin.selecting.tokens import (
    JOINING,
    PICKING,
    SILENT,
    Role,
    Token,
)
from agenticvision.assistant.planning.builtin.spelling import respell
from agenticvision.assistant.planning.builtin.words import GAP, Words
from agenticvision.assistant.plans import NotUnderstoodError, Scope, UnfitError
from agenticvision.assistant.selection.boxes import BoxCount, Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.engine.reports import some_of

_SOURCES = {"camera", "batch", "tags", "taken", "hours", "weekdays", "any_of", "numbers"}
_NEED_NO_USE = {
    *SILENT, *JOINING, Role.GAP, Role.IMAGES, Role.EVERYTHING, Role.BOXES, Role.PRONOUN,
    Role.WITH, Role.ONLY, Role.BOTH,
}  # fmt: skip


@dataclass
class Selection:
    """What some words pick.

    Attributes:
        scope: The images or boxes. Its `boxes` may be all of them, as in "the labels of cam01".
        tokens: The words.
        unread: The runs of words that it has no use for.
    """

    scope: Scope
    tokens: list[Token]
    unread: list[str]

    @property
    def picks(self) -> bool:
        """Whether it narrows the samples or their boxes down at all."""
        return self.scope not in (Scope(), Scope(boxes=Boxes()))

    @property
    def where(self) -> Scope | None:
        """The scope for a step, which is None for everything."""
        if self.scope.boxes == Boxes():
            return None if self.scope.images.is_everything else self.scope.images
        return self.scope if self.picks else None

    def has(self, *roles: Role) -> bool:
        return any(token.role in roles for token in self.tokens)

    def require_whole(self, inventory: Inventory | None) -> "Selection":
        """Returns itself, or raises `NotUnderstoodError` if any word is unread."""
        if self.unread:
            raise NotUnderstoodError(self.unread, advice_on(self.unread, inventory))
        return self


def selection_in(
    text: str, inventory: Inventory | None, heeding: Heeding = ALL, leaves_boxes: bool = False
) -> Selection:
    """Reads a text as a selection.

    Raises:
        UnfitError: If it can be read in two ways.
    """
    tokens = tokens_of(text, inventory, heeding)
    scope = _scope_of(join(tokens, leaves_boxes))
    return Selection(scope, tokens, _unread(text, tokens, inventory))


def whole_selection_in(text: str, inventory: Inventory | None, heeding: Heeding = ALL) -> Selection:
    """Like `selection_in`, but every word must be used. Unknown words are asked about first."""
    tokens = tokens_of(text, inventory, heeding)
    unknown = [token for token in tokens if token.role is Role.OTHER]
    if not all(_is_padding(token.text, inventory) for token in unknown):
        with suppress(UnfitError):
            join(tokens)
        Selection(Scope(), tokens, _unread(text, tokens, inventory)).require_whole(inventory)
    return selection_in(text, inventory, heeding).require_whole(inventory)


def scope_in(
    words: Words, inventory: Inventory | None, heeding: Heeding = ALL, leaves_boxes: bool = False
) -> Scope | None:
    """Takes the words that pick samples out of a clause, and returns their scope if it has any."""
    selection = selection_in(words.text, inventory, heeding, leaves_boxes)
    for token in reversed(selection.tokens):
        if token.is_used and token.role is not Role.BOXES:
            words.text = f"{words.text[: token.start]}{GAP}{words.text[token.end :]}"
    return selection.where


def is_selection(text: str, inventory: Inventory | None) -> bool:
    """Whether a text picks samples, and says nothing else."""
    try:
        tokens = tokens_of(text, inventory)
    except UnfitError:
        return False
    others = [token for token in tokens if token.role is Role.OTHER]
    is_plain = all(_is_padding(token.text, inventory) for token in others)
    return is_plain and (any(token.role in PICKING for token in tokens) or _counts_boxes(tokens))


def _counts_boxes(tokens: list[Token]) -> bool:
    """No single word of "images with 3+ boxes" or "frames without labels" picks anything."""
    roles = [token.role for token in tokens if token.role not in (*SILENT, Role.WITH)]
    return roles in ([Role.IMAGES, amount, Role.BOXES] for amount in (Role.COUNT, Role.WITHOUT))


def begins_with_selection(text: str, inventory: Inventory | None) -> int:
    """Returns the length of the selection with which a text begins, or 0."""
    try:
        tokens = list(
            takewhile(lambda token: token.role is not Role.OTHER, tokens_of(text, inventory))
        )
    except UnfitError:
        return 0
    return tokens[-1].end if any(token.role in PICKING for token in tokens) else 0


def without_sources(text: str, inventory: Inventory | None) -> str:
    """Returns a clause without its cameras, dates and the like, which say nothing of its verb."""
    heeding = Heeding(kinds=False, splits=False, boxes=False, looks=False)
    tokens = tokens_of(text, inventory, heeding)
    small_words = {*SILENT, *JOINING, Role.EXCEPT, Role.NOT, Role.ONLY}
    for place in reversed(range(len(tokens))):
        token = tokens[place]
        if token.role is not Role.AMOUNT and not token.scope.keys & _SOURCES:
            continue
        lead = list(takewhile(lambda each: each.role in small_words, reversed(tokens[:place])))
        text = f"{text[: (lead[-1] if lead else token).start]} {GAP} {text[token.end :]}"

    has_noun = Words(text).has(rf"{IMAGES}|{BOXES}|everything")
    return " ".join(text.replace(GAP, "" if has_noun else "the images", 1).replace(GAP, "").split())


def parse(text: str, dataset: fo.Dataset) -> Scope:
    """Returns the scope for words such as "batch vendorB, not the test set".

    Raises:
        InvalidInputError: If a word is not understood, or they can be read in two ways.
        NotFoundError: If they name something that the dataset lacks.
    """
    inventory = Inventory.of(dataset)
    selection = whole_selection_in(respell(text, inventory), inventory)
    selection.scope.check(dataset)
    return selection.where or Scope()


def as_images(scope: Scope) -> Scope:
    """Returns the images that hold the scope's boxes."""
    if scope.boxes is None or scope.boxes == Boxes():
        return scope.images
    return Scope.each_of(scope.images, Scope(having=[BoxCount(**dict(scope.boxes))]))


def sparing(scope: Scope, spared: Scope) -> Scope:
    """Returns the scope without the images or boxes of another.

    Raises:
        UnfitError: If that leaves open which boxes are meant.
    """
    if scope.boxes is not None and spared.boxes not in (None, Boxes(), scope.boxes):
        return _sparing_boxes(scope, spared)

    images = scope.images
    left_out = as_images(spared) if scope.boxes is None else spared.images
    if left_out.is_everything:
        raise UnfitError(f"Nothing is left of the {scope} without the {spared}.")
    if left_out.amount:  # "Cam01 except the first 3" spares the first 3 of cam01.
        left_out = Scope.both(images, left_out) or left_out
    rest = Scope.each_of(images, Scope(but_not=[left_out]))
    return rest.model_copy(update={"boxes": scope.boxes})


def advice_on(unread: list[str], inventory: Inventory | None) -> str:
    """Returns what to tell somebody whose words for a selection were not understood."""
    if any(Words(words).has(any_of("vague")) for words in unread):
        return "Give a number, as in “boxes under 10 px” or “confidence below 0.5”."
    if inventory is None or not any(Words(words).has("[a-z]") for words in unread):
        return ""
    lists = {
        "classes": inventory.classes,
        "cameras": inventory.cameras,
        "batches": inventory.batches,
        "tags": inventory.tags,
    }
    known = [f"the {noun} {some_of(names)}" for noun, names in lists.items() if names]
    has = f" The dataset has {'; '.join(known)}." if known else ""
    return f"Can you put that another way, or leave it out?{has}"


def _sparing_boxes(scope: Scope, spared: Scope) -> Scope:
    assert scope.boxes and spared.boxes
    # "All boxes except cars in cam01" may stay within cam01, or take the other cameras' cars too.
    if not spared.images.is_everything:
        raise UnfitError(
            f"Do you mean only the {spared.images}, or all images? I cannot spare just the "
            f"{spared}. Put the place first, as in “in cam01, delete all boxes except cars”."
        )
    boxes = Boxes.each_of(scope.boxes, Boxes(but_not=[spared.boxes]))
    return scope.model_copy(update={"boxes": boxes})


def _scope_of(joined: Joined) -> Scope:
    first, *others = [phrase for phrase in joined.wanted if phrase.picks] or joined.wanted[:1]
    boxes = first.boxes or next(filter(None, (phrase.boxes for phrase in joined.wanted)), None)
    # "Cars in cam01 and in the test set" are cars in both, but "cars and the test set" are not.
    is_mixed = any(phrase.boxes not in (None, boxes) or phrase.nouns for phrase in others)
    if others and boxes and (is_mixed or not first.boxes or first.images.is_everything):
        parts = [str(_as_scope(phrase)) for phrase in (first, *others)]
        raise UnfitError(f"Ask for one of these at a time: {'; '.join(parts)}.")

    images = Scope.either(*(phrase.images for phrase in (first, *others)))
    scope = images.model_copy(update={"boxes": boxes})
    for phrase in joined.spared:
        scope = sparing(_with_head(scope, first, phrase), _as_scope(phrase))
    return scope


def _with_head(scope: Scope, wanted: Phrase, spared: Phrase) -> Scope:
    """Takes "everything except the car boxes" for boxes, and "images except cars" for images."""
    if scope.boxes or spared.boxes in (None, Boxes()) or Role.IMAGES in wanted.nouns:
        return scope
    if Role.BOXES in spared.nouns:
        return scope.model_copy(update={"boxes": Boxes()})
    raise UnfitError(
        f"Should I leave out the {spared.boxes}, or the images that have them? Say “boxes” or "
        "“images with”."
    )


def _as_scope(phrase: Phrase) -> Scope:
    return phrase.images.model_copy(update={"boxes": phrase.boxes})


def _unread(text: str, tokens: list[Token], inventory: Inventory | None) -> list[str]:
    runs: list[tuple[int, int]] = []
    is_in_run = False
    for token in tokens:
        is_unread = not (token.is_used or token.role in _NEED_NO_USE)
        is_unread = is_unread and not _is_padding(token.text, inventory)
        is_unread = is_unread or _is_bare_attribute(token, tokens)
        if is_unread:
            runs.append((runs.pop()[0] if is_in_run else token.start, token.end))
        is_in_run = is_unread
    return [text[start:end] for start, end in runs]


def _is_bare_attribute(token: Token, tokens: list[Token]) -> bool:
    """In "the timestamps of cam01", the noun is what is meant, and leads to no condition."""
    keys = {key for each in tokens for part in each.scope.walk() for key in part.keys}
    word = Words(token.text)
    if token.role is Role.GLUE and word.is_only(r"(?:date|time|timestamp|hour|day)s?"):
        return not keys & {"taken", "hours", "weekdays"}
    return token.role is Role.GLUE and word.is_only("ids?") and "names" not in keys


def _is_padding(word: str, inventory: Inventory | None) -> bool:
    return Words(word).is_only(any_of("padding")) or names_in(inventory).is_dataset(word)
