"""Problems with the splits: leaks, and images without one."""

from collections.abc import Iterator
from dataclasses import replace

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.checking.problems import Problem
from agenticvision.curation.cleaning.leaks import find_leaks
from agenticvision.curation.sampling.calls import Call, last_call
from agenticvision.curation.training_rule import training_images
from agenticvision.engine.reports import counted
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import GAP_TAG, HELD_OUT, SPLITS, in_splits, outside_splits
from agenticvision.storage.views import count_samples, has_samples

_TRAIN_AND_VAL = {"train": 0.85, "val": 0.15}


def leaks(images: SampleCollection, field: str) -> tuple[list[Problem], list[str]]:
    """Returns the problem if there is one, and notes on what the splits share without leaking.

    It looks at the pixels of any image that has not been looked at before.
    """
    found = find_leaks(images)
    headline, *notes = found.summary()
    if not found.ids:
        return [], notes

    # Only the default groups are sure not to leak.
    call = _present_call(images, field)
    if call.was_for_a_part_of(images):
        call = Call.usual(field)
    params = replace(call, by=None).params()
    if (training := training_images(images, field)).is_empty:
        params["include"] = list(training.left_out)

    problem = Problem(
        kind="leaks",
        count=len(found.ids),
        text=headline,
        view=select_ids(images, sorted(map(ObjectId, found.ids))),
        remedy="split",
        params=params,
        advice="They flatter the scores; run split, which keeps them on one side.",
    )
    return [problem], notes


def missing_splits(images: SampleCollection, field: str, is_whole: bool) -> Iterator[Problem]:
    """A view of one split is no fault, but a whole dataset needs one to learn and one to judge."""
    unsplit = outside_splits(images, *SPLITS).match_tags(GAP_TAG, bool=False)
    unsplit = unsplit.match({PARENT_FIELD: None})  # A copy of a held-out image gets no split.

    if count := count_samples(unsplit):
        view = unsplit
        call = _present_call(images, field)
        text = f"No split holds {counted(count, images.media_type)}."
    elif is_whole and has_samples(images) and not _has_both_sides(images):
        view = images
        call = Call.usual(field)
        count = count_samples(images)
        text = "The dataset needs a train split, and a val or test split to judge the model on."
    else:
        if is_whole:
            yield from _missing_val(images, field)
        return

    is_for_part = call.was_for_a_part_of(images)
    advice = "Run split on these images alone." if is_for_part else "Run split."
    yield Problem("no_split", count, text, view, "split", advice, call.params(), is_for_part)


def _missing_val(images: SampleCollection, field: str) -> Iterator[Problem]:
    """The remedy takes val out of train, so that a test split which was delivered stays whole."""
    train = in_splits(images, "train")
    if has_samples(train) and not has_samples(in_splits(images, "val")):
        yield Problem(
            kind="no_split",
            count=count_samples(train),
            text="There is no val split, so training would choose its best epoch on test.",
            view=train,
            remedy="split",
            params={"field": field, "shares": dict(_TRAIN_AND_VAL)},
            mends_view=True,
            advice="Run split on the train images alone, with the shares train=0.85 val=0.15.",
        )


def _present_call(images: SampleCollection, field: str) -> Call:
    """Any other call would deal out all images anew."""
    return last_call(dataset_of(images), field) or Call.usual(field)


def _has_both_sides(images: SampleCollection) -> bool:
    return has_samples(in_splits(images, "train")) and has_samples(in_splits(images, *HELD_OUT))
