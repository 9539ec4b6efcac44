"""Brings the tasks of Label Studio's two exports into one form, with one annotation each."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import AliasChoices, Field

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.formats.label_studio_names import is_image_address
from agenticvision.curation.ingest.readers.records import Entry

_RECORDS_SNIFFED = 200
_USUAL_IMAGE_KEYS = ("image", "img", "image_url", "ocr")
_USUAL_CHOICE_KEYS = ("choice", "choices")
_SIZE_KEYS = ("original_width", "original_height")
_GEOMETRY_KEYS = ("x", "y", "width", "height", "radiusX", "radiusY", "rotation", "points", "rle")
# JSON-MIN puts the results between the task's id and these.
_TRAILING_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")


@dataclass(frozen=True)
class Task:
    """One task.

    Attributes:
        images: The addresses of its images, by their key in its data. Most tasks have one.
        results: Those of the annotation that counts. None if it has no such annotation.
        has_rivals: Whether other annotations of it were passed over.
    """

    images: dict[str, list[str]]
    results: list[Any] | None
    has_rivals: bool = False
    was_cancelled: bool = False
    has_predictions: bool = False

    @property
    def urls(self) -> list[str]:
        return [url for listed in self.images.values() for url in listed]

    def url_of(self, target: str, item_index: int | None) -> str:
        """Returns the image that a region is on. The export has its tag's name, not its key."""
        urls = self.images.get(target) or self.urls
        if len(urls) == 1:
            return urls[0]
        if item_index is None or item_index >= len(urls) or len(self.images) > 1:
            raise ValueError("it has several images, and does not say which a region is on")
        return urls[item_index]


class Tasks(NamedTuple):
    """The tasks of a file, and what is wrong with the others."""

    tasks: list[Task]
    problems: list[str]


class _Annotation(Entry):
    result: list[Any] | None = None
    was_cancelled: bool | None = Field(
        None, validation_alias=AliasChoices("was_cancelled", "skipped")
    )
    ground_truth: bool | None = None
    updated_at: str | None = None
    created_at: str | None = None

    @property
    def rank(self) -> tuple[bool, str]:
        return bool(self.ground_truth), self.updated_at or self.created_at or ""


class _FullTask(Entry):
    data: dict[str, Any]
    annotations: list[_Annotation] | None = Field(
        None, validation_alias=AliasChoices("annotations", "completions")
    )
    predictions: list[Any] | None = None


def tasks_in(content: Any) -> Tasks | None:
    """Returns None for JSON that is not Label Studio's."""
    records = content if isinstance(content, list) else [content]
    opening = [record for record in records[:_RECORDS_SNIFFED] if isinstance(record, dict)]
    found = Tasks([], [])
    if any(map(_is_full, opening)):
        given = records
    elif any(map(_is_minimal, opening)):
        given = list(_from_minimal([record for record in records if isinstance(record, dict)]))
        if "id" in opening[0] and "annotator" in opening[0] and not _is_in_order(opening[0]):
            found.problems.append(
                "its keys were reordered, so its choices cannot be told from data"
            )
    else:
        return None

    for number, record in enumerate(given, 1):
        try:
            found.tasks.append(_task(_FullTask.model_validate(record)))
        except ValueError as error:
            found.problems.append(f"Label Studio's task {number}: {problem_in(error)}")
    return found


def _is_full(record: Mapping[str, Any]) -> bool:
    has_work = any(key in record for key in ("annotations", "completions", "predictions"))
    return has_work and isinstance(record.get("data"), dict)


def _is_minimal(record: Mapping[str, Any]) -> bool:
    if "annotation_id" in record and ("annotator" in record or "lead_time" in record):
        return True
    regions = (value[0] for value in record.values() if _is_list_of(value, dict))
    marks = ("rectanglelabels", "polygonlabels", "keypointlabels", "brushlabels", "ellipselabels")
    return any(mark in region for region in regions for mark in marks)


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _task(task: _FullTask) -> Task:
    annotations = task.annotations or []
    submitted = [annotation for annotation in annotations if not annotation.was_cancelled]
    chosen = max(reversed(submitted), key=lambda annotation: annotation.rank, default=None)
    return Task(
        images=_images_in(task.data),
        results=None if chosen is None else chosen.result or [],
        has_rivals=len(submitted) > 1,
        was_cancelled=bool(annotations) and not submitted,
        has_predictions=bool(task.predictions),
    )


def _images_in(data: Mapping[str, Any]) -> dict[str, list[str]]:
    """A project names its keys as it likes. Other columns may name images too."""
    for key in _USUAL_IMAGE_KEYS:
        if isinstance(data.get(key), str):
            return {key: [data[key]]}

    listed = {key: value if isinstance(value, list) else [value] for key, value in data.items()}
    images = {
        key: urls for key, urls in listed.items() if urls and all(map(is_image_address, urls))
    }
    if not images:
        raise ValueError("it names no image; tasks of video, sound and text are not read")
    return images


def _from_minimal(records: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yields full tasks. JSON-MIN has a record for each annotation, and for each task with none."""
    # The choices of single regions come as a list that does not say whose each one is.
    listed_keys = {key for record in records for key in record if _is_list_of(record[key], str)}

    tasks: dict[str, dict[str, Any]] = defaultdict(lambda: {"annotations": []})
    for record in records:
        output_keys = _output_keys(record)
        data = {key: value for key, value in record.items() if key not in output_keys}
        results = [
            result
            for key in output_keys
            for result in _results(key, record[key], is_of_regions=key in listed_keys)
        ]

        identity = {key: value for key, value in data.items() if key not in _TRAILING_KEYS}
        task = tasks[json.dumps(identity, sort_keys=True)]
        task["data"] = identity
        if results or record.get("annotation_id") not in (None, ""):
            task["annotations"].append({"result": results, "updated_at": record.get("updated_at")})
    yield from tasks.values()


def _is_in_order(record: Mapping[str, Any]) -> bool:
    return [key for key in record if key in ("id", "annotator")] == ["id", "annotator"]


def _output_keys(record: Mapping[str, Any]) -> list[str]:
    """Only its place tells a choice from a column of the task's data."""
    keys = list(record)
    is_in_order = _is_in_order(record)
    between = keys[keys.index("id") + 1 : keys.index("annotator")] if is_in_order else []
    return [
        key
        for key, value in record.items()
        if (key in between and key not in _USUAL_IMAGE_KEYS and not is_image_address(value))
        or key in _USUAL_CHOICE_KEYS
        or (_is_list_of(value, dict) and not value[0].keys().isdisjoint(_GEOMETRY_KEYS))
    ]


def _results(key: str, output: Any, is_of_regions: bool) -> Iterator[dict[str, Any]]:
    """Yields what the full export would have. One region's results share their geometry."""
    if isinstance(output, str) and not is_of_regions:
        yield {"from_name": key, "value": {"choices": [output]}}

    for value in output if isinstance(output, list) else [output]:
        if isinstance(value, dict):
            geometry = [value[name] for name in _GEOMETRY_KEYS if name in value]
            yield {
                "id": value.get("id") or (json.dumps(geometry) if geometry else None),
                "parentID": value.get("parentID"),
                "from_name": key,
                "value": value,
                **{name: value.get(name) for name in _SIZE_KEYS},
            }
