"""What SigLIP makes of the picture in a labelled box: one of the classes, or only scenery."""

from collections.abc import Sequence
from itertools import compress

from agenticvision.vision.detection.audit import SCENERY, ClassLogits
from agenticvision.vision.pixels import Floats
from agenticvision.vision.zero_shot import Concept, ZeroShotClassifier, relatedness

_KINDS_OF_SCENERY = (
    "empty road", "pavement", "empty water", "sky", "grass", "trees", "building", "wall", "floor",
    "blank surface",
)  # fmt: skip
_SAME_THING_FROM = 0.6


class BoxClassifier:
    """Scenery that is itself one of the `concepts`, such as a tree, does not count as scenery."""

    def __init__(self, concepts: Sequence[Concept]) -> None:
        self._names = [concept.name for concept in concepts]
        nearness = relatedness(_KINDS_OF_SCENERY, [concept.words for concept in concepts])
        scenery = compress(_KINDS_OF_SCENERY, nearness.max(axis=1) < _SAME_THING_FROM)
        self._classifier = ZeroShotClassifier([*concepts, *(Concept(s, s) for s in scenery)])

    def logits(self, vector: Floats) -> ClassLogits:
        """Returns the logit of each class for SigLIP's vector of a box, and that of `SCENERY`."""
        (logits,) = self._classifier.logits(vector[None]).tolist()
        by_name = dict(zip(self._names, logits, strict=False))
        if of_scenery := logits[len(self._names) :]:
            by_name[SCENERY] = max(of_scenery)
        return by_name
