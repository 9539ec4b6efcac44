"""BDD100K's JSON, in its forms of 2017 and 2018 and in Scalabel's: frames with their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AliasChoices, Field, FiniteFloat, NonNegativeInt, field_validator

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import (
    Entry,
    items_of,
    label_attributes,
    read_objects,
    whole_number,
)
from agenticvision.curation.ingest.readers.shapes import (
    Annotation,
    Shape,
    crowd_flag,
    stated_size,
)
from agenticvision.storage.shapes import TRACK
from agenticvision.vision.boxes import Box, Point, box_around

_SHAPE_KEYS = ("box2d", "poly2d")
_FRAMES_SNIFFED = 200
_ROAD_SURFACES = ("drivable area", "area/", "lane", "direct", "alternative")
_POINTS_ON_A_CURVE = 8
_NOT_STATED = "undefined"


class _Box(Entry):
    x1: FiniteFloat
    y1: FiniteFloat
    x2: FiniteFloat
    y2: FiniteFloat


class _Path(Entry):
    """`types` has a letter for each vertex. A C marks the control points of a cubic curve."""

    vertices: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=2)
    types: str = ""
    closed: bool | None = None


class _Runs(Entry):
    size: tuple[NonNegativeInt, NonNegativeInt]
    counts: str


class _Label(Entry):
    id: int | str | None = None
    category: str
    score: FiniteFloat | None = None
    attributes: dict[str, Any] | None = None
    box2d: _Box | None = None
    poly2d: list[_Path] | None = None
    rle: _Runs | None = None

    @field_validator("id", mode="before")
    @classmethod
    def _whole(cls, given: Any) -> Any:
        return whole_number(given) if isinstance(given, float) else given

    @field_validator("poly2d", mode="before")
    @classmethod
    def _from_triples(cls, given: Any) -> Any:
        """In 2017 a label had one path, as a list of x, y and letter."""
        if not (isinstance(given, list) and given and all(isinstance(v, list) for v in given)):
            return given
        letters = "".join(str(letter) for vertex in given for letter in vertex[2:])
        return [{"vertices": [vertex[:2] for vertex in given], "types": letters}]


class _Size(Entry):
    width: FiniteFloat
    height: FiniteFloat


class _Frame(Entry):
    name: str
    videoName: str | None = None
    size: _Size | None = None
    attributes: dict[str, Any] | None = None
    labels: list[Any] | None = Field(None, validation_alias=AliasChoices("labels", "objects"))


def read_bdd(delivery: Delivery) -> None:
    files = {
        path: frames
        for path, content in delivery.json_files()
        if path not in delivery.understood and (frames := _frames_in(content))
    }

    # Lanes and drivable areas come in files of their own, which must not displace the boxes.
    for path in sorted(files, key=lambda path: not _has_shapes(files[path], ["box2d"])):
        delivery.understood.add(path)
        _read_file(delivery, path, files[path])


def _frames_in(content: Any) -> list[Any]:
    """Returns the frames of a file in any of the three forms, and none of another format."""
    frames = content
    if isinstance(content, dict):
        frames = content.get("frames", [content])
        if "name" in content and isinstance(frames, list) and len(frames) == 1:
            frames = [content | frame for frame in frames if isinstance(frame, dict)]

    if not (isinstance(frames, list) and frames and isinstance(frames[0], dict)):
        return []
    first = frames[0]
    has_conditions = isinstance(first.get("attributes"), dict) and "weather" in first["attributes"]
    is_background = first.get("labels") == [] and "attributes" in first
    is_evident = has_conditions or is_background or _has_shapes(frames, _SHAPE_KEYS)
    return frames if "name" in first and is_evident else []


def _has_shapes(frames: Sequence[Any], keys: Sequence[str]) -> bool:
    for frame in frames[:_FRAMES_SNIFFED]:
        labels = isinstance(frame, dict) and (frame.get("labels") or frame.get("objects"))
        for label in items_of(labels):
            if isinstance(label, dict) and any(map(label.get, keys)):
                return True
    return False


def _read_file(delivery: Delivery, path: Path, frames: Sequence[Any]) -> None:
    problems = Problems(delivery, path)
    track_numbers: dict[str, int] = {}
    has_boxes = _has_shapes(frames, ["box2d"])
    for number, given in enumerate(frames, 1):
        try:
            frame = _Frame.model_validate(given)
        except ValueError as error:
            problems.report(f"frame {number}: {problem_in(error)}")
            continue

        parse = partial(_shapes, track_numbers=track_numbers if frame.videoName else None)
        shapes, is_partial = read_objects(problems, frame.name, frame.labels or [], parse)
        # A frame with no list of labels, or in a file of lanes, is not known to be empty.
        lists_objects = frame.labels == [] or any(shape.is_object for shape in shapes)
        lists_objects = lists_objects or (has_boxes and frame.labels is not None)

        size = stated_size(frame.size.width, frame.size.height) if frame.size else None
        annotation = Annotation(path, [*shapes, *_conditions(frame)], True, size)
        name = _image_name(delivery, frame, path)
        delivery.attach(name, annotation, is_partial or not lists_objects)


def _image_name(delivery: Delivery, frame: _Frame, path: Path) -> str:
    """The frames of a video lie in a folder of its name, unless they were moved."""
    in_folder = f"{frame.videoName}/{frame.name}"
    is_there = frame.videoName and delivery.candidates(in_folder, path)
    return in_folder if is_there else frame.name


def _conditions(frame: _Frame) -> Iterator[Shape]:
    """Yields the weather, the scene and the time of day as labels of the whole image."""
    for name, value in (frame.attributes or {}).items():
        if isinstance(value, str) and value not in ("", _NOT_STATED):
            yield Shape(value, None, {"attribute": name})


def _shapes(given: Any, track_numbers: dict[str, int] | None) -> Iterator[Shape]:
    label = _Label.model_validate(given)
    stated = label.attributes or {}
    attributes = label_attributes(stated) | crowd_flag(stated | {"ignore": stated.get("ignored")})
    if label.score is not None:
        attributes["confidence"] = label.score
    if track_numbers is not None and label.id is not None:
        attributes[TRACK] = _track_number(str(label.id), track_numbers)

    outlines = []
    for path in label.poly2d or []:
        is_closed = "lane" not in label.category if path.closed is None else path.closed
        points = _flattened(path, is_closed)
        if is_closed and not label.category.startswith(_ROAD_SURFACES):
            outlines.append(points)
        else:
            ring = [*points, points[0]] if is_closed else points
            yield Shape(label.category, None, attributes, [ring])

    if label.box2d:
        shape = Shape(label.category, _box(label.box2d, label.id), attributes, outlines)
        yield replace(shape, mask=label.rle.model_dump()) if label.rle else shape
    elif outlines:
        corners = [corner for outline in outlines for corner in outline]
        yield Shape(label.category, box_around(corners), attributes, outlines)
    elif not label.poly2d:
        raise ValueError("it has neither a box2d nor a poly2d")


def _track_number(label_id: str, numbers: dict[str, int]) -> int:
    """Ids that are no numbers are counted through."""
    if label_id.isdecimal() and int(label_id) < 2**31:
        return int(label_id)
    return numbers.setdefault(label_id, len(numbers) + 1)


def _box(box: _Box, label_id: int | str | None) -> Box:
    """Scalabel, whose ids are text, counts the pixel at x2 and y2 in. The older forms do not."""
    last_pixel = 1 if isinstance(label_id, str) else 0
    return box.x1, box.y1, box.x2 - box.x1 + last_pixel, box.y2 - box.y1 + last_pixel


def _flattened(path: _Path, is_closed: bool) -> list[Point]:
    """Returns the path's points, with straight pieces for its curves."""
    vertices = [*path.vertices, path.vertices[0]] if is_closed else path.vertices
    t = np.linspace(0, 1, _POINTS_ON_A_CURVE + 1)[1:, np.newaxis]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])

    points = [vertices[0]]
    index = 1
    while index < len(vertices):
        controls = vertices[index - 1 : index + 3]
        if path.types[index : index + 1] == "C" and len(controls) == 4:
            points += [(x, y) for x, y in (weights @ np.array(controls)).tolist()]
            index += 3
        else:
            points.append(vertices[index])
            index += 1
    return points[:-1] if is_closed else points
