"""What `teach` returns, and whether more labelling still pays."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import fiftyone as fo

from agenticvision.curation.teaching.course import Round
from agenticvision.engine.reports import Report, counted
from agenticvision.storage.models import Model

# Labelling has stopped paying if so many images, over two rounds or more, gained less than this.
_IMAGES_TO_TELL = 50
_LEAST_GAIN = 0.01
_FEWEST_ASIDE_TO_TELL = 10


@dataclass(kw_only=True)
class TeachingReport(Report):
    """What one round of `teach` did. `processed` counts the images that got new pre-labels.

    Attributes:
        model: The model to go on with. None while there are only plain words to go by.
        mAP: That model's, on the labelled images that are kept aside. None if none has a box.
        view: The images to correct next, in order.
        review_view: The name under which that view is saved.
        aside: The labelled images that are kept aside.
        trained_on: How many images this round learned from.
        kept_earlier: Whether the new model was worse than the earlier one, and was dropped.
        sure_from: For each class that has sure boxes, the least confidence of one.
        curve: Each round's `.labelled` images, `.model` and `.mAP`, on what is aside now.
        has_plateaued: Whether more labelling has stopped paying.
        notes: All this in sentences, and what was left out.

    Example:
        report = agv.teach(dataset, minutes=1)
        print(report.mAP, [(point.labelled, point.mAP) for point in report.curve])
    """

    model: Model | None = None
    mAP: float | None = None
    view: fo.DatasetView = field(repr=False)
    review_view: str = ""
    aside: fo.DatasetView = field(repr=False)
    trained_on: int = 0
    kept_earlier: bool = False
    sure_from: dict[str, float] = field(default_factory=dict)
    curve: list[Round] = field(default_factory=list)
    has_plateaued: bool = False
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        waiting = len(self.view)
        if not waiting:
            return self.led_by("no image is left to correct.", *self.notes)
        headline = f"correct {counted(waiting, 'image')} in the Teach panel, and teach again."
        saved = f"They are in the saved view {self.review_view!r}."
        return self.led_by(headline, *self.notes, saved)


def plateau_in(rounds: Sequence[Round], aside: int) -> str | None:
    """Says so if more labelling has stopped paying. `aside` counts the images that were scored."""
    if len(rounds) < 3 or aside < _FEWEST_ASIDE_TO_TELL:
        return None

    latest = rounds[-1]
    far_back = [each for each in rounds[:-2] if each.labelled <= latest.labelled - _IMAGES_TO_TELL]
    if not far_back or latest.mAP is None or far_back[-1].mAP is None:
        return None

    images = latest.labelled - far_back[-1].labelled
    gain = latest.mAP - far_back[-1].mAP
    if gain >= _LEAST_GAIN:
        return None
    return (
        f"More labelling has stopped paying: the last {counted(images, 'image')} changed mAP by "
        f'{gain:+.3f}. Add other scenes, or train a "small" model on what you have.'
    )
