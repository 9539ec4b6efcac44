"""Checks that a dataset is the right place for a delivery, before anything is written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import ConflictError, InvalidInputError
from agenticvision.curation.ingest.archives import is_archive
from agenticvision.curation.ingest.holdings import FRAMES, PAGES, Holdings
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.sources import folder_of
from agenticvision.engine.reports import Skipped, some_of
from agenticvision.storage.projects import create_dataset
from agenticvision.storage.runs import runs
from agenticvision.storage.version_store import forget_deleted_datasets
from agenticvision.storage.views import count_samples, has_samples, read_view

# One shared file, such as a camera's "no signal" picture, does not make two folders the same.
_LEAST_SHARE_MOVED = 0.5


@contextmanager
def new_dataset(name: str, skipped: Sequence[Skipped]) -> Iterator[fo.Dataset]:
    """Creates a dataset, and deletes it again if nothing comes into it.

    Whether a file is damaged shows only as it is added, which is when `skipped` grows.
    """
    dataset = create_dataset(name)
    try:
        yield dataset
    finally:
        is_empty = not has_samples(dataset)
        if is_empty:
            dataset.delete()
            forget_deleted_datasets()

    if is_empty:
        problems = [f"{Path(path).name} ({reason})" for path, reason in skipped]
        cause = f"No file could be added: {some_of(problems, 3)}." if problems else "Nothing came."
        raise InvalidInputError(f"{cause} The dataset {name} was not created.")


def require_media_type(
    dataset: fo.Dataset | None, deliveries: Sequence[Delivery], whole_videos: bool
) -> None:
    """Refuses to mix images and whole videos."""
    if whole_videos and not any(delivery.videos for delivery in deliveries):
        raise InvalidInputError("A dataset of whole videos takes only videos, and there are none.")

    wanted = "video" if whole_videos else "image"
    if dataset is not None and dataset.media_type not in (None, wanted):
        raise ConflictError(
            f"{dataset.name} holds {dataset.media_type} samples, not {wanted}s; "
            "name another dataset."
        )


def require_same_source(
    holdings: Holdings,
    source: Path,
    deliveries: Sequence[Delivery],
    imports: Sequence[fo.Dataset],
) -> None:
    """Many folders are called "images", and must not end up in one dataset unasked."""
    dataset = holdings.dataset
    if not has_samples(dataset) or _was_filled_from(dataset, source, deliveries):
        return
    if not _has_moved_here(holdings, deliveries, imports):
        raise ConflictError(
            f"The dataset {dataset.name} holds images from another folder; name the dataset "
            "yourself, to add to it or to make a new one."
        )


def _was_filled_from(dataset: fo.Dataset, source: Path, deliveries: Sequence[Delivery]) -> bool:
    place = source if is_archive(source) else folder_of(source)
    earlier_sources = (path for run in runs(dataset) for path in run.recipe.get("sources", ()))
    if any(Path(path).is_relative_to(place) for path in earlier_sources):
        return True

    # An archive unpacks to the same folder wherever it lies.
    folder = deliveries[0].root if deliveries else place
    is_from_here = fo.ViewField("filepath").starts_with(f"{folder}{os.sep}")
    return has_samples(dataset.match(is_from_here))


def _has_moved_here(
    holdings: Holdings, deliveries: Sequence[Delivery], imports: Sequence[fo.Dataset]
) -> bool:
    """Whether a good part of the delivered files, or of the dataset's, has moved to the source."""
    with_media = [delivery for delivery in deliveries if not delivery.is_labels_only]
    videos = [path for delivery in with_media for path in delivery.videos]
    documents = [path for delivery in deliveries for path in delivery.documents]
    files = [path for delivery in with_media for path in delivery.images] + videos
    for scratch in imports:
        files += (Path(sample["filepath"]) for sample in read_view(scratch, ["filepath"]))

    moved = [path for path, file in holdings.find(files).held.items() if file.moved_from]
    moved += (part.path for part in holdings.moved_parts(FRAMES, videos))
    moved += (part.path for part in holdings.moved_parts(PAGES, documents))
    if not moved:
        return False

    share_of_files = len(set(moved)) / (len(files) + len(documents))
    share_of_samples = len(moved) / count_samples(holdings.dataset)
    return max(share_of_files, share_of_samples) > _LEAST_SHARE_MOVED
