"""CVAT's XML for video, version 1.1, laid out as FiftyOne's importer expects."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from agenticvision.curation.export.attributes import TRACK_ID, attribute_text
from agenticvision.curation.export.cvat import LABELS_NAME, take_own_attributes
from agenticvision.curation.export.cvat_labels import TaskLabels
from agenticvision.curation.export.cvat_shapes import drawings_of
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import ALL_ATTRIBUTES, Feature
from agenticvision.curation.export.names import Spellings
from agenticvision.curation.export.sequence_writer import SequenceInfo, SequenceWriter, TrackedFrame
from agenticvision.curation.export.text import XML_DECLARATION, add_texts, for_xml, xml_text
from agenticvision.storage.shapes import KEYFRAME
from agenticvision.storage.splits import UNSPLIT
from agenticvision.vision.tracking.filling import box_between

_SLACK = 0.05  # Pixels.


class _Shape(NamedTuple):
    number: int
    labelled: LabelledObject


class CvatVideoWriter(SequenceWriter):
    """Writes `labels/<name>.xml` for each video or folder of stills in `data`.

    Every frame is written out, as CVAT does. Its frames count from 0.
    """

    holds = (Feature.BOXES, Feature.OUTLINES, Feature.ROTATIONS, *ALL_ATTRIBUTES)
    keeps_videos = True

    def __init__(self, root: Path, classes: Sequence[str]) -> None:
        super().__init__(root, classes)
        self._spellings = Spellings(for_xml, classes)
        self._labels = TaskLabels(map(self._spellings.of, classes), are_mutable=True)

    def stills_folder(self, name: str, split: str) -> Path:
        return self.root / "data" / name

    def still_name(self, number: int) -> str:
        return f"frame_{number - 1:06}"

    def write(
        self, info: SequenceInfo, frames: Iterable[TrackedFrame], ends: Mapping[int, int]
    ) -> None:
        path = self.root / "labels" / f"{info.name}.xml"
        path.parent.mkdir(exist_ok=True)

        # The file starts with the labels, which are known only in the end.
        with TemporaryFile("w+", encoding="utf-8", newline="", dir=self.root) as tracks:
            for number, shapes in _whole_tracks(frames, ends):
                tracks.write(xml_text(self._track(number, shapes, info), level=1))

            with path.open("w", encoding="utf-8", newline="") as file:
                file.write(f"{XML_DECLARATION}<annotations>\n  <version>1.1</version>\n")
                file.write(xml_text(self._meta(info), level=1))
                tracks.seek(0)
                shutil.copyfileobj(tracks, file)
                file.write("</annotations>\n")

    def finish(self) -> None:
        self._labels.write(self.root / LABELS_NAME)
        self.notes += self._spellings.notes()

    def _meta(self, info: SequenceInfo) -> Element:
        frames = info.frames
        facts = {
            "name": info.name,
            "size": str(len(frames)),
            "mode": "interpolation",
            "subset": "default" if info.split == UNSPLIT else info.split,
            "start_frame": str(frames[0] - 1),
            "stop_frame": str(frames[-1] - 1),
            "frame_filter": f"step={frames.step}" if frames.step > 1 else "",
        }
        meta = Element("meta")
        task = add_texts(SubElement(meta, "task"), facts)
        task.append(self._labels.element())
        if info.size:
            width, height = map(str, info.size)
            add_texts(SubElement(task, "original_size"), {"width": width, "height": height})
        if info.source:
            add_texts(task, {"source": info.source})
        return meta

    def _track(self, number: int, shapes: list[_Shape], info: SequenceInfo) -> Element:
        classes = Counter(shape.labelled.label for shape in shapes)
        name, count = classes.most_common(1)[0]
        self.remarks.add(
            "Gave {} the class that most of its track has.", "box", len(shapes) - count
        )

        label = self._spellings.of(name)
        is_predicted = shapes[0].labelled.attributes.confidence is not None
        source = "auto" if is_predicted else "manual"
        track = Element("track", id=str(number), label=label, source=source)

        drawn = dict(zip((shape.number for shape in shapes), self._drawn(shapes), strict=True))
        for run in _unbroken_runs(shapes, info.frames.step):
            filled = _filled_in(run)
            for frame, labelled in run:
                track.append(self._element(drawn[frame], frame, labelled, label, frame in filled))

            # Without this, CVAT would show the object up to its next shape, or to the end.
            after = run[-1].number + info.frames.step
            if after <= info.length:
                outside = {"frame": str(after - 1), "keyframe": "1", "outside": "1"}
                SubElement(track, track[-1].tag, track[-1].attrib | outside)
        return track

    def _drawn(self, shapes: list[_Shape]) -> list[Element]:
        """All shapes of a track are of one kind, so one that changes its kind goes as boxes."""
        objects = [replace(s.labelled, mask=None, keypoints=None, cuboid=None) for s in shapes]
        drawings = [drawing.elements for drawing in drawings_of(ImageLabels(objects))]
        kinds = {tuple(element.tag for element in elements) for elements in drawings}
        if len(kinds) == 1 and len(drawings[0]) == 1:
            return [element for (element,) in drawings]

        outlined = sum(bool(labelled.outlines) for labelled in objects)
        self.remarks.add(
            "Wrote {} as a box, since a track has one kind of shape.", "outline", outlined
        )
        boxes = [LabelledObject(labelled.label, labelled.box) for labelled in objects]
        return [drawing.elements[0] for drawing in drawings_of(ImageLabels(boxes))]

    def _element(
        self, drawn: Element, frame: int, labelled: LabelledObject, label: str, is_filled: bool
    ) -> Element:
        attributes = labelled.attributes.by_name(without=[TRACK_ID])
        flags = {"frame": str(frame - 1), "keyframe": str(int(not is_filled)), "outside": "0"}
        element = Element(drawn.tag, flags | take_own_attributes(attributes) | drawn.attrib)

        for name, value in attributes.items():
            SubElement(element, "attribute", name=name).text = attribute_text(value)
        self._labels.add(label, element.tag, attributes, None)
        return element


def _whole_tracks(
    frames: Iterable[TrackedFrame], ends: Mapping[int, int]
) -> Iterator[tuple[int, list[_Shape]]]:
    """Yields each track once it has ended, so that only those in view are held."""
    running: dict[int, list[_Shape]] = defaultdict(list)
    for number, objects in frames:
        for track, labelled in objects.items():
            running[track].append(_Shape(number, labelled))
        for track in [track for track in running if ends.get(track) == number]:
            yield track, running.pop(track)
    yield from running.items()


def _unbroken_runs(shapes: list[_Shape], step: int) -> list[list[_Shape]]:
    runs: list[list[_Shape]] = []
    for shape in shapes:
        if runs and shape.number == runs[-1][-1].number + step:
            runs[-1].append(shape)
        else:
            runs.append([shape])
    return runs


def _filled_in(run: list[_Shape]) -> set[int]:
    """CVAT drops the shapes that are no key frames, so only those count that it draws the same."""
    filled: set[int] = set()
    start = 0
    for end, shape in enumerate(run):
        if shape.labelled.stored.get(KEYFRAME) is not False or end == len(run) - 1:
            between = run[start + 1 : end]
            if all(_lies_between(run[start], shape, each) for each in between):
                filled.update(each.number for each in between)
            start = end
    return filled


def _lies_between(first: _Shape, last: _Shape, shape: _Shape) -> bool:
    share = (shape.number - first.number) / (last.number - first.number)
    expected = box_between(first.labelled.box, last.labelled.box, share)
    is_on_line = all(
        abs(a - b) <= _SLACK for a, b in zip(expected, shape.labelled.box, strict=True)
    )

    are_boxes = not any(each.labelled.outlines for each in (first, last, shape))
    return is_on_line and are_boxes and shape.labelled.attributes == first.labelled.attributes
