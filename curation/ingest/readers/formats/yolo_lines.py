"""One line of YOLO text: a class, a box or an outline, and what ultralytics may write after them.

That is keypoints, then a confidence, then a track's id. Each of them may be absent.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from statistics import mode
from typing import Any

from agenticvision.core.problems import shown
from agenticvision.curation.ingest.readers.formats.yolo_legends import Legend
from agenticvision.curation.ingest.readers.formats.yolo_poses import keypoint_shape_of
from agenticvision.curation.ingest.readers.shapes import Shape, paired
from agenticvision.vision.boxes import Box, Point

_BOX_VALUES = 4
_FEWEST_POLYGON_VALUES = 6
_ORIENTED_BOX_VALUES = 8
_FLAGS = (0, 1, 2)  # A keypoint is not labelled, is hidden, or can be seen.
_LEAST_CONFIDENCE_TO_BE_SEEN = 0.5  # Below it, ultralytics does not draw a predicted point.
_CORNER_TOLERANCE = 2e-3
_MOST_LINES_JUDGED = 5000
_LEAST_SHARE_OF_ONE_LENGTH = 0.9  # A few lines may be cut off.


class Habits:
    """What the files of one folder have on their lines, where one line does not show it.

    The files are only read for this if such a line comes up.
    """

    def __init__(self, read_files: Callable[[], Iterable[Sequence[str]]]) -> None:
        self._read_files = read_files
        self.has_guessed_poses = False

    @cached_property
    def has_track_ids(self) -> bool:
        """Whether a line's last 0 or 1 is a track's id, and no confidence or coordinate."""
        could_all_be_ids = True
        for lines in self._read_files():
            rows = [row for row in map(words_of, lines) if len(row) > _BOX_VALUES + 1]
            if any(map(_ends_in_evident_id, rows)):
                return True

            # Two objects in one frame cannot have the same id, and whole outlines have none.
            endings = {row[-1] for row in rows}
            has_outline = any(len(row) % 2 and len(row) > _ORIENTED_BOX_VALUES for row in rows)
            could_all_be_ids &= endings <= {"0", "1"} and len(endings) == len(rows)
            could_all_be_ids &= not has_outline
        return could_all_be_ids

    @cached_property
    def keypoint_shape(self) -> tuple[int, int] | None:
        """What `kpt_shape` would state, if the lines are poses. Those all have one length."""
        lines = (line for lines in self._read_files() for line in lines)
        rows: list[list[float]] = []
        for line in islice(filter(looks_like_yolo, lines), _MOST_LINES_JUDGED):
            with suppress(ValueError):
                rows.append(list(map(_number, words_of(line)[1:])))

        longer = [row for row in rows if len(row) >= _FEWEST_POLYGON_VALUES]
        usual_length = mode(map(len, longer)) if longer else 0
        usual = [row for row in longer if len(row) == usual_length]
        if len(usual) <= _LEAST_SHARE_OF_ONE_LENGTH * len(longer) or all(map(_is_rectangle, usual)):
            return None

        shape = keypoint_shape_of(usual)
        self.has_guessed_poses = shape is not None
        return shape

    @cached_property
    def has_only_four_corners(self) -> bool:
        """Whether all its outlines may be oriented boxes."""
        counts = {len(words_of(line)) - 1 for lines in self._read_files() for line in lines}
        outline_counts = (count for count in counts if count >= _FEWEST_POLYGON_VALUES)
        return all(0 <= count - _ORIENTED_BOX_VALUES <= 2 for count in outline_counts)


def words_of(line: str) -> list[str]:
    """Programs in some locales write a decimal comma, and a few put commas between the values."""
    if "," not in line:
        return line.split()
    has_decimal_commas = "." not in line and len(line.split()) > _BOX_VALUES
    if has_decimal_commas and ", " not in line:
        return line.replace(",", ".").split()
    return line.replace(",", " ").split()


def looks_like_yolo(line: str) -> bool:
    words = words_of(line)
    return len(words) > _BOX_VALUES and all(re.fullmatch(r"[-+.\de]+", word) for word in words)


def has_only_shares(line: str) -> bool:
    """Whether a line is YOLO's, and no row of some other table of numbers."""
    words = words_of(line)
    return looks_like_yolo(line) and _are_shares(words[1:5]) and "." in "".join(words)


