"""CVAT's XML for video: tracks, each with a shape for every frame or for its key frames."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.cvat_interpolation import between
from agenticvision.curation.ingest.readers.formats.cvat_shapes import Legend, shape_of
from agenticvision.curation.ingest.readers.frame_labels import FrameLabels
from agenticvision.curation.ingest.readers.groups import join_groups
from agenticvision.curation.ingest.readers.records import numbers_in
from agenticvision.curation.ingest.readers.sequences import Footage
from agenticvision.curation.ingest.readers.shapes import stated_size
from agenticvision.curation.ingest.readers.sniffing import opening_of
from agenticvision.storage.shapes import TRACK

MAX_INTERPOLATED_SHAPES = 2_000_000
"""How many shapes one file may leave to be filled in between its key frames."""


class _Task(NamedTuple):
    """One video, as the file's `meta` describes it.

    Attributes:
        frames: Those that were to be labelled. It is empty if the file does not say.
        offset: A project numbers the frames of a subset's tasks through.
    """

    id: str = ""
    names: Sequence[str] = ()
    subset: str = ""
    frames: range = range(0)
    offset: int = 0
    size: tuple[float, float] | None = None


class _Key(NamedTuple):
    """A shape that a track states for a frame."""

    frame: int
    element: Element

    @property
    def is_outside(self) -> bool:
        is_skeleton = self.element.tag == "skeleton"
        parts = self.element.findall("points") if is_skeleton else [self.element]
        return all(part.get("outside") == "1" for part in parts)


class _Track(NamedTuple):
    element: Element
    keys: list[_Key]


def read_cvat_tracks(delivery: Delivery) -> None:
    footage = Footage(delivery)
    for path in delivery.untouched(".xml"):
        if "<annotations" not in opening_of(path):
            continue
        with delivery.reading(path, "CVAT XML"):
            root = delivery.xml(path)
            is_of_video = root.findtext("meta//mode") == "interpolation"
            has_tracks = root.find("track") is not None
            if (has_tracks or is_of_video) and root.find("image") is None:
                _read_file(delivery, footage, path, root)


def _read_file(delivery: Delivery, footage: Footage, path: Path, root: Element) -> None:
    tasks = list(_tasks_in(root))
    is_alone = len(tasks) == 1
    legend = Legend.of(root)
    delivery.add_classes(legend.classes)

    for task in tasks:
        elements = [e for e in root.findall("track") if is_alone or e.get("task_id") == task.id]
        frames = _frame_labels(delivery, path, task, elements, legend)
        places = _places_of(delivery, footage, path, task, is_alone)
        footage.attach(places, frames, task.subset)


def _places_of(
    delivery: Delivery, footage: Footage, path: Path, task: _Task, is_alone: bool
) -> list[Path]:
    """The footage is beside the file, or else anywhere in the delivery under the task's name."""
    names = [*task.names, path.stem]
    has_folder_to_itself = (
        sum(xml.parent == path.parent for xml in delivery.with_suffix(".xml")) < 2
    )
    is_only_task = is_alone and has_folder_to_itself
    return footage.find(path.parent, [*names, task.subset], is_only_task) or footage.find(
        delivery.root, names, is_alone and len(delivery.with_suffix(".xml")) == 1
    )


def _tasks_in(root: Element) -> Iterator[_Task]:
    project_tasks = root.findall("meta/project/tasks/task")
    if not project_tasks:
        described = [*root.findall("meta/task"), *root.findall("meta/job")]
        yield _task(described[0], root.find("meta"), offset=0) if described else _Task()

    offsets: dict[str, int] = defaultdict(int)
    for element in project_tasks:
        subset = element.findtext("subset") or "default"
        task = _task(element, element, offsets[subset])._replace(subset=subset)
        offsets[subset] = task.frames.start + task.frames.step * len(task.frames)
        yield task


def _task(element: Element, surroundings: Element | None, offset: int) -> _Task:
    """Releases of CVAT differ in whether the size and the source are in the task or beside it."""
    meta = element if surroundings is None else surroundings
    start, stop, count = (
        int(numbers_in([element.findtext(tag) or "0"])[0])
        for tag in ("start_frame", "stop_frame", "size")
    )
    stated_step = re.search(r"step\s*=\s*([1-9]\d*)", element.findtext("frame_filter") or "")
    step = int(stated_step[1]) if stated_step else 1
    end = stop + 1 if stop else start + step * count

    sides = (meta.findtext(f".//original_size/{side}") or "0" for side in ("width", "height"))
    source = PureWindowsPath(meta.findtext(".//source") or "")
    return _Task(
        id=element.findtext("id") or "",
        names=[source.name, source.stem, element.findtext("name") or ""],
        subset=element.findtext("subset") or "",
        frames=range(offset + start, offset + end, step),
        offset=offset,
        size=stated_size(*numbers_in(sides)),
    )


