"""Shows what a step would do, where it can by doing it to a scratch copy of a few samples."""

import json
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import action_of, arguments_of
from agenticvision.assistant.conversation.pictures import (
    PICTURES_SHOWN,
    boxes_of,
    picture_of,
    pictures_of,
    random_few,
    read_images,
)
from agenticvision.assistant.conversation.turns import Preview, PreviewPicture
from agenticvision.assistant.plans import LABELS_FIELD, PlanStep, Scope
from agenticvision.curation.augmentation.augment import augment
from agenticvision.curation.augmentation.transform import transform
from agenticvision.curation.cleaning.remove_broken import broken_among, remove_broken
from agenticvision.curation.cleaning.remove_duplicates import remove_duplicates
from agenticvision.curation.cleaning.surplus import SurplusSearch
from agenticvision.curation.collect.collect import collect, find_datasets
from agenticvision.curation.ingest.ingest import ingest, preview_ingest
from agenticvision.curation.labels.auto_label import auto_label
from agenticvision.curation.labels.standardization import Standardization
from agenticvision.curation.labels.standardize_labels import standardize_labels
from agenticvision.curation.ontology.names import NUMBER
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.restoration.restore import restore
from agenticvision.curation.versioning import checkout
from agenticvision.engine.registry import AnyStep
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PARENT_FIELD, RESTORED_FIELD, TRACE_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import HELD_OUT, outside_splits
from agenticvision.storage.views import count_samples, label_path
from agenticvision.vision.kinds import KINDS

_TRANSFORMED_FROM_FIELD = "transformed_from"


def preview_of(step: PlanStep, samples: SampleCollection) -> Preview | None:
    """Returns what the step would do to the samples, or None if it would do nothing.

    A step that has no preview of its own is not run: its samples or its arguments are shown.
    """
    make_preview = _PREVIEWS.get(action_of(step), _preview_inputs)
    return make_preview(step, samples)


def _preview_inputs(step: PlanStep, samples: SampleCollection) -> Preview:
    if action_of(step).subject != "samples":
        return Preview(text=json.dumps(step.params, indent=1, ensure_ascii=False))

    count = count_samples(samples)
    text = f"It works on {counted(count, 'sample')}, such as these."
    return Preview(count=count, text=text, pictures=pictures_of(random_few(samples)))


@contextmanager
def _trial(step: PlanStep, samples: SampleCollection, **overrides: Any) -> Iterator[fo.Dataset]:
    """Runs the step on a scratch copy of a few samples, and yields the dataset with the result."""
    scratch = random_few(samples).clone()
    result = scratch
    try:
        result = action_of(step)(scratch, **step.params | overrides).dataset
        yield result
    finally:
        if result is not scratch:
            result.delete()
        scratch.delete()


def _preview_restore(step: PlanStep, samples: SampleCollection) -> Preview | None:
    tag_degradations(samples)
    degraded = Scope(kinds=step.params.get("kinds") or list(KINDS)).of(samples)
    count = count_samples(degraded)
    if not count:
        return None

    with _trial(step, degraded) as result:
        tried_samples = read_images(result.exists(TRACE_FIELD), RESTORED_FIELD, TRACE_FIELD)

    pictures = []
    for sample in tried_samples:
        picture = picture_of(sample)
        picture.after = sample.get(RESTORED_FIELD)
        picture.caption = " → ".join(sample[TRACE_FIELD]["steps"]) or "No tool made it better"
        pictures.append(picture)

    text = f"{counted(count, 'image')} would be restored into new files."
    return Preview(count=count, text=text, pictures=pictures)


def _preview_auto_label(step: PlanStep, samples: SampleCollection) -> Preview:
    field = arguments_of(step)["field"]
    with _trial(step, samples) as result:
        pictures = pictures_of(result, field)

    count = count_samples(samples)
    text = f"{counted(count, 'image')} would get labels in {field}."
    return Preview(count=count, text=text, pictures=pictures)


def _preview_transform(step: PlanStep, samples: SampleCollection) -> Preview:
    with _trial(step, samples, name=None) as result:
        pictures = _before_and_after(samples, result, _TRANSFORMED_FROM_FIELD)

    count = count_samples(samples)
    text = f"{counted(count, 'image')} would go into a new dataset, changed."
    return Preview(count=count, text=text, pictures=pictures)


def _preview_augment(step: PlanStep, samples: SampleCollection) -> Preview:
    originals = outside_splits(samples, *HELD_OUT)
    with _trial(step, originals, copies=1, balance=False) as result:
        pictures = _before_and_after(originals, result, PARENT_FIELD)

    count = count_samples(originals)
    text = f"{counted(count, 'image')} would be the source of changed copies."
    return Preview(count=count, text=text, pictures=pictures)


def _before_and_after(
    originals: SampleCollection, result: fo.Dataset, parent_field: str
) -> list[PreviewPicture]:
    copies = read_images(result.exists(parent_field), LABELS_FIELD, parent_field)
    parents = read_images(originals.select([copy[parent_field] for copy in copies]))
    parents_by_id = {str(parent["_id"]): parent for parent in parents}

    pictures = []
    for copy in copies:
        parent = parents_by_id.get(copy[parent_field])
        if parent is None:  # It is an earlier copy, of a sample that is not in the view.
            continue
        picture = picture_of(parent)
        picture.after = copy["filepath"]
        picture.boxes = boxes_of(copy, LABELS_FIELD)
        pictures.append(picture)
    return pictures


