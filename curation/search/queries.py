"""Checks a search, and turns its text or picture into a vector."""

from collections.abc import Sequence
from pathlib import Path

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.access import allowed_source
from agenticvision.core.errors import (
    InvalidInputError,
    NotFoundError,
    UnreadableImageError,
    unknown_name,
)
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.storage.database import dataset_of
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.views import has_samples, image_view, is_generated, patches_field
from agenticvision.vision.encoders import load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats


def searched_objects(samples: SampleCollection, objects: str | None) -> str | None:
    """Checks that the samples can be searched, and returns the field of boxes to search, if any.

    A view of patches brings its own field.
    """
    objects = objects or patches_field(samples)
    if samples.media_type != "video":
        image_view(samples)  # It refuses other media.
    elif objects or is_generated(samples):
        raise InvalidInputError("Videos are searched whole, not by their objects or clips.")

    box_fields = dataset_of(samples).get_field_schema(embedded_doc_type=fo.Detections)
    if objects and objects not in box_fields:
        raise unknown_name("field of boxes", objects, box_fields)
    return objects


def query_vector(
    text: str | None, likes: Sequence[str], datasets: Sequence[fo.Dataset], task: EmbedTask
) -> Floats:
    """Embeds the text, or else averages `likes`: image files, or ids of samples in `datasets`."""
    text = (text or "").strip()
    if bool(text) == bool(likes):
        raise InvalidInputError("Search needs either a text or an image to go by, but not both.")
    if text:
        return np.asarray(load_encoder(task.model).embed_texts([text])[0])

    vectors = []
    for like in likes:
        if ObjectId.is_valid(like):
            vectors.append(_vector_of_sample(_find_sample(like, datasets), task))
        else:
            vectors.append(_vector_of_file(Path(like), task))
    return np.mean(vectors, axis=0)


def _vector_of_file(path: Path, task: EmbedTask) -> Floats:
    path = allowed_source(path)
    try:
        pixels = load_image(path).pixels
    except UnreadableImageError as error:
        raise InvalidInputError(f"Cannot search by {path}: {error}.") from error
    return np.asarray(task.embed([pixels])[0])


def _find_sample(sample_id: str, datasets: Sequence[fo.Dataset]) -> fo.DatasetView:
    for dataset in datasets:
        sample = dataset.select(sample_id)
        if has_samples(sample):
            return sample
    names = " or ".join(dataset.name for dataset in datasets)
    raise NotFoundError(f"{names} has no sample with the id {sample_id}.")


def _vector_of_sample(sample: fo.DatasetView, task: EmbedTask) -> Floats:
    """A video stands for the mean of its frames."""
    skipped = []
    if entries_of(sample, task.store).unembedded_samples:
        skipped = task.run(sample).skipped

    rows = entries_of(sample, task.store).embedded.rows
    if len(rows) == 0:
        raise InvalidInputError(f"Cannot search by {skipped[0].path}: {skipped[0].reason}.")
    return np.asarray(task.store.vectors_at(rows).mean(axis=0))
