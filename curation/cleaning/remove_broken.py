"""Takes the samples whose file is unreadable or blank out of a dataset."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import Cause, NotFoundError, SampleError
from agenticvision.core.files import is_stored_by_content
from agenticvision.curation.cameras.looking import GlimpseTask
from agenticvision.curation.cameras.verdicts import faults_among, judge_samples
from agenticvision.curation.cleaning.removal import Removal, remove
from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Skipped, some_of
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Task
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import BLANK_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import image_view, read_view, sample_ids, whole_samples
from agenticvision.vision.cameras.faults import Fault
from agenticvision.vision.images import IMAGE_SUFFIXES, load_image
from agenticvision.vision.video import VIDEO_SUFFIXES, Video

_FAULTS_OF_THE_FILE = (Cause.MISSING, Cause.DAMAGED)
_FOLDERS_NAMED = 3


@dataclass
class _Inspection:
    """What reading the files has shown.

    Attributes:
        broken: The files that are missing, damaged, blank or faulty, by their sample's id.
        doubtful: Those that could not be read for a reason that says nothing against them.
    """

    broken: dict[ObjectId, str] = field(default_factory=dict)
    doubtful: list[Skipped] = field(default_factory=list)


@step("Remove broken images", effects=Effect.CHANGES_DATA, footage=Footage.VIDEOS)
def remove_broken(
    samples: SampleCollection,
    blank: Annotated[
        bool, Field(description='Also the frames of one flat colour, and "no signal" cards')
    ] = True,
    camera_faults: Annotated[
        bool, Field(description="Also all other frames in which the camera was at fault")
    ] = False,
) -> Removal:
    """Removes the samples whose file is missing or cannot be read, blank frames and cards.

    A file counts as broken only if it is missing or damaged on a second try too. One that cannot
    be read for lack of memory or permission stays, and is listed as skipped. Cards and other
    camera faults go by `camera_fault`, or where it is not set yet by what `check_cameras` would
    say. No file is deleted.

    Args:
        samples: The images or videos to check. A video with a fault goes only if next to nothing
            of it is sound.

    Returns:
        The files of the removed samples, and the version that brings them back.

    Raises:
        NotFoundError: If a whole folder of images is missing or empty, as it is when a disk is not
            mounted. Nothing is removed then.

    Example:
        report = agv.remove_broken(dataset, blank=False)
        print(report.removed)
    """
    edit = edit_of(samples)
    inspection = _inspect(samples, blank, camera_faults)

    # A sample whose path was mended before the version was saved stays. Later ones `edit` spares.
    if inspection.broken:
        edit.begin()
    still_broken = {
        sample["_id"]: sample["filepath"]
        for sample in read_samples(edit.dataset, inspection.broken, ["filepath"])
        if sample["filepath"] == inspection.broken[sample["_id"]]
    }
    return remove(edit, still_broken, inspection.doubtful)


def broken_among(
    samples: SampleCollection, blank: bool = True, camera_faults: bool = False
) -> SampleCollection:
    """Returns a view of the samples that `remove_broken` would remove."""
    return select_ids(dataset_of(samples), list(_inspect(samples, blank, camera_faults).broken))


def _inspect(samples: SampleCollection, blank: bool, camera_faults: bool) -> _Inspection:
    if dataset_of(samples).media_type == "video":
        return _inspect_videos(whole_samples(samples), blank, camera_faults)

    images = image_view(samples)
    _require_folders(sample["filepath"] for sample in read_view(images, ["filepath"]))

    ids = sample_ids(images)
    tasks: list[Task] = [MeasureTask(), GlimpseTask()] if blank else []
    run = run_tasks(images, tasks, "Reading images", ids)

    inspection = _Inspection()
    for skipped in run.skipped:
        if skipped.cause not in _FAULTS_OF_THE_FILE:
            inspection.doubtful.append(skipped)
        elif _is_unreadable(skipped.path):
            inspection.broken[ObjectId(skipped.sample_id)] = skipped.path
    _require_folders(inspection.broken.values())  # A disk may have gone during the run.

    if blank:
        for sample, _ in finished_samples(run, ids, [BLANK_FIELD]):
            if sample.get(BLANK_FIELD):
                inspection.broken[sample["_id"]] = sample["filepath"]

    if blank or camera_faults:
        paths = {sample["_id"]: sample["filepath"] for sample, _ in finished_samples(run, ids)}
        for sample_id, fault in faults_among(run.dataset, paths).items():
            if camera_faults or fault == Fault.NO_SIGNAL:
                inspection.broken[sample_id] = paths[sample_id]
    return inspection


def _inspect_videos(videos: SampleCollection, blank: bool, camera_faults: bool) -> _Inspection:
    paths = {sample["_id"]: sample["filepath"] for sample in read_view(videos, ["filepath"])}
    _require_folders(paths.values())
    dataset = dataset_of(videos)
    verdicts = judge_samples(dataset, paths)

    inspection = _Inspection()
    for skipped in verdicts.skipped:
        if _is_unreadable(skipped.path, Video.open):
            inspection.broken[ObjectId(skipped.sample_id)] = skipped.path
        else:
            inspection.doubtful.append(skipped)  # What there is of a cut-off video is of use.
    _require_folders(inspection.broken.values())

    useless_ids = [key for key, verdict in verdicts.by_id.items() if verdict.is_faulty_throughout]
    for sample_id, fault in faults_among(dataset, useless_ids).items():
        if camera_faults or (blank and fault == Fault.NO_SIGNAL):
            inspection.broken[sample_id] = paths[sample_id]
    return inspection


def _is_unreadable(path: str, read: Callable[[str], object] = load_image) -> bool:
    """Tries again, since the file may have been on its way at the first try."""
    try:
        read(path)
    except SampleError as error:
        return error.cause in _FAULTS_OF_THE_FILE
    return False


def _require_folders(paths: Iterable[str]) -> None:
    """Refuses if a file is missing together with all the other images of its folder."""
    # A link is followed, since it may lead to another disk.
    missing = [Path(os.path.realpath(path)) for path in paths if not os.path.exists(path)]
    users_folders = {path.parent for path in missing if not is_stored_by_content(path)}
    our_stores = {path.parents[1] for path in missing if is_stored_by_content(path)}

    lost_folders = sorted(str(folder) for folder in users_folders if _is_lost(folder))
    lost_folders += [str(store) for store in our_stores if all(map(_is_lost, store.glob("??")))]
    if lost_folders:
        raise NotFoundError(
            f"No image is left in {some_of(lost_folders, _FOLDERS_NAMED)}, so nothing was removed. "
            "Mount the disk, or ingest the images from their new place. If they are gone for good, "
            "delete their samples in the App or with `dataset.delete_samples`."
        )


def _is_lost(folder: Path) -> bool:
    """A mount point without its disk still exists, and may hold a note or empty folders."""
    try:
        with os.scandir(folder) as entries:
            return not any(map(_is_media, entries))
    except PermissionError:
        return False  # Its files are skipped as inaccessible.
    except OSError:
        return True


def _is_media(entry: os.DirEntry[str]) -> bool:
    return Path(entry.name).suffix.lower() in {*IMAGE_SUFFIXES, *VIDEO_SUFFIXES} and entry.is_file()
