"""Hands the frames of a sequence to its writer, with a number for each track."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

import fiftyone as fo

from agenticvision.curation.export.boxes import BoxFilter
from agenticvision.curation.export.label_reader import LabelReader, Size
from agenticvision.curation.export.labels import LabelledObject
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.sequence_writer import SequenceInfo, SequenceWriter, TrackedFrame
from agenticvision.curation.export.tally import Tally
from agenticvision.storage.database import Document
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.placed_boxes import placed_at
from agenticvision.storage.shapes import TRACK
from agenticvision.storage.targets import is_ignored_class
from agenticvision.storage.tracks import track_id


class StoredFrame(NamedTuple):
    """A frame or a still, with the number and the size that it is written with."""

    number: int
    stored: Document
    size: Size


class SequenceLabels:
    """Writes the labels of each sequence, and counts them.

    Attributes:
        fields: What must be read of each frame.
    """

    def __init__(self, dataset: fo.Dataset, writer: SequenceWriter, request: ExportRequest) -> None:
        self.writer = writer
        self.request = request
        self.tally = Tally()
        self.remarks = writer.remarks
        self._reader = LabelReader(dataset, request.field, reads_masks=False)
        self._filter = BoxFilter(writer, request, only_boxes=False)
        self.fields = self._reader.fields.all

    def write(self, info: SequenceInfo, frames: Callable[[], Iterable[StoredFrame]]) -> None:
        """Goes through the frames twice, and holds only a few at a time."""
        numbers = _TrackNumbers(self.writer.first_track)
        for frame in frames():
            numbers.note(frame.number, boxes_in(frame.stored.get(self.request.field)))
        numbers.give_out()

        self.remarks.add(
            "Gave {} a new number, since the format cannot hold its own or another has it.",
            "track",
            numbers.changed,
        )
        self.writer.write(info, self._tracked(frames(), numbers, info.split), numbers.ends)

    def notes(self) -> list[str]:
        return [
            *self._reader.remarks.notes(),
            *self._filter.remarks.notes(),
            *self.writer.losses.notes(self.request.format, {}),
            *self.remarks.notes(),
            *self.writer.notes,
        ]

    def _tracked(
        self, frames: Iterable[StoredFrame], numbers: "_TrackNumbers", split: str
    ) -> Iterator[TrackedFrame]:
        for number, stored, size in frames:
            labels = self._filter.apply(self._reader.read(self._of_classes(stored), size))
            self.writer.losses.add(labels)
            self.tally.add_labels(split, (labelled.stored for labelled in labels.objects))
            self._note_corrections(stored.get(self.request.field) or {})

            objects: dict[int, LabelledObject] = {}
            for labelled in labels.objects:
                track = numbers.of(labelled.stored)
                if track is None or track in objects:
                    track = numbers.for_one_frame(number)
                    self.remarks.add("Wrote {} of no track as a track of one frame.", "box")
                objects[track] = labelled
            yield TrackedFrame(number, objects)

    def _of_classes(self, stored: Document) -> Document:
        """A place to ignore hides objects of any class."""
        classes, field = self.request.classes, self.request.field
        if classes is None:
            return stored
        boxes = boxes_in(stored.get(field))
        wanted = [b for b in boxes if b.get("label") in classes or is_ignored_class(b.get("label"))]
        return stored | {field: {"detections": wanted}}

    def _note_corrections(self, value: Document) -> None:
        places = ((placed_at(value, box), tuple(box["bounding_box"])) for box in boxes_in(value))
        self.remarks.add(
            "Wrote {} as somebody has moved it; carry_corrections has its neighbours follow.",
            "box",
            sum(placed not in (None, place) for placed, place in places),
        )


class _TrackNumbers:
    """A track keeps its `index` if the format allows that, and no earlier track has it.

    Attributes:
        ends: The last frame of each track, by its number.
        changed: How many tracks got another number than they had.
    """

    def __init__(self, first: int) -> None:
        self.ends: dict[int, int] = {}
        self.changed = 0
        self._first = first
        self._indexes: dict[str, Counter[int | None]] = {}
        self._last_frames: dict[str, int] = {}
        self._numbers: dict[str | None, int] = {}
        self._free = count(first)

    def note(self, frame: int, boxes: Iterable[Document]) -> None:
        for box in boxes:
            if key := track_id(box, ""):
                self._indexes.setdefault(key, Counter())[box.get(TRACK)] += 1
                self._last_frames[key] = frame

    def give_out(self) -> None:
        """Follows the last call of `note`."""
        wanted = {key: counts.most_common(1)[0][0] for key, counts in self._indexes.items()}
        self._free = count(max([0, *filter(None, wanted.values())]) + 1)

        for key, index in wanted.items():
            is_free = index is not None and index >= self._first and index not in self.ends
            number = index if index is not None and is_free else next(self._free)
            self.changed += index not in (None, number)
            self._numbers[key] = number
            self.ends[number] = self._last_frames[key]

    def of(self, box: Document) -> int | None:
        return self._numbers.get(track_id(box, ""))

    def for_one_frame(self, frame: int) -> int:
        number = next(self._free)
        self.ends[number] = frame
        return number
