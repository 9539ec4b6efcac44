"""Tells the boxes that are meant from those that only say which images are."""

from itertools import pairwise

from agenticvision.assistant.planning.builtin.selecting.box_phrases import (
    BoxPhrase,
    box_phrase_at,
    size_of_images,
)
from agenticvision.assistant.planning.builtin.selecting.draft import NOUNS, Draft, Phrase
from agenticvision.assistant.planning.builtin.selecting.joining_conditions import add_condition
from agenticvision.assistant.planning.builtin.selecting.tokens import Role, Token
from agenticvision.assistant.selection.boxes import Boxes


def read_boxes(draft: Draft, place: int) -> int:
    phrase = box_phrase_at(draft.tokens, place)
    is_content = draft.led_by(Role.WITH, Role.WITHOUT) or phrase.is_before_images
    is_content |= draft.led_by(Role.IMAGES) and draft.lead[-1].text.lower() == "of"
    is_content |= bool(draft.last and draft.last.having and draft.led_by(Role.AND, Role.OR))
    is_content |= any(token.text.lower().startswith(("nothing", "with ")) for token in draft.lead)
    has_images = any(role in draft.phrase.nouns for role in NOUNS)

    if not phrase.tokens:
        draft.break_off()
    elif phrase.is_measure_alone and draft.last_boxes and not draft.led_by(Role.IMAGES):
        _narrow_last_boxes(draft, phrase)
    elif phrase.is_measure_alone and Role.IMAGES in draft.phrase.nouns and not is_content:
        size = size_of_images(phrase.boxes)
        add_condition(draft, size or phrase.as_content(), phrase.tokens, phrase.end)
    elif phrase.is_measure_alone and _is_sparing_boxes(draft):
        _aim_at(draft, phrase)
    elif is_content and draft.phrase.boxes and not set(draft.phrase.nouns[-1:]) & set(NOUNS):
        _narrow_by_class(draft, phrase)
    elif is_content and (has_images or not draft.leaves_boxes or phrase.is_before_images):
        _read_content(draft, phrase)
    elif draft.leaves_boxes or phrase.has_counts:
        draft.break_off()
    else:
        _aim_at(draft, phrase)
    return max(phrase.end, place + 1)


def _is_sparing_boxes(draft: Draft) -> bool:
    return draft.phrases is draft.joined.spared and draft.joined.wanted[0].boxes is not None


def _read_content(draft: Draft, phrase: BoxPhrase) -> None:
    is_denied = draft.led_by(Role.WITHOUT) != draft.led_by(Role.NOT)
    if is_denied and _has_own_article(phrase):
        raise draft.how_joined()
    is_only = draft.led_by(Role.ONLY) and _is_only_of_content(draft)
    scope = phrase.as_content(is_denied, is_only)
    draft.lead = [token for token in draft.lead if not _is_spent(token)]
    add_condition(draft, scope, phrase.tokens, phrase.end)
    draft.last_boxes = None


def _has_own_article(phrase: BoxPhrase) -> bool:
    """In "with no cars and a bus", the denial may well end before the bus."""
    roles = [token.role for token in phrase.tokens]
    return (Role.AND, Role.ARTICLE) in pairwise(roles)


def _is_spent(token: Token) -> bool:
    token.is_used |= token.role in (Role.WITHOUT, Role.NOT)
    return token.is_used


def _is_only_of_content(draft: Draft) -> bool:
    """Tells "images with only cars", which have no others, from "only images with cars"."""
    roles = [token.role for token in draft.lead]
    after_only = roles[roles.index(Role.ONLY) :]
    is_after_noun = bool(draft.phrase.nouns or draft.phrase.conditions)
    is_late = is_after_noun and not set(after_only) & {*NOUNS, Role.PREPOSITION}
    return is_late and not draft.led_by(Role.COMMA)


def _narrow_last_boxes(draft: Draft, phrase: BoxPhrase) -> None:
    """In "cars from cam01 under 10 px", the size is that of the cars."""
    if draft.led_by(Role.OR) or draft.phrase.boxes is None:
        raise draft.how_joined()
    narrower = Boxes(but_not=[phrase.boxes]) if draft.led_by(Role.NOT) else phrase.boxes
    draft.phrase.boxes = Boxes.each_of(draft.phrase.boxes, narrower)
    draft.use(phrase.tokens, Role.NOT, Role.WITH)


def _narrow_by_class(draft: Draft, phrase: BoxPhrase) -> None:
    """Reads "boxes in cam01 with the label car", and asks about "cars with a person"."""
    is_label = phrase.has_noun and not (draft.phrase.boxes and draft.phrase.boxes.classes)
    if not is_label or phrase.has_counts or draft.led_by(Role.WITHOUT):
        raise draft.how_joined()
    _narrow_last_boxes(draft, phrase)


def _aim_at(draft: Draft, phrase: BoxPhrase) -> None:
    boxes = phrase.boxes
    if draft.led_by(Role.NOT):
        boxes = Boxes(field=boxes.field, but_not=[boxes])

    earlier = draft.phrase.boxes
    if earlier and draft.led_by(Role.AND, Role.OR):
        draft.phrases.append(Phrase())
    elif earlier and earlier.classes and boxes.classes:  # As in "people on boats".
        draft.forget()
        return
    elif earlier:
        boxes = Boxes.each_of(earlier, boxes)
    elif draft.led_by(Role.AND, Role.OR) and draft.phrase.picks:
        draft.phrases.append(Phrase())
    draft.phrase.boxes = boxes
    if phrase.has_noun:
        draft.phrase.nouns.append(Role.BOXES)
    draft.use([] if boxes == Boxes() else phrase.tokens, Role.NOT, Role.WITH)
    draft.last = None
    draft.last_boxes = phrase
