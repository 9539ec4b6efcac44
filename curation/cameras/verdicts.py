"""Judges some of a dataset's samples, each against all that its camera has recorded."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.cameras.looking import Glimpses
from agenticvision.curation.cameras.marks import MARK_READS, has_verdict
from agenticvision.curation.cameras.recordings import (
    Recording,
    Source,
    in_order,
    read_recordings,
    spread_over,
    with_neighbours,
)
from agenticvision.engine.progress import check_cancelled, progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.fields import CAMERA_FAULT_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.vision.cameras.camera import Camera
from agenticvision.vision.cameras.faults import Fault
from agenticvision.vision.cameras.moments import Moment
from agenticvision.vision.cameras.views import TAKES_OF_A_CAMERA

# So many pictures, spread from a camera's first to its last, stand for all of them.
_PICTURES_OF_A_HISTORY = 400
_VIDEOS_OF_A_HISTORY = 100
_FEWEST_PICTURES_OF_A_VIDEO = 4
_MOST_STRAYS = 40

_NEARLY_ALL = 0.9


class FaultyStretch(NamedTuple):
    """A part of a video, in seconds. One that lasts to the video's end has no `end`."""

    fault: Fault
    start: float
    end: float | None
    glimpses: int


@dataclass(frozen=True)
class Verdict:
    """What is wrong with one image or video. A video has the fault that lasts longest.

    Attributes:
        has_usual_picture: False if its camera moves, or has too few pictures to tell.
    """

    source: Source
    has_usual_picture: bool
    fault: Fault | None = None
    stretches: Sequence[FaultyStretch] = ()
    glimpses: int = 1

    @property
    def is_faulty_throughout(self) -> bool:
        """Whether next to nothing of it is sound."""
        faulty = sum(stretch.glimpses for stretch in self.stretches)
        return bool(self.stretches) and faulty >= _NEARLY_ALL * self.glimpses


@dataclass
class Verdicts:
    """The verdicts on the samples that could be read, and why the others could not."""

    by_id: dict[ObjectId, Verdict] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)


def judge_samples(dataset: fo.Dataset, ids: Collection[ObjectId]) -> Verdicts:
    """It writes no field. It decodes only those files that it needs and has never seen."""
    chosen = set(ids)
    history_size = _VIDEOS_OF_A_HISTORY if dataset.media_type == "video" else _PICTURES_OF_A_HISTORY
    cases = [
        _Case(source, spread_over(recordings, history_size, chosen), sequence)
        for source, recordings in read_recordings(dataset).items()
        if (sequence := with_neighbours(recordings, chosen))
    ]

    needed = {each.id for case in cases for each in (*case.history, *case.sequence)}
    glimpses = Glimpses(dataset, sorted(needed))
    verdicts = Verdicts()
    verdicts.skipped = [each for each in glimpses.run.skipped if ObjectId(each.sample_id) in chosen]

    cases = [part for case in cases for part in case.readable_parts(glimpses)]
    with progress_bar("Judging", sum(len(case.sequence) for case in cases), "sample") as advance:
        for case in cases:
            judged = dict(case.judge(glimpses, advance))
            if wider := case.with_strays(judged):
                judged = dict(wider.judge(glimpses, check_cancelled))
            verdicts.by_id |= {key: verdict for key, verdict in judged.items() if key in chosen}
    return verdicts


def faults_among(dataset: fo.Dataset, ids: Collection[ObjectId]) -> dict[ObjectId, str]:
    """Returns the fault of each sample that has one. It writes no field.

    It goes by `camera_fault`, and judges the samples that `check_cameras` has not seen.
    """
    faults: dict[ObjectId, str | None] = {}
    if isinstance(dataset.get_field(CAMERA_FAULT_FIELD), fo.StringField):
        checked = filter(has_verdict, read_samples(dataset, ids, MARK_READS))
        faults = {sample["_id"]: sample.get(CAMERA_FAULT_FIELD) for sample in checked}

    if unchecked := set(ids) - faults.keys():
        verdicts = judge_samples(dataset, unchecked).by_id
        faults |= {sample_id: verdict.fault for sample_id, verdict in verdicts.items()}
    return {sample_id: fault for sample_id, fault in faults.items() if fault}


@dataclass(frozen=True)
class _Case:
    """The recordings of one source that show what is usual, and those to judge. Both in order."""

    source: Source
    history: list[Recording]
    sequence: list[Recording]

    def readable_parts(self, glimpses: Glimpses) -> Iterator["_Case"]:
        """In a folder, pictures of two sizes are taken to be from two cameras."""

        def by_size(recordings: list[Recording]) -> dict[object, list[Recording]]:
            groups: dict[object, list[Recording]] = defaultdict(list)
            for recording in recordings:
                if file := glimpses.files.get(recording.id):
                    size = None if self.source.is_camera else (file.width, file.height)
                    groups[size].append(recording)
            return groups

        histories = by_size(self.history)
        for size, sequence in by_size(self.sequence).items():
            yield _Case(self.source, histories[size], sequence)

    def with_strays(self, verdicts: dict[ObjectId, Verdict]) -> "_Case | None":
        """In a large folder, a small camera may be missing from the history, and so seem moved."""
        strays = [each for each in self.sequence if verdicts[each.id].fault is Fault.MOVED]
        unseen = in_order(set(strays).difference(self.history))
        if self.source.is_camera or len(unseen) < TAKES_OF_A_CAMERA:
            return None
        history = [*self.history, *spread_over(unseen, _MOST_STRAYS, ())]
        return _Case(self.source, in_order(history), self.sequence)

    def judge(
        self, glimpses: Glimpses, advance: Callable[[], object]
    ) -> Iterator[tuple[ObjectId, Verdict]]:
        share = math.ceil(_PICTURES_OF_A_HISTORY / max(len(self.history), 1))
        most = max(share, _FEWEST_PICTURES_OF_A_VIDEO)
        history = [moment for each in self.history for moment in _moments(each, glimpses, most)]
        camera = Camera(history, may_be_several=not self.source.is_camera)

        offsets: list[list[float | None]] = []

        def moments() -> Iterator[Moment]:
            """They are read as they are judged, since days of video would not fit in memory."""
            for recording in self.sequence:
                own = _moments(recording, glimpses)
                offsets.append([moment.when.offset for moment in own])
                yield from own
                advance()

        faults = iter(camera.judge(moments()))
        for recording, own in zip(self.sequence, offsets, strict=True):
            stretches = _stretches(own, islice(faults, len(own)))
            fault = _longest_fault(stretches)
            yield recording.id, Verdict(self.source, camera.is_fixed, fault, stretches, len(own))


def _moments(recording: Recording, glimpses: Glimpses, most: int | None = None) -> list[Moment]:
    moments = []
    for offset, glimpse in glimpses.of(recording.id, most):
        when = recording.when if offset is None else recording.when._replace(offset=offset)
        moments.append(Moment(glimpse, when, recording.region))
    return moments


def _stretches(
    offsets: Sequence[float | None], faults: Iterable[Fault | None]
) -> list[FaultyStretch]:
    bounds = [*offsets, None]
    stretches = []
    first = 0
    for fault, run in groupby(faults):
        count = len(list(run))
        if fault:
            stretches.append(FaultyStretch(fault, bounds[first] or 0, bounds[first + count], count))
        first += count
    return stretches


def _longest_fault(stretches: Sequence[FaultyStretch]) -> Fault | None:
    lengths: Counter[Fault] = Counter()
    for stretch in stretches:
        lengths[stretch.fault] += stretch.glimpses
    return max(lengths, key=lengths.__getitem__, default=None)
