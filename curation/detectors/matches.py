"""Takes an evaluation that was run on a scratch copy into the dataset itself.

FiftyOne's evaluation saves whole fields of labels, which would undo what people edit meanwhile.
Here only its own attributes are written, on the labels as they are now.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from fiftyone.utils.eval.coco import COCODetectionResults

from agenticvision.curation.detectors.metrics import Trial
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document, reload_if_stale
from agenticvision.storage.fields import Role
from agenticvision.storage.labels import labels_in
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.views import read_view, sample_ids

# What follows an evaluation's key in the names of its sample fields and label attributes.
_COUNTS = {"_tp": "True positives", "_fp": "False positives", "_fn": "False negatives"}
_ATTRIBUTES = {"": fo.StringField, "_id": fo.StringField, "_iou": fo.FloatField}


@contextmanager
def scratch_copy(samples: SampleCollection, fields: Iterable[str]) -> Iterator[fo.Dataset]:
    """Yields a copy of these fields, with the same ids, and deletes it afterwards."""
    present = [name for name in fields if samples.has_field(name)]
    copy = samples.select_fields(present).clone(f"agv-evaluation-{ObjectId()}")
    try:
        yield copy
    finally:
        copy.delete()


def store_matches(
    samples: SampleCollection, copy: fo.Dataset, trial: Trial, matches: COCODetectionResults
) -> list[Skipped]:
    """Stores a trial's evaluation of `copy` as one of `samples`. Returns those left without it."""
    edit = edit_of(samples)
    _delete_other_evaluation(edit, trial)
    skipped = _write_matches(edit, copy, trial)

    reload_if_stale(edit.dataset)
    view = trial.view_of(samples)
    method = matches.config.build()
    method.register_run(view, trial.key, cleanup=False)
    method.save_run_results(view, trial.key, matches, cache=False)  # These refer to the copy.
    return skipped


def _delete_other_evaluation(edit: Edit, trial: Trial) -> None:
    """Deletes an evaluation of the same detections against another field."""
    dataset = edit.dataset
    if not dataset.has_evaluation(trial.key):
        return
    if dataset.get_evaluation_info(trial.key).config.gt_field != trial.truth:
        edit.begin()
        dataset.delete_evaluation(trial.key)


def _write_matches(edit: Edit, copy: fo.Dataset, trial: Trial) -> list[Skipped]:
    dataset = edit.dataset
    counts = {
        trial.key + ending: fo.IntField(description=description)
        for ending, description in _COUNTS.items()
    }
    edit.declare(counts, Role.FINDING)
    attributes = {trial.key + ending: kind for ending, kind in _ATTRIBUTES.items()}
    for field in (trial.truth, trial.predictions):
        edit.declare_attributes(field, attributes)

    # A sample that only an earlier run measured loses that run's matches.
    stale_ids = set(sample_ids(dataset.match({f"{trial.key}_tp": {"$ne": None}})))
    fields = [trial.truth, trial.predictions, *counts]
    skipped = []
    for chunk in in_chunks(read_view(trial.view_of(copy), fields)):
        evaluated = {sample["_id"]: sample for sample in chunk}
        stale_ids.difference_update(evaluated)
        skipped += edit.update(evaluated, fields, partial(_copy_matches, trial, evaluated)).skipped
    skipped += edit.update(sorted(stale_ids), fields, partial(_copy_matches, trial, {})).skipped
    return skipped


def _copy_matches(trial: Trial, evaluated: Mapping[ObjectId, Document], sample: Document) -> None:
    """Gives a sample the counts and attributes that its copy has, and takes away any others."""
    source = evaluated.get(sample["_id"], {})
    for ending in _COUNTS:
        sample[trial.key + ending] = source.get(trial.key + ending)

    names = [trial.key + ending for ending in _ATTRIBUTES]
    for field in (trial.truth, trial.predictions):
        matched = {label["_id"]: label for label in labels_in(source.get(field))}
        for label in labels_in(sample.get(field)):
            for name in names:
                value = matched.get(label["_id"], {}).get(name)
                if value is None:
                    label.pop(name, None)
                else:
                    label[name] = value
