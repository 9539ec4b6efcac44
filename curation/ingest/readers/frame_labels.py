"""The labels of a video or a sequence of stills, by the number of the frame."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from agenticvision.curation.ingest.readers.shapes import Annotation, Shape


@dataclass
class FrameLabels:
    """What one file says of the frames of one sequence, in pixels.

    Attributes:
        source: That file.
        first_number: The number that it gives to a video's first frame.
        covered: The frames that were labelled. One of these that has no shapes is empty.
        drawn_size: The width and height of the frames that they were drawn on, if it says.
        states_length: Whether the file says where `covered` ends. If not, its last box does.
        partly_read: The frames that have further shapes, which could not be read.
    """

    source: Path
    first_number: int
    covered: range = range(0)
    drawn_size: tuple[float, float] | None = None
    shapes: dict[int, list[Shape]] = field(default_factory=lambda: defaultdict(list))
    states_length: bool = False
    partly_read: set[int] = field(default_factory=set)

    def labels(self, number: int) -> bool:
        """Whether the file says what is in this frame."""
        return number in self.covered or number in self.shapes

    def steps_over(self, number: int) -> bool:
        """Whether this frame lies between two labelled ones, where only every nth was labelled."""
        return self.covered.start <= number < self.covered.stop and not self.labels(number)

    def annotation(self, number: int) -> Annotation:
        shapes = self.shapes.get(number, [])
        return Annotation(
            self.source, shapes, in_pixels=True, drawn_size=self.drawn_size, is_of_a_frame=True
        )

    @property
    def listed_classes(self) -> list[str]:
        annotations = map(self.annotation, sorted(self.shapes))
        return list(dict.fromkeys(name for each in annotations for name in each.listed_classes))
