"""Shows what a step would do, by doing it to a scratch copy of five random samples."""

import json
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import actions
from agenticvision.assistant.conversation.turns import Preview, PreviewPicture
from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.curation.cleaning.remove_broken import broken_among
from agenticvision.curation.cleaning.remove_duplicates import surplus_copies
from agenticvision.curation.collect.collect import find_datasets
from agenticvision.curation.ingest.ingest import preview_ingest
from agenticvision.curation.labels.standardize_labels import standardize_labels
from agenticvision.curation.ontology.names import NUMBER
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.engine.reports import counted
from agenticvision.storage import database
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD, RESTORED_FIELD, TRACE_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import labels_in
from agenticvision.storage.schema import HELD_OUT
from agenticvision.storage.views import label_path, read_view, whole_samples
from agenticvision.vision.kinds import KINDS

SHOWN = 5


def preview_of(step: PlanStep, samples: SampleCollection) -> Preview | None:
    """None if the step would do nothing."""
    return _PREVIEWS.get(step.action, _untouched)(step, samples)


def pictures_of(samples: SampleCollection, field: str = "ground_truth") -> list[PreviewPicture]:
    return [_picture(sample, field) for sample in _documents(samples, field)]


def _some(samples: SampleCollection) -> SampleCollection:
    ids = (samples := whole_samples(samples)).values("id")
    return samples.select(random.sample(ids, min(SHOWN, len(ids))))


def _documents(samples: SampleCollection, *fields: str) -> list[Document]:
    wanted = ["filepath", PREVIEW_FIELD, *fields]
    return list(read_view(samples, wanted)) if samples.media_type == "image" else []


def _picture(sample: Document, field: str | None = None) -> PreviewPicture:
    labels = labels_in(sample.get(field or ""))
    boxes: list[Any] = [
        (b.get("label") or "", *b["bounding_box"])
        for b in labels
        if len(b.get("bounding_box") or ()) == 4
    ]
    path = sample.get(PREVIEW_FIELD) or sample["filepath"]
    return PreviewPicture(path=path, boxes=boxes, caption=Path(sample["filepath"]).name)


@contextmanager
def _tried(step: PlanStep, samples: SampleCollection, **other: object) -> Iterator[fo.Dataset]:
    """Yields the dataset that holds the result."""
    scratch = result = _some(samples).clone()
    try:
        result = actions()[step.action](scratch, **step.params | other).dataset
        yield result
    finally:
        for each in {scratch.name: scratch, result.name: result}.values():
            each.delete()


def _untouched(step: PlanStep, samples: SampleCollection) -> Preview:
    if actions()[step.action].subject != "samples":
        return Preview(text=json.dumps(step.params, indent=1, ensure_ascii=False))
    text = f"It works on {counted(len(samples), 'sample')}, such as these."
    return Preview(count=len(samples), text=text, pictures=pictures_of(_some(samples)))


def _restored(step: PlanStep, samples: SampleCollection) -> Preview | None:
    kinds = step.params.get("kinds") or list(KINDS)
    tag_degradations(samples)
    if not len(degraded := Scope(kinds=kinds).of(samples)):
        return None
    with _tried(step, degraded) as tried:
        pictures = [
            _picture(each).model_copy(update={
                "after": each.get(RESTORED_FIELD),
                "caption": " → ".join(each[TRACE_FIELD]["steps"]) or "No tool made it better",
            })
            for each in _documents(tried, RESTORED_FIELD, TRACE_FIELD)
            if each.get(TRACE_FIELD)
        ]  # fmt: skip
    text = f"{counted(len(degraded), 'image')} would be restored into new files."
    return Preview(count=len(degraded), text=text, pictures=pictures)


def _labelled(step: PlanStep, samples: SampleCollection) -> Preview:
    field = step.params.get("field", "auto_labels")
    with _tried(step, samples) as tried:
        text = f"{counted(len(samples), 'image')} would get labels in {field}."
        return Preview(count=len(samples), text=text, pictures=pictures_of(tried, field))


