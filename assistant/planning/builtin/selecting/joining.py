"""Joins the tokens of a selection into a scope: by and, or, not and except."""

from agenticvision.assistant.planning.builtin.selecting.box_phrases import STARTS_BOXES
from agenticvision.assistant.planning.builtin.selecting.draft import NOUNS, Draft, Joined, Phrase
from agenticvision.assistant.planning.builtin.selecting.joining_boxes import read_boxes
from agenticvision.assistant.planning.builtin.selecting.joining_conditions import add_condition
from agenticvision.assistant.planning.builtin.selecting.tokens import JOINING, Role, Token
from agenticvision.assistant.selection.scope import Scope


def join(tokens: list[Token], leaves_boxes: bool = False) -> Joined:
    """Reads the tokens, and marks those that it uses.

    Args:
        tokens: Those of one clause.
        leaves_boxes: Whether boxes that do not pick images are left for the step to read.

    Raises:
        UnfitError: If they can be read in two ways that pick different samples.
    """
    draft = Draft(tokens, leaves_boxes)
    place = 0
    while place < len(draft.tokens):
        token = draft.tokens[place]
        if token.role in STARTS_BOXES:
            place = read_boxes(draft, place)
            continue

        if token.role is Role.CONDITION:
            add_condition(draft, token.scope, [token], place + 1)
        elif token.role is Role.AMOUNT:
            _read_amount(draft, token, place)
        else:
            _read_small_word(draft, token)
        place += 1

    draft.joined.spared = [phrase for phrase in draft.joined.spared if phrase.picks]
    if draft.has_listed and len(draft.joined.wanted) > 1:
        raise draft.how_joined()
    return draft.joined


def _read_small_word(draft: Draft, token: Token) -> None:
    if token.role is Role.EXCEPT:
        draft.exception = token
        draft.phrases = draft.joined.spared
        draft.phrases.append(Phrase())
        draft.forget()
    elif token.role in (Role.OTHER, Role.GAP):
        draft.break_off()
    else:
        if token.role in NOUNS and not draft.led_by(*JOINING):
            _note_noun(draft, token)
        draft.lead.append(token)


def _note_noun(draft: Draft, token: Token) -> None:
    """In "of the first 10 images, those from cam01", the limit comes before the camera."""
    phrase = draft.phrase
    if phrase.amount and phrase.nouns and draft.last is not phrase.amount:
        phrase.conditions = [Scope(all_of=[phrase.images])]
        phrase.amount = None
    phrase.nouns.append(token.role)


def _read_amount(draft: Draft, token: Token, place: int) -> None:
    nouns = [each.role for each in draft.tokens[place:] if each.role in (*NOUNS, Role.BOXES)]
    if draft.led_by(Role.AND, Role.OR) and draft.phrase.picks:
        draft.phrases.append(Phrase())
    is_of_boxes = nouns[:1] == [Role.BOXES] or (
        not nouns and any(each.role is Role.CLASS for each in draft.tokens[place:])
    )
    if is_of_boxes or draft.phrase.amount or draft.led_by(Role.NOT, Role.WITHOUT):
        draft.forget()
        return

    is_within = draft.phrase.nouns and any(each.text in ("in", "among") for each in draft.lead)
    if is_within and draft.phrase.conditions:
        draft.phrase.conditions.append(token.scope)
    else:
        draft.phrase.amount = token.scope
        draft.phrase.nouns = []
    draft.use([token])
    draft.last = None
