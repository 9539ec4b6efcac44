"""Trains the adapted detector. The stored features are its checkpoint."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.detectors.own_run import OwnRun, named_scores
from agenticvision.curation.detectors.runs import TrainedNetwork
from agenticvision.curation.labels.detector_features import (
    FeatureTask,
    concepts_with_kin,
    stored_features,
)
from agenticvision.engine.progress import report_status
from agenticvision.storage.models import ONNX, OWN_WEIGHTS
from agenticvision.vision.adapted.features import Features
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.images import load_image
from agenticvision.vision.learning.examples import Example

if TYPE_CHECKING:
    from agenticvision.vision.adapted.model import AdaptedModel

_MOST_IMAGES = 4000  # Their features take a gigabyte, and the heads gain nothing from more.
_SECONDS_TO_FINISH = 8.0

# Each stage's share of the time that is left when it starts.
_LEAST_SHARE_FOR_TRAINING = 0.75
_SHARE_FOR_FEATURES = 0.85
_SHARE_FOR_SCORING = 0.9


class FeatureReader:
    """Returns an example's features from the store, and computes them first if need be."""

    def __init__(self) -> None:
        self._task = FeatureTask()
        self._task.load()
        self.is_light = self._task.light

    def known_first(self, examples: Sequence[Example]) -> list[Example]:
        known = self._task.store.known([example.hash for example in examples])
        return sorted(examples, key=lambda example: example.hash not in known)

    def __call__(self, example: Example) -> Features:
        if not self._task.store.known([example.hash]):
            vectors = self._task.embed([load_image(example.path).pixels])
            self._task.store.add([example.hash], vectors)
        return next(stored_features([example.hash]))


def train_adapted(run: OwnRun) -> TrainedNetwork:
    from agenticvision.vision.adapted.export import export_adapted, feature_graph

    # What cannot be cut short comes first, so that the rest can have what it leaves.
    report_status("Loading the models…")
    features_of = FeatureReader()
    feature_graph()

    def until_the_end(share: float = 1) -> Clock:
        return run.clock.part(share, but_seconds=_SECONDS_TO_FINISH)

    model = fit_adapted(run, features_of, until_the_end(_share_for_training(run)))

    def detect(example: Example) -> list[FoundObject]:
        return model.predict(features_of(example))

    val = run.scored(detect, "val", until_the_end(_SHARE_FOR_SCORING), features_of.is_light)
    if val:
        model.usual_confidence = val.best_confidence or model.usual_confidence
        model.sure_from = val.sure_from

    report_status("Exporting…")
    model.save(run.model_folder / OWN_WEIGHTS)
    export_adapted(model, run.model_folder / ONNX)

    test = run.scored(detect, "test", until_the_end(_SHARE_FOR_SCORING), features_of.is_light)
    scores = named_scores(val=val, test=test)
    tuned = {"confidence": model.usual_confidence}
    return TrainedNetwork(
        run.model_folder, "adapted", model.classes, scores, tuned, notes=run.notes
    )


def fit_adapted(run: OwnRun, features_of: FeatureReader, clock: Clock) -> "AdaptedModel":
    """Fits the heads on as many of the training images as there is time for."""
    from agenticvision.vision.adapted.model import AdaptedModel

    concepts = concepts_with_kin(run.examples.classes)
    wanted = _each_class_first(features_of.known_first(run.shuffled(run.examples.train)))
    wanted = wanted[:_MOST_IMAGES]

    looking = clock.part(_SHARE_FOR_FEATURES)
    done = list(run.in_turn(features_of, wanted, "Looking", looking, features_of.is_light))
    run.note_shortfall(len(done), len(wanted), "for the adapted model to learn from {}")

    report_status("Training…")
    return AdaptedModel.fit(
        [features for _, features in done],
        [example.known_truth for example, _ in done],
        concepts,
        epochs=run.epochs,
        seed=run.seed,
        time_used=clock.part().used,
    )


def _share_for_training(run: OwnRun) -> float:
    """An image costs as much to score as to learn from. Test gets the time that is left over."""
    train, val = len(run.examples.train), len(run.examples.val)
    return max(train / (train + val), _LEAST_SHARE_FOR_TRAINING)


def _each_class_first(examples: Sequence[Example]) -> list[Example]:
    """Moves one image of each class to the front, so that a short training misses none."""
    firsts: dict[str, Example] = {}
    for example in examples:
        for label in example.known_truth.labels:
            firsts.setdefault(label, example)

    leading = {id(example) for example in firsts.values()}
    return sorted(examples, key=lambda example: id(example) not in leading)
