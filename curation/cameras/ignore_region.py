"""Gives cameras a region that labelling and change detection pass over."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.cameras.region_notation import read_region
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, some_of
from agenticvision.engine.step import step
from agenticvision.storage.aggregations import group_counts
from agenticvision.storage.regions import (
    CAMERA,
    REGIONS_KEY,
    UNNAMED,
    IgnoredRegions,
)
from agenticvision.storage.views import require_samples, whole_samples

Polygons = list[list[list[float]]]


@dataclass
class RegionReport(Report):
    """What `ignore_region` set. `processed` counts the cameras whose region changed.

    Attributes:
        cameras: The cameras that were given the region. "" stands for the samples that name none.
        share: How much of their picture is ignored now, from 0 to 1.
        regions: The polygons of each of the dataset's cameras that has any.
        unseen: Those of `cameras` of which the dataset has no sample yet.

    Example:
        report = agv.ignore_region(dataset, "top 10%", camera="pier")
        print(report.regions["pier"])
    """

    cameras: list[str] = field(default_factory=list)
    share: float = 0.0
    regions: dict[str, Polygons] = field(default_factory=dict)
    unseen: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        names = some_of(camera or "the samples without a camera" for camera in self.cameras)
        share = f"{100 * self.share:.2g}% of" if self.share else "nothing in"
        lines = [f"{self.dataset.name}: {share} the picture is ignored for {names}."]
        if self.unseen:
            lines.append(f"No sample is from {some_of(self.unseen)} yet.")
        if self.processed:
            lines.append("Steps that ran before will take these cameras' samples again.")
        return lines + super().summary()[1:]


@step("Ignore a region", effects=Effect.CHANGES_DATA, footage=Footage.ANY)
def ignore_region(
    samples: SampleCollection,
    region: Annotated[
        str | list[Any] | tuple[Any, ...] | None,
        Field(description='Such as "top 10%", or "0.6,0,0.4,0.3" for a box; "none" clears it'),
    ],
    camera: Annotated[
        str | None, Field(min_length=1, description="By default, each camera of these samples")
    ] = None,
) -> RegionReport:
    """Gives cameras a region to ignore, such as a car park, a tree or a clock.

    Labelling drops an object that lies at least half in it, and change detection does not look
    there. It replaces the camera's earlier region, and no label changes until a step runs again.

    Args:
        samples: Samples of the cameras. Those without a `camera` go by their `scene`.
        region: A box `[left, top, width, height]`, a polygon `[(x, y), ...]`, or a list of either,
            in shares of the picture. In text, semicolons part them. None clears the region.

    Returns:
        The cameras that were given the region, and the regions of all cameras.

    Raises:
        InvalidInputError: If the region cannot be read, lies outside the picture or covers it all.

    Example:
        print(agv.ignore_region(dataset, [0.6, 0, 0.4, 0.3], camera="pier"))
    """
    edit = edit_of(samples)
    ignored = read_region(region)
    known = _count_by_camera(edit.dataset)
    cameras = [camera] if camera else _cameras_of(samples, known)

    earlier = IgnoredRegions.of(samples)
    changed = [name for name in cameras if earlier.for_camera(name) != ignored]
    regions = {**earlier.by_camera, **dict.fromkeys(cameras, ignored)}
    regions = {name: each for name, each in regions.items() if each}
    if changed:
        edit.record(cameras=changed, region=ignored.as_lists())
        edit.set_info(REGIONS_KEY, IgnoredRegions(regions).to_document())

    return RegionReport(
        edit.dataset,
        processed=len(changed),
        unchanged=len(cameras) - len(changed),
        cameras=cameras,
        share=ignored.share,
        regions={name: each.as_lists() for name, each in regions.items()},
        unseen=[name for name in cameras if name not in known],
    )


def _cameras_of(samples: SampleCollection, known: dict[str, int]) -> list[str]:
    require_samples(samples)
    counts = _count_by_camera(whole_samples(samples))
    if 0 < counts.get(UNNAMED, 0) < known.get(UNNAMED, 0):
        raise InvalidInputError(
            "These samples name no camera, so the region would hold for others like them too. "
            "Give them a `camera`, or run find_scenes first."
        )
    return sorted(counts)


def _count_by_camera(samples: SampleCollection) -> dict[str, int]:
    return {row["camera"]: row["count"] for row in group_counts(samples, {"camera": CAMERA})}
