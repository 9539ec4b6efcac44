"""Joins the tokens of a selection into a scope: by and, or, not and except."""

import re
from dataclasses import dataclass, field

from agenticvision.assistant.planning.builtin.selecting.box_phrases import (
    STARTS_BOXES,
    BoxPhrase,
    box_phrase_at,
    size_of_images,
)
from agenticvision.assistant.planning.builtin.selecting.tokens import (
    JOINING,
    PICKING,
    Role,
    Token,
)
from agenticvision.assistant.plans import UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.scope import Scope

_NOUNS = (Role.IMAGES, Role.EVERYTHING, Role.PRONOUN)
_ONE_FOR_EACH_IMAGE = {"camera", "batch", "splits", "names"}


@dataclass
class Phrase:
    """Words that all speak of the same images, such as "the cam01 frames with a boat".

    Attributes:
        conditions: All of these hold for them.
        amount: Their limit, such as the first 5.
        boxes: The boxes that are meant, if the images themselves are not.
        nouns: The roles of the nouns that it has.
    """

    conditions: list[Scope] = field(default_factory=list)
    amount: Scope | None = None
    boxes: Boxes | None = None
    nouns: list[Role] = field(default_factory=list)

    @property
    def images(self) -> Scope:
        return Scope.both(Scope.each_of(*self.conditions), self.amount) or Scope()

    @property
    def picks(self) -> bool:
        return bool(self.conditions or self.amount or (self.boxes and self.boxes != Boxes()))


@dataclass
class Joined:
    """What the tokens say: any of the `wanted` phrases, and none of the `spared` ones."""

    wanted: list[Phrase] = field(default_factory=lambda: [Phrase()])
    spared: list[Phrase] = field(default_factory=list)


def join(tokens: list[Token], leaves_boxes: bool = False) -> Joined:
    """Reads the tokens, and marks those that it uses.

    Args:
        tokens: Those of one clause.
        leaves_boxes: Whether boxes that do not pick images are left for the step to read.

    Raises:
        UnfitError: If they can be read in two ways that pick different samples.
    """
    return _Joiner(tokens, leaves_boxes).read()


