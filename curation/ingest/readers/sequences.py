"""Finds the stills or the video that a file of tracks is for, and gives them its labels."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.frame_labels import FrameLabels
from agenticvision.curation.ingest.readers.still_numbers import number_stills
from agenticvision.engine.reports import counted
from agenticvision.storage.splits import splits_among
from agenticvision.vision.video import VIDEO_SUFFIXES


class Footage:
    """A delivery's videos, and its images by their folder. For labels alone, the dataset's."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._held_videos = sorted(set(delivery.held_frames.values()))
        self._videos = [*delivery.videos, *self._held_videos]

    @cached_property
    def _stills(self) -> dict[Path, list[Path]]:
        by_folder = defaultdict(list)
        for image in self._delivery.images:
            if image not in self._delivery.held_frames:
                by_folder[image.parent].append(image)
        return by_folder

    def names(self) -> set[str]:
        """Returns the names that a file of tracks may have, in lower case."""
        names = [folder.name for folder in self._stills]
        names += (video.stem for video in self._videos)
        return set(map(str.casefold, names))

    def find(self, home: Path, names: Sequence[str], or_only: bool = True) -> list[Path]:
        """Returns the folder of stills and the video below `home` that have one of these names.

        Earlier names count first. With `or_only`, one that is alone of its kind needs no name,
        unless one of the other kind has it.
        """
        folders = [folder for folder in self._stills if folder.is_relative_to(home)]
        videos = [video for video in self._videos if video.is_relative_to(home)]

        found = []
        for kind in (folders, videos):
            fitting = ([path for path in kind if _is_named(path, name)] for name in names)
            found.append(next(filter(None, fitting), []))
        if or_only and not any(found):
            found = [folders, videos]
        places = [paths[0] for paths in found if len(paths) == 1]
        return places or self._find_held_video(names, or_only)

    def _find_held_video(self, names: Sequence[str], or_only: bool) -> list[Path]:
        """Tracks that come alone lie anywhere. If they name a video, no other gets them."""
        for name in filter(None, names):
            videos = [video for video in self._held_videos if _is_named(video, name)]
            if videos:
                return videos if len(videos) == 1 else []

        names_a_video = any(Path(name).suffix.lower() in VIDEO_SUFFIXES for name in names)
        is_only_footage = len(self._held_videos) == 1 and not self._stills
        return self._held_videos if or_only and is_only_footage and not names_a_video else []

    def attach(self, places: Sequence[Path], labels: FrameLabels, subset: str = "") -> None:
        """Gives labels to what `find` found, or reports that it found nothing."""
        delivery = self._delivery
        delivery.understood.add(labels.source)
        if not places:
            reason = "it labels frames, but no one video or folder of stills beside it fits"
            delivery.skip(labels.source, reason)

        for place in places:
            if place in self._stills:
                self._attach_stills(self._stills[place], labels, subset)
            else:
                self._attach_video(place, labels)
                for split in splits_among([subset]):
                    delivery.splits.setdefault(place, split)

    def _attach_video(self, video: Path, labels: FrameLabels) -> None:
        delivery = self._delivery
        for number in labels.shapes:
            delivery.label_sets.note_offer(video, labels.annotation(number))

        taken = delivery.frame_labels.setdefault(video, labels)
        if taken is labels:
            delivery.add_classes(labels.listed_classes)
        else:
            other = delivery.shown(taken.source)
            delivery.skip(labels.source, f"{video.name} already has labels from {other}")

    def _attach_stills(self, images: list[Path], labels: FrameLabels, subset: str) -> None:
        try:
            stills = number_stills(images, labels)
        except ValueError as error:
            self._delivery.skip(labels.source, str(error))
            return

        for number, image in sorted(stills.items()):
            is_partial = number in labels.partly_read
            if labels.labels(number):
                self._delivery.attach(str(image), labels.annotation(number), is_partial, subset)

        if absent := sorted(labels.shapes.keys() - stills.keys()):
            frames = counted(len(absent), "labelled frame")
            self._delivery.skip(labels.source, f"there is no image for {frames}, from {absent[0]}")


def _is_named(path: Path, name: str) -> bool:
    return name.casefold() in (path.name.casefold(), path.stem.casefold())
