"""What the trainings that we run ourselves share: their settings, and scoring within a time."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from agenticvision.core.errors import SampleError
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.detectors.examples import Examples
from agenticvision.curation.detectors.timed_work import in_turn
from agenticvision.engine.reports import Skipped, counted, some_of
from agenticvision.vision.detection.found import Detector, FoundObject, one_per_object
from agenticvision.vision.images import load_image
from agenticvision.vision.learning.calibration import USUAL_PRECISION, sure_confidences
from agenticvision.vision.learning.examples import Example
from agenticvision.vision.learning.scoring import LOWEST_CONFIDENCE, Score, score

if TYPE_CHECKING:
    import torch

Result = TypeVar("Result")

SECONDS_TO_STORE = 3.0
"""What a training leaves of its time, for its model to be written and registered."""
_SHARE_FOR_VAL = 0.6
_LIKELY_CONFIDENCE = 0.35  # About where boxes have an even chance, if val cannot tell.


@dataclass
class OwnRun:
    """One training.

    Attributes:
        folder: Where it keeps its checkpoints.
        start: The network to start from: our name for it, its path, or its name on the hub.
        clock: The time for all of it.
        notes: Gathers what the user should know.
    """

    folder: Path
    start: str
    examples: Examples
    clock: Clock
    epochs: int | None
    image_size: int | None
    device: "torch.device"
    seed: int
    notes: list[str] = field(default_factory=list)

    @property
    def model_folder(self) -> Path:
        folder = self.folder / "model"
        folder.mkdir(exist_ok=True)
        return folder

    def shuffled(self, examples: Sequence[Example]) -> list[Example]:
        """Returns an order of which any beginning is a fair sample, should time run short."""
        return random.Random(self.seed).sample(examples, len(examples))

    def in_turn(
        self,
        work: Callable[[Example], Result],
        examples: Sequence[Example],
        label: str,
        clock: Clock,
        is_light: bool = True,
    ) -> Iterator[tuple[Example, Result]]:
        """Works on examples until the time is up. An unreadable one is noted as skipped."""
        return in_turn(work, examples, label, clock, is_light, self.skip)

    def scored_held_out(
        self, detect: Callable[[Example], list[FoundObject]], is_light: bool = True
    ) -> tuple[Score | None, Score | None]:
        """Scores a detector on val and on test, in the time that is left."""
        share = _SHARE_FOR_VAL if self.examples.test else 1
        val = self.scored(detect, "val", self.clock.part(share, SECONDS_TO_STORE), is_light)
        return val, self.scored(detect, "test", self.clock.part(1, SECONDS_TO_STORE), is_light)

    def scored(
        self,
        detect: Callable[[Example], list[FoundObject]],
        split: str,
        clock: Clock,
        is_light: bool = True,
    ) -> Score | None:
        """Scores a detector on val or test, or on as many of their images as there is time for."""
        examples = self.shuffled(self.examples.val if split == "val" else self.examples.test)
        done = list(self.in_turn(detect, examples, f"Scoring ({split})", clock, is_light))
        self.note_shortfall(len(done), len(examples), f"to score on {{}} of {split}")

        found = [one_per_object(objects) for _, objects in done]
        truths = [example.known_truth for example, _ in done]
        result = score(found, truths)
        if result is None or split != "val":
            return result

        sure_from = sure_confidences(found, truths, result.best_confidence or _LIKELY_CONFIDENCE)
        self.notes.append(_sure_in_words(sure_from))
        return replace(result, sure_from=sure_from)

    def skip(self, example: Example, error: SampleError) -> None:
        if all(known.path != example.path for known in self.examples.skipped):
            self.examples.skipped.append(Skipped.of(example.path, error))

    def note_shortfall(self, done: int, wanted: int, purpose: str) -> None:
        """`purpose` has a place for the counts, as in "to learn from {}"."""
        if done < wanted:
            share = f"only {done} of the {counted(wanted, 'image')}"
            self.notes.append(f"There was time {purpose.format(share)}; give more minutes.")


def _sure_in_words(sure_from: dict[str, float]) -> str:
    share = f"{USUAL_PRECISION:.0%}"
    if not sure_from:
        return (
            f"All its boxes will wait for review: val does not show that {share} of any are right."
        )
    cuts = some_of(f"{name} from {least:.2f}" for name, least in sure_from.items())
    return f"At least {share} of its sure boxes are right on val: {cuts}."


def detecting_with(detector: Detector) -> Callable[[Example], list[FoundObject]]:
    """Returns a function for `OwnRun.scored`."""
    return lambda example: detector.detect(load_image(example.path).pixels, LOWEST_CONFIDENCE)


def named_scores(**by_split: Score | None) -> dict[str, float]:
    """Returns the figures for a model's card."""
    return {
        name: value
        for split, result in by_split.items()
        if result
        for name, value in result.named(split).items()
    }
