"""VoTT's JSON: a project's export, or the file that it keeps for each image. It is in pixels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import FiniteFloat

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.layout_names import split_in_name
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import NO_CLASS, Entry, read_objects
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, stated_size

_NOT_VISITED = 0


class _Size(Entry):
    width: FiniteFloat = 0
    height: FiniteFloat = 0


class _Box(_Size):
    left: FiniteFloat
    top: FiniteFloat


class _Point(Entry):
    x: FiniteFloat
    y: FiniteFloat


class _Region(Entry):
    type: str = "RECTANGLE"
    tags: list[str] = []
    boundingBox: _Box
    points: list[_Point] = []


class _Asset(Entry):
    name: str
    size: _Size = _Size()
    state: int | None = None


class _Image(Entry):
    asset: _Asset
    regions: list[Any]


def read_vott(delivery: Delivery) -> None:
    for path, content in delivery.json_files():
        if path not in delivery.understood and (images := _images_in(content)):
            delivery.understood.add(path)
            problems = Problems(delivery, path)
            for number, given in enumerate(images, 1):
                with problems.reading(f"asset {number}"):
                    _read_image(delivery, path, _Image.model_validate(given), problems)


def _images_in(content: Any) -> list[Any]:
    if not isinstance(content, dict):
        return []
    assets = content.get("assets")
    images = list(assets.values()) if isinstance(assets, dict) else [content]
    has_form = (isinstance(each, dict) and {"asset", "regions"} <= each.keys() for each in images)
    return images if any(has_form) else []


def _read_image(delivery: Delivery, path: Path, image: _Image, problems: Problems) -> None:
    if image.asset.state == _NOT_VISITED and not image.regions:
        return

    name = unquote(image.asset.name)
    shapes, is_partial = read_objects(problems, name, image.regions, _shapes)
    size = stated_size(image.asset.size.width, image.asset.size.height)
    delivery.attach(name, Annotation(path, shapes, True, size), is_partial, split_in_name(path))


def _shapes(given: Any) -> Iterator[Shape]:
    """A region with several tags is an object of each class, as in VoTT's own exports."""
    region = _Region.model_validate(given)
    box = region.boundingBox
    corners = [(point.x, point.y) for point in region.points]
    outlines = [corners] if region.type == "POLYGON" and corners else []
    for tag in region.tags or [NO_CLASS]:
        yield Shape(tag, (box.left, box.top, box.width, box.height), outlines=outlines)
