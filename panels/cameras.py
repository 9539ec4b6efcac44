"""The Cameras panel."""

import math
from dataclasses import dataclass
from functools import partial

from agenticvision.curation.cameras.ignore_region import Polygons, ignore_region
from agenticvision.curation.cameras.region_notation import read_region
from agenticvision.curation.cameras.strips import Slot, cameras_on, slots_of
from agenticvision.curation.cameras.time_axis import Axis, axis_for, days_of
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import equals
from agenticvision.storage.database import reload_if_stale
from agenticvision.storage.fields import AUTO_LABELS_FIELD, CAMERA_FAULT_FIELD, SCORE_FIELD
from agenticvision.storage.regions import CAMERA, IgnoredRegions
from agenticvision.storage.tracks import box_fields

_CAMERAS_ON_A_PAGE = 6


@dataclass(frozen=True)
class Strip:
    """One camera's day.

    Attributes:
        camera: Its name, which is empty for the samples that name none.
        faults: How many of its `samples` have each fault.
        slots: By their place on the axis.
    """

    camera: str
    samples: int
    faults: dict[str, int]
    region: Polygons
    slots: dict[int, Slot]


@dataclass(frozen=True)
class Day:
    """A page of the cameras that recorded on one day, and the choices that there are.

    Attributes:
        objects: The field whose boxes are counted.
        is_checked: Whether `check_cameras` has run on the dataset.
    """

    days: list[str]
    axis: Axis
    strips: list[Strip]
    page: int
    pages: int
    objects: str | None
    box_fields: list[str]
    is_checked: bool
    is_scored: bool


def day(
    request: Request, day: str | None = None, objects: str | None = None, page: int = 1
) -> Day | None:
    """A choice that these samples do not have falls back to the latest day, or the first field."""
    reload_if_stale(request.dataset)
    samples = request.samples
    days = days_of(samples)
    if not days:
        return None
    axis = axis_for(samples, day if day in days else days[-1])

    cameras = cameras_on(samples, axis)
    pages = math.ceil(len(cameras) / _CAMERAS_ON_A_PAGE)
    page = max(min(page, pages), 1)
    # Where scenes stand for cameras, each lone photo is one. They come last.
    names = sorted(cameras, key=lambda name: (cameras[name].total() == 1, name))
    shown = names[(page - 1) * _CAMERAS_ON_A_PAGE : page * _CAMERAS_ON_A_PAGE]

    preferred = (objects, "ground_truth", AUTO_LABELS_FIELD)
    fields = box_fields(samples)
    objects = next((name for name in (*preferred, *fields) if name in fields), None)
    slots = slots_of(samples, axis, shown, objects)

    regions = IgnoredRegions.of(samples)
    strips = [
        Strip(
            camera=name,
            samples=cameras[name].total(),
            faults={fault: count for fault, count in cameras[name].most_common() if fault},
            region=regions.for_camera(name).as_lists(),
            slots=slots[name],
        )
        for name in shown
    ]
    is_checked, is_scored = map(request.dataset.has_field, (CAMERA_FAULT_FIELD, SCORE_FIELD))
    return Day(days, axis, strips, page, pages, objects, fields, is_checked, is_scored)


def set_region(request: Request, camera: str, polygons: Polygons) -> str:
    """Returns the id of a job, since it may have to wait for a step that holds the dataset."""
    read_region(polygons)  # So that the dialog can say at once what is wrong with it.
    samples = request.dataset.match({"$expr": equals(CAMERA, camera)})
    return request.start_job(ignore_region.label, partial(ignore_region, samples, polygons))
