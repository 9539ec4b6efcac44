"""What differs between two states of a dataset: its samples, fields and boxes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from agenticvision.storage.database import Document
from agenticvision.storage.snapshots import Change, Snapshot, changes, means_the_same
from agenticvision.storage.tables import Table

BoxChangeKind = Literal["added", "removed", "moved", "renamed"]

MOST_BOXES_LISTED = 100_000
"""How many boxes a diff lists of each kind of change. It counts all of them."""

_KINDS: tuple[BoxChangeKind, ...] = ("added", "removed", "moved", "renamed")


@dataclass(frozen=True, slots=True)
class BoxChange:
    """One box that differs. Boxes are `[x, y, width, height]`, as shares of the image's size.

    Attributes:
        sample_id: The image or video that has it.
        field: The field that holds it, such as "ground_truth" or "frames.objects".
        frame_number: Its frame, in a video.
        id: The box's own id.
        label: Its class in the later state. None if it was removed.
        box: Its place in the later state. None if it was removed.
        earlier_label: Its class in the earlier state. None if it was added.
        earlier_box: Its place in the earlier state. None if it was added.
    """

    sample_id: str
    field: str
    frame_number: int | None
    id: str
    label: str | None
    box: list[float] | None
    earlier_label: str | None
    earlier_box: list[float] | None


@dataclass
class BoxChanges:
    """The boxes that differ. Each list holds the first 100,000.

    Attributes:
        added: New boxes, also those of new samples.
        removed: Boxes that are gone, also those of removed samples.
        moved: Boxes that were moved or resized.
        renamed: Boxes that have another class. One can be both moved and renamed.
        counts: How many there are of each of the four, by its name.
    """

    added: list[BoxChange] = field(default_factory=list, repr=False)
    removed: list[BoxChange] = field(default_factory=list, repr=False)
    moved: list[BoxChange] = field(default_factory=list, repr=False)
    renamed: list[BoxChange] = field(default_factory=list, repr=False)
    counts: dict[BoxChangeKind, int] = field(default_factory=lambda: dict.fromkeys(_KINDS, 0))

    def __str__(self) -> str:
        return ", ".join(f"{count} {kind}" for kind, count in self.counts.items())


@dataclass(frozen=True)
class Diff:
    """What differs between two states of a dataset.

    Attributes:
        added: The ids of the samples that only the later state has.
        removed: The ids of those that only the earlier state has.
        changed: The ids of those whose values or frames differ.
        fields_added: The names of the fields that only the later state has.
        fields_removed: The names of those that only the earlier state has.
        fields_changed: For each field, in how many of the changed samples it differs.
        boxes: The boxes that were added, removed, moved and renamed.
    """

    added: list[str]
    removed: list[str]
    changed: list[str]
    fields_added: list[str]
    fields_removed: list[str]
    fields_changed: dict[str, int]
    boxes: BoxChanges

    def __str__(self) -> str:
        lines = [
            f"{len(self.added)} added, {len(self.removed)} removed, {len(self.changed)} changed."
        ]
        if any(self.boxes.counts.values()):
            lines.append(f"Boxes: {self.boxes}.")
        if self.fields_added:
            lines.append(f"New fields: {', '.join(self.fields_added)}.")
        if self.fields_removed:
            lines.append(f"Removed fields: {', '.join(self.fields_removed)}.")
        return "\n".join(lines)


def diff_between(earlier: Snapshot[Table], later: Snapshot[Table]) -> Diff:
    added: set[str] = set()
    removed: set[str] = set()
    changed: set[str] = set()
    field_counts: Counter[str] = Counter()
    boxes = BoxChanges()

    for change in changes(earlier.samples, later.samples):
        sample_id = str((change.new or change.old)["_id"])
        if not change.old:
            added.add(sample_id)
        elif not change.new:
            removed.add(sample_id)
        else:
            changed.add(sample_id)
            field_counts.update(change.fields)
        _note_boxes(boxes, change, sample_id, None)

    for change in changes(earlier.frames, later.frames):
        frame = change.new or change.old
        sample_id = str(frame["_sample_id"])
        changed.add(sample_id)
        _note_boxes(boxes, change, sample_id, frame["frame_number"])

    return Diff(
        added=sorted(added),
        removed=sorted(removed),
        changed=sorted(changed - added - removed),
        fields_added=sorted(later.fields - earlier.fields),
        fields_removed=sorted(earlier.fields - later.fields),
        fields_changed=dict(field_counts.most_common()),
        boxes=boxes,
    )


def class_count_changes(earlier: Table, later: Table, label_path: str) -> Counter[str]:
    """Returns how many more labels of each class the later samples have, at this path."""
    path = label_path.split(".")
    gains: Counter[str] = Counter()
    for change in changes(earlier, later):
        gains.update(_texts_at(change.new, path))
        gains.subtract(_texts_at(change.old, path))
    return gains


def _texts_at(value: Any, path: list[str]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _texts_at(item, path)
    elif path and isinstance(value, dict):
        yield from _texts_at(value.get(path[0]), path[1:])
    elif not path and isinstance(value, str):
        yield value


def _note_boxes(boxes: BoxChanges, change: Change, sample_id: str, frame: int | None) -> None:
    for name in change.fields:
        path = name if frame is None else f"frames.{name}"
        for old, new in _paired(_boxes_in(change.old.get(name)), _boxes_in(change.new.get(name))):
            for kind in _kinds_of_change(old, new):
                boxes.counts[kind] += 1
                if boxes.counts[kind] <= MOST_BOXES_LISTED:
                    getattr(boxes, kind).append(_box_change(sample_id, path, frame, old, new))


def _box_change(
    sample_id: str, path: str, frame_number: int | None, old: Document, new: Document
) -> BoxChange:
    return BoxChange(
        sample_id=sample_id,
        field=path,
        frame_number=frame_number,
        id=str((new or old).get("_id")),
        label=new.get("label"),
        box=new.get("bounding_box"),
        earlier_label=old.get("label"),
        earlier_box=old.get("bounding_box"),
    )


def _boxes_in(value: Any) -> list[Document]:
    kind = value.get("_cls") if isinstance(value, dict) else None
    if kind == "Detections":
        return list(value.get("detections") or [])
    return [value] if kind == "Detection" else []


def _paired(olds: list[Document], news: list[Document]) -> Iterator[tuple[Document, Document]]:
    """Pairs boxes by id, and the rest by place: labels that are delivered again get new ids.

    A box that has no partner is paired with an empty document.
    """
    old_by_id = {box.get("_id"): box for box in olds}
    unpaired = []
    for new in news:
        old = old_by_id.pop(new.get("_id"), None)
        if old:
            yield old, new
        else:
            unpaired.append(new)

    old_by_place: dict[tuple[float, ...], list[Document]] = {}
    for old in old_by_id.values():
        old_by_place.setdefault(_place_of(old), []).append(old)
    for new in unpaired:
        same_place = old_by_place.get(_place_of(new))
        yield same_place.pop(0) if same_place else {}, new
    for same_place in old_by_place.values():
        yield from ((old, {}) for old in same_place)


def _place_of(box: Document) -> tuple[float, ...]:
    return tuple(box.get("bounding_box") or ())


def _kinds_of_change(old: Document, new: Document) -> list[BoxChangeKind]:
    if not old:
        return ["added"]
    if not new:
        return ["removed"]

    kinds: list[BoxChangeKind] = []
    if not means_the_same(old.get("bounding_box"), new.get("bounding_box")):
        kinds.append("moved")
    if old.get("label") != new.get("label"):
        kinds.append("renamed")
    return kinds