def _changed(step: PlanStep, samples: SampleCollection) -> Preview:
    is_new_set = step.action == "transform"
    parent = "transformed_from" if is_new_set else "augmented_from"
    samples = samples if is_new_set else samples.match_tags(HELD_OUT, bool=False)
    other = {"name": None} if is_new_set else {"copies": 1, "balance": False}
    with _tried(step, samples, **other) as tried:
        made = _documents(tried.exists(parent), "ground_truth", parent)
    sources = {
        str(each["_id"]): each for each in _documents(samples.select([m[parent] for m in made]))
    }
    pictures = [
        _picture(sources[each[parent]]).model_copy(
            update={"after": each["filepath"], "boxes": _picture(each, "ground_truth").boxes}
        )
        for each in made
    ]
    what = "go into a new dataset, changed" if is_new_set else "be the source of changed copies"
    return Preview(
        count=len(samples),
        text=f"{counted(len(samples), 'image')} would {what}.",
        pictures=pictures,
    )


def _doomed(step: PlanStep, samples: SampleCollection) -> Preview | None:
    if step.action == "remove_broken":
        doomed = broken_among(samples, **step.params)
    else:
        doomed = surplus_copies(samples, **step.params).samples
    text = f"{counted(count := len(doomed), 'sample')} would leave the dataset. The files stay."
    return Preview(count=count, text=text, pictures=pictures_of(_some(doomed))) if count else None


def _renamed(step: PlanStep, samples: SampleCollection) -> Preview | None:
    field, given = (
        step.params.get("field", "ground_truth"),
        dict(actions()[step.action].check(step.params))["mapping"],
    )
    proposal = (
        standardize_labels(samples, field=field) if step.params.get("apply") or not given else None
    )
    mapping = dict(proposal.mapping) if proposal and step.params.get("apply") else {}
    if proposal and step.params.get("remove_non_classes"):
        mapping |= {name: None for name, why in proposal.not_classes.items() if why != NUMBER}
    if not (mapping := mapping | (given or {})):
        return None
    affected = samples.filter_labels(field, fo.ViewField("label").is_in(list(mapping)))
    counts = affected.count_values(label_path(samples, field))
    rows = [
        [
            old,
            str(counts.get(old, 0)),
            " or ".join(new) if isinstance(new, list | dict) else new or "removed",
        ]
        for old, new in mapping.items()
    ]
    text = f"{counted(sum(counts.values()), 'label')} would change."
    return Preview(
        count=len(affected),
        text=text,
        rows=[["Class", "Labels", "Becomes"], *rows],
        pictures=pictures_of(_some(affected), field),
    )


def _offered(step: PlanStep, _: SampleCollection) -> Preview:
    found = find_datasets(step.params["query"], step.params.get("sources"))
    rows = [
        [c.address, f"{c.size_bytes / 1e6:,.1f} MB" if c.size_bytes else "unknown", c.licence]
        for c in found.candidates
    ]
    text = (
        "These would be downloaded, in turn, until there are enough."
        if rows
        else "No dataset was found."
    )
    return Preview(
        text=" ".join([text, *(why for _, why in found.problems)]),
        rows=[["Dataset", "Size", "Licence"], *rows] if rows else [],
    )


def _reverted(step: PlanStep, samples: SampleCollection) -> Preview:
    history = History(dataset := database.dataset_of(samples))
    diff = history.diff(number := history.numbered(step.params["number"]), None)
    shown = pictures_of(_some(dataset.select([*diff.added, *diff.changed])))
    return Preview(text=f"{history.version(number)}. Since then: {diff}", pictures=shown)


def _arriving(step: PlanStep, _: SampleCollection) -> Preview:
    counts = preview_ingest(
        **{k: v for k, v in step.params.items() if k in ("source", "fps", "rates")}
    )
    pictures = [PreviewPicture(path=path) for video in counts.videos for path in video.pictures]
    return Preview(count=counts.total, text=str(counts), pictures=pictures[:SHOWN])


_PREVIEWS: dict[str, Callable[[PlanStep, SampleCollection], Preview | None]] = {
    "restore": _restored,
    "auto_label": _labelled,
    "transform": _changed,
    "augment": _changed,
    "remove_broken": _doomed,
    "remove_duplicates": _doomed,
    "standardize_labels": _renamed,
    "collect": _offered,
    "checkout": _reverted,
    "ingest": _arriving,
}
