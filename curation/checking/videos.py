"""Problems of whole videos: their splits, and the tracks that wait on their frames."""

from collections import Counter

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.checking.problems import Problem
from agenticvision.curation.sampling.videos import leaking_videos
from agenticvision.engine.reports import counted
from agenticvision.storage.database import dataset_of
from agenticvision.storage.frame_states import FrameStates
from agenticvision.storage.frames import read_frames
from agenticvision.storage.label_states import LabelState
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import sample_ids

NOT_CHECKED = (
    "Of videos, only the splits and the states of the labels are checked. For the rest, check the "
    "frames that extract_frames gives."
)


def leaks(videos: SampleCollection, field: str) -> list[Problem]:
    ids = [ObjectId(video_id) for group in leaking_videos(videos) for video_id in group]
    if not ids:
        return []

    problem = Problem(
        kind="leaks",
        count=len(ids),
        text=f"A track or a file lies in two splits, in {counted(len(ids), 'video')}.",
        view=select_ids(videos, ids),
        remedy="split",
        params={"field": field},
        advice="They flatter the scores; run split, which keeps them on one side.",
    )
    return [problem]


def unfinished_labels(videos: SampleCollection, field: str) -> list[Problem]:
    """Returns the videos that have no labelled frame, and those on which tracks wait."""
    dataset = dataset_of(videos)
    states = FrameStates(dataset, field)

    unlabelled = []
    waiting = {}
    for video_id in sample_ids(videos):
        counts = Counter(map(states.of, read_frames(dataset, video_id, states.tag_paths)))
        if counts[LabelState.PARTLY_LABELLED]:
            waiting[video_id] = counts[LabelState.PARTLY_LABELLED]
        elif not counts[LabelState.LABELLED]:
            unlabelled.append(video_id)

    problems = [
        Problem(
            kind="unlabelled",
            count=len(unlabelled),
            text=f"Nobody has labelled any frame of {counted(len(unlabelled), 'video')}.",
            view=select_ids(videos, unlabelled),
            remedy="track",
            mends_view=True,
            advice="Run track on them.",
        ),
        Problem(
            kind="partly_labelled",
            count=len(waiting),
            text=f"Tracks wait on {counted(sum(waiting.values()), 'frame')} of "
            f"{counted(len(waiting), 'video')}, which training leaves out.",
            view=select_ids(videos, list(waiting)),
            remedy="accept_labels",
            params={"field": field},
            mends_view=True,
            advice="Give each track a verdict in the Tracks panel, and then run accept_labels.",
        ),
    ]
    return [problem for problem in problems if problem.count]
