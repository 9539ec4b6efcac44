"""Has the boxes of a track follow one that somebody has corrected."""

from dataclasses import dataclass
from typing import Annotated

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.track_review.naming import fields_meant
from agenticvision.curation.track_review.reviewer import revisions_by
from agenticvision.curation.track_review.sightings import (
    USUAL_REACH,
    Sighting,
    carried,
    count_corrections,
)
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of


@dataclass
class CarriedCorrections(Report):
    """What `carry_corrections` did. `processed` counts the videos or stills that changed.

    Attributes:
        corrections: How many boxes had been moved or drawn by hand or by script.
        followed: How many other boxes were moved for them.
    """

    corrections: int = 0
    followed: int = 0

    def summary(self) -> list[str]:
        if not (self.corrections or self.followed):
            return self.led_by("no box of a track has been corrected since it was last carried.")
        followed = counted(self.followed, "box")
        if not self.corrections:
            return self.led_by(f"{followed} followed their key frames.")
        return self.led_by(f"{followed} followed {counted(self.corrections, 'correction')}.")


@step("Carry corrections along tracks", effects=Effect.CHANGES_DATA, footage=Footage.ANY)
def carry_corrections(
    samples: SampleCollection,
    seconds: Annotated[
        float,
        Field(
            ge=0,
            allow_inf_nan=False,
            description="How far a correction reaches where every frame is a key frame",
        ),
    ] = USUAL_REACH,
    field: Annotated[
        str | None, Field(description="The field with the tracks; by default, every one")
    ] = None,
) -> CarriedCorrections:
    """Finds the boxes of tracks that you have moved, and moves their neighbours with them.

    A corrected box becomes a key frame, gets the tag `corrected`, and never follows another. The
    filled boxes around it are drawn anew, up to the next key frame on each side. Where every frame
    is a key frame, as in a MOT file, its neighbours follow by a share that fades over `seconds`.
    `review_tracks` and `accept_labels` do this by themselves for the tracks that they work on.

    Returns:
        How many corrections there were, and how many boxes followed them.

    Raises:
        NotFoundError: If the dataset has no tracks, or no such field.

    Example:
        boat = fo.Detection(label="boat", bounding_box=[0.1, 0.2, 0.3, 0.3], index=7)
        dataset.set_values("tracks", [fo.Detections(detections=[boat.copy()]) for _ in dataset])
        print(agv.carry_corrections(dataset))
    """
    edit = edit_of(samples)
    report = CarriedCorrections(dataset_of(samples))

    def carry(track: list[Sighting]) -> list[Sighting]:
        report.corrections += count_corrections(track)
        return carried(track, seconds)

    changed: set[ObjectId] = set()
    for source in fields_meant(samples, field):
        for revision in revisions_by(source, source.tracks_in(samples), carry):
            written = revision.write(edit, source)
            changed.update(written.changed)
            report.skipped += written.skipped
            report.followed += revision.moved_boxes
    report.processed = len(changed)
    return report
