"""Finds what a request means by "more like this one", "like track 3" and "like frame03"."""

import re

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.plans import PlanStep, Scope, UnfitError
from agenticvision.curation.search.filters import CAMERA_FIELD
from agenticvision.curation.search.queries import example_name
from agenticvision.storage.database import dataset_of
from agenticvision.storage.selections import select_ids
from agenticvision.storage.tracks import box_fields, list_tracks
from agenticvision.storage.views import count_samples, whole_samples

SELECTED = "the selected one"
"""Stands for the example until the samples are known."""

OTHER_CAMERAS = r"\b(?:(?:on|from|in|across|at) )?(?:(?:the|all|any) )?(?:an)?other cam(?:era)?s?\b"

_FILE_NAME = r"[a-z]+[_-]?\d+(?:\.\w+)?"


def find_example(step: PlanStep, samples: SampleCollection, request: str) -> None:
    """Gives a search the id or path of its example, and leaves out its camera if that is asked.

    Raises:
        UnfitError: If it is not clear which is meant.
    """
    name = step.params["like"]
    if name == SELECTED:
        step.params["like"], source = _selected(samples)
    elif track := re.fullmatch(r"track (\d+)", name):
        step.params["like"], source = _track(int(track[1]), samples)
    elif re.fullmatch(_FILE_NAME, name, re.I) and not ObjectId.is_valid(name):
        step.params["like"], source = _file(name, samples)
    else:
        source = None

    if re.search(OTHER_CAMERAS, request, re.I):
        is_known = source is not None and source.has_field(CAMERA_FIELD)
        cameras = source.distinct(CAMERA_FIELD) if source is not None and is_known else []
        if not cameras:
            raise UnfitError("Which cameras are the other ones? The example has none. Name them.")
        step.where = Scope.both(step.where, Scope(but_not=[Scope(camera=cameras)]))


def _selected(samples: SampleCollection) -> tuple[str, SampleCollection]:
    if count_samples(samples) != 1:
        raise UnfitError("Which one is the example? Select just that one, or name its file.")
    return example_name(samples.first()), whole_samples(samples)


def _track(index: int, samples: SampleCollection) -> tuple[str, SampleCollection]:
    listed = (track for field in box_fields(samples) for track in list_tracks(samples, field))
    tracks = list({track.id: track for track in listed if track.index == index}.values())
    if len(tracks) != 1:
        count = f"{len(tracks)} videos have" if tracks else "No video has"
        raise UnfitError(f"Which is track {index}? {count} one. Select its video or its clip.")

    (track,) = tracks
    sample_id = track.video_id or track.still_ids[0]
    return track.id, select_ids(dataset_of(samples), [sample_id])


def _file(name: str, samples: SampleCollection) -> tuple[str, SampleCollection | None]:
    """People name a sample by its file, without the folder."""
    named = Scope(names=[name]).of(dataset_of(samples)).limit(2)
    ids, paths = named.values(["id", "filepath"])
    if len(paths) == 1:
        return (ids if named.media_type == "video" else paths)[0], named
    if "." not in name:
        raise UnfitError(f"Which image is “{name}”? Give the path of its file.")
    return name, None
