"""Takes predictions into the user's own labels on the frames of videos."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.labels.merging import LabelMerger, MergeTally
from agenticvision.engine.edit import Edit
from agenticvision.engine.frame_edits import create_frame_fields, update_frames
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.frame_states import FrameStates
from agenticvision.storage.frames import read_frames
from agenticvision.storage.label_states import LabelState
from agenticvision.storage.labels import labels_in
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.schema import embedded
from agenticvision.storage.views import (
    aggregate_frames,
    sample_ids,
    shows_whole_samples,
    whole_samples,
)

_Shown = dict[int, set[ObjectId]]
"""The boxes that a view shows of one video, by the frame's number."""


class FrameAcceptance:
    """Goes through the frames that a view shows, video by video.

    A frame's two fields are written one after the other, the user's own first. So a run that is
    killed in between finds those boxes known, and loses none.

    Attributes:
        tally: What became of the boxes.
        waiting: How many boxes were not ready.
        partly_labelled: How many frames still have some that wait.
    """

    def __init__(
        self, edit: Edit, merger: LabelMerger, is_ready: Callable[[Document], bool]
    ) -> None:
        self.tally = MergeTally()
        self.waiting = 0
        self.partly_labelled = 0
        self._edit = edit
        self._merger = merger
        self._is_ready = is_ready
        self._source = merger.source.boxes
        self._field = merger.own.boxes

    def run(self, samples: SampleCollection) -> list[bool]:
        """Returns for each video whether it changed."""
        shown = None if shows_whole_samples(samples) else self._shown_in(samples)
        changes = []
        for video_id in sample_ids(whole_samples(samples)):
            frames = self._frames_of(video_id, None if shown is None else shown[video_id])
            counts = [self._take(video_id, chunk) for chunk in in_chunks(frames)]
            changes.append(any(counts))
            self._count_unfinished(video_id)
        return changes

    def _shown_in(self, samples: SampleCollection) -> dict[ObjectId, _Shown]:
        boxes = f"${self._source}.detections._id"
        wanted = {"_sample_id": True, "frame_number": True, "boxes": boxes}

        shown: dict[ObjectId, _Shown] = defaultdict(lambda: defaultdict(set))
        for frame in aggregate_frames(samples, [{"$project": wanted}]):
            shown[frame["_sample_id"]][frame["frame_number"]].update(frame.get("boxes") or ())
        return shown

    def _frames_of(
        self, video_id: ObjectId, shown: _Shown | None
    ) -> Iterator[tuple[int, list[Document]]]:
        """Yields the number of each frame that will change, with the boxes to take."""
        fields = [self._source, f"{self._field}._cls"]
        for frame in read_frames(self._edit.dataset, video_id, fields):
            number = frame["frame_number"]
            if shown is not None and number not in shown:
                continue

            offered = self._merger.offered(frame)
            if shown is not None:
                offered = [box for box in offered if box["_id"] in shown[number]]
            ready = list(filter(self._is_ready, offered))
            self.waiting += len(offered) - len(ready)
            if ready or self._merger.is_found_empty(frame):
                yield number, ready

    def _take(self, video_id: ObjectId, frames: list[tuple[int, list[Document]]]) -> int:
        own = {self._field: embedded(fo.Detections, "Accepted labels")}
        create_frame_fields(self._edit, own, Role.LABELS)
        tallies: dict[int, MergeTally] = {}

        def add(value: Document | None, given: tuple[int, list[Document]]) -> Document | None:
            number, boxes = given
            frame = {self._field: value or {"_cls": "Detections", "detections": []}}
            tallies[number] = self._merger.take(frame, [dict(box) for box in boxes], video_id)
            return frame[self._field]

        write = partial(update_frames, self._edit, video_id)
        changed = write(self._field, [(number, (number, boxes)) for number, boxes in frames], add)
        changed += write(self._source, frames, self._retire)
        for tally in tallies.values():
            self.tally.add(tally)
        return changed

    def _retire(self, value: Document | None, taken: list[Document]) -> Document | None:
        taken_ids = {box["_id"] for box in taken}
        for box in labels_in(value):
            if box["_id"] in taken_ids:
                self._merger.mark_as_taken(box)
        return value

    def _count_unfinished(self, video_id: ObjectId) -> None:
        dataset = self._edit.dataset
        states = FrameStates(dataset, self._field)
        frames = read_frames(dataset, video_id, states.tag_paths)
        self.partly_labelled += sum(states.of(f) is LabelState.PARTLY_LABELLED for f in frames)
