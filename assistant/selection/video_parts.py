"""Applies a scope to a view of clips, and carries the parts of videos to a scratch copy."""

from collections import defaultdict
from typing import TYPE_CHECKING

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.clips import (
    Support,
    as_windows,
    clips_in,
    clips_view,
    parts_shown,
    shows_clips,
    without,
)
from agenticvision.storage.selections import select_ids
from agenticvision.storage.video_windows import all_windows, partial_windows, with_windows
from agenticvision.storage.views import sample_ids, whole_samples
from agenticvision.vision.kinds import KINDS

if TYPE_CHECKING:
    from agenticvision.assistant.selection.scope import Scope


def clips_in_scope(
    scope: "Scope", clips: SampleCollection, found: SampleCollection | None
) -> SampleCollection:
    """A clip has few of its video's fields, so the choice is made among the videos.

    Times and stretches cut the clips. A degradation keeps those that have it for half their time.
    """
    scope = scope.model_copy(update={"found": False})
    if scope.cuts_videos:
        return scope.of(as_windows(clips), found)

    chosen = parts_shown(by_stretches(scope).of(whole_samples(clips), found))
    kept = []
    for clip in clips_in(clips):
        if clip.video_id not in chosen:
            continue
        own = (clip.first, clip.last)
        outside = without([own], chosen[clip.video_id] or [own])
        if 2 * _length(outside) <= _length([own]):
            kept.append(clip.id)
    return select_ids(clips, kept)


def by_stretches(scope: "Scope") -> "Scope":
    """Returns the scope in which a degradation picks the stretches that have it, and no videos."""
    inner = {
        name: [by_stretches(part) for part in getattr(scope, name)]
        for name in ("any_of", "all_of", "but_not")
    }
    if scope.kinds and scope.stretches:
        inner["all_of"].append(type(scope)(stretches=scope.kinds))
    if scope.clean:
        inner["but_not"].append(type(scope)(stretches=list(KINDS)))

    own = {"kinds": [], "clean": False, "stretches": scope.stretches or scope.kinds}
    return scope.model_copy(update={**own, **inner})


def same_parts(view: SampleCollection, among: SampleCollection) -> SampleCollection:
    """Returns the samples, clips or windows of a view in another dataset that has the same ids."""
    others = whole_samples(among)
    if shows_clips(view):
        supports: dict[ObjectId, list[Support]] = defaultdict(list)
        for clip in clips_in(view):
            supports[clip.video_id].append((clip.first, clip.last))
        return clips_view(others, supports)
    if view.media_type == "video" and partial_windows(view):
        return with_windows(others, all_windows(view))
    return select_ids(others, sample_ids(whole_samples(view)))


def _length(supports: list[Support]) -> int:
    return sum(last - first + 1 for first, last in supports)
