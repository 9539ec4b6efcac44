"""What the words of a clause can refer to."""

from dataclasses import dataclass

from agenticvision.assistant.planning.builtin.scopes import Selection, as_images, selection_in
from agenticvision.assistant.planning.builtin.selecting.tokens import Role
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Scope, UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory

_THEM = r"(?<!\bin )(?<!\bon )\b(?:them|those|their|results|matches|hits)\b"
_IT = r"(?<!\bin )(?<!\bon )\b(?:it|its|these|that(?= as\b|\W*$))\b"


@dataclass(frozen=True)
class Surroundings:
    """What is known when a clause is read.

    Attributes:
        inventory: The dataset's names, if the plan is for a dataset.
        mentioned: The samples for which "them" stands.
        is_topic: Whether they were named only to be worked on, as in "take the cam01 frames and
            export". They then hold for a clause that has no pronoun, too.
    """

    inventory: Inventory | None = None
    mentioned: Scope | None = None
    is_topic: bool = False

    def refers_back(self, text: str, own: Scope | None) -> bool:
        """Whether a clause with this scope of its own speaks of the samples last mentioned."""
        if self.mentioned is None:
            return False
        words = Words(text)
        if self.is_topic:
            return words.has(_THEM) or words.has(_IT) or own is None or not own.images.keys
        # "Those from cam01" needs nothing before it, unlike "those" alone.
        is_described = own is not None and words.has(r"\bthose\b") and bool(own.images.keys)
        return words.has(_THEM) and not is_described

    def within_mentioned(self, own: Scope | None, means_images: bool = False) -> Scope:
        """Returns the part of the samples last mentioned that is in a clause's own scope."""
        assert self.mentioned is not None
        earlier = self.mentioned
        own = own or Scope()
        if means_images or (own.boxes and earlier.boxes and own.boxes.classes):
            earlier = as_images(earlier)

        images = Scope.each_of(earlier.images, own.images)
        if own.amount and not earlier.amount:  # "The first 5 of them".
            images = Scope.both(earlier.images, own.images) or images
        boxes = list(filter(None, [earlier.boxes, own.boxes]))
        return images.model_copy(update={"boxes": Boxes.each_of(*boxes) if boxes else None})

    def selection_in(self, text: str) -> Selection:
        """Reads words that must all be a selection, and gives its pronouns their meaning.

        Raises:
            UnfitError: If a word is not understood, or it is unsure what a pronoun stands for.
        """
        selection = selection_in(text, self.inventory).require_whole(self.inventory)
        if self.refers_back(text, selection.where):
            selection.scope = self.within_mentioned(selection.scope, selection.has(Role.IMAGES))
            return selection

        is_whole = self.inventory is not None and self.inventory.is_whole
        words = Words(text)
        points_at_images = words.has(r"\b(?:selected|highlighted|shown|visible)\b") or (
            not selection.picks and words.has(rf"{_THEM}|\b(?:it|its)\b")
        )
        points_at_boxes = words.has(r"\b(?:these|those|selected|this)\b") and not selection.picks
        if (points_at_images and is_whole) or (
            points_at_boxes and selection.scope.boxes and not words.has("view|data ?set|images")
        ):
            raise UnfitError(
                f"Which samples or labels do you mean by “{text.strip()}”? Name them, or select "
                "their images in the App first."
            )
        return selection
