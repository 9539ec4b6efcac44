"""Holds the training images at a network's size, and shows how its training goes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from agenticvision.core.errors import InvalidInputError, SampleError
from agenticvision.curation.detectors.own_run import OwnRun
from agenticvision.engine.progress import progress_bar
from agenticvision.vision.images import load_image
from agenticvision.vision.learning.detectors import stretched
from agenticvision.vision.learning.examples import Example
from agenticvision.vision.pixels import Pixels, size_of

_BYTES_IN_MEMORY = 2**30
_IMAGES_TO_MEASURE = 7


class Frames:
    """Decodes images when they are first wanted, and keeps as many as fit a gigabyte."""

    def __init__(self, run: OwnRun, examples: Sequence[Example], size: tuple[int, int]) -> None:
        self._run = run
        self._examples = examples
        self._size = size

        width, height = size
        self.at = lru_cache(_BYTES_IN_MEMORY // (3 * width * height))(self._load)

    def some(self, count: int) -> Iterator[Pixels]:
        """Yields a few, which are spread over all."""
        step = max(len(self._examples) // count, 1)
        images = map(self.at, range(0, len(self._examples), step))
        return islice((pixels for pixels in images if pixels is not None), count)

    def _load(self, index: int) -> Pixels | None:
        example = self._examples[index]
        try:
            return stretched(load_image(example.path).pixels, self._size)
        except SampleError as error:
            self._run.skip(example, error)
            return None


def usual_frame_size(run: OwnRun) -> tuple[int, int]:
    """Returns the width and height of a training image of the middle shape."""
    sizes = []
    for example in run.shuffled(run.examples.train):
        try:
            sizes.append(size_of(load_image(example.path).pixels))
        except SampleError as error:
            run.skip(example, error)
        if len(sizes) == _IMAGES_TO_MEASURE:
            break

    if not sizes:
        raise InvalidInputError("None of the training images can be read.")
    return sorted(sizes, key=lambda size: size[0] / size[1])[len(sizes) // 2]


def follow(training: Iterator[float]) -> None:
    """Runs a training that yields its progress, from 0 to 1, under a progress bar."""
    shown = 0
    with progress_bar("Training", 100, "%") as advance:
        for progress in training:
            percent = int(100 * progress)
            advance(percent - shown)
            shown = percent
