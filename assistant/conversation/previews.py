"""Shows what a step would do, where it can by doing it to a scratch copy of a few samples."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import fiftyone as fo

from agenticvision.assistant.actions import action_of, arguments_of
from agenticvision.assistant.conversation.forecast import Forecast
from agenticvision.assistant.conversation.pictures import (
    PICTURES_SHOWN,
    boxes_of,
    picture_of,
    pictures_of,
    random_few,
    read_images,
)
from agenticvision.assistant.conversation.turns import Preview, PreviewPicture
from agenticvision.assistant.plans import LABELS_FIELD, PlanStep
from agenticvision.curation.collect.collect import find_datasets
from agenticvision.curation.ingest.ingest import preview_ingest
from agenticvision.engine.rehearsal import scratch_copy
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PARENT_FIELD, RESTORED_FIELD, TRACE_FIELD
from agenticvision.storage.views import count_samples

_TRANSFORMED_FROM_FIELD = "transformed_from"


def preview_of(step: PlanStep, forecast: Forecast) -> Preview:
    """Returns the forecast with a few pictures. A step with no preview of its own is not run."""
    preview = _PREVIEWS.get(step.action, _preview_inputs)(step, forecast)
    if forecast.affected is not None:
        preview.count = count_samples(forecast.affected)
    preview.text = " ".join(filter(None, [preview.text, forecast.note]))
    preview.rows = preview.rows or forecast.rows
    return preview


def _preview_inputs(_: PlanStep, forecast: Forecast) -> Preview:
    if forecast.affected is None:
        return Preview()
    few = random_few(forecast.affected)
    return Preview(pictures=pictures_of(few, forecast.label_field or LABELS_FIELD))


@contextmanager
def _trial(step: PlanStep, forecast: Forecast, **overrides: Any) -> Iterator[fo.Dataset]:
    """Runs the step on a scratch copy of a few samples, and yields the dataset with the result."""
    assert forecast.affected is not None
    with scratch_copy(random_few(forecast.affected)) as scratch:
        result = action_of(step)(scratch, **step.params | overrides).dataset
        try:
            yield result
        finally:
            if result is not scratch:
                result.delete()


def _preview_restore(step: PlanStep, forecast: Forecast) -> Preview:
    with _trial(step, forecast) as result:
        tried_samples = read_images(result.exists(TRACE_FIELD), RESTORED_FIELD, TRACE_FIELD)

    pictures = []
    for sample in tried_samples:
        picture = picture_of(sample)
        picture.after = sample.get(RESTORED_FIELD)
        tools = " → ".join(sample[TRACE_FIELD]["steps"]).replace("_", " ")
        picture.caption = tools or "No tool made it better"
        pictures.append(picture)
    return Preview(pictures=pictures)


def _preview_auto_label(step: PlanStep, forecast: Forecast) -> Preview:
    with _trial(step, forecast) as result:
        return Preview(pictures=pictures_of(result, arguments_of(step)["field"]))


def _preview_transform(step: PlanStep, forecast: Forecast) -> Preview:
    with _trial(step, forecast, name=None) as result:
        return Preview(pictures=_before_and_after(forecast, result, _TRANSFORMED_FROM_FIELD))


def _preview_augment(step: PlanStep, forecast: Forecast) -> Preview:
    with _trial(step, forecast, copies=1, balance=False) as result:
        return Preview(pictures=_before_and_after(forecast, result, PARENT_FIELD))


def _before_and_after(
    forecast: Forecast, result: fo.Dataset, parent_field: str
) -> list[PreviewPicture]:
    originals = forecast.affected
    assert originals is not None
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


def _preview_pairs(_: PlanStep, forecast: Forecast) -> Preview:
    assert forecast.affected is not None
    view = dataset_of(forecast.affected).select([*forecast.pairs, *forecast.pairs.values()])
    images = {str(sample["_id"]): picture_of(sample) for sample in read_images(view)}
    pictures = [
        PreviewPicture(
            path=images[kept].path,
            after=images[copy].path,
            caption=f"Keeps {images[kept].caption}, removes {images[copy].caption}",
        )
        for copy, kept in forecast.pairs.items()
    ]
    return Preview(pictures=pictures)


def _preview_collect(step: PlanStep, _: Forecast) -> Preview:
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


def _preview_ingest(step: PlanStep, _: Forecast) -> Preview:
    accepted = preview_ingest.model.model_fields
    arriving = preview_ingest(
        **{name: step.params[name] for name in step.params if name in accepted}
    )

    paths = [path for video in arriving.videos for path in video.pictures]
    pictures = [PreviewPicture(path=path) for path in paths[:PICTURES_SHOWN]]
    return Preview(count=arriving.total, text=str(arriving), pictures=pictures)


_PREVIEWS: dict[str, Callable[[PlanStep, Forecast], Preview]] = {
    "augment": _preview_augment,
    "auto_label": _preview_auto_label,
    "collect": _preview_collect,
    "ingest": _preview_ingest,
    "remove_duplicates": _preview_pairs,
    "restore": _preview_restore,
    "transform": _preview_transform,
}
