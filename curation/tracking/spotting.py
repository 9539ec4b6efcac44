"""Finds the objects on a key frame, with any model that `auto_label` takes."""

from collections.abc import Sequence
from typing import NamedTuple

from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.storage.database import Document
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.regions import Region
from agenticvision.vision.tracking.key_frames import Sightings
from agenticvision.vision.zero_shot import Concept

METHOD = 1
"""Part of every recipe. It is raised when a change to the linking should renew stored tracks."""

_WEAKEST_SHARE = 0.5  # Of the confidence. Weaker detections do not even carry a track on.


class Thresholds(NamedTuple):
    """They are stored with the detections, so that linking those needs no model.

    Attributes:
        confidence: From this on, a detection is sure enough to make a track.
        review_below: A track with less confidence is for people to review, as in `auto_label`.
    """

    confidence: float
    review_below: float


class Spotter:
    """A detector that also gives weak detections. It can be sent to a worker."""

    def __init__(
        self,
        model: str | None,
        concepts: Sequence[Concept],
        confidence: float | None,
        tile: int | None,
    ) -> None:
        self._task = DetectTask(model, concepts, confidence, tile=tile)
        self.recipe: Document = self._task.recipe | {"method": METHOD}

    @property
    def thresholds(self) -> Thresholds:
        """It may load the model."""
        usual = self._task.usual_confidence
        return Thresholds(self._task.confidence or usual, (1 + usual) / 2)

    @property
    def keeps_faint(self) -> bool:
        """A confidence that was given is the only test that a track must pass."""
        return self._task.confidence is not None

    @property
    def is_light(self) -> bool:
        """Whether the model takes one core, and may be called by many threads."""
        return self._task.light

    def load(self) -> None:
        self._task.load()

    def sightings_on(self, pixels: Pixels) -> Sightings:
        found = self._task.objects_in(pixels, _WEAKEST_SHARE * self.thresholds.confidence)
        return Sightings.of(found, pixels)


def outside(region: Region, sightings: Sightings) -> Sightings:
    """Leaves out what lies in a camera's region to ignore."""
    boxes = sightings.boxes
    return sightings.only([row for row, box in enumerate(boxes) if not region.covers(box)])
