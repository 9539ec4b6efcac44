"""Trains a round's detector, and keeps it unless the earlier one is better."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from agenticvision import __version__
from agenticvision.core.files import scratch_path
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.labels.detector_features import concepts_with_kin
from agenticvision.curation.teaching.course import Course, Round
from agenticvision.curation.teaching.frames import Frame
from agenticvision.engine.progress import report_status
from agenticvision.storage.models import ONNX, OWN_WEIGHTS, Card, Model, all_models, register
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.vision.adapted.features import Features
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.learning.calibrated import save_calibration
from agenticvision.vision.learning.calibration import Calibration, calibrate
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.files import load_weights
from agenticvision.vision.learning.scoring import Score, score

if TYPE_CHECKING:
    from agenticvision.vision.adapted.model import AdaptedModel

Seen = Sequence[tuple[Frame, Features]]
"""Labelled frames, each with its features."""

_CENTRE = 0.35  # About where the adapted model's boxes have an even chance.


@dataclass(frozen=True)
class Lesson:
    """What a round learns from, and what it is judged on.

    Attributes:
        version: The version of the dataset that holds these labels.
        precision: The share of sure boxes that must be right.
    """

    dataset: str
    field: str
    version: int
    training: Seen
    aside: Seen
    labelled: int
    precision: float
    seed: int

    def job(self, course: Course) -> str:
        """Tells this training from any other."""
        data = sorted((frame.hash, repr(frame.truth)) for frame, _ in self.training)
        return fingerprint("teach", self.field, data, course.classes, self.seed)


class Pupil:
    """A detector, with its score and its calibration on the frames that are aside."""

    def __init__(self, network: "AdaptedModel", lesson: Lesson) -> None:
        self.network = network
        found = [self._detect(features) for _, features in lesson.aside]
        truths = _truths_of(lesson.aside)

        self.score: Score | None = score(found, truths)
        self.calibration: Calibration = calibrate(
            found, truths, network.classes, _CENTRE, lesson.precision
        )

    @classmethod
    def stored(cls, model: Model, lesson: Lesson) -> "Pupil":
        from agenticvision.vision.adapted.model import AdaptedModel

        return cls(AdaptedModel.of(*load_weights(Path(model.weights))), lesson)

    @property
    def mAP(self) -> float | None:
        return self.score.mAP if self.score else None

    def predict(self, features: Features) -> list[FoundObject]:
        """Returns even the unlikely objects, each with its chance of being right."""
        return self.calibration.applied(self._detect(features))

    def _detect(self, features: Features) -> list[FoundObject]:
        return one_per_object(self.network.predict(features))


@dataclass(frozen=True)
class Outcome:
    """The model to go on with.

    Attributes:
        worse_mAP: That of a new model which was dropped.
    """

    model: Model
    pupil: Pupil
    worse_mAP: float | None = None


def models_of(course: Course) -> dict[str, Model]:
    """Returns those of the rounds' models that the project has, by their `job`."""
    jobs = {each.job for each in course.rounds}
    return {model.job: model for model in all_models() if model.job in jobs}


def fit_to_go_on(course: Course, barred_hashes: set[str]) -> Model | None:
    """Returns the last round's model, unless it has other classes or has seen held-out images."""
    model = models_of(course).get(course.rounds[-1].job) if course.rounds else None
    if model is None or set(model.classes) != course.classes.keys():
        return None
    return model if barred_hashes.isdisjoint(model.images_trained_on()) else None


def learn(lesson: Lesson, course: Course, earlier: Model | None, clock: Clock) -> Outcome:
    """Trains unless that has been tried on the same labels, and adds the round to the course."""
    job = lesson.job(course)
    outcome = None if earlier is None else Outcome(earlier, Pupil.stored(earlier, lesson))
    if outcome is None or job not in (course.tried, outcome.model.job):
        new = _trained(lesson, course, clock)
        if clock.used() >= 1:
            job = fingerprint(job, "cut short")  # So that a round with more time trains again.
        outcome = _better(new, outcome, lesson, job)

    model = outcome.model
    save_calibration(model.weights, outcome.pupil.calibration)
    course.tried = job
    course.add_round(Round(labelled=lesson.labelled, model=model.number, job=model.job))
    _score_rounds(course, lesson, outcome)
    return outcome


def _trained(lesson: Lesson, course: Course, clock: Clock) -> Pupil:
    from agenticvision.vision.adapted.model import AdaptedModel

    report_status("Training…")
    network = AdaptedModel.fit(
        [features for _, features in lesson.training],
        _truths_of(lesson.training),
        concepts_with_kin(course.classes),
        seed=lesson.seed,
        time_used=clock.used,
    )
    return Pupil(network, lesson)


def _better(new: Pupil, earlier: Outcome | None, lesson: Lesson, job: str) -> Outcome:
    """With nothing aside to tell, the model that has seen the later labels wins."""
    if earlier and (new.mAP or 0) < (earlier.pupil.mAP or 0):
        return Outcome(earlier.model, earlier.pupil, worse_mAP=new.mAP)

    # A round that was stopped after its training has stored it already.
    stored = next((model for model in all_models() if model.job == job), None)
    if stored:
        return Outcome(stored, Pupil.stored(stored, lesson))
    return Outcome(_registered(new, lesson, job), new)


def _registered(pupil: Pupil, lesson: Lesson, job: str) -> Model:
    from agenticvision.vision.adapted.export import export_adapted

    report_status("Storing the model…")
    network = pupil.network
    if pupil.score and pupil.score.best_confidence:
        network.usual_confidence = pupil.score.best_confidence
    network.sure_from = pupil.calibration.raw_sure_from()

    card = Card(
        kind="adapted",
        dataset=lesson.dataset,
        data_version=lesson.version,
        classes=network.classes,
        parameters={
            "start": "adapted",
            "field": lesson.field,
            "media": "original",
            "seed": lesson.seed,
            "confidence": network.usual_confidence,
        },
        scores=pupil.score.named("val") if pupil.score else {},
        created_at=datetime.now(UTC),
        package_version=__version__,
        job=job,
    )
    with scratch_path(current_project().training) as folder:
        folder.mkdir()
        network.save(folder / OWN_WEIGHTS)
        export_adapted(network, folder / ONNX)
        return register(folder, card, {frame.hash for frame, _ in lesson.training})


def _score_rounds(course: Course, lesson: Lesson, outcome: Outcome) -> None:
    """Scores the earlier models anew, since more frames are aside than there were."""
    scores = {outcome.model.job: outcome.pupil.mAP}
    for job, model in models_of(course).items():
        if job not in scores:
            scores[job] = Pupil.stored(model, lesson).mAP

    for each in course.rounds:
        each.mAP = scores.get(each.job)


def _truths_of(seen: Seen) -> list[Truth]:
    return [frame.example.known_truth for frame, _ in seen]
