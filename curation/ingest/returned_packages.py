"""Tells whether a delivery is a vendor's answer to a package of `send_for_labelling`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import InvalidInputError
from agenticvision.core.files import file_hash
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.storage.arrivals import size_of
from agenticvision.storage.database import dataset_id
from agenticvision.storage.projects import current_project
from agenticvision.storage.samples import read_samples
from agenticvision.storage.vendor_packages import KEY_PATTERN, Package, key_in, package_paths

_LISTING_SUFFIXES = (".json", ".xml", ".csv", ".tsv", ".txt")
_FILES_SEARCHED = 200  # The largest. Of a file for each image, a few tell enough.
_BLOCK_BYTES = 2**22
_OVERLAP_BYTES = 128


def recognise_packages(delivery: Delivery, dataset: fo.Dataset | None) -> None:
    """Readies a delivery that names sent images, before its labels are read.

    Raises:
        InvalidInputError: If it has only labels, and they are for another dataset.
    """
    paths = package_paths()
    if not paths:
        return

    for package_id in sorted(_package_ids_in(delivery) & paths.keys()):
        package = Package.read(paths[package_id])
        if dataset is not None and _is_from(package, dataset):
            _expect(delivery, package)
        elif paths[package_id].is_relative_to(current_project().folder):
            advice = (
                f"These images were sent for labelling from the dataset {package.dataset_name}; "
                "name that dataset to give the labels to its samples."
            )
            if delivery.is_labels_only and dataset is None:
                raise InvalidInputError(advice)
            delivery.notes.append(advice)


def _package_ids_in(delivery: Delivery) -> set[str]:
    listings = sorted(delivery.with_suffix(*_LISTING_SUFFIXES), key=size_of, reverse=True)
    names = "\n".join(path.name for path in delivery.files)

    found = {match["package"] for match in KEY_PATTERN.finditer(names)}
    for path in listings[:_FILES_SEARCHED]:
        for text in _blocks_of(path):
            found.update(match["package"] for match in KEY_PATTERN.finditer(text))
    return {package_id.lower() for package_id in found}


def _blocks_of(path: Path) -> Iterator[str]:
    """Keys are ASCII, so without its zeros a file in any encoding shows them."""
    with suppress(OSError), path.open("rb") as file:  # A reader will report it.
        tail = b""
        while block := file.read(_BLOCK_BYTES):
            yield (tail + block).replace(b"\0", b"").decode("latin-1")
            tail = block[-_OVERLAP_BYTES:]


def _is_from(package: Package, dataset: fo.Dataset) -> bool:
    """A clone, or a dataset from a backup, has another id and the same samples."""
    if package.dataset_id == str(dataset_id(dataset)):
        return True
    ids = (ObjectId(image.sample_id) for image in package.images.values())
    return any(read_samples(dataset, ids, ["_id"]))


def _expect(delivery: Delivery, package: Package) -> None:
    """What we sent may come back too. Its images are no new ones, nor its pre-labels theirs."""
    delivery.packages.append(package)
    if not delivery.is_labels_only:
        delivery.images = [
            path for path in delivery.images if key_in(path.name) not in package.images
        ]
        delivery.is_labels_only = not (delivery.images or delivery.videos)

    for path in delivery.files:
        with suppress(OSError):
            if (
                path.name in package.file_hashes
                and file_hash(path) == package.file_hashes[path.name]
            ):
                delivery.understood.add(path)
