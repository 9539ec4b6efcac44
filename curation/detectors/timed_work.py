"""Works through images for as long as there is time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

from agenticvision.core.errors import SampleError
from agenticvision.curation.detectors.clock import Clock
from agenticvision.engine.progress import progress_bar

Image = TypeVar("Image")
Result = TypeVar("Result")


def in_turn(
    work: Callable[[Image], Result],
    images: Sequence[Image],
    label: str,
    clock: Clock,
    is_light: bool,
    skip: Callable[[Image, SampleError], None],
) -> Iterator[tuple[Image, Result]]:
    """Works on images until the time is up, and at least on the first that is readable.

    Light work is done on all cores. A file that has become unreadable goes to `skip`.
    """
    threads = cpu_count() if is_light else 1
    waiting = deque(images)
    running: deque[tuple[Image, Future[Result]]] = deque()
    has_result = False

    with ThreadPoolExecutor(threads) as pool, progress_bar(label, len(images)) as advance:
        while True:
            while waiting and len(running) < threads + is_light:
                if clock.used() >= 1 and (has_result or running):
                    break
                image = waiting.popleft()
                running.append((image, pool.submit(work, image)))
            if not running:
                return

            image, future = running.popleft()
            try:
                yield image, future.result()
                has_result = True
            except SampleError as error:
                skip(image, error)
            advance()
