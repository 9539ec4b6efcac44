"""The work of one round: learn, pre-label, and pick."""

from collections.abc import Iterable, Mapping, Sequence

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.labels.concepts import concepts_named
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.teaching.aside import Aside
from agenticvision.curation.teaching.batches import mixed, most_useful
from agenticvision.curation.teaching.classes import only_of
from agenticvision.curation.teaching.course import Course
from agenticvision.curation.teaching.frames import Frame, Frames, ids_of, labels_of
from agenticvision.curation.teaching.learning import (
    Lesson,
    Outcome,
    Pupil,
    fit_to_go_on,
    learn,
    models_of,
)
from agenticvision.curation.teaching.likeness import Likeness
from agenticvision.curation.teaching.looking import Looker
from agenticvision.curation.teaching.prelabels import Prelabels
from agenticvision.engine.edit import edit_of
from agenticvision.engine.reports import Report, counted
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.regions import CAMERA_READS, IgnoredRegions
from agenticvision.storage.sample_state import HASH_PATH, fingerprint
from agenticvision.storage.samples import in_chunks, read_samples, value_at
from agenticvision.storage.splits import in_splits
from agenticvision.storage.views import sample_ids
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.learning.calibrated import save_calibration
from agenticvision.vision.learning.calibration import EVEN_CHANCE

_MOST_TRAINING_IMAGES = 4000  # Their features take a gigabyte.
_IMAGES_IN_A_WRITE = 16
_SECONDS_TO_FINISH = 3.0

# Each stage's share of the time that is left when it starts.
_SHARE_FOR_LABELLED_FRAMES = 0.65
_SHARE_FOR_FITTING = 0.5

Looked = Iterable[tuple[Frame, list[FoundObject]]]


