"""Keeps count of what each set of labels in a delivery offered, and of the sets that rival."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agenticvision.curation.ingest.readers.layout_names import comparable
from agenticvision.curation.ingest.readers.shapes import Annotation


@dataclass
class LabelSet:
    """One annotation file, or the files of one folder that each label the image of their name.

    Attributes:
        place: That file or folder.
        suffix: The suffix of its files.
        media: The images and videos that it has labels for, whether or not they got them.
        objects: How many objects it has.
        scored_objects: How many of those have a confidence.
        has_doubts: Whether any confidence is below 1. Some tools give 1 to all that people draw.
    """

    place: Path
    suffix: str
    media: list[Path] = field(default_factory=list)
    objects: int = 0
    scored_objects: int = 0
    has_doubts: bool = False

    @property
    def is_scored(self) -> bool:
        """Whether every object has a confidence, as in a model's output."""
        return self.has_doubts and self.scored_objects == self.objects


class LabelSets:
    """The sets of labels that the readers have met."""

    def __init__(self) -> None:
        self._sets: dict[tuple[Path, str], LabelSet] = {}
        self.losses = Counter[tuple[Path, Path]]()
        """For a set and the one that went before it, how many images they label differently."""

    def __iter__(self) -> Iterator[LabelSet]:
        return iter(self._sets.values())

    def note_offer(self, media: Path, annotation: Annotation) -> None:
        key = (place_of(annotation.source, media), annotation.source.suffix.lower())
        label_set = self._sets.setdefault(key, LabelSet(*key))
        if label_set.media[-1:] != [media]:
            label_set.media.append(media)

        for shape in annotation.shapes:
            if shape.is_object:
                confidence = shape.attributes.get("confidence")
                label_set.objects += 1
                label_set.scored_objects += confidence is not None
                label_set.has_doubts |= confidence is not None and confidence != 1

    def note_rivals(self, image: Path, loser: Annotation, winner: Annotation) -> None:
        """Counts labels that an image did not get, unless they say what its own do."""
        if not (loser.shapes or loser.classes):
            return
        if loser.source.suffix.lower() == winner.source.suffix.lower():
            agree = loser.fingerprint() == winner.fingerprint()
        else:  # Two formats hold the same objects in different units, and with other attributes.
            agree = sorted(loser.listed_classes) == sorted(winner.listed_classes)
        if not agree:
            self.note_loss(image, loser.source, winner.source)

    def note_loss(self, image: Path, loser: Path, winner: Path) -> None:
        places = (place_of(loser, image), place_of(winner, image))
        self.losses[(loser, winner) if places[0] == places[1] else places] += 1


def place_of(source: Path, media: Path) -> Path:
    """Returns the place of the set that an annotation file belongs to."""
    is_own_file = comparable(source.stem) in (comparable(media.stem), comparable(media.name))
    return source.parent if is_own_file else source
