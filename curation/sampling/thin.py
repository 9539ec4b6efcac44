"""Keeps the most varied frames of each scene or camera."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.cameras.verdicts import faults_among
from agenticvision.curation.cleaning.removal import Removal, remove
from agenticvision.curation.sampling.diversity import pick_varied
from agenticvision.curation.scenes.frames import Footage, read_footage
from agenticvision.curation.scenes.grouping import group_scenes
from agenticvision.curation.scenes.looks import BATCH_SIZE, Looks
from agenticvision.curation.scenes.tracks import read_tracks
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.regions import CAMERA_READS, IgnoredRegions
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.splits import splits_in
from agenticvision.storage.targets import target_names
from agenticvision.storage.views import image_view, read_view, require_samples
from agenticvision.vision.pixels import Floats
from agenticvision.vision.regions import Region
from agenticvision.vision.tracking.varied_frames import Glimpse, varied_frames
from agenticvision.vision.viewpoints import is_flat, sketches_of

_PREFERENCE = (LabelState.LABELLED, LabelState.PARTLY_LABELLED, LabelState.UNLABELLED)
_LEAST_WEIGHT = 0.3
_FRAMES_OF_A_TRACK = 3
_SHARE_FOR_CLASSES = 0.5  # Of the frames to keep, so many go to the classes in equal parts.


@dataclass
class Thinning(Removal):
    """What `thin` removed.

    Attributes:
        thinned: How many scenes, cameras or tracks had more frames than were to be kept.
        classes: Each class's count of targets in the view, before and after.
        spared: The classes for which a further frame was kept, since they would have been lost.
        removed_labelled: How many of the removed frames were labelled.
        removed_from_splits: How many of them had a split.
        tracks: How many tracks there are, each of which has kept a few frames.

    Example:
        report = agv.thin(dataset, keep=50)
        print(len(report.removed), report.classes)
    """

    thinned: int = 0
    classes: dict[str, tuple[int, int]] = field(default_factory=dict)
    spared: list[str] = field(default_factory=list)
    removed_labelled: int = 0
    removed_from_splits: int = 0
    tracks: int = 0

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.removed_labelled:
            rarest = sorted(self.classes.items(), key=lambda item: item[1][::-1])
            left = some_of(f"{name} {after:,} of {before:,}" for name, (before, after) in rarest)
            lines.append(f"{counted(self.removed_labelled, 'labelled image')} went.")
            lines += [f"Targets that are left, the rarest first: {left}."] if rarest else []
        if self.tracks and self.removed:
            lines.append("Every track has kept a few varied frames.")
        if self.spared:
            lines.append(f"Further frames were kept, so as not to lose {some_of(self.spared)}.")
        if self.removed_from_splits:
            lines.append("The splits have other shares now; `split` mends that.")
        return lines


class _Labels(NamedTuple):
    """What a frame is worth beyond its pixels. `classes` has one for each target."""

    state: LabelState
    classes: list[str]
    has_split: bool
    has_fault: bool = False


@step("Thin out scenes", effects=Effect.CHANGES_DATA)
def thin(
    samples: SampleCollection,
    keep: Annotated[int, Field(ge=1, description="How many frames of each to keep")],
    by: Annotated[
        Literal["scene", "camera", "track"],
        Field(description="What to thin; frames of no known camera go by their scenes"),
    ] = "scene",
    field: Annotated[str, Field(description="The field whose labels count")] = "ground_truth",
) -> Thinning:
    """Keeps the most varied frames of each scene, camera or track, and removes the others.

    Labelled frames are kept before unlabelled ones, rare classes before common ones, and frames
    with a camera fault last. No class is lost, and each track keeps up to three varied frames, even
    if that takes more than `keep`. By track, the frames that show none stay. So do augmented copies
    and unreadable files, and no file is deleted.

    Args:
        samples: The frames to choose among. Those outside the view neither count nor go.

    Returns:
        The files of the removed samples, what is left of each class, and the version that brings
        them back.

    Raises:
        NotFoundError: If `field` is given, and is no field of labels.
        InvalidInputError: If it is to go by track, and there is none.

    Example:
        print(agv.thin(dataset, keep=50, by="camera"))
    """
    edit = edit_of(samples)
    images = image_view(samples)
    require_samples(images)
    if field != "ground_truth":
        require_field(edit.dataset, field, *NAMED_LABELS)

    stored = read_view(images, [PARENT_FIELD])
    footage = read_footage(edit.dataset, [s["_id"] for s in stored if not s.get(PARENT_FIELD)])
    tracks = read_tracks(edit.dataset, footage)
    groups = [rows for rows in _groups(footage, tracks, by) if len(rows) > keep]
    crowded_ids = {footage.frames[row].id for rows in groups for row in rows}
    faults = faults_among(edit.dataset, crowded_ids)
    looks = footage.looks.ignoring(_read_regions(edit.dataset, footage))

    def choose_surplus(labels: Sequence[_Labels]) -> tuple[set[int], list[str]]:
        per_track = keep if by == "track" else min(keep, _FRAMES_OF_A_TRACK)
        needed = varied_frames((_worth_keeping(t, looks, labels) for t in tracks), per_track)
        surplus = {row for rows in groups for row in rows} - needed
        if by != "track":
            for rows in groups:
                surplus -= set(_Choice(rows, looks, labels, needed).pick(keep))
        return _sparing_classes(surplus, labels)

    labels = _read_labels(edit.dataset, footage, field, faults)
    surplus, spared = choose_surplus(labels)

    # Once the version is saved, an edit by hand protects its frame. One made before must count.
    if surplus:
        edit.begin()
        if (newer := _read_labels(edit.dataset, footage, field, faults)) != labels:
            labels = newer
            surplus, spared = choose_surplus(labels)

    edit.record(keep=keep, by=by, field=field)
    paths = {footage.frames[row].id: footage.frames[row].path for row in sorted(surplus)}
    report = Thinning(**vars(remove(edit, paths, footage.skipped)))
    report.thinned = len(groups)
    report.spared = spared
    report.tracks = len(tracks)

    stayed_ids = {problem.sample_id for problem in report.skipped}
    gone = [labels[row] for row in surplus if str(footage.frames[row].id) not in stayed_ids]
    _count_losses(labels, gone, report)
    return report


class _Choice:
    """Picks among the frames of one group, each time the one least like those picked so far."""

    def __init__(
        self, rows: list[int], looks: Looks, labels: Sequence[_Labels], needed: set[int]
    ) -> None:
        sketches = []
        flat = []
        for chunk in in_chunks(rows, BATCH_SIZE):
            chunk_looks = looks.at(chunk)
            sketches.append(sketches_of(chunk_looks))
            flat += is_flat(chunk_looks).tolist()

        self._rows = rows
        self._labels = [labels[row] for row in rows]
        self._sketches: Floats = np.concatenate(sketches)
        self._is_flat = flat

        # Distance alone would pick every frame that fog or drops have made unusual.
        likeness = self._sketches @ self._sketches.mean(axis=0)
        self._weights = (likeness / max(likeness.max(), 1e-6)).clip(_LEAST_WEIGHT)
        self._picked = [index for index, row in enumerate(rows) if row in needed]

    def pick(self, count: int) -> list[int]:
        """Returns the rows to keep."""
        showing = defaultdict(list)
        for index, labels in enumerate(self._labels):
            for name in set(labels.classes):
                showing[name].append(index)

        quota = max(int(_SHARE_FOR_CLASSES * count / max(len(showing), 1)), 1)
        for name in sorted(showing, key=lambda name: (len(showing[name]), name)):
            missing = quota - len(set(self._picked).intersection(showing[name]))
            self._add_best(showing[name], min(len(self._picked) + missing, count))

        self._add_best(list(range(len(self._rows))), count)
        return [self._rows[index] for index in self._picked]

    def _add_best(self, indexes: list[int], total: int) -> None:
        """Picks among these until there are `total` in all."""
        picked = set(self._picked)
        tiers = defaultdict(list)
        for index in indexes:
            if index not in picked:
                # A blank or faulty frame is unlike all others, and worth nothing.
                is_useless = self._is_flat[index] or self._labels[index].has_fault
                rank = _PREFERENCE.index(self._labels[index].state)
                tiers[is_useless, rank].append(index)

        for _, tier in sorted(tiers.items()):
            wanted = total - len(self._picked)
            if wanted > 0:
                covered = self._sketches[self._picked]
                picks = pick_varied(self._sketches[tier], covered, self._weights[tier], wanted)
                self._picked += [tier[pick] for pick in picks]


def _worth_keeping(track: list[Glimpse], looks: Looks, labels: Sequence[_Labels]) -> list[Glimpse]:
    """Returns those of a track's readable, sound frames whose labels have come furthest."""
    sound = [glimpse.frame for glimpse in track if not labels[glimpse.frame].has_fault]
    readable = set(looks.readable(sound))
    tiers = (
        [each for each in track if each.frame in readable and labels[each.frame].state is state]
        for state in _PREFERENCE
    )
    return next(filter(None, tiers), [])