def shape_on(line: str, legend: Legend, habits: Habits) -> Shape:
    """Returns the object on a line, or raises a ValueError that says what is wrong with it."""
    first, *words = words_of(line) or [""]
    index = _class_index(first, legend)
    label = legend.names.get(index, str(index))
    values = list(map(_number, words))

    keypoint_shape = legend.keypoint_shape
    if not keypoint_shape and len(values) >= _FEWEST_POLYGON_VALUES:
        keypoint_shape = habits.keypoint_shape or _evident_keypoint_shape(values)
    if keypoint_shape and len(values) > _BOX_VALUES:
        end = _BOX_VALUES + math.prod(keypoint_shape)
        if not 0 <= len(values) - end <= 2:
            raise ValueError(f"expected {end} numbers for a pose, found {len(values)}")
        shape = Shape(label, _box(values), _last_values(words[end:], habits))
        posed = _with_keypoints(shape, values[_BOX_VALUES:end], keypoint_shape[1])
        return replace(posed, skeleton=legend.skeletons.get(index) or legend.skeletons.get(None))

    has_id = len(words) > _BOX_VALUES and _is_track_id(words[-1], habits)
    end = (len(values) - has_id) // 2 * 2
    if end < _BOX_VALUES:
        raise ValueError(f"expected a box or a polygon, found {len(values)} coordinates")
    _require_shares(values[:end])
    attributes = _last_values(words[end:], habits)

    if end < _FEWEST_POLYGON_VALUES:
        return Shape(label, _box(values), attributes)
    if _is_rectangle(values[:end]) and habits.has_only_four_corners:
        return Shape.oriented(label, paired(values[:end]), **attributes)
    return Shape.polygon(label, paired(values[:end]), **attributes)


def _class_index(word: str, legend: Legend) -> int:
    """A few tools write the class's name."""
    try:
        index = _number(word)
    except ValueError:
        for named_index, name in legend.names.items():
            if name == word:
                return named_index
        raise

    is_listed = not legend.names or legend.names.get(int(index), "").strip()
    if not (index.is_integer() and index >= 0 and is_listed):
        raise ValueError(f"class {index:g} is not in the class list")
    return int(index)


def _last_values(words: Sequence[str], habits: Habits) -> dict[str, Any]:
    """Returns the confidence and the track's id that follow the coordinates."""
    attributes: dict[str, Any] = {}
    if len(words) == 2 or (words and _is_track_id(words[-1], habits)):
        *words, track_id = words
        if not _number(track_id).is_integer():
            raise ValueError(f"a track's id must be a whole number, not {track_id}")
        if _number(track_id) >= 0:
            attributes["index"] = int(_number(track_id))

    if words:
        attributes["confidence"] = _number(words[0])
        if not 0 <= attributes["confidence"] <= 1:
            raise ValueError(f"{words[0]} is neither a confidence from 0 to 1 nor a track's id")
    return attributes


def _is_track_id(word: str, habits: Habits) -> bool:
    """Trackers write -1 for an object that has no track."""
    value = _number(word)
    if not value.is_integer():
        return False
    return value not in (0, 1) or habits.has_track_ids


def _box(values: Sequence[float]) -> Box:
    x, y, width, height = values[:_BOX_VALUES]
    _require_shares((x, y, width, height))
    if width < 0 or height < 0:
        raise ValueError("a box's width and height cannot be negative")
    return x - width / 2, y - height / 2, width, height


def _with_keypoints(shape: Shape, values: Sequence[float], values_per_point: int) -> Shape:
    points: list[Point | None] = []
    flags = []
    for start in range(0, len(values), values_per_point):
        x, y, *third = values[start : start + values_per_point]
        flag = _flag(third[0]) if third else 2 * (min(x, y) >= 0 and max(x, y) > 0)
        if flag:
            _require_shares((x, y))
        points.append((x, y) if flag else None)
        flags.append(flag)
    return replace(shape, points=points, visibility=flags)


def _flag(value: float) -> int:
    """A model writes its confidence in the point."""
    if value in _FLAGS:
        return int(value)
    if not 0 < value < 1:
        raise ValueError(f"a keypoint's visibility must be 0, 1 or 2, not {value:g}")
    return 2 if value >= _LEAST_CONFIDENCE_TO_BE_SEEN else 1


def _evident_keypoint_shape(values: Sequence[float]) -> tuple[int, int] | None:
    """Without `kpt_shape`, flags of 2 still tell a pose from an outline."""
    count, remainder = divmod(len(values) - _BOX_VALUES, 3)
    flags = values[_BOX_VALUES + 2 :: 3]
    if count < 2 or remainder or not all(flag in _FLAGS for flag in flags):
        return None
    return (count, 3) if 2 in flags or not any(values[_BOX_VALUES:]) else None


def _require_shares(values: Sequence[float]) -> None:
    """An object may reach over the edge, though not as far as a number of pixels would."""
    if min(values) <= -1 or max(values) > 2:
        raise ValueError("coordinates must be shares of the image, from 0 to 1")


def _number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and abs(value) < 2**53):
        raise ValueError(f"{shown(word)} is not a number")
    return value


def _ends_in_evident_id(row: Sequence[str]) -> bool:
    whole_number = re.fullmatch(r"([0-9]{1,15})(\.0*)?", row[-1])
    return bool(whole_number and int(whole_number[1]) > 1 and _are_shares(row[1:5]))


def _are_shares(words: Sequence[str]) -> bool:
    try:
        _require_shares(list(map(_number, words)))
    except ValueError:
        return False
    return True


def _is_rectangle(values: Sequence[float]) -> bool:
    """In shares of an image it is a parallelogram, whose diagonals have the same middle."""
    if len(values) != _ORIENTED_BOX_VALUES:
        return False
    x1, y1, x2, y2, x3, y3, x4, y4 = values
    return math.dist((x1 + x3, y1 + y3), (x2 + x4, y2 + y4)) < _CORNER_TOLERANCE
