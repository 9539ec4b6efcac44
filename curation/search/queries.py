"""From a query to hits, and from hits to a view."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError, UnreadableImageError, unknown_name
from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.storage import database
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.search_ranking import Match, best_matches
from agenticvision.storage.views import image_view, is_generated, patches_field, require_samples
from agenticvision.vision.encoders import load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats


@dataclass(frozen=True, kw_only=True)
class Hit(Match):
    dataset: str
    filepath: str

    def __str__(self) -> str:
        moment = "" if self.start is None else f" from {self.start:.1f} to {self.end:.1f} s"
        return f"{self.score:.3f} {self.dataset}: {self.filepath}{moment}"


def searchable(samples: SampleCollection, objects: str | None) -> str | None:
    """Checks a request, and returns the field of its objects: a patches view has its own."""
    objects = objects or patches_field(samples)
    if samples.media_type != "video":
        image_view(samples)
    elif objects or is_generated(samples):
        raise AgenticVisionError("Videos are searched whole, not by their objects or clips.")
    boxes = database.dataset_of(samples).get_field_schema(embedded_doc_type=fo.Detections)
    if objects and objects not in boxes:
        raise unknown_name("field of boxes", objects, boxes)
    return objects


def query_vector(
    text: str | None, likes: Sequence[str], datasets: Sequence[fo.Dataset], task: EmbedTask
) -> Floats:
    text = (text or "").strip()
    if bool(text) == bool(likes):
        raise AgenticVisionError("Search needs either a text or an image to go by, but not both.")
    if text:
        return np.asarray(load_encoder(task.model).embed_texts([text])[0])
    return np.mean([_vector_of(like, datasets, task) for like in likes], axis=0)


def find(
    samples: SampleCollection, query: Floats, k: int, task: EmbedTask, objects: str | None = None
) -> list[Hit]:
    dataset = database.dataset_of(samples)
    entries = entries_of(samples, task.store, objects)
    if not len(entries.rows):
        require_samples(samples)
    if missing := entries.missing:
        task.run(dataset.select(missing), objects)
        entries = entries_of(samples, task.store, objects)
    if not index_keys(dataset):
        task.register_index(dataset)
    matches = best_matches(entries, task.store, query, k)
    stored = read_samples(dataset, [ObjectId(m.sample_id) for m in matches], ["filepath"])
    paths = {str(sample["_id"]): sample["filepath"] for sample in stored}
    return [Hit(**vars(m), dataset=dataset.name, filepath=paths[m.sample_id]) for m in matches]


def as_view(samples: SampleCollection, hits: Sequence[Hit], objects: str | None) -> fo.DatasetView:
    sample_ids = list(dict.fromkeys(hit.sample_id for hit in hits))
    if objects and patches_field(samples) != objects:
        samples = database.dataset_of(samples).select(sample_ids).to_patches(objects)
    if objects:
        return samples.select([hit.label_id for hit in hits], ordered=True)
    found = samples.select(sample_ids, ordered=True)
    return _as_clips(found, hits) if samples.media_type == "video" and hits else found


def _as_clips(videos: fo.DatasetView, hits: Sequence[Hit]) -> fo.DatasetView:
    """The App turns a frame's number into a time by the mean rate, also where the rate varies."""
    ids, rates = videos.values(["id", "metadata.frame_rate"])
    rate_of = dict(zip(ids, rates, strict=True))
    by_place = {}
    for hit in hits:
        first, last = (round((time or 0) * rate_of[hit.sample_id]) for time in (hit.start, hit.end))
        by_place[hit.sample_id, first + 1, max(last, first + 1)] = hit
    supports = defaultdict(list)
    for sample_id, *support in by_place:
        supports[sample_id].append(support)
    others = [PREVIEW_FIELD] if videos.has_field(PREVIEW_FIELD) else []
    clips = videos.to_clips([supports[key] for key in ids], other_fields=others)
    made = zip(*clips.values(["id", "sample_id", "support"]), strict=True)
    clip_ids = {(sample_id, *support): key for key, sample_id, support in made}
    for name in ("score", "start", "end"):
        values = {clip_ids[place]: getattr(hit, name) for place, hit in by_place.items()}
        clips.set_values(name, values, key_field="id", progress=False)
    return clips.select([clip_ids[place] for place in by_place], ordered=True)


def _vector_of(like: str, datasets: Sequence[fo.Dataset], task: EmbedTask) -> Floats:
    """A video stands for the mean of its frames."""
    if not ObjectId.is_valid(like):
        path = allowed_path(Path(like))
        try:
            return np.asarray(task.embed([load_image(path).pixels])[0])
        except UnreadableImageError as error:
            raise AgenticVisionError(f"Cannot search by {path}: {error}.") from error
    for dataset in datasets:
        if len(sample := dataset.select(like)):
            skipped = task.run(sample).skipped if entries_of(sample, task.store).missing else []
            if not len(rows := entries_of(sample, task.store).embedded.rows):
                raise AgenticVisionError(f"Cannot search by {': '.join(skipped[0])}.")
            return np.asarray(task.store.vectors_at(rows).mean(axis=0))
    names = " or ".join(dataset.name for dataset in datasets)
    raise AgenticVisionError(f"{names} has no sample with the id {like}.")
