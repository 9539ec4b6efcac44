"""Works out which seconds of each video are in a scope that goes by time."""

from typing import TYPE_CHECKING

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.stretches import stretch_windows
from agenticvision.storage.video_windows import (
    Windows,
    all_windows,
    complement,
    intersection,
    union,
    with_windows,
)

if TYPE_CHECKING:
    from agenticvision.assistant.selection.scope import Scope


def videos_during(
    scope: "Scope",
    videos: SampleCollection,
    samples: SampleCollection,
    found: SampleCollection | None,
) -> SampleCollection:
    """Keeps the `videos` that have a moment at which its times, stretches and inner scopes hold."""

    def windows_in(part: "Scope") -> dict[str, Windows]:
        return all_windows(part.of(samples, found))

    required = list(map(windows_in, scope.all_of))
    if scope.stretches:
        required.append(stretch_windows(videos, scope.stretches))
    choices = list(map(windows_in, scope.any_of))
    spared = list(map(windows_in, scope.but_not))

    windows = all_windows(scope.time_filter.of(videos))
    for video_id in windows:
        limits = [part.get(video_id, []) for part in required]
        limits += [complement(part.get(video_id, [])) for part in spared]
        if choices:
            limits.append(union(window for part in choices for window in part.get(video_id, [])))

        for limit in limits:
            windows[video_id] = intersection(windows[video_id], limit)
    return with_windows(videos, windows)
