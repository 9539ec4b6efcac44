"""Has the adapted model label the unlabelled images, for the small one to learn from."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from agenticvision.core.files import write_atomically
from agenticvision.curation.detectors.adapted_run import FeatureReader, fit_adapted
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.detectors.own_run import OwnRun
from agenticvision.engine.progress import report_status
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.learning.examples import Example, Truth

USUAL_MINUTES = 10
"""What the small model takes if it is given no limit."""

_TRUTHS_BY_HASH = TypeAdapter(dict[str, Truth])
_GREATEST_SHARE_OF_TIME = 0.35
_SHARE_FOR_FITTING = 0.45  # Of that time. Labelling takes the rest.
_LEAST_SECONDS = 15  # In less, the models would hardly be loaded.
_DOUBTFUL = 0.4  # Of the model's usual confidence.
_SAME_OBJECT = 0.5


def model_labelled(run: OwnRun) -> list[Example]:
    """Returns as many of the unlabelled images as there is time for, with the model's labels."""
    unlabelled = run.examples.unlabelled
    if not unlabelled:
        return []

    saved = run.folder / "model_labels.json"
    if not saved.exists():
        write_atomically(saved, _TRUTHS_BY_HASH.dump_json(_label(run)))

    truths = _TRUTHS_BY_HASH.validate_json(saved.read_bytes())
    return [replace(each, truth=truths[each.hash]) for each in unlabelled if each.hash in truths]


def as_truth(found: Sequence[FoundObject], confidence: float) -> Truth:
    """Takes the sure detections as objects. A doubtful one is neither that nor background."""
    sure = [each for each in found if each.confidence >= confidence]
    boxes = [each.box for each in sure]
    doubtful = [each.box for each in found if _DOUBTFUL <= each.confidence / confidence < 1]

    is_twin = overlaps(doubtful, boxes).max(axis=1, initial=0) > _SAME_OBJECT
    regions = [box for box, twin in zip(doubtful, is_twin, strict=True) if not twin]
    return Truth([each.label for each in sure], boxes, regions)


def _label(run: OwnRun) -> dict[str, Truth]:
    # A few more images are not worth much of the time.
    examples = run.examples
    gain = min(len(examples.unlabelled) / len(examples.train), 1)
    whole = run.clock if run.clock.has_end else Clock.starting_now(USUAL_MINUTES)
    clock = whole.part(_GREATEST_SHARE_OF_TIME * gain)
    if clock.seconds_left < _LEAST_SECONDS:
        return {}

    report_status("Loading the models…")
    features_of = FeatureReader()
    teacher = fit_adapted(
        replace(run, epochs=None, notes=[]), features_of, clock.part(_SHARE_FOR_FITTING)
    )

    def label(example: Example) -> Truth:
        found = one_per_object(teacher.predict(features_of(example)))
        return as_truth(found, teacher.usual_confidence)

    wanted = features_of.known_first(run.shuffled(examples.unlabelled))
    labelled = run.in_turn(label, wanted, "Labelling", clock.part(), features_of.is_light)
    return {example.hash: truth for example, truth in labelled}