def _groups(footage: Footage, tracks: list[list[Glimpse]], by: str) -> list[list[int]]:
    """Returns the readable rows of each scene, camera or track."""
    if by == "track":
        if not tracks:
            raise InvalidInputError("These images show no tracks; run track first.")
        return [footage.looks.readable([each.frame for each in track]) for track in tracks]

    cameras = footage.sorted_by(lambda frame: frame.camera) if by == "camera" else {}
    groups = list(cameras.values())

    with_camera = {row for rows in groups for row in rows}
    if len(with_camera) < len(footage.frames):
        groups += [[r for r in rows if r not in with_camera] for rows in group_scenes(footage)]
    return [footage.looks.readable(rows) for rows in groups]


def _read_regions(dataset: fo.Dataset, footage: Footage) -> dict[int, Region]:
    """Returns the region to ignore, for each row that has one."""
    regions = IgnoredRegions.of(dataset)
    rows = {frame.id: row for row, frame in enumerate(footage.frames)}
    samples = read_samples(dataset, rows if regions else (), CAMERA_READS)
    return {rows[sample["_id"]]: regions.for_sample(sample) for sample in samples}


def _read_labels(
    dataset: fo.Dataset, footage: Footage, field: str, faulty_ids: Container[ObjectId]
) -> list[_Labels]:
    """Returns an entry for each row, also for a sample that has been deleted meanwhile."""
    states = LabelStates(dataset, field)
    ids = [frame.id for frame in footage.frames]

    labels = dict.fromkeys(ids, _Labels(LabelState.UNLABELLED, [], has_split=False))
    for sample in read_samples(dataset, ids, {"tags", field, *states.reads}):
        classes = target_names(sample.get(field))
        has_split = bool(splits_in(sample))
        has_fault = sample["_id"] in faulty_ids
        labels[sample["_id"]] = _Labels(states.of(sample), classes, has_split, has_fault)
    return list(labels.values())


def _sparing_classes(surplus: set[int], labels: Sequence[_Labels]) -> tuple[set[int], list[str]]:
    """Returns the rows to remove, and the classes for which a further frame has to stay."""
    kept = {name for row, own in enumerate(labels) if row not in surplus for name in own.classes}
    spared: set[str] = set()
    for row in sorted(surplus):
        if lost := set(labels[row].classes) - kept - spared:
            surplus.remove(row)
            spared |= lost
    return surplus, sorted(spared)


def _count_losses(labels: Sequence[_Labels], gone: Sequence[_Labels], report: Thinning) -> None:
    before = Counter(name for own in labels for name in own.classes)
    lost = Counter(name for own in gone for name in own.classes)

    report.classes = {name: (before[name], before[name] - lost[name]) for name in sorted(before)}
    report.removed_labelled = sum(own.state is LabelState.LABELLED for own in gone)
    report.removed_from_splits = sum(own.has_split for own in gone)
