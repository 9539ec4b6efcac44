"""MOTChallenge's text: a line for each box, with its frame and its track, in pixels."""

import configparser
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.frame_labels import FrameLabels
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import (
    NO_CLASS,
    cells_in,
    finite_number,
    numbers_in,
)
from agenticvision.curation.ingest.readers.sequences import Footage
from agenticvision.curation.ingest.readers.shapes import Shape, stated_size
from agenticvision.curation.ingest.readers.sniffing import first_lines
from agenticvision.engine.reports import counted
from agenticvision.storage.shapes import TRACK

_CLASSES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle"),
    *("static person", "distractor", "occluder", "occluder on the ground", "occluder full"),
    *("reflection", "crowd"),
)
_TRUTH = "gt"
_DETECTIONS = "det"
_NOT_STATED = -1
_FEWEST_VALUES = 6
_MOST_VALUES = 10


class Row(NamedTuple):
    """One line.

    Attributes:
        score: A detector's confidence. In ground truth it is 0 for a box to ignore, and else 1.
        visibility: The share of the object that can be seen. VisDrone has its truncation here.
        last: MOT15 ends its lines with a place in the world, and VisDrone with the occlusion.
    """

    frame: float
    track: float
    left: float
    top: float
    width: float
    height: float
    score: float = _NOT_STATED
    class_id: float = _NOT_STATED
    visibility: float = _NOT_STATED
    last: float = _NOT_STATED

    @property
    def stated_class(self) -> int | None:
        is_a_place = self.last != _NOT_STATED or not float(self.class_id).is_integer()
        return None if is_a_place or self.class_id < 0 else int(self.class_id)


class _SequenceInfo(NamedTuple):
    """What seqinfo.ini says."""

    stills_folder: str = "img1"
    length: int = 0
    size: tuple[float, float] | None = None


def read_mot(delivery: Delivery) -> None:
    footage = Footage(delivery)
    text_files = delivery.untouched(".txt", ".csv")
    names = {_TRUTH, _DETECTIONS, *footage.names()} if text_files else set()
    paths = [
        path
        for path in text_files
        if path.stem.casefold() in names
        and has_tracks(path)
        and not delivery.candidates(path.name, path)
    ]

    homes_with_truth = {_home_of(path) for path in paths if path.stem.casefold() == _TRUTH}
    passed_over = 0
    for path in paths:
        if path.stem.casefold() == _DETECTIONS and _home_of(path) in homes_with_truth:
            delivery.understood.add(path)
            passed_over += 1
            continue
        with delivery.reading(path, "MOT text"):
            _read_file(delivery, footage, path)

    if passed_over:
        sequences = counted(passed_over, "sequence")
        delivery.notes.append(f"Left out a detector's boxes beside the truth of {sequences}.")


def has_tracks(path: Path) -> bool:
    """Whether any of a file's first lines is one of MOT's."""
    for line in first_lines(path):
        with suppress(ValueError):
            return bool(_row(cells_in(line)))
    return False


def read_rows(delivery: Delivery, path: Path) -> tuple[dict[int, Row], set[int]]:
    """Returns the rows by their line's number, and the frames of the lines that are reported."""
    problems = Problems(delivery, path)
    rows: dict[int, Row] = {}
    bad_frames = set()
    for number, line in enumerate(delivery.lines(path), 1):
        cells = cells_in(line)
        is_header = not rows and all(finite_number(cell) is None for cell in cells)
        if is_header or not any(cells):
            continue
        try:
            rows[number] = _row(cells)
        except ValueError as error:
            problems.report(f"line {number}: {error}")
            if cells[0].isdecimal():
                bad_frames.add(int(cells[0]))
    return rows, bad_frames


def frame_labels(
    delivery: Delivery,
    path: Path,
    rows: Mapping[int, Row],
    bad_frames: set[int],
    shape_of: Callable[[Row], Shape],
) -> FrameLabels:
    """Sorts rows into their frames. They are taken to cover those up to the last that they name."""
    frames = {int(row.frame) for row in rows.values()} | bad_frames
    shift = 1 if 0 in frames else 0  # The format counts from 1, but not every tool does.
    labels = FrameLabels(path, first_number=1, covered=range(1, max(frames, default=0) + shift + 1))
    labels.partly_read = {frame + shift for frame in bad_frames}

    problems = Problems(delivery, path)
    for number, row in rows.items():
        frame = int(row.frame) + shift
        try:
            shape = shape_of(row)
        except ValueError as error:
            problems.report(f"line {number}: {error}")
            labels.partly_read.add(frame)
        else:
            labels.shapes[frame].append(shape)
    return labels


