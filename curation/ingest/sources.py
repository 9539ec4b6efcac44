"""Turns the paths that a user names into the deliveries that they hold."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import fiftyone as fo

from agenticvision.core.access import allowed_source
from agenticvision.core.errors import InvalidInputError, NotFoundError, SampleError
from agenticvision.curation.ingest.archives import TABLE_SUFFIXES, is_archive, unpack
from agenticvision.curation.ingest.capture.captures import CaptureOptions, Listing
from agenticvision.curation.ingest.capture.manifest import Manifest, is_manifest, read_manifest
from agenticvision.curation.ingest.holdings import FRAMES
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.lesser_labels import without_lesser_labels
from agenticvision.curation.ingest.readers.registry import read_labels
from agenticvision.curation.ingest.returned_packages import recognise_packages
from agenticvision.engine.reports import Skipped
from agenticvision.storage.projects import current_project
from agenticvision.storage.views import read_view


def existing_sources(source: Path | list[Path]) -> list[Path]:
    """Returns the named paths as absolute ones, if each exists and may be read."""
    sources = [allowed_source(path) for path in (source if isinstance(source, list) else [source])]
    if not sources:
        raise InvalidInputError("No source is given.")
    for path in sources:
        if not path.exists():
            raise NotFoundError(f"{path} does not exist.")
    return sources


def folder_of(source: Path) -> Path:
    return source if source.is_dir() else source.parent


def name_of(source: Path) -> str:
    """Returns the name that the dataset and the batch get unless the user gives one."""
    return source.stem if is_archive(source) else folder_of(source).name


def unpacked(source: Path, skipped: list[Skipped], encoding: str | None = None) -> Path:
    """Returns the folder that an archive unpacks to, and any other source as it is."""
    if not is_archive(source):
        return source
    try:
        return unpack(source, current_project(), skipped, encoding)
    except SampleError as error:
        raise InvalidInputError(f"{source}: {error}.") from error


def read_deliveries(
    sources: Sequence[Path],
    dataset: fo.Dataset | None,
    format: str | None,
    skipped: list[Skipped],
    encoding: str | None = None,
    manifest: Path | None = None,
) -> list[Delivery]:
    """Reads the sources' labels. Labels that come without images are matched to the dataset's.

    No reader gets to see the `manifest`, or any other table that is one.
    """

    def held_images() -> Iterator[str]:
        if dataset is not None and dataset.media_type == "image":
            yield from (sample["filepath"] for sample in read_view(dataset, ["filepath"]))

    def read(folder: Path, archive: Path | None, left_out: Sequence[Path]) -> Delivery:
        delivery = Delivery(folder, held_images, archive, encoding)
        if delivery.is_labels_only and dataset is not None:
            delivery.held_frames = _frames_in(dataset)
        delivery.understood.update(left_out)
        delivery.understood.update(_manifests_in(delivery, manifest))
        if not archive:
            delivery.understood.update(delivery.with_suffix(".zip"))
        recognise_packages(delivery, dataset)
        read_labels(delivery, format)
        return delivery

    deliveries = []
    for source in sources:
        packed = source if is_archive(source) else None
        delivery = without_lesser_labels(partial(read, unpacked(source, skipped, encoding), packed))
        deliveries.append(delivery)

        # An archive in a folder is a delivery of its own. One in an archive is not opened.
        for archive in [] if packed else delivery.with_suffix(".zip"):
            try:
                folder = unpack(archive, current_project(), skipped, encoding)
            except SampleError as error:
                skipped.append(Skipped.of(archive, error))
            else:
                deliveries.append(without_lesser_labels(partial(read, folder, archive)))

    if not any(delivery.brings_anything for delivery in deliveries):
        problems = [*skipped, *(problem for delivery in deliveries for problem in delivery.skipped)]
        raise _nothing_to_add(sources[0], problems)
    return deliveries


def listing_of(
    delivery: Delivery, options: CaptureOptions, skipped: list[Skipped], encoding: str | None = None
) -> Listing:
    """Returns a delivery's media, with the manifests that came with them unless one is named."""
    tables = [] if options.manifest else _manifests_in(delivery, None)
    manifests = readable_manifests(tables, skipped, encoding)
    return Listing(delivery.root, delivery.media, delivery.archive, manifests)


def readable_manifests(
    paths: Iterable[Path], skipped: list[Skipped], encoding: str | None = None
) -> list[Manifest]:
    """Nobody has asked for these, so one that cannot be read stops nothing."""
    manifests = []
    for path in paths:
        try:
            manifests.append(read_manifest(path, encoding))
        except InvalidInputError as error:
            skipped.append(Skipped(path, str(error).partition(": ")[2].rstrip(".")))
    return manifests


def _manifests_in(delivery: Delivery, named: Path | None) -> list[Path]:
    tables = [] if delivery.is_labels_only else delivery.with_suffix(*TABLE_SUFFIXES)
    return [*filter(is_manifest, tables), *([named] if named else [])]


def _frames_in(dataset: fo.Dataset) -> dict[Path, Path]:
    """Returns the video of each image that was cut out of one."""
    field = FRAMES.file_field
    if not isinstance(dataset.get_field(field), fo.StringField):
        return {}
    frames = read_view(dataset.exists(field), ["filepath", field])
    return {Path(frame["filepath"]): Path(frame[field]) for frame in frames}


def _nothing_to_add(source: Path, problems: Sequence[Skipped]) -> InvalidInputError:
    sentences = [
        f"There are no images, videos or PDFs in {source}, and no labels for images that the "
        "dataset holds."
    ]
    if problems:
        sentences.append(f"{problems[0].path}: {problems[0].reason}.")
    if source.is_file() and not is_archive(source):
        sentences.append("To add labels with their images, name the folder that holds both.")
    return InvalidInputError(" ".join(sentences))
