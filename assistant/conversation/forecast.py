"""What a step will do, and the words for the samples that it will do it to."""

import hashlib
from dataclasses import dataclass, field

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.queries import sizes_of
from agenticvision.assistant.selection.wording import in_words, with_noun
from agenticvision.storage.labels import labels_in
from agenticvision.storage.views import noun_of, read_view


@dataclass(frozen=True)
class Forecast:
    """What a step would do now.

    Attributes:
        sentence: That, in plain words and with counts.
        affected: The samples that it would work on, if they are in the dataset.
        label_field: The field whose labels it would change. `affected` shows just those.
        rows: A table of details, with its head first.
        note: What else is worth knowing before it is approved.
        is_idle: Whether there is nothing for it to do.
        pairs: For duplicates, the ids of a few images that go, each with the one that stays.
    """

    sentence: str
    affected: SampleCollection | None = None
    label_field: str | None = None
    rows: list[list[str]] = field(default_factory=list)
    note: str = ""
    is_idle: bool = False
    pairs: dict[str, str] = field(default_factory=dict)

    def digest(self) -> str:
        """Differs if other samples or labels are affected, even if they are as many."""
        digest = hashlib.sha256(repr([self.sentence, self.rows]).encode())
        if self.affected is None:
            return digest.hexdigest()

        label_field = self.label_field or "_id"
        for sample in read_view(self.affected, [label_field]):
            labels = labels_in(sample.get(label_field)) if self.label_field else []
            for document in (sample, *labels):
                digest.update(document["_id"].binary)
        return digest.hexdigest()


@dataclass(frozen=True)
class Target:
    """A step, with the samples that it would get.

    Attributes:
        samples: Those of the conversation's samples that are in the step's scope.
        is_of_a_view: Whether the conversation is about a view, and not the whole dataset.
    """

    step: PlanStep
    samples: SampleCollection
    is_of_a_view: bool = False

    def in_words(self, part: SampleCollection | None = None, boxes: Boxes | None = None) -> str:
        """Returns words such as "22 images of batch vendorB" for the samples, or a part of them.

        Given `boxes`, it counts the labels too, also where the scope picks only images.
        """
        scope = (self.step.where or Scope()).model_copy()
        scope.boxes = scope.boxes or boxes
        image_count, box_count = sizes_of(self.samples if part is None else part, scope.boxes)

        words = with_noun(in_words(scope, image_count, box_count), noun_of(self.samples))
        return f"{words} in the current view" if self.is_of_a_view else words


def others_stay(count: int) -> str:
    if count == 0:
        return "none is left"
    return "1 other stays" if count == 1 else f"{count:,} others stay"
