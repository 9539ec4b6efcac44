"""Writes the difference between two states of some tracks, and spares what was edited meanwhile."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from bson import ObjectId

from agenticvision.curation.track_review.sightings import Sighting
from agenticvision.curation.track_review.track_field import TrackField
from agenticvision.engine.edit import Edit
from agenticvision.engine.frame_edits import update_frames
from agenticvision.engine.reports import WriteResult
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, LabelFields, labels_in, tags_of
from agenticvision.storage.moments import Moment
from agenticvision.storage.placed_boxes import note_place
from agenticvision.storage.samples import is_same_value


class BoxChange(NamedTuple):
    """One box before and after. It is None where the box is not there."""

    old: Sighting | None
    new: Sighting | None

    @property
    def new_label(self) -> str | None:
        """Its class, if that changes."""
        if not (self.old and self.new):
            return None
        label = self.new.detection.get("label")
        return None if label == self.old.detection.get("label") else label


_Patch = Callable[[Document | None, list[BoxChange]], Document | None]


@dataclass(frozen=True)
class Revision:
    """The boxes that change, by their frame."""

    changes: Mapping[Moment, list[BoxChange]]

    @classmethod
    def between(cls, before: Iterable[Sighting], after: Iterable[Sighting]) -> "Revision":
        # A script may have put one box, with its id, on several frames.
        old = {(each.moment, each.detection["_id"]): each for each in before}
        new = {(each.moment, each.detection["_id"]): each for each in after}

        changes = defaultdict(list)
        for key in old | new:
            if old.get(key) != new.get(key):
                changes[key[0]].append(BoxChange(old.get(key), new.get(key)))
        return cls(dict(changes))

    def reversed(self) -> "Revision":
        """Returns the revision that takes this one back."""
        return Revision(
            {
                moment: [BoxChange(new, old) for old, new in changes]
                for moment, changes in self.changes.items()
            }
        )

    @property
    def moved_boxes(self) -> int:
        changes = (change for changes in self.changes.values() for change in changes)
        return sum(bool(old and new and old.box != new.box) for old, new in changes)

    def write(self, edit: Edit, field: TrackField) -> WriteResult:
        patches: dict[str, _Patch] = {field.name: _patch_boxes}
        if any(change.new_label for changes in self.changes.values() for change in changes):
            linked = LabelFields(field.name)
            prefix = "frames." if field.is_in_frames else ""
            for name in (linked.polygons, linked.keypoints):
                if field.dataset.has_field(prefix + name):
                    patches[name] = _patch_linked

        write = self._write_frames if field.is_in_frames else self._write_stills
        return write(edit, patches)

    def _write_frames(self, edit: Edit, patches: Mapping[str, _Patch]) -> WriteResult:
        by_video = defaultdict(list)
        for moment, changes in self.changes.items():
            by_video[moment.sample_id].append((moment.number, changes))

        result = WriteResult()
        for video_id, frames in by_video.items():
            counts = [
                update_frames(edit, video_id, name, frames, patches[name]) for name in patches
            ]
            if any(counts):
                result.changed.append(video_id)
        return result

    def _write_stills(self, edit: Edit, patches: Mapping[str, _Patch]) -> WriteResult:
        by_id = {moment.sample_id: changes for moment, changes in self.changes.items()}

        def patch_still(still: Document) -> None:
            for name, patch in patches.items():
                still[name] = patch(still.get(name), by_id[still["_id"]])

        return edit.update(by_id, list(patches), patch_still)


def _patch_boxes(stored: Document | None, changes: list[BoxChange]) -> Document | None:
    value = stored or {"_cls": "Detections"}
    boxes: dict[ObjectId, Document] = {box["_id"]: box for box in labels_in(value)}

    for old, new in changes:
        if old and new and (box := boxes.get(old.detection["_id"])):
            _patch_box(box, old.detection, new.detection)
            if new.placed != old.placed:
                note_place(value, box["_id"], new.placed)
        elif old and not new:
            value["detections"] = [b for b in labels_in(value) if b["_id"] != old.detection["_id"]]
            note_place(value, old.detection["_id"], None)
        elif new and not old and new.detection["_id"] not in boxes:
            value["detections"] = [*labels_in(value), new.detection]
            note_place(value, new.detection["_id"], new.placed)
    return value if "detections" in value else stored


def _patch_box(box: Document, old: Document, new: Document) -> None:
    """Changes the attributes that differ, in place, unless somebody else has changed them."""
    for name in (old | new).keys() - {"tags"}:
        if old.get(name) != new.get(name) and is_same_value(box.get(name), old.get(name)):
            box[name] = new.get(name)
            if box[name] is None:
                del box[name]

    dropped = set(tags_of(old)).difference(tags_of(new))
    added = [tag for tag in tags_of(new) if tag not in (*tags_of(old), *tags_of(box))]
    if dropped or added:
        box["tags"] = [tag for tag in tags_of(box) if tag not in dropped] + added


def _patch_linked(value: Document | None, changes: list[BoxChange]) -> Document | None:
    """Gives outlines and keypoints the new class of their box."""
    classes = {
        str(change.new.detection["_id"]): change.new_label for change in changes if change.new
    }
    for label in labels_in(value):
        if name := classes.get(label.get(BOX_ID, "")):
            label["label"] = name
    return value
