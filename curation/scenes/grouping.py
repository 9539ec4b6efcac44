"""Sorts frames into scenes, and names those."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.scenes.frames import Footage, Frame, read_footage
from agenticvision.curation.scenes.matching import join_same_places
from agenticvision.curation.scenes.names import plain_path, roboflow_original, title_of
from agenticvision.curation.scenes.partition import Partition
from agenticvision.curation.scenes.sequences import join_sequences
from agenticvision.engine.reports import Skipped, some_of
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import image_view, sample_ids

# A camera is fixed if this share of its frames show one place. A few others are then its frames
# behind fog, glare or drops.
_SHARE_OF_A_FIXED_CAMERA = 0.7
_SHARE_OF_STRAYS = 0.1

_OURS = "\0"  # No name that a user would give.


def scenes_of(samples: SampleCollection) -> dict[ObjectId, str]:
    """Returns the scene of each image. It changes no field but `agv_state`."""
    scenes, _ = read_scenes(dataset_of(samples), sample_ids(image_view(samples)))
    return scenes


def read_scenes(
    dataset: fo.Dataset, ids: Sequence[ObjectId]
) -> tuple[dict[ObjectId, str], list[Skipped]]:
    """Returns the scene of each of these samples, and the files that could not be looked at.

    An augmented copy has the scene of its source: a mosaic must not join those of its parts.
    """
    parents = {
        str(sample["_id"]): sample.get(PARENT_FIELD)
        for sample in read_samples(dataset, ids, [PARENT_FIELD])
    }
    copies = {child: parent for child, parent in parents.items() if parent in parents}
    footage = read_footage(dataset, [i for i in ids if str(i) not in copies])

    scenes = _named(group_scenes(footage), footage.frames)
    for copy_id in sorted(copies):  # A copy's id is later than its source's.
        if scene := scenes.get(ObjectId(copies[copy_id])):
            scenes[ObjectId(copy_id)] = scene
    return scenes, footage.skipped


def group_scenes(footage: Footage) -> list[list[int]]:
    """Returns the rows of each scene."""
    stored = footage.sorted_by(lambda frame: frame.given_scene or frame.found_scene)
    given_names = {frame.given_scene for frame in footage.frames}

    # Scenes of ours may merge, but not into the user's: that would undo a correction by hand.
    owners = {
        row: name if name in given_names else _OURS for name, rows in stored.items() for row in rows
    }
    scenes = Partition(len(footage.frames), owners)
    scenes.join_each(stored.values())
    if None not in given_names:
        return scenes.sets()

    scenes.join_each(footage.sorted_by(lambda frame: frame.clip).values())
    scenes.join_each(footage.sorted_by(lambda frame: roboflow_original(frame.path)).values())
    join_sequences(footage, scenes)
    join_same_places(footage, scenes)
    _join_strays(footage, scenes)
    return scenes.sets()


def name_of(frames: list[Frame]) -> str:
    """Names a group of frames for a report."""
    return _stored_name(frames) or _title(frames)


def scenes_in_words(names: Sequence[str]) -> str:
    """Quotes the names, since many are mere numbers."""
    noun = "scene" if len(names) == 1 else "scenes"
    quoted = some_of(f'"{name}"' for name in names)
    return f"the {noun} {quoted}"


def _join_strays(footage: Footage, scenes: Partition) -> None:
    for rows in footage.sorted_by(lambda frame: frame.camera).values():
        largest, *others = sorted(scenes.sets(rows), key=len, reverse=True)
        if len(largest) < _SHARE_OF_A_FIXED_CAMERA * len(rows):
            continue

        for strays in others:
            # A "no signal" card that several cameras show must not join them.
            is_of_this_camera = scenes.size_of(strays[0]) == len(strays)
            if is_of_this_camera and len(strays) <= _SHARE_OF_STRAYS * len(rows):
                scenes.join(largest[0], strays[0])


def _named(scenes: list[list[int]], frames: Sequence[Frame]) -> dict[ObjectId, str]:
    """A scene keeps its name. A new one that would repeat a name gets a number after it."""
    given_names = {frame.given_scene for frame in frames}
    taken = given_names | {frame.found_scene for frame in frames}
    last_numbers: Counter[str] = Counter()

    names = {}
    for rows in sorted(scenes, key=len, reverse=True):
        members = [frames[row] for row in rows]
        name = _stored_name(members)
        if not name:
            name = title = _title(members)
            while name in taken:
                last_numbers[title] += 1
                name = f"{title} #{last_numbers[title] + 1}"
            taken.add(name)
        names.update({frame.id: name for frame in members})
    return names


def _stored_name(frames: list[Frame]) -> str | None:
    given = _commonest(frame.given_scene for frame in frames)
    return given or _commonest(frame.found_scene for frame in frames)


def _title(frames: list[Frame]) -> str:
    """Names a scene after its clip, or else its camera, or else its first file."""
    clips = sorted({frame.clip for frame in frames if frame.clip})
    cameras = {frame.camera for frame in frames}
    if len(clips) != 1 and len(frames) > 1 and len(cameras) == 1 and frames[0].camera:
        return title_of(frames[0].camera)
    if clips:
        return _title_of_clips(clips)
    return title_of(plain_path(frames[0].path))


def _title_of_clips(clips: list[str]) -> str:
    """A name such as `083000.mp4` says nothing without the folders up to one with a letter."""
    first = PurePath(clips[0])
    parts = [*first.parts[:-1], first.stem if first.suffix[1:2].isalpha() else first.name]
    with_letters = [index for index, part in enumerate(parts) if any(map(str.isalpha, part))]
    parts = parts[max(with_letters, default=len(parts) - 1) :]
    return "/".join(parts) if len(clips) == 1 else parts[0]


def _commonest(names: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, names))
    return min(counts, key=lambda name: (-counts[name], name), default=None)
