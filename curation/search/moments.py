"""Makes a view of clips from the moments that were found in videos."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.search.record import RecordedHit
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.search_ranking import Match

_CLIP_FIELDS = ("score", "start", "end")
_CLIP_KEY = {"$concat": [{"$toString": "$_sample_id"}, ":", {"$toString": {"$first": "$support"}}]}


class Clip(NamedTuple):
    """Frames are numbered from 1, as in FiftyOne, and the last one is included."""

    video_id: str
    first_frame: int
    last_frame: int

    @classmethod
    def of(cls, match: Match, frame_rate: float) -> "Clip":
        """The App turns a frame's number into a time by the mean rate, also if the rate varies."""
        first_frame = round((match.start or 0) * frame_rate) + 1
        last_frame = round((match.end or 0) * frame_rate)
        return cls(match.sample_id, first_frame, max(last_frame, first_frame))

    @property
    def key(self) -> str:
        """Unlike a clip's id, it stays the same when FiftyOne generates the clips anew."""
        return f"{self.video_id}:{self.first_frame}"


def clips_of(videos: SampleCollection, matches: Sequence[Match]) -> dict[Clip, Match]:
    """Returns the clip for each moment, in the same order."""
    video_ids, frame_rates = videos.values(["id", "metadata.frame_rate"])
    rate_by_video = dict(zip(video_ids, frame_rates, strict=True))
    return {Clip.of(match, rate_by_video[match.sample_id]): match for match in matches}


def view_of_clips(videos: SampleCollection, clips: Sequence[Clip]) -> fo.DatasetView:
    supports = defaultdict(list)
    for clip in clips:
        supports[clip.video_id].append([clip.first_frame, clip.last_frame])
    other_fields = [PREVIEW_FIELD] if videos.has_field(PREVIEW_FIELD) else []
    view = videos.to_clips(
        [supports[key] for key in videos.values("id")], other_fields=other_fields
    )

    # The supports go by position. If a video is deleted, new clips would be cut from the wrong one.
    rank = fo.ViewExpression({"$indexOfArray": [[clip.key for clip in clips], _CLIP_KEY]})
    return view.match(rank >= 0).sort_by(rank)


def clip_keys(clips: SampleCollection) -> list[str]:
    rows = zip(*clips.values(["sample_id", "support"]), strict=True)
    return [Clip(video_id, *support).key for video_id, support in rows]


def write_scores(clips: SampleCollection, hit_by_key: Mapping[str, RecordedHit]) -> None:
    """A clips view has a collection of its own, so these fields do not reach the dataset."""
    keys = dict(zip(clips.values("id"), clip_keys(clips), strict=True))
    for name in _CLIP_FIELDS:
        values = {clip_id: getattr(hit_by_key[key], name) for clip_id, key in keys.items()}
        clips.set_values(name, values, key_field="id", progress=False)