class _Joiner:
    """Goes through the tokens, and keeps the small words since the last one that picks."""

    def __init__(self, tokens: list[Token], leaves_boxes: bool) -> None:
        self._tokens = tokens
        self._leaves_boxes = leaves_boxes
        self._joined = Joined()
        self._phrases = self._joined.wanted
        self._lead: list[Token] = []
        self._last_lead: list[Token] = []
        self._last: Scope | None = None
        self._was_negated = False
        self._last_boxes: BoxPhrase | None = None
        self._exception: Token | None = None
        self._has_listed = False

    def read(self) -> Joined:
        place = 0
        while place < len(self._tokens):
            token = self._tokens[place]
            if token.role in STARTS_BOXES:
                place = self._read_boxes(place)
                continue

            if token.role is Role.CONDITION:
                self._add(token.scope, [token], place + 1)
            elif token.role is Role.AMOUNT:
                self._read_amount(token, place)
            else:
                self._read_small_word(token)
            place += 1

        self._joined.spared = [phrase for phrase in self._joined.spared if phrase.picks]
        if self._has_listed and len(self._joined.wanted) > 1:
            raise self._how_joined()
        return self._joined

    @property
    def _phrase(self) -> Phrase:
        return self._phrases[-1]

    def _led_by(self, *roles: Role) -> bool:
        return any(token.role in roles for token in self._lead)

    def _read_small_word(self, token: Token) -> None:
        if token.role is Role.EXCEPT:
            self._exception = token
            self._phrases = self._joined.spared
            self._phrases.append(Phrase())
            self._forget()
        elif token.role in (Role.OTHER, Role.GAP):
            if self._phrases is self._joined.spared:
                self._phrases = self._joined.wanted
                self._last_boxes = None
            # A noun may be a part of what follows, but "not" and "with" reach no further.
            self._lead = []
            self._last = None
        else:
            if token.role in _NOUNS and not self._led_by(*JOINING):
                self._note_noun(token)
            self._lead.append(token)

    def _note_noun(self, token: Token) -> None:
        """In "of the first 10 images, those from cam01", the limit comes before the camera."""
        phrase = self._phrase
        if phrase.amount and phrase.nouns and self._last is not phrase.amount:
            phrase.conditions = [Scope(all_of=[phrase.images])]
            phrase.amount = None
        phrase.nouns.append(token.role)

    def _forget(self) -> None:
        self._lead = []
        self._last = None
        self._last_boxes = None
        self._was_negated = False

    def _use(self, tokens: list[Token], *lead_roles: Role) -> None:
        for token in (*tokens, *(each for each in self._lead if each.role in lead_roles)):
            token.is_used = True
        if self._exception and self._phrases is self._joined.spared:
            self._exception.is_used = True
        self._last_lead = self._lead
        self._lead = []

    def _read_amount(self, token: Token, place: int) -> None:
        nouns = [each.role for each in self._tokens[place:] if each.role in (*_NOUNS, Role.BOXES)]
        if self._led_by(Role.AND, Role.OR) and self._phrase.picks:
            self._phrases.append(Phrase())
        is_of_boxes = nouns[:1] == [Role.BOXES] or (
            not nouns and any(each.role is Role.CLASS for each in self._tokens[place:])
        )
        if is_of_boxes or self._phrase.amount or self._led_by(Role.NOT, Role.WITHOUT):
            self._forget()
            return

        is_within = self._phrase.nouns and any(each.text in ("in", "among") for each in self._lead)
        if is_within and self._phrase.conditions:
            self._phrase.conditions.append(token.scope)
        else:
            self._phrase.amount = token.scope
            self._phrase.nouns = []
        self._use([token])
        self._last = None

    def _read_boxes(self, place: int) -> int:
        phrase = box_phrase_at(self._tokens, place)
        is_content = self._led_by(Role.WITH, Role.WITHOUT) or phrase.is_before_images
        is_content |= self._led_by(Role.IMAGES) and self._lead[-1].text.lower() == "of"
        is_content |= bool(self._last and self._last.having and self._led_by(Role.AND, Role.OR))
        is_content |= any(
            token.text.lower().startswith(("nothing", "with ")) for token in self._lead
        )
        has_images = any(role in self._phrase.nouns for role in _NOUNS)

        if not phrase.tokens:
            self._read_small_word(Token(Role.OTHER))
        elif phrase.is_measure_alone and self._last_boxes and not self._led_by(Role.IMAGES):
            self._narrow_last_boxes(phrase)
        elif phrase.is_measure_alone and Role.IMAGES in self._phrase.nouns and not is_content:
            size = size_of_images(phrase.boxes)
            self._add(size or phrase.as_content(), phrase.tokens, phrase.end)
        elif phrase.is_measure_alone and self._is_sparing_boxes():
            self._aim_at(phrase)
        elif is_content and self._phrase.boxes and not set(self._phrase.nouns[-1:]) & set(_NOUNS):
            self._narrow_by_class(phrase)
        elif is_content and (has_images or not self._leaves_boxes or phrase.is_before_images):
            self._read_content(phrase)
        elif self._leaves_boxes or phrase.has_counts:
            self._read_small_word(Token(Role.OTHER))
        else:
            self._aim_at(phrase)
        return max(phrase.end, place + 1)

    def _is_sparing_boxes(self) -> bool:
        return self._phrases is self._joined.spared and self._joined.wanted[0].boxes is not None

    def _read_content(self, phrase: BoxPhrase) -> None:
        is_denied = self._led_by(Role.WITHOUT) != self._led_by(Role.NOT)
        is_only = self._led_by(Role.ONLY) and self._is_only_of_content()
        scope = phrase.as_content(is_denied, is_only)
        self._lead = [token for token in self._lead if not self._is_spent(token)]
        self._add(scope, phrase.tokens, phrase.end)
        self._last_boxes = None

    def _is_spent(self, token: Token) -> bool:
        token.is_used |= token.role in (Role.WITHOUT, Role.NOT)
        return token.is_used

    def _is_only_of_content(self) -> bool:
        """Tells "images with only cars", which have no others, from "only images with cars"."""
        roles = [token.role for token in self._lead]
        after_only = roles[roles.index(Role.ONLY) :]
        is_after_noun = bool(self._phrase.nouns or self._phrase.conditions)
        is_late = is_after_noun and not set(after_only) & {*_NOUNS, Role.PREPOSITION}
        return is_late and not self._led_by(Role.COMMA)

    def _narrow_last_boxes(self, phrase: BoxPhrase) -> None:
        """In "cars from cam01 under 10 px", the size is that of the cars."""
        if self._led_by(Role.OR) or self._phrase.boxes is None:
            raise self._how_joined()
        narrower = Boxes(but_not=[phrase.boxes]) if self._led_by(Role.NOT) else phrase.boxes
        self._phrase.boxes = Boxes.each_of(self._phrase.boxes, narrower)
        self._use(phrase.tokens, Role.NOT, Role.WITH)

    def _narrow_by_class(self, phrase: BoxPhrase) -> None:
        """Reads "boxes in cam01 with the label car", and asks about "cars with a person"."""
        is_label = phrase.has_noun and not (self._phrase.boxes and self._phrase.boxes.classes)
        if not is_label or phrase.has_counts or self._led_by(Role.WITHOUT):
            raise self._how_joined()
        self._narrow_last_boxes(phrase)

    def _aim_at(self, phrase: BoxPhrase) -> None:
        boxes = phrase.boxes
        if self._led_by(Role.NOT):
            boxes = Boxes(field=boxes.field, but_not=[boxes])

        earlier = self._phrase.boxes
        if earlier and self._led_by(Role.AND, Role.OR):
            self._phrases.append(Phrase())
        elif earlier and earlier.classes and boxes.classes:  # As in "people on boats".
            self._forget()
            return
        elif earlier:
            boxes = Boxes.each_of(earlier, boxes)
        elif self._led_by(Role.AND, Role.OR) and self._phrase.picks:
            self._phrases.append(Phrase())
        self._phrase.boxes = boxes
        if phrase.has_noun:
            self._phrase.nouns.append(Role.BOXES)
        self._use([] if boxes == Boxes() else phrase.tokens, Role.NOT, Role.WITH)
        self._last = None
        self._last_boxes = phrase

    def _add(self, scope: Scope, tokens: list[Token], end: int) -> None:
        """Adds a condition to the phrase, to the condition before it, or to a new phrase."""
        is_negated = self._led_by(Role.NOT, Role.WITHOUT)
        is_joined = self._led_by(*JOINING)
        conditions = self._phrase.conditions
        is_more_of_the_same = self._last is not None and _are_alike(self._last, scope)
        is_next = is_joined or not self._led_by(Role.PREPOSITION, Role.WITH, *_NOUNS)

        if self._last and is_more_of_the_same and is_next and not is_negated:
            scope = self._merged(self._last, scope, end)
            is_negated = self._was_negated and len(self._phrase.conditions) > 0
        elif self._last and self._led_by(Role.OR) and self._was_negated and not is_negated:
            is_negated = True  # "Not from cam01 or vendorB" rules both out.
        elif self._last and self._led_by(Role.OR) and self._is_choice_of_last(scope, end):
            scope = Scope.either(conditions.pop(), Scope(but_not=[scope]) if is_negated else scope)
            is_negated = False
        elif is_joined and self._phrase.picks and self._starts_phrase(scope, end):
            self._start_phrase()

        if scope.keys & _ONE_FOR_EACH_IMAGE & self._phrase.images.keys and not is_negated:
            raise self._how_joined()
        self._phrase.conditions.append(Scope(but_not=[scope]) if is_negated else scope)
        self._last = scope
        self._was_negated = is_negated
        self._use(tokens, Role.NOT, Role.WITHOUT, Role.WITH, Role.BOTH)

    def _merged(self, last: Scope, scope: Scope, end: int) -> Scope:
        """Takes "cam01 and cam02" for either, and "after 8am and before 3pm" for both."""
        if any(token.text.startswith("-") for token in self._lead):
            raise self._how_joined()
        # In "cam01 in train and cam02 in test", the second camera begins a phrase of its own.
        following = self._conditions_after(end)
        if following and any(
            _are_alike(each, following[0]) for each in self._phrase.conditions[:-1]
        ):
            self._start_phrase()
            return scope

        self._phrase.conditions.pop()
        if self._was_negated:
            self._phrase.conditions.append(Scope())
        between = None if self._led_by(Role.OR) else _between(last, scope)
        return between or Scope.either(last, scope)

    def _start_phrase(self) -> None:
        nouns = [token.role for token in self._lead if token.role in _NOUNS]
        self._phrases.append(Phrase(nouns=nouns))
        self._was_negated = False

    def _conditions_after(self, end: int) -> list[Scope]:
        scopes = []
        for token in self._tokens[end:]:
            if token.role in (*JOINING, Role.EXCEPT, Role.OTHER):
                break
            if token.role in PICKING:
                scopes.append(token.scope)
        return scopes

    def _is_choice_of_last(self, scope: Scope, end: int) -> bool:
        """An "or" joins the two conditions beside it, unless a phrase of its own follows it."""
        is_repeated = any(_are_alike(each, scope) for each in self._phrase.conditions[:-1])
        return not (is_repeated or self._has_own_noun(end) or self._conditions_after(end))

    def _has_own_noun(self, end: int) -> bool:
        following = self._tokens[end : end + 1]
        is_before_noun = any(token.role in _NOUNS for token in following)
        return self._led_by(*_NOUNS) or (is_before_noun and bool(self._phrase.nouns))

    def _starts_phrase(self, scope: Scope, end: int) -> bool:
        """Tells "cam01 and the test set" from "images from cam01 and in the test set"."""
        is_repeated = bool(scope.keys & _ONE_FOR_EACH_IMAGE & self._phrase.images.keys)
        if self._led_by(Role.OR) or is_repeated:
            return True
        if not self._led_by(Role.AND):
            is_sparing = self._phrases is self._joined.spared
            is_bare = not self._led_by(Role.PREPOSITION, Role.WITH, Role.ONLY, *_NOUNS)
            self._has_listed |= is_bare and not is_sparing
            return is_sparing and is_bare

        words = {token.text.lower() for token in self._lead}
        if "but" in words or any(token.role is Role.BOTH for token in self._last_lead):
            return False
        if self._has_own_noun(end):
            return True
        if re.search(r"=| is ", self._tokens[end - 1].text):  # "Where camera = a and batch = b".
            return False
        is_same_from = "from" in words and "from" in {each.text for each in self._last_lead}
        is_further = self._led_by(Role.PREPOSITION, Role.WITH, Role.NOT, Role.WITHOUT, Role.GLUE)
        is_further |= bool(scope.keys & {"taken", "hours", "numbers", "having", "values"})
        if is_further and not (is_same_from and scope.keys & _ONE_FOR_EACH_IMAGE):
            return False
        is_head = not (self._phrase.nouns or self._phrase.boxes)
        if self._led_by(Role.ARTICLE) or is_head or self._phrases is self._joined.spared:
            return True
        raise self._how_joined()

    def _how_joined(self) -> UnfitError:
        listed = ", ".join(f"“{token.text}”" for token in self._tokens if token.role in PICKING)
        return UnfitError(
            f"How do {listed} go together? Join them with “or” if any one is enough, or as in "
            "“from cam01 in the test set” if all must hold."
        )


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