def _preview_remove_broken(step: PlanStep, samples: SampleCollection) -> Preview | None:
    return _preview_removal(broken_among(samples, **arguments_of(step)))


def _preview_remove_duplicates(step: PlanStep, samples: SampleCollection) -> Preview | None:
    kept_for = SurplusSearch(samples, **arguments_of(step)).choose().kept_for
    if not kept_for:
        return None

    shown = dict(islice(kept_for.items(), PICTURES_SHOWN))
    view = select_ids(dataset_of(samples), list({*shown, *shown.values()}))
    images = {sample["_id"]: picture_of(sample) for sample in read_images(view)}
    pictures = [
        PreviewPicture(
            path=images[kept].path,
            after=images[copy].path,
            caption=f"Keeps {images[kept].caption}, removes {images[copy].caption}",
        )
        for copy, kept in shown.items()
    ]
    text = (
        f"{counted(len(kept_for), 'sample')} would leave the dataset. The files stay. "
        "Of each pair, the left one is kept."
    )
    return Preview(count=len(kept_for), text=text, pictures=pictures)


def _preview_removal(leaving: SampleCollection) -> Preview | None:
    count = count_samples(leaving)
    if not count:
        return None
    text = f"{counted(count, 'sample')} would leave the dataset. The files stay."
    return Preview(count=count, text=text, pictures=pictures_of(random_few(leaving)))


def _preview_standardize_labels(step: PlanStep, samples: SampleCollection) -> Preview | None:
    arguments = arguments_of(step)
    field = arguments["field"]
    mapping, suggested = _changes_to_expect(arguments, samples)
    doubts = some_of(f"{old} into {new}" for old, new in suggested.items())
    note = f"Doubtful, and not merged unless you say so: {doubts}." if suggested else ""
    if not mapping:
        return Preview(text=note) if note else None

    affected = samples.filter_labels(field, fo.ViewField("label").is_in(list(mapping)))
    counts = affected.count_values(label_path(samples, field))
    rows = [[old, str(counts.get(old, 0)), _in_words(new)] for old, new in mapping.items()]
    return Preview(
        count=count_samples(affected),
        text=f"{counted(sum(counts.values()), 'label')} would change. {note}".strip(),
        rows=[["Class", "Labels", "Becomes"], *rows],
        pictures=pictures_of(random_few(affected), field),
    )


def _changes_to_expect(
    arguments: dict[str, Any], samples: SampleCollection
) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the mapping that would be applied, and the merges that would only be suggested."""
    expected = Standardization(dataset_of(samples))
    if arguments["apply"] or arguments["remove_non_classes"]:
        proposal = standardize_labels(samples, field=arguments["field"])
        if arguments["apply"]:
            expected.mapping = proposal.mapping
            expected.suggested = proposal.suggested
        if arguments["remove_non_classes"]:
            flawed = [name for name, why in proposal.not_classes.items() if why != NUMBER]
            expected.mapping |= dict.fromkeys(flawed)

    expected.overrule(arguments["mapping"] or {})
    return expected.mapping, expected.suggested


def _in_words(new_name: str | list[str] | dict[str, Any] | None) -> str:
    if not new_name:
        return "removed"
    return new_name if isinstance(new_name, str) else " or ".join(new_name)


def _preview_collect(step: PlanStep, _: SampleCollection) -> Preview:
    listing = find_datasets(step.params["query"], step.params.get("sources"))
    problems = [problem.reason for problem in listing.problems]
    if not listing.candidates:
        return Preview(text=" ".join(["No dataset was found.", *problems]))

    rows = [["Dataset", "Size", "Licence"]]
    for candidate in listing.candidates:
        size = f"{candidate.size_bytes / 1e6:,.1f} MB" if candidate.size_bytes else "unknown"
        rows.append([candidate.address, size, candidate.licence])

    text = "These would be downloaded, in turn, until there are enough."
    return Preview(text=" ".join([text, *problems]), rows=rows)


def _preview_checkout(step: PlanStep, samples: SampleCollection) -> Preview:
    dataset = dataset_of(samples)
    history = History(dataset)
    number = history.numbered(arguments_of(step)["number"])
    changes = history.diff(number, None)

    affected_ids = [*changes.added, *changes.changed]
    shown = dataset.select(random.sample(affected_ids, min(PICTURES_SHOWN, len(affected_ids))))
    text = f"{history.version(number)}. Since then: {changes}"
    return Preview(text=text, pictures=pictures_of(shown))


def _preview_ingest(step: PlanStep, _: SampleCollection) -> Preview:
    accepted = preview_ingest.model.model_fields
    arriving = preview_ingest(
        **{name: step.params[name] for name in step.params if name in accepted}
    )

    paths = [path for video in arriving.videos for path in video.pictures]
    pictures = [PreviewPicture(path=path) for path in paths[:PICTURES_SHOWN]]
    return Preview(count=arriving.total, text=str(arriving), pictures=pictures)


_PREVIEWS: dict[AnyStep, Callable[[PlanStep, SampleCollection], Preview | None]] = {
    restore: _preview_restore,
    auto_label: _preview_auto_label,
    transform: _preview_transform,
    augment: _preview_augment,
    remove_broken: _preview_remove_broken,
    remove_duplicates: _preview_remove_duplicates,
    standardize_labels: _preview_standardize_labels,
    collect: _preview_collect,
    checkout: _preview_checkout,
    ingest: _preview_ingest,
}