class Teacher:
    """Carries out one round. Call `learn`, and then `next_batch`.

    Attributes:
        scored_on: The labelled frames that are aside.
        trained_on: How many frames there were to learn from.
        notes: Gathers what was left out.
    """

    def __init__(
        self, images: SampleCollection, field: str, course: Course, frames: Frames, clock: Clock
    ) -> None:
        self._edit = edit_of(images)
        self._field = field
        self._course = course
        self._clock = clock
        self._prelabels = Prelabels(self._edit, field)
        self._regions = IgnoredRegions.of(images)

        self.report = Report(self._edit.dataset, skipped=list(frames.skipped))
        self.scored_on: list[Frame] = []
        self.trained_on = 0
        self.notes: list[str] = []
        self._looker = Looker(self.report.skipped)

        # Held-out images outside the view count too, since their near copies may be inside it.
        originals = self._edit.dataset.match({PARENT_FIELD: None})
        self._test_ids = sample_ids(in_splits(originals, "test"))
        aside_ids = {*self._existing(course.aside), *sample_ids(in_splits(originals, "val"))}
        own_ids = ids_of([*frames.labelled, *frames.unfinished])
        self._likeness = Likeness(self._edit.dataset, {*own_ids, *aside_ids, *self._test_ids})

        readable = self._likeness.readable()
        self._labelled = only_of(course.classes, [f for f in frames.labelled if f.id in readable])
        self._unfinished = [frame for frame in frames.unfinished if frame.id in readable]

        seen = {key for model in models_of(course).values() for key in model.images_trained_on()}
        everything = [*self._labelled, *self._unfinished]
        self._aside = Aside(aside_ids, self._test_ids, everything, seen, self._likeness)

    def learn(self, precision: float, seed: int) -> Outcome | None:
        """Returns the model to go on with, or None if there is neither one nor a box to teach."""
        self._aside.take_share_of(self._labelled)
        aside = self._aside.among(self._labelled)
        training = self._aside.clear(self._labelled)
        if too_alike := len(self._labelled) - len(aside) - len(training):
            images = counted(too_alike, "labelled image")
            self.notes.append(f"Left out {images} too like held-out ones, or aside but unchecked.")

        earlier = fit_to_go_on(self._course, self._barred_hashes(training))
        if not labels_of(training) and earlier is None:
            return None

        lesson = self._lesson(training[:_MOST_TRAINING_IMAGES], aside, precision, seed)
        self.scored_on = [frame for frame, _ in lesson.aside]
        if labels_of(frame for frame, _ in lesson.training):
            self.trained_on = len(lesson.training)
            return learn(lesson, self._course, earlier, self._clock.part(_SHARE_FOR_FITTING))
        if earlier is None:
            raise InvalidInputError("No image with a box to learn from can be read any more.")

        pupil = Pupil.stored(earlier, lesson)
        save_calibration(earlier.weights, pupil.calibration)
        return Outcome(earlier, pupil)

    def next_batch(self, outcome: Outcome | None, count: int) -> list[Frame]:
        """Pre-labels the unfinished frames, and returns those to correct next."""
        pickable = [frame for frame in self._unfinished if frame.may_be_aside]
        begun = self._prelabels.begun(self._course.batch_ids)
        carried = [frame for frame in pickable if frame.id in begun][:count]

        rest = [frame for frame in pickable if frame.id not in begun]
        room = min(count - len(carried), len(rest))
        reserved = self._aside.reserve(self._labelled, rest, room)
        candidates = self._aside.clear(rest)

        # Should time run short, one batch and then the other candidates have come first.
        one_batch = mixed(candidates[: room - len(reserved)], reserved)
        in_order = {frame.id: frame for frame in (*one_batch, *candidates, *self._unfinished)}
        wanted = [frame for frame in in_order.values() if frame.id not in begun]
        found = self._prelabel(wanted, outcome)

        # A frame that there was no time for would look empty, and be passed as background.
        reserved, candidates, rest = (
            [frame for frame in frames if frame.id in found]
            for frames in (reserved, candidates, rest)
        )

        known = [*self._labelled, *carried]
        picked = most_useful(candidates, found, known, room - len(reserved), self._likeness)
        batch = [*carried, *mixed(picked, reserved)]

        # At the very end, what is left is worth labelling although it will teach nothing.
        taken = ids_of(batch)
        leftovers = [frame for frame in rest if frame.id not in taken]
        batch += leftovers[: count - len(batch)]

        self._course.aside += map(str, self._aside.added)
        self._course.batch = [str(frame.id) for frame in batch]
        return batch

    def _lesson(
        self, training: Sequence[Frame], aside: Sequence[Frame], precision: float, seed: int
    ) -> Lesson:
        version = self._edit.pin_version()
        wanted = _each_class_first(training, aside)
        clock = self._clock.part(_SHARE_FOR_LABELLED_FRAMES)
        seen = list(self._looker.features(wanted, "Looking at labelled images", clock))
        self._note_shortfall("to look at", len(seen), len(wanted), "labelled image")

        seen.sort(key=lambda pair: pair[0].rank)
        aside_ids = ids_of(aside)
        return Lesson(
            dataset=self._edit.dataset.name,
            field=self._field,
            version=version,
            training=[pair for pair in seen if pair[0].id not in aside_ids],
            aside=[pair for pair in seen if pair[0].id in aside_ids],
            labelled=len(self._labelled) - (len(wanted) - len(seen)),
            precision=precision,
            seed=seed,
        )

    def _prelabel(
        self, frames: Sequence[Frame], outcome: Outcome | None
    ) -> dict[ObjectId, list[FoundObject]]:
        """Returns what was found on each frame that there was time for."""
        clock = self._clock.part(but_seconds=_SECONDS_TO_FINISH)
        regions = self._regions
        if outcome:
            pupil = outcome.pupil
            features = self._looker.features(frames, "Pre-labelling", clock)
            looked = ((frame, pupil.predict(each)) for frame, each in features)
            found = self._write(looked, outcome.model.job, EVEN_CHANCE, pupil.calibration.sure_from)
        else:
            task = DetectTask(concepts=concepts_named(self._course.classes))
            source = fingerprint(task.recipe, *([regions.to_document()] if regions else []))
            found = self._prelabels.made_by(source, [frame.id for frame in frames])
            self.report.unchanged += len(found)

            new = [frame for frame in frames if frame.id not in found]
            found |= self._write(self._looker.by_words(task, new, clock), source, 0, {})

        self._note_shortfall("to pre-label", len(found), len(frames), "image")
        return found

    def _write(
        self, looked: Looked, source: str, least_confidence: float, sure_from: Mapping[str, float]
    ) -> dict[ObjectId, list[FoundObject]]:
        found: dict[ObjectId, list[FoundObject]] = {}
        for chunk in map(self._outside_regions, in_chunks(looked, _IMAGES_IN_A_WRITE)):
            found |= {frame.id: objects for frame, objects in chunk}
            proposed = {
                frame.id: [each for each in objects if each.confidence >= least_confidence]
                for frame, objects in chunk
            }
            self.report.count(self._prelabels.write(source, proposed, sure_from))
        return found

    def _outside_regions(self, looked: Looked) -> list[tuple[Frame, list[FoundObject]]]:
        """Drops what was found in each camera's region to ignore."""
        by_id = {frame.id: (frame, objects) for frame, objects in looked}
        for sample in read_samples(self._edit.dataset, list(by_id), CAMERA_READS):
            frame, objects = by_id[sample["_id"]]
            by_id[frame.id] = frame, self._regions.for_sample(sample).outside(objects)
        return list(by_id.values())

    def _barred_hashes(self, training: Sequence[Frame]) -> set[str]:
        """Returns those that no model may have been trained on, as images are placed now."""
        held_out = read_samples(
            self._edit.dataset, [*self._test_ids, *self._aside.ids], [HASH_PATH]
        )
        training_ids = ids_of(training)
        too_alike = {frame.hash for frame in self._labelled if frame.id not in training_ids}
        return too_alike | {value_at(sample, HASH_PATH) for sample in held_out}

    def _existing(self, ids: Iterable[str]) -> list[ObjectId]:
        samples = read_samples(self._edit.dataset, list(map(ObjectId, ids)), ["filepath"])
        return [sample["_id"] for sample in samples]

    def _note_shortfall(self, purpose: str, done: int, wanted: int, noun: str) -> None:
        if done < wanted:
            self.notes.append(
                f"There was time {purpose} only {done:,} of the {counted(wanted, noun)}; "
                "the next round goes on with the rest."
            )


def _each_class_first(training: Sequence[Frame], aside: Sequence[Frame]) -> list[Frame]:
    """Returns an order of which even a short beginning has each class, and some frames aside."""
    firsts: dict[str, Frame] = {}
    for frame in training:
        for label in labels_of([frame]):
            firsts.setdefault(label, frame)

    leading = ids_of(firsts.values())
    return mixed(sorted(training, key=lambda frame: frame.id not in leading), aside)
