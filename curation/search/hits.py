"""Finds the hits for a query's vector, and makes a view of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.search_ranking import Match, best_matches
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import patches_field, require_samples
from agenticvision.vision.pixels import Floats


@dataclass(frozen=True, kw_only=True)
class Hit(Match):
    """One result of `search_all`: an image, an object, or a moment of a video.

    Attributes:
        dataset: The name of its dataset.
        filepath: The image or the video.
        sample_id: The id of that sample.
        score: The cosine similarity to the query; for a moment, that of its best frame.
        label_id: The id of the object, where objects were searched.
        start: When a moment begins, in seconds. None for an image.
        end: When it ends.
    """

    dataset: str
    filepath: str

    def __str__(self) -> str:
        moment = "" if self.start is None else f" from {self.start:.1f} to {self.end:.1f} s"
        return f"{self.score:.3f} {self.dataset}: {self.filepath}{moment}"


class _Clip(NamedTuple):
    """Frames are numbered from 1, as in FiftyOne, and the last one is included."""

    video_id: str
    first_frame: int
    last_frame: int


def best_hits(
    samples: SampleCollection, query: Floats, k: int, task: EmbedTask, objects: str | None = None
) -> list[Hit]:
    """Returns the `k` nearest to `query`, best first. What has no vector yet is embedded first."""
    dataset = dataset_of(samples)
    entries = entries_of(samples, task.store, objects)
    if len(entries.rows) == 0:
        require_samples(samples)

    if unembedded := entries.unembedded_samples:
        task.run(select_ids(dataset, unembedded), objects)
        entries = entries_of(samples, task.store, objects)
    if not index_keys(dataset):
        task.register_index(dataset)

    matches = best_matches(entries, task.store, query, k)
    stored = read_samples(dataset, [ObjectId(match.sample_id) for match in matches], ["filepath"])
    paths = {str(sample["_id"]): sample["filepath"] for sample in stored}
    return [
        Hit(**vars(match), dataset=dataset.name, filepath=paths[match.sample_id])
        for match in matches
        if match.sample_id in paths  # Somebody may have deleted it meanwhile.
    ]


def view_of_hits(
    samples: SampleCollection, hits: Sequence[Hit], objects: str | None
) -> fo.DatasetView:
    """Returns a view of images, patches or clips, in the order of `hits`."""
    sample_ids = list(dict.fromkeys(hit.sample_id for hit in hits))
    if objects:
        if patches_field(samples) != objects:
            samples = dataset_of(samples).select(sample_ids).to_patches(objects)
        return samples.select([hit.label_id for hit in hits], ordered=True)

    found = samples.select(sample_ids, ordered=True)
    if samples.media_type == "video" and hits:
        return _view_of_moments(found, hits)
    return found


def _view_of_moments(videos: fo.DatasetView, hits: Sequence[Hit]) -> fo.DatasetView:
    video_ids, frame_rates = videos.values(["id", "metadata.frame_rate"])
    rate_by_video = dict(zip(video_ids, frame_rates, strict=True))
    hit_by_clip = {_clip_of(hit, rate_by_video[hit.sample_id]): hit for hit in hits}

    supports = defaultdict(list)
    for clip in hit_by_clip:
        supports[clip.video_id].append([clip.first_frame, clip.last_frame])
    other_fields = [PREVIEW_FIELD] if videos.has_field(PREVIEW_FIELD) else []
    clips = videos.to_clips([supports[key] for key in video_ids], other_fields=other_fields)

    # A clips view has a collection of its own, so these fields do not reach the dataset.
    rows = zip(*clips.values(["id", "sample_id", "support"]), strict=True)
    id_by_clip = {_Clip(video_id, *support): clip_id for clip_id, video_id, support in rows}
    for name in ("score", "start", "end"):
        values = {id_by_clip[clip]: getattr(hit, name) for clip, hit in hit_by_clip.items()}
        clips.set_values(name, values, key_field="id", progress=False)
    return clips.select([id_by_clip[clip] for clip in hit_by_clip], ordered=True)


def _clip_of(hit: Hit, frame_rate: float) -> _Clip:
    """The App turns a frame's number into a time by the mean rate, also where the rate varies."""
    first_frame = round((hit.start or 0) * frame_rate) + 1
    last_frame = round((hit.end or 0) * frame_rate)
    return _Clip(hit.sample_id, first_frame, max(last_frame, first_frame))
