"""Says what a search goes through: whole pictures, the boxes of a field, or tracks."""

from dataclasses import dataclass, replace
from typing import Literal

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import NotFoundError, unknown_name
from agenticvision.curation.search.filters import SearchFilter
from agenticvision.curation.search.moments import videos_of_clips
from agenticvision.curation.search.queries import Query
from agenticvision.storage.database import dataset_of
from agenticvision.storage.tracks import box_fields, holds_videos, list_tracks
from agenticvision.storage.views import by_image, image_view, is_generated, patches_field

Among = Literal["all", "frames", "tracks"]


@dataclass(frozen=True)
class Subject:
    """What a search goes through.

    Attributes:
        samples: Images, patches or videos. Clips have become windows on their videos.
        field: The field of boxes that was named, if any.
        takes_pictures: Whether it takes the images or moments, or else the boxes of `field`.
        takes_tracks: Whether it takes the tracks of `field`, or else those of all fields.
    """

    samples: SampleCollection
    field: str | None = None
    takes_pictures: bool = True
    takes_tracks: bool = False

    @classmethod
    def of(
        cls, samples: SampleCollection, objects: str | None = None, among: Among = "all"
    ) -> "Subject":
        """Checks that the samples can be searched. A view of patches brings its own field."""
        field = (objects or patches_field(samples) or "").removeprefix("frames.") or None
        if field and field not in box_fields(samples):
            raise unknown_name("field of boxes", field, box_fields(samples))

        if samples.media_type != "video":
            image_view(samples)  # It refuses other media.
            return cls(samples, field, among != "tracks", among == "tracks")

        videos = videos_of_clips(samples) if is_generated(samples) else samples
        if field:  # A video has a box of an object in each frame, so its objects are its tracks.
            return cls(videos, field, takes_pictures=False, takes_tracks=True)
        return cls(videos, None, among != "tracks", among != "frames")

    def suited_to(self, query: Query, among: Among) -> "Subject":
        """A crop is never like a whole picture, so its likes are sought among boxes or tracks."""
        subject = self
        if among == "all" and not self.field:
            if query.is_track and self.field_of_tracks():
                subject = replace(self, takes_pictures=False, takes_tracks=True)
            elif not holds_videos(self.samples) and query.objects in box_fields(self.samples):
                subject = replace(self, field=query.objects)

        if subject.takes_tracks and not holds_videos(self.samples):  # Patches are of one field.
            return replace(subject, field=self.field_of_tracks(query.objects) or self.field)
        return subject

    def field_of_tracks(self, preferred: str | None = None) -> str | None:
        """Returns a field in which its dataset has tracks, even if its own samples have none."""
        dataset = dataset_of(self.samples)
        fields = [self.field] if self.field else box_fields(dataset)
        fields.sort(key=lambda field: field != preferred)
        return next((field for field in fields if next(list_tracks(dataset, field), None)), None)

    def within(self, limits: SearchFilter) -> "Subject":
        if not limits:
            return self
        # A patch has none of its image's fields.
        whole = by_image(self.samples) if is_generated(self.samples) else self.samples
        return replace(self, samples=limits.of(whole))

    def lacks_tracks(self) -> NotFoundError:
        place = f"The field {self.field}" if self.field else dataset_of(self.samples).name
        frames = "videos" if holds_videos(self.samples) else "frames"
        return NotFoundError(f"{place} has no tracks; run track on its {frames} first.")
