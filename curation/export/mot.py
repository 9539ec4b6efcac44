"""MOTChallenge's layout: a folder for each sequence, with `img1`, `gt/gt.txt` and `seqinfo.ini`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from agenticvision.curation.export.images import ImageRules
from agenticvision.curation.export.labels import LabelledObject
from agenticvision.curation.export.losses import Feature
from agenticvision.curation.export.names import Spellings
from agenticvision.curation.export.sequence_writer import SequenceInfo, SequenceWriter, TrackedFrame
from agenticvision.curation.export.text import as_one_line, number_text
from agenticvision.storage.splits import UNSPLIT
from agenticvision.storage.targets import is_region

_LEAST_CONFIDENCE = 0.0001  # A 0 would mark a place to ignore.


class MotWriter(SequenceWriter):
    """Writes MOT16's nine columns, and lists the classes in `gt/labels.txt`, as CVAT does."""

    holds = (Feature.BOXES, Feature.TRACK_IDS, Feature.CONFIDENCES)
    own_attributes = ("visibility",)
    image_rules = ImageRules(only_jpeg=True)
    first_track = 1

    def __init__(self, root: Path, classes: Sequence[str]) -> None:
        super().__init__(root, classes)
        self._class_ids = {name: number for number, name in enumerate(classes, 1)}
        self._listings: list[Path] = []

    def stills_folder(self, name: str, split: str) -> Path:
        return (self.root if split == UNSPLIT else self.root / split) / name / "img1"

    def still_name(self, number: int) -> str:
        return f"{number:06}"

    def write(
        self, info: SequenceInfo, frames: Iterable[TrackedFrame], ends: Mapping[int, int]
    ) -> None:
        home = self.stills_folder(info.name, info.split).parent
        (home / "gt").mkdir(parents=True)
        with (home / "gt" / "gt.txt").open("w", encoding="utf-8", newline="") as file:
            for number, objects in frames:
                file.writelines(self._line(number, *entry) for entry in sorted(objects.items()))

        (home / "seqinfo.ini").write_text(_sequence_text(info), encoding="utf-8")
        self._listings.append(home / "gt" / "labels.txt")

    def finish(self) -> None:
        spellings = Spellings(as_one_line, self._class_ids)
        text = "".join(f"{spellings.of(name)}\n" for name in self._class_ids)
        for listing in self._listings:
            listing.write_text(text, encoding="utf-8")
        self.notes += spellings.notes()

    def _line(self, number: int, track: int, labelled: LabelledObject) -> str:
        class_id = self._class_ids.setdefault(labelled.label, len(self._class_ids) + 1)
        visibility = labelled.attributes.others.get("visibility")
        if not (isinstance(visibility, int | float) and 0 <= visibility <= 1):
            visibility = 1

        cells = [
            *map(str, (number, track)),
            *map(number_text, labelled.box),
            number_text(_score_of(labelled), 4),
            str(class_id),
            number_text(visibility, 5),
        ]
        return ",".join(cells) + "\n"


def _score_of(labelled: LabelledObject) -> float:
    if is_region(labelled.stored):
        return 0
    confidence = labelled.attributes.confidence
    return 1 if confidence is None else max(confidence, _LEAST_CONFIDENCE)


def _sequence_text(info: SequenceInfo) -> str:
    """Most readers take the rate for a whole number, and a percent sign for markup."""
    facts = {
        "name": info.name.replace("%", "_"),
        "imDir": "img1",
        "frameRate": max(round(info.frame_rate), 1),
        "seqLength": info.frames[-1],
        **dict(zip(("imWidth", "imHeight"), info.size or (), strict=False)),
        "imExt": ".jpg",
    }
    return "[Sequence]\n" + "".join(f"{name}={value}\n" for name, value in facts.items())
