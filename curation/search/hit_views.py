"""Makes a view of images, patches or clips from the hits of a search."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.search.hits import Hit
from agenticvision.curation.search.moments import support_of
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.scored_views import fill_clips, scored
from agenticvision.storage.search_record import (
    RecordedHit,
    Search,
    clip_key,
    hit_keys,
    with_record,
)
from agenticvision.storage.track_pictures import frame_rate_of
from agenticvision.storage.views import is_generated, patches_field

_CLIP_FIELDS = {
    "score": fo.FloatField,
    "start": fo.FloatField,
    "end": fo.FloatField,
    "camera": fo.StringField,
    "captured_at": fo.DateTimeField,
    "track": fo.StringField,
    "track_index": fo.IntField,
    "label": fo.StringField,
}
_CLIP_KEY = {
    "$concat": [
        {"$toString": "$_sample_id"},
        ":",
        {"$toString": {"$first": "$support"}},
        ":",
        {"$toString": {"$last": "$support"}},
    ]
}


def view_of_hits(
    samples: SampleCollection, hits: Sequence[Hit], search: Search, objects: str | None
) -> fo.DatasetView:
    """Returns the hits among `samples` as a view, in their order and with their record."""
    if samples.media_type == "video" and hits:
        return _view_of_clips(samples, hits, search)

    candidates = samples
    if hits and objects and patches_field(samples) != objects:
        candidates = dataset_of(samples).select(_sample_ids(hits)).to_patches(objects)

    recorded = [_recorded(hit, hit.label_id or hit.sample_id) for hit in hits]
    found = candidates.select([hit.key for hit in recorded], ordered=True)
    return scored(with_record(found, samples, recorded, search))


def _sample_ids(hits: Sequence[Hit]) -> list[str]:
    return list(dict.fromkeys(hit.sample_id for hit in hits))


def _recorded(hit: Hit, key: str) -> RecordedHit:
    return RecordedHit.model_validate(vars(hit) | {"key": key})


def _view_of_clips(
    samples: SampleCollection, hits: Sequence[Hit], search: Search
) -> fo.DatasetView:
    dataset = dataset_of(samples)
    video_ids = _sample_ids(hits)
    stored = read_samples(dataset, map(ObjectId, video_ids), ["filepath", "metadata"])
    rates = {str(video["_id"]): frame_rate_of(video) for video in stored}

    supports: dict[str, list[list[int]]] = defaultdict(list)
    recorded = {}
    for hit in hits:
        support = support_of((hit.start or 0, hit.end or 0), rates[hit.sample_id])
        support = _unused(support, supports[hit.sample_id])
        supports[hit.sample_id].append(list(support))
        key = clip_key(hit.sample_id, *support)
        recorded[key] = _recorded(hit, key)

    videos = (dataset if is_generated(samples) else samples).select(video_ids, ordered=True)
    other_fields = [PREVIEW_FIELD] if videos.has_field(PREVIEW_FIELD) else []
    clips = videos.to_clips([supports[key] for key in video_ids], other_fields=other_fields)

    # The supports go by position. If a video is deleted, new clips would be cut from the wrong one.
    rank = fo.ViewExpression({"$indexOfArray": [list(recorded), _CLIP_KEY]})
    clips = clips.match(rank >= 0).sort_by(rank)
    _write_fields(clips, recorded)
    return with_record(clips, samples, list(recorded.values()), search)


def _unused(support: tuple[int, int], taken: list[list[int]]) -> tuple[int, int]:
    """Two tracks may have the same frames. A clip is known by those, so one ends a frame early."""
    first, last = support
    ends = chain(range(last, first - 1, -1), count(last + 1))
    return first, next(end for end in ends if [first, end] not in taken)


def _write_fields(clips: fo.DatasetView, hit_by_key: dict[str, RecordedHit]) -> None:
    values = {
        clip_id: hit_by_key[key].model_dump(include=set(_CLIP_FIELDS), exclude_none=True)
        for clip_id, key in zip(clips.values("id"), hit_keys(clips), strict=True)
    }
    used = {name for row in values.values() for name in row}
    fill_clips(clips, {name: kind() for name, kind in _CLIP_FIELDS.items() if name in used}, values)
