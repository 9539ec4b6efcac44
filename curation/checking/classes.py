"""Classes that a split lacks, why it lacks them, and whether a run of `split` would help."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.checking.problems import Problem
from agenticvision.curation.cleaning.kinship import RESERVED_PATH, reserved_tag
from agenticvision.curation.sampling.calls import Call, last_call, normalised
from agenticvision.curation.sampling.draft import Draft, Drafter
from agenticvision.curation.scenes.layout import USUAL_SHARES
from agenticvision.engine.reports import some_of
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.label_states import LabelStates
from agenticvision.storage.labels import tags_of
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.splits import SPLITS, UNSPLIT, split_of
from agenticvision.storage.targets import target_names
from agenticvision.storage.views import label_path, read_view

_CLASSES_NAMED = 5
_OTHER_SEEDS = 3


class _Lack(NamedTuple):
    split: str
    name: str


class _Advice(StrEnum):
    SPLIT = "Run split, which mends that."
    NEW_SEED = "Run split with seed={seed}, which mends that by dealing out all images anew."
    FEW_IMAGES = (
        "Too few labelled images show {them}, not counting augmented copies; collect more, or "
        "merge classes with standardize_labels."
    )
    FEW_SCENES = (
        "The images that show {them} lie in too few scenes, and split keeps a scene together; "
        "collect more from other scenes."
    )
    NO_ROOM = (
        "Other seeds of split do no better, since few scenes show {them}; collect more from "
        "other scenes."
    )
    UNTRIED = "Run check, which tells whether split can mend that."


@dataclass(frozen=True)
class _Census:
    """What the training images show.

    Attributes:
        sources: How many images show each class, without augmented copies.
        waiting: The lacks that end once the images that are left out are labelled again.
    """

    splits: list[str]
    sources: Counter[str]
    lacks: set[_Lack]
    waiting: set[_Lack]

    def may_be_mended(self, lack: _Lack, group_counts: Counter[str]) -> bool:
        """Train comes first, so one group is enough for it."""
        return group_counts[lack.name] >= (1 if lack.split == "train" else len(self.splits))


class _Trial(NamedTuple):
    """The best call that was tried, what it mends, and how many groups show each class."""

    call: Call
    mended: set[_Lack]
    group_counts: Counter[str]


def missing_classes(
    images: SampleCollection, training: SampleCollection, field: str, tries_split: bool = True
) -> tuple[list[Problem], list[str]]:
    """Returns a problem for each split and cause, and notes on the classes that only wait.

    Args:
        images: What `split` would be given.
        training: Those of them that are training data.
        field: The field of labels.
        tries_split: Whether to work out what `split` would do, which looks at any new image.
    """
    if field not in images.get_field_schema(embedded_doc_type=NAMED_LABELS):
        return [], []

    census = _take_census(training, field)
    call = last_call(dataset_of(images), field)
    if call is None or call.was_for_a_part_of(images):
        call = _call_for(census.splits, field)
    trial = None
    if tries_split and any(census.may_be_mended(lack, census.sources) for lack in census.lacks):
        trial = _try_splits(Drafter(images, training), call, census)

    names: dict[tuple[str, _Advice], list[str]] = defaultdict(list)
    for lack in _in_order(census.lacks):
        names[lack.split, _advice_on(lack, census, call, trial)].append(lack.name)

    best = trial.call if trial else call
    problems = [_problem(training, best, *cause, lacking) for cause, lacking in names.items()]
    return problems, list(_notes_on(census.waiting))


def _take_census(training: SampleCollection, field: str) -> _Census:
    dataset = dataset_of(training)
    left_out = LabelStates(dataset, field).unfinished()

    shown: dict[str, set[str]] = defaultdict(set)
    sources: Counter[str] = Counter()
    for sample in read_view(training, ["tags", PARENT_FIELD, field]):
        left_out.pop(sample["_id"], None)
        names = set(target_names(sample.get(field)))
        shown[split_of(tags_of(sample))] |= names
        if not sample.get(PARENT_FIELD):
            sources.update(names)

    shown.pop(UNSPLIT, None)
    classes = set().union(*shown.values())
    lacks = {_Lack(split, name) for split in shown for name in classes - shown[split]}

    waiting: set[_Lack] = set()
    for sample in read_samples(dataset, left_out if lacks else (), ["tags", RESERVED_PATH, field]):
        split = reserved_tag(sample) or split_of(tags_of(sample))
        waiting.update(_Lack(split, name) for name in target_names(sample.get(field)))
    return _Census(list(shown), sources, lacks - waiting, lacks & waiting)


def _call_for(splits: list[str], field: str) -> Call:
    """A set that came with train and val only is not given a test split."""
    call = Call.usual(field)
    if "train" in splits and len(splits) > 1:
        return replace(call, shares=normalised({name: USUAL_SHARES[name] for name in splits}))
    return call


def _try_splits(drafter: Drafter, call: Call, census: _Census) -> _Trial:
    """Tries the call, which keeps the places that it gave, and then other seeds."""
    draft = drafter.draft(call)
    group_counts = Counter(
        name
        for group in draft.plan.groups
        for name in {name for member in group.members for name in member.classes}
    )
    classes = {lack.name for lack in census.lacks} | census.sources.keys()

    best, least = call, census.lacks
    for seed in range(call.seed, call.seed + _OTHER_SEEDS + 1):
        other = replace(call, seed=seed)
        if other != call:
            draft = drafter.draft(other)

        lacks = _lacks_after(draft, census.splits, classes)
        if _harm(lacks) < _harm(least):
            best, least = other, lacks
        if not any(census.may_be_mended(lack, group_counts) for lack in least):
            break
    return _Trial(best, census.lacks - least, group_counts)


def _lacks_after(draft: Draft, splits: list[str], classes: set[str]) -> set[_Lack]:
    held = {(draft.place_of(member), name) for member in draft.tags for name in member.classes}
    return {_Lack(split, name) for split in splits for name in classes if (split, name) not in held}


def _harm(lacks: set[_Lack]) -> tuple[int, int]:
    """A class that is never learnt is worse than any number that are not judged."""
    return sum(lack.split == "train" for lack in lacks), len(lacks)


def _advice_on(lack: _Lack, census: _Census, call: Call, trial: _Trial | None) -> _Advice:
    if trial and lack in trial.mended:
        return _Advice.SPLIT if trial.call == call else _Advice.NEW_SEED
    if not trial and census.may_be_mended(lack, census.sources):
        return _Advice.UNTRIED
    if not trial or census.sources[lack.name] < len(census.splits):
        return _Advice.FEW_IMAGES
    if trial.group_counts[lack.name] < len(census.splits):
        return _Advice.FEW_SCENES
    return _Advice.NO_ROOM


def _problem(
    training: SampleCollection, call: Call, split: str, advice: _Advice, names: list[str]
) -> Problem:
    them = "it" if len(names) == 1 else "them"
    effect = f"never learns {them}" if split == "train" else f"is not judged on {them} there"
    remedy, params = {
        _Advice.SPLIT: ("split", call.params()),
        _Advice.NEW_SEED: ("split", call.params()),
        _Advice.UNTRIED: ("check", {"field": call.field}),
    }.get(advice, ("collect", {"query": names[0]}))

    return Problem(
        kind="class_missing_from_split",
        count=len(names),
        text=f"The {split} split has no {some_of(names, _CLASSES_NAMED)}, so the model {effect}.",
        view=training.match({label_path(training, call.field): {"$in": names}}),
        remedy=remedy,
        params=params,
        advice=advice.format(them=them, seed=call.seed),
    )


def _notes_on(waiting: set[_Lack]) -> Iterator[str]:
    for split in SPLITS:
        if names := sorted(lack.name for lack in waiting if lack.split == split):
            yield (
                f"The {split} split has {some_of(names, _CLASSES_NAMED)} only in images that are "
                "left out until their labels are finished."
            )


def _in_order(lacks: Iterable[_Lack]) -> list[_Lack]:
    return sorted(lacks, key=lambda lack: (SPLITS.index(lack.split), lack.name))