def _frame_labels(
    delivery: Delivery, path: Path, task: _Task, elements: Sequence[Element], legend: Legend
) -> FrameLabels:
    tracks = [_Track(element, _keys_of(delivery, path, element)) for element in elements]
    last_frame = max((key.frame for track in tracks for key in track.keys), default=-1)
    labels = FrameLabels(path, task.offset, task.frames or range(last_frame + 1), task.size)
    labels.states_length = bool(task.frames)

    # CVAT writes out every frame. Only in a file of key frames does a track last to the end.
    has_gaps = any(_gaps(track.keys, labels.covered.step) for track in tracks)
    is_written_out = any(key.element.get("keyframe") == "0" for t in tracks for key in t.keys)
    if has_gaps and not is_written_out:
        for track in tracks:
            if track.keys and track.keys[-1].frame < labels.covered[-1]:
                track.keys.append(track.keys[-1]._replace(frame=labels.covered[-1]))

    missing = sum(len(gap) for track in tracks for gap in _gaps(track.keys, labels.covered.step))
    if missing > MAX_INTERPOLATED_SHAPES:
        limit = f"the limit is {MAX_INTERPOLATED_SHAPES:,}"
        raise ValueError(f"its tracks leave {missing:,} shapes to interpolate; {limit}")

    for track in tracks:
        _add_track(delivery, labels, track, legend)
    for frame, shapes in labels.shapes.items():
        labels.shapes[frame] = join_groups(shapes)
    return labels


def _keys_of(delivery: Delivery, path: Path, track: Element) -> list[_Key]:
    keys = {}
    for element in track:
        frame = element.get("frame", "").strip()
        if frame.isdecimal():
            keys[int(frame)] = _Key(int(frame), element)
        elif element.tag != "attribute":
            delivery.skip(path, f"a {element.tag} of track {track.get('id')} names no frame")
    return [keys[frame] for frame in sorted(keys)]


def _gaps(keys: Sequence[_Key], step: int) -> list[range]:
    """Returns the frames in which the object is there, and has no shape of its own."""
    spans = (_span(key, following, step) for key, following in pairwise(keys))
    return [span[1:] for span in spans if len(span) > 1]


def _span(key: _Key, following: _Key, step: int) -> range:
    """Returns the frames from a key up to the next, if the object can be seen in them."""
    return range(0) if key.is_outside else range(key.frame, following.frame, step)


def _add_track(delivery: Delivery, labels: FrameLabels, track: _Track, legend: Legend) -> None:
    track_id = track.element.get("id", "")
    index = {TRACK: int(track_id)} if track_id.isdecimal() else {}
    problems = {}

    after_last = [key._replace(frame=key.frame + 1) for key in track.keys[-1:]]
    for key, following in pairwise([*track.keys, *after_last]):
        if group := track.element.get("group_id"):
            key.element.set("group_id", group)

        span = _span(key, following, labels.covered.step)
        ends_here = following.is_outside or following.element is key.element
        for frame in span:
            share = (frame - key.frame) / (following.frame - key.frame)
            try:
                element = between(key.element, following.element, share) if share else key.element
                shape = shape_of(element, track.element.get("label"), legend)
            except ValueError as error:
                problems[frame] = problem_in(error)
            else:
                # The last box before an object leaves is a key frame here, as the first is.
                is_stated = not share and key.element.get("keyframe") != "0"
                is_last = ends_here and frame == span[-1]
                is_filled = not (is_stated or is_last or shape.outlines or shape.points)
                attributes = shape.attributes | index
                labels.shapes[frame].append(
                    replace(shape, attributes=attributes, is_filled=is_filled)
                )

    if problems:
        labels.partly_read.update(problems)
        frame, problem = min(problems.items())
        others = f" and {len(problems) - 1:,} more" if len(problems) > 1 else ""
        delivery.skip(labels.source, f"track {track_id}, frame {frame}{others}: {problem}")
