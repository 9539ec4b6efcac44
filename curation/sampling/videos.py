"""Works out the splits of whole videos. A video is never cut, so neither is any of its tracks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.sampling.assignment import MEMBER_FIELDS, Group, Member, assign_groups
from agenticvision.curation.sampling.calls import Call
from agenticvision.curation.sampling.groups import KEY_FIELDS, keys_of
from agenticvision.curation.sampling.plan import Plan
from agenticvision.curation.scenes.layout import can_give_shares
from agenticvision.curation.scenes.partition import Partition
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.labels import REJECTED
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import value_at
from agenticvision.storage.splits import SPLITS, in_splits, splits_in
from agenticvision.storage.track_fields import track_fields
from agenticvision.storage.tracks import Track, list_tracks
from agenticvision.storage.views import read_view, sample_ids

KIN_FIELDS = ("filepath", HASH_PATH)
"""What `kindred_videos` needs of each video."""


def plan_videos(videos: SampleCollection, call: Call) -> Plan:
    """By default a camera's day stays on one side too, if there are enough of those."""
    dataset = dataset_of(videos)
    fields = {*KIN_FIELDS, *MEMBER_FIELDS, *KEY_FIELDS, *(call.by or ())}
    stored = sorted(read_view(dataset, fields), key=lambda video: (video["filepath"], video["_id"]))
    tracks = tracks_of(dataset)

    classes = defaultdict(list)
    for track in tracks:
        if track.field == call.field and track.label:
            classes[track.video_id].append(track.label)
    chosen_ids = set(sample_ids(videos))
    members = [
        replace(
            Member.of(video, call, video["_id"] in chosen_ids), classes=tuple(classes[video["_id"]])
        )
        for video in stored
    ]

    outside = {row: m.home for row, m in enumerate(members) if m.home and not m.is_chosen}
    kindred = kindred_videos(stored, tracks)
    partition = _groups(stored, kindred, ["camera_day"] if call.by is None else call.by, outside)
    if call.by is None and not can_give_shares(map(len, partition.sets())):
        partition = _groups(stored, kindred, [], outside)

    groups = []
    for rows in partition.sets(row for row, member in enumerate(members) if member.is_chosen):
        earlier = Counter(placed.tag for row in rows if (placed := members[row].placed))
        commonest = max(SPLITS, key=earlier.__getitem__) if earlier else None
        groups.append(Group([members[r] for r in rows], partition.name_of(rows[0]) or commonest))
    return Plan(assign_groups(groups, call.shares, call.seed), groups, {})


def leaking_videos(videos: SampleCollection) -> list[list[str]]:
    """Returns the ids of each set of videos by which a track or a file lies in two splits."""
    tagged = in_splits(videos, *SPLITS)
    stored = list(read_view(tagged, ["tags", *KIN_FIELDS]))
    kindred = kindred_videos(stored, tracks_of(tagged))
    alone = set(range(len(stored))).difference(*kindred)

    return [
        [str(stored[row]["_id"]) for row in rows]
        for rows in [*kindred, *([row] for row in sorted(alone))]
        if len({name for row in rows for name in splits_in(stored[row])}) > 1
    ]


def tracks_of(videos: SampleCollection) -> list[Track]:
    """Returns the tracks of the labels and of the predictions, less those that are rejected."""
    tracks = (track for field in track_fields(videos) for track in list_tracks(videos, field))
    return [track for track in tracks if track.tags[REJECTED] < track.box_count]


def kindred_videos(videos: Sequence[Document], tracks: Sequence[Track]) -> list[list[int]]:
    """Returns the rows of the videos that share a track or a file."""
    row_of = {video["_id"]: row for row, video in enumerate(videos)}
    sharing: dict[str, set[int]] = defaultdict(set)
    for track in tracks:
        if track.video_id in row_of:
            sharing[track.id].add(row_of[track.video_id])
    for row, video in enumerate(videos):
        for key in filter(None, (value_at(video, path) for path in KIN_FIELDS)):
            sharing[key].add(row)

    kindred = Partition(len(videos))
    kindred.join_each(map(sorted, sharing.values()))
    return [rows for rows in kindred.sets() if len(rows) > 1]


def _groups(
    videos: Sequence[Document], kindred: list[list[int]], by: Sequence[str], settled: dict[int, str]
) -> Partition:
    """A video's scene is its camera's, unless it states one."""
    rows_by_key = defaultdict(list)
    for row, video in enumerate(videos):
        with_scene = video | {"scene": video.get("scene") or video.get("camera")}
        for key in keys_of(with_scene, by):
            rows_by_key[key].append(row)

    partition = Partition(len(videos), settled)
    partition.join_each([*kindred, *rows_by_key.values()])
    return partition
