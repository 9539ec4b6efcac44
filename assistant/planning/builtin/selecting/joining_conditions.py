"""Joins a condition on images to those before it."""

import re

from agenticvision.assistant.planning.builtin.selecting.draft import NOUNS, Draft, Phrase
from agenticvision.assistant.planning.builtin.selecting.tokens import JOINING, PICKING, Role, Token
from agenticvision.assistant.selection.scope import Scope

_ONE_FOR_EACH_IMAGE = {"camera", "batch", "splits", "names"}


def add_condition(draft: Draft, scope: Scope, tokens: list[Token], end: int) -> None:
    """Adds a condition to the phrase, to the condition before it, or to a new phrase."""
    is_negated = draft.led_by(Role.NOT, Role.WITHOUT)
    is_joined = draft.led_by(*JOINING)
    conditions = draft.phrase.conditions
    is_more_of_the_same = draft.last is not None and _are_alike(draft.last, scope)
    is_next = is_joined or not draft.led_by(Role.PREPOSITION, Role.WITH, *NOUNS)

    if draft.last and is_more_of_the_same and is_next and not is_negated:
        scope = _merged(draft, draft.last, scope, end)
        is_negated = draft.was_negated and len(draft.phrase.conditions) > 0
    elif draft.last and draft.led_by(Role.OR) and draft.was_negated and not is_negated:
        is_negated = True  # "Not from cam01 or vendorB" rules both out.
    elif draft.last and draft.led_by(Role.OR) and _is_choice_of_last(draft, scope, end):
        scope = Scope.either(conditions.pop(), Scope(but_not=[scope]) if is_negated else scope)
        is_negated = False
    elif draft.phrase.picks and _is_afterthought(draft, end):
        raise draft.how_joined()
    elif is_joined and draft.phrase.picks and _starts_phrase(draft, scope, end):
        _start_phrase(draft)

    if scope.keys & _ONE_FOR_EACH_IMAGE & draft.phrase.images.keys and not is_negated:
        raise draft.how_joined()
    draft.phrase.conditions.append(Scope(but_not=[scope]) if is_negated else scope)
    draft.last = scope
    draft.was_negated = is_negated
    draft.use(tokens, Role.NOT, Role.WITHOUT, Role.WITH, Role.BOTH)


def _merged(draft: Draft, last: Scope, scope: Scope, end: int) -> Scope:
    """Takes "cam01 and cam02" for either, and "after 8am and before 3pm" for both."""
    if any(token.text.startswith("-") for token in draft.lead):
        raise draft.how_joined()
    # In "cam01 in train and cam02 in test", the second camera begins a phrase of its own.
    following = _conditions_after(draft, end)
    if following and any(_are_alike(each, following[0]) for each in draft.phrase.conditions[:-1]):
        _start_phrase(draft)
        return scope

    draft.phrase.conditions.pop()
    if draft.was_negated:
        draft.phrase.conditions.append(Scope())
    between = None if draft.led_by(Role.OR) else _between(last, scope)
    return between or Scope.either(last, scope)


def _is_afterthought(draft: Draft, end: int) -> bool:
    """In "cam01, vendorB too", the batch adds images and does not narrow them down."""
    neighbours = [*draft.lead, *draft.tokens[end : end + 1]]
    is_added = any(token.text.lower() in ("too", "also") for token in neighbours)
    return is_added and draft.led_by(Role.COMMA)


def _start_phrase(draft: Draft) -> None:
    nouns = [token.role for token in draft.lead if token.role in NOUNS]
    draft.phrases.append(Phrase(nouns=nouns))
    draft.was_negated = False


def _conditions_after(draft: Draft, end: int) -> list[Scope]:
    scopes = []
    for token in draft.tokens[end:]:
        if token.role in (*JOINING, Role.EXCEPT, Role.OTHER):
            break
        if token.role in PICKING:
            scopes.append(token.scope)
    return scopes


def _is_choice_of_last(draft: Draft, scope: Scope, end: int) -> bool:
    """An "or" joins the two conditions beside it, unless a phrase of its own follows it."""
    is_repeated = any(_are_alike(each, scope) for each in draft.phrase.conditions[:-1])
    return not (is_repeated or _has_own_noun(draft, end) or _conditions_after(draft, end))


def _has_own_noun(draft: Draft, end: int) -> bool:
    following = draft.tokens[end : end + 1]
    is_before_noun = any(token.role in NOUNS for token in following)
    return draft.led_by(*NOUNS) or (is_before_noun and bool(draft.phrase.nouns))


def _starts_phrase(draft: Draft, scope: Scope, end: int) -> bool:
    """Tells "cam01 and the test set" from "images from cam01 and in the test set"."""
    is_repeated = bool(scope.keys & _ONE_FOR_EACH_IMAGE & draft.phrase.images.keys)
    if draft.led_by(Role.OR) or is_repeated:
        return True
    if not draft.led_by(Role.AND):
        is_sparing = draft.phrases is draft.joined.spared
        is_bare = not draft.led_by(Role.PREPOSITION, Role.WITH, Role.ONLY, *NOUNS)
        draft.has_listed |= is_bare and not is_sparing
        return is_sparing and is_bare

    words = {token.text.lower() for token in draft.lead}
    if "but" in words or any(token.role is Role.BOTH for token in draft.last_lead):
        return False
    if _has_own_noun(draft, end):
        return True
    if re.search(r"=| is ", draft.tokens[end - 1].text):  # "Where camera = a and batch = b".
        return False
    is_same_from = "from" in words and "from" in {each.text for each in draft.last_lead}
    is_further = draft.led_by(Role.PREPOSITION, Role.WITH, Role.NOT, Role.WITHOUT, Role.GLUE)
    is_further |= bool(scope.keys & {"taken", "hours", "numbers", "having", "values"})
    if is_further and not (is_same_from and scope.keys & _ONE_FOR_EACH_IMAGE):
        return False
    is_head = not (draft.phrase.nouns or draft.phrase.boxes)
    if draft.led_by(Role.ARTICLE) or is_head or draft.phrases is draft.joined.spared:
        return True
    raise draft.how_joined()


def _are_alike(first: Scope, second: Scope) -> bool:
    def kind(scope: Scope) -> set[str]:
        return set().union(*map(kind, scope.any_of)) if scope.keys == {"any_of"} else scope.keys

    is_choice = not kind(first) & {"having", "numbers", "values", "but_not"}
    return is_choice and kind(first) == kind(second)


def _between(first: Scope, second: Scope) -> Scope | None:
    """Joins a start and an end of time. Hours may pass midnight, but days cannot run backwards."""
    for key in first.keys & second.keys & {"taken", "hours"}:
        ends = [getattr(scope, key).model_dump(exclude_none=True) for scope in (first, second)]
        limits = ends[0] | ends[1]
        if len(limits) == len(ends[0]) + len(ends[1]):
            is_backwards = key == "taken" and limits["before"] <= limits["since"]
            return None if is_backwards else Scope.model_validate({key: limits})
    return None
