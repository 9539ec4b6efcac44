"""A selection while its tokens are being joined."""

from dataclasses import dataclass, field

from agenticvision.assistant.planning.builtin.selecting.box_phrases import BoxPhrase
from agenticvision.assistant.planning.builtin.selecting.tokens import PICKING, Role, Token
from agenticvision.assistant.plans import UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.scope import Scope

NOUNS = (Role.IMAGES, Role.EVERYTHING, Role.PRONOUN)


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


class Draft:
    """What has been joined so far, and the small words since the last token that picks."""

    def __init__(self, tokens: list[Token], leaves_boxes: bool) -> None:
        self.tokens = tokens
        self.leaves_boxes = leaves_boxes
        self.joined = Joined()
        self.phrases = self.joined.wanted
        self.lead: list[Token] = []
        self.last_lead: list[Token] = []
        self.last: Scope | None = None
        self.was_negated = False
        self.last_boxes: BoxPhrase | None = None
        self.exception: Token | None = None
        self.has_listed = False

    @property
    def phrase(self) -> Phrase:
        return self.phrases[-1]

    def led_by(self, *roles: Role) -> bool:
        return any(token.role in roles for token in self.lead)

    def break_off(self) -> None:
        """Takes in a word that is no part of the selection. It ends an exception."""
        if self.phrases is self.joined.spared:
            self.phrases = self.joined.wanted
            self.last_boxes = None
        # A noun may be a part of what follows, but "not" and "with" reach no further.
        self.lead = []
        self.last = None

    def forget(self) -> None:
        self.lead = []
        self.last = None
        self.last_boxes = None
        self.was_negated = False

    def use(self, tokens: list[Token], *lead_roles: Role) -> None:
        for token in (*tokens, *(each for each in self.lead if each.role in lead_roles)):
            token.is_used = True
        for token in self.lead:
            token.is_used |= token.text.lower() == "nor"
        if self.exception and self.phrases is self.joined.spared:
            self.exception.is_used = True
        self.last_lead = self.lead
        self.lead = []

    def how_joined(self) -> UnfitError:
        listed = ", ".join(f"“{token.text}”" for token in self.tokens if token.role in PICKING)
        return UnfitError(
            f"How do {listed} go together? Join them with “or” if any one is enough, or as in "
            "“from cam01 in the test set” if all must hold."
        )