def _row(cells: Sequence[str]) -> Row:
    if not _FEWEST_VALUES <= len(cells) <= _MOST_VALUES:
        raise ValueError(f"expected 6 to 10 numbers, found {len(cells)}")
    row = Row(*numbers_in(cells))
    if row.frame < 0 or not (row.frame.is_integer() and row.track.is_integer()):
        raise ValueError("the frame and the track must be whole numbers")
    return row


def _home_of(path: Path) -> Path:
    """Returns the sequence's folder."""
    is_in_own_folder = path.parent.name.casefold() in (_TRUTH, _DETECTIONS)
    return path.parent.parent if is_in_own_folder else path.parent


def _read_file(delivery: Delivery, footage: Footage, path: Path) -> None:
    home = _home_of(path)
    info = _sequence_info(delivery, home / "seqinfo.ini")
    rows, bad_frames = read_rows(delivery, path)
    names = _class_names(delivery, path, {row.stated_class for row in rows.values()})

    are_detections = path.stem.casefold() == _DETECTIONS
    shape_of = partial(_shape, names=names, are_detections=are_detections)
    labels = frame_labels(delivery, path, rows, bad_frames, shape_of)
    labels.drawn_size = info.size
    if info.length:
        labels.covered = range(1, info.length + 1)
        labels.states_length = True

    if path.stem.casefold() in (_TRUTH, _DETECTIONS):
        places = footage.find(home, [info.stills_folder, home.name])
    else:
        homes = (home, delivery.root)
        places = next(filter(None, (footage.find(each, [path.stem], False) for each in homes)), [])
    footage.attach(places, labels)


def _sequence_info(delivery: Delivery, path: Path) -> _SequenceInfo:
    if path not in delivery.with_suffix(".ini"):
        return _SequenceInfo()

    delivery.understood.add(path)
    with delivery.reading(path, "seqinfo.ini"):
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_file(line.replace('"', "") for line in delivery.lines(path))
            section = parser["Sequence"]
        except (configparser.Error, KeyError):
            raise ValueError("expected [Sequence], and then lines of name=value") from None

        texts = (section.get(key) or "0" for key in ("seqLength", "imWidth", "imHeight"))
        length, width, height = numbers_in(texts)
        return _SequenceInfo(section.get("imDir", "img1"), int(length), stated_size(width, height))
    return _SequenceInfo()


def _class_names(delivery: Delivery, path: Path, used: set[int | None]) -> dict[int | None, str]:
    """CVAT lists the classes in labels.txt. Without it they are MOT's own, if they can be."""
    listing = path.with_name("labels.txt")
    if listing in delivery.with_suffix(".txt"):
        delivery.understood.add(listing)
        listed: dict[int | None, str] = {
            n: line for n, line in enumerate(delivery.lines(listing), 1) if line.strip()
        }
        delivery.add_classes(listed.values())
        only_name = next(iter(listed.values())) if len(listed) == 1 else NO_CLASS
        return {None: only_name, **listed}

    ids = {class_id for class_id in used if class_id is not None}
    if all(1 <= class_id <= len(_CLASSES) for class_id in ids):
        return {None: NO_CLASS, **dict(enumerate(_CLASSES, 1))}
    delivery.skip(path, "no labels.txt beside it names its classes, so they are numbers")
    return {None: NO_CLASS, **{class_id: str(class_id) for class_id in ids}}


def _shape(row: Row, names: Mapping[int | None, str], are_detections: bool) -> Shape:
    if row.stated_class not in names:
        raise ValueError(f"class {row.stated_class} is not in labels.txt")

    attributes: dict[str, Any] = {}
    if row.track >= 0:
        attributes[TRACK] = int(row.track)
    if row.score == 0 and not are_detections:
        attributes["iscrowd"] = 1
    elif row.score != _NOT_STATED and (are_detections or row.score != 1):
        attributes["confidence"] = row.score
    if row.stated_class is not None and 0 <= row.visibility <= 1:
        attributes["visibility"] = row.visibility
    return Shape(names[row.stated_class], (row.left, row.top, row.width, row.height), attributes)
