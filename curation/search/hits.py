"""Finds the hits for a query's vector, and makes a view of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.curation.search.moments import clips_of, view_of_clips, write_scores
from agenticvision.curation.search.record import RecordedHit, with_record
from agenticvision.storage.database import dataset_of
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
    samples: SampleCollection, hits: Sequence[Hit], objects: str | None, text: str | None = None
) -> fo.DatasetView:
    """Returns a view of images, patches or clips, in the order of `hits` and with their record."""
    sample_ids = list(dict.fromkeys(hit.sample_id for hit in hits))
    if samples.media_type == "video" and hits:
        return _view_of_moments(samples, sample_ids, hits, text)

    if objects and patches_field(samples) != objects:
        candidates = dataset_of(samples).select(sample_ids).to_patches(objects)
    else:
        candidates = samples
    recorded = [RecordedHit(key=hit.label_id or hit.sample_id, score=hit.score) for hit in hits]
    found = candidates.select([hit.key for hit in recorded], ordered=True)
    return with_record(found, samples, recorded, text)


def _view_of_moments(
    samples: SampleCollection, video_ids: list[str], hits: Sequence[Hit], text: str | None
) -> fo.DatasetView:
    videos = samples.select(video_ids, ordered=True)
    match_by_clip = clips_of(videos, hits)
    recorded = [
        RecordedHit(key=clip.key, score=match.score, start=match.start, end=match.end)
        for clip, match in match_by_clip.items()
    ]

    clips = view_of_clips(videos, list(match_by_clip))
    write_scores(clips, {hit.key: hit for hit in recorded})
    return with_record(clips, samples, recorded, text)
