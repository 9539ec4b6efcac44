"""Answers "should I…?" with the figure that decides it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.answers.answer import Answer
from agenticvision.curation.checking.check import check
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.cleaning.remove_broken import remove_broken
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.reporting.concerns import Concern, concerns_with_images
from agenticvision.curation.reporting.describe import Description, describe
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.rehearsal import scratch_copy
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.aggregations import NO_SPLIT, SPLIT, equals
from agenticvision.storage.database import dataset_of
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import (
    GET_FRAMES,
    count_samples,
    noun_of,
    sample_ids,
    whole_samples,
)

# An answer should come at once, so only this many images are looked at where none was checked.
_MOST_IMAGES_RATED = 200
_MOST_IMAGES_COMPARED = 2000
_CLASSES_NAMED = 4


@dataclass(frozen=True)
class _Subject:
    """The samples that advice is wanted on, with their description."""

    samples: SampleCollection
    description: Description

    @property
    def images(self) -> str:
        return counted(self.description.samples, noun_of(self.samples))

    def concern(self, kind: str) -> Concern | None:
        return next((found for found in self.description.attention if found.kind == kind), None)

    def is_unchecked(self, action: str) -> bool:
        unchecked = [found for found in self.description.attention if found.kind == "unchecked"]
        return any(found.action == action for found in unchecked)

    def answer(self, text: str, view: SampleCollection | None = None) -> Answer:
        shown = None if view is None else view.view()
        return Answer(self.description.dataset, text=text, view=shown)

    def answer_about(self, text: str, concern: Concern) -> Answer:
        view = self.samples.match({"$expr": concern.condition}) if concern.condition else None
        return self.answer(text, view)


@step("Advise on a step", effects=Effect.NONE, footage=Footage.ANY)
def advise(
    samples: SampleCollection,
    action: Annotated[
        str | None,
        Field(description="The step in question, such as restore; without one, what to do next"),
    ] = None,
) -> Answer:
    """Says whether a step is worth running, and gives the figure that decides it.

    It judges `restore`, `augment`, `split`, `train`, `export`, `auto_label`, `standardize_labels`,
    `remove_duplicates` and `remove_broken`. For `remove_samples` and `remove_labels` it says what
    would be lost, and for any other step what needs attention. Images that were never checked are
    looked at on a scratch copy, so nothing is written to the dataset.

    Args:
        samples: The dataset or view that the step would work on.

    Returns:
        The advice, and a view of the samples that it rests on.

    Example:
        print(agv.advise(dataset, "split"))
    """
    samples = whole_samples(samples)
    subject = _Subject(samples, describe(samples))
    if not subject.description.samples:
        return subject.answer("There are no samples to judge by.")
    if samples.media_type == "video":
        return _on_videos(subject, action)
    if samples.media_type != "image":
        return _on_next_step(subject)
    return _ADVISERS.get(action or "", _on_next_step)(subject)


def _on_videos(subject: _Subject, action: str | None) -> Answer:
    if action == "remove_samples":
        return _on_removing(subject)
    if action in _ADVISERS and action != "export":
        return subject.answer(
            f"Not on these {subject.images}: {action} is for images. {GET_FRAMES}"
        )

    answer = _on_next_step(subject)
    answer.text += " To label videos, use track; to train on their frames, extract_frames."
    return answer


def _on_next_step(subject: _Subject) -> Answer:
    concerns = subject.description.attention
    if not concerns:
        return subject.answer(f"Nothing in these {subject.images} needs attention.")

    first = concerns[0]
    text = (
        f"What needs attention first: {first.text}. “{first.action.replace('_', ' ')}” sees to it."
    )
    if concerns[1:]:
        text += f" After that: {'; '.join(concern.text for concern in concerns[1:])}."
    return subject.answer_about(text, first)


def _on_restoring(subject: _Subject) -> Answer:
    looked_at = subject.images
    if subject.is_unchecked("tag_degradations"):
        chosen = subject.samples.take(_MOST_IMAGES_RATED, seed=0)
        degraded = _found_on_a_copy(chosen, tag_degradations, "degraded")
        if subject.description.samples > _MOST_IMAGES_RATED:
            looked_at = f"{_MOST_IMAGES_RATED} images picked at random"
    else:
        degraded = _concerned(subject.samples, subject.concern("degraded"))

    count = count_samples(degraded)
    if not count:
        return subject.answer(f"No: 0 of {looked_at} have a degradation that is untreated.")
    return subject.answer(
        f"It may help: {count:,} of {looked_at} have a degradation that is untreated. Evaluating a "
        "detector on both versions shows whether it does.",
        degraded,
    )


def _on_removing_duplicates(subject: _Subject) -> Answer:
    if not subject.is_unchecked("find_duplicates"):
        copies = _concerned(subject.samples, subject.concern("duplicated"))
    elif subject.description.samples <= _MOST_IMAGES_COMPARED:
        copies = _found_on_a_copy(subject.samples, find_duplicates, "duplicated")
    else:
        return subject.answer(f"Find the duplicates first: {subject.images} have to be compared.")

    count = count_samples(copies)
    text = f"{'Yes' if count else 'No'}: {count:,} of {subject.images} repeat another."
    return subject.answer(text, copies if count else None)


def _on_removing_broken(subject: _Subject) -> Answer:
    with scratch_copy(subject.samples) as scratch:
        ids = sample_ids(scratch)
        remove_broken(scratch)
        sound_ids = set(sample_ids(scratch))
    broken = select_ids(subject.samples, [key for key in ids if key not in sound_ids])
    count = count_samples(broken)
    text = f"{'Yes' if count else 'No'}: {count:,} of {subject.images} are broken or blank."
    return subject.answer(text, broken if count else None)


def _on_augmenting(subject: _Subject) -> Answer:
    totals = _class_totals(subject.description)
    if not totals:
        return subject.answer(f"Not yet: these {subject.images} have no labels to copy.")

    fewest = min(totals, key=totals.__getitem__)
    most = max(totals, key=totals.__getitem__)
    spread = f"The rarest is {fewest} with {counted(totals[fewest], 'label')}, and the commonest "
    spread += f"{most} with {totals[most]:,}."
    if concern := subject.concern("imbalanced"):
        return subject.answer(f"Yes, to balance the classes: {concern.text}. {spread}")
    return subject.answer(f"Not for balance: no class is under half the median. {spread}")


def _on_splitting(subject: _Subject) -> Answer:
    splits = subject.description.splits
    if unsplit := splits.get(NO_SPLIT):
        view = subject.samples.match({"$expr": equals(SPLIT, NO_SPLIT)})
        return subject.answer(f"Yes: {unsplit:,} of {subject.images} are in no split.", view)
    if leaking := subject.concern("leaking"):
        return subject.answer_about(f"Yes, again: there are {leaking.text}.", leaking)

    sizes = ", ".join(f"{count:,} in {name}" for name, count in splits.items())
    if "val" not in splits:
        return subject.answer(f"Yes: there is no validation split, but {sizes}.")
    leaks = "Leaks have not been looked for." if subject.is_unchecked("find_duplicates") else ""
    return subject.answer(f"No: all {subject.images} are in a split, {sizes}. {leaks}".strip())


def _on_training(subject: _Subject) -> Answer:
    with scratch_copy(subject.samples) as scratch:  # The check notes each file's hash.
        report = check(scratch)
        first_ids = sample_ids(whole_samples(report.problems[0].view)) if report.problems else []

    labelled = f"{report.training_images:,} of {subject.images} are labelled"
    if report.passed:
        return subject.answer(f"Yes: {labelled}, and the check finds no problem.")

    problems = " ".join(problem.text for problem in report.problems)
    text = f"Not yet: {labelled}, and the check finds {counted(len(report.problems), 'problem')}."
    return subject.answer(f"{text} {problems}", select_ids(subject.samples, first_ids))


def _on_labelling(subject: _Subject) -> Answer:
    unlabelled = subject.description.states.get("unlabelled", 0)
    text = f"{'Yes' if unlabelled else 'No'}: {unlabelled:,} of {subject.images} have no labels."
    concern = subject.concern("unlabelled")
    return subject.answer_about(text, concern) if concern else subject.answer(text)


def _on_merging_classes(subject: _Subject) -> Answer:
    if concern := subject.concern("names"):
        return subject.answer(f"Yes: {concern.text}.")
    classes = counted(len(subject.description.classes), "class")
    return subject.answer(
        f"Not for their spelling: of {classes}, none is spelt twice. Ask for a proposal of class "
        "names to have synonyms looked for too."
    )


def _on_removing(subject: _Subject) -> Answer:
    """Nothing in the data says whether a class or a camera is wanted, but it shows the cost."""
    description = subject.description
    everything = describe(description.dataset, description.label_field)
    totals = _class_totals(description)
    lost = [name for name, count in _class_totals(everything).items() if totals.get(name) == count]

    text = (
        f"That depends on what the detector must find. It concerns {description.samples:,} of "
        f"{counted(everything.samples, noun_of(subject.samples))}, and {description.labels:,} of "
        f"{counted(everything.labels, 'label')}."
    )
    if lost:
        text += f" No label of {some_of(lost, _CLASSES_NAMED)} would be left."
    return subject.answer(text, subject.samples)


def _class_totals(description: Description) -> dict[str, int]:
    return {name: sum(by_split.values()) for name, by_split in description.classes.items()}


def _concerned(samples: SampleCollection, concern: Concern | None) -> SampleCollection:
    return samples.match({"$expr": concern.condition}) if concern else samples.limit(0)


def _found_on_a_copy(
    samples: SampleCollection, look: Callable[[SampleCollection], object], kind: str
) -> SampleCollection:
    """Runs a check on a scratch copy, and returns the real samples that have this concern."""
    with scratch_copy(samples) as scratch:
        look(scratch)
        concerns = {concern.kind: concern for concern in concerns_with_images(scratch)}
        ids = sample_ids(_concerned(scratch, concerns.get(kind)))
    return select_ids(dataset_of(samples), ids)


_ADVISERS: dict[str, Callable[[_Subject], Answer]] = {
    "augment": _on_augmenting,
    "auto_label": _on_labelling,
    "export": _on_training,
    "remove_broken": _on_removing_broken,
    "remove_duplicates": _on_removing_duplicates,
    "remove_labels": _on_removing,
    "remove_samples": _on_removing,
    "restore": _on_restoring,
    "split": _on_splitting,
    "standardize_labels": _on_merging_classes,
    "train": _on_training,
}
