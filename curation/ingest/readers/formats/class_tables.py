"""Lists of what whole images show: Roboflow's multi-class CSV, Kaggle's tables, ImageNet's text."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.layout_names import split_in_name, split_named, telling
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import flag_in
from agenticvision.curation.ingest.readers.shapes import Annotation, class_name
from agenticvision.curation.ingest.readers.sniffing import first_lines
from agenticvision.curation.ingest.readers.tables import Table
from agenticvision.engine.reports import counted, some_of
from agenticvision.vision.images import IMAGE_SUFFIXES

_FILE_COLUMN = re.compile(r"(image|img|file)?(name|path|id|file|filename)?")
_CLASS_COLUMN = re.compile(r"(class|label|category)(name|id)?")
_SPLIT_COLUMN = re.compile(r"split|set|subset")
_ROBOFLOW_FILE = "_classes"
_NO_CLASS = "unlabeled"  # Roboflow's column for the images that nobody has labelled.
_MOST_COLUMNS_OF_NOTES = 1
_NAME_LISTS = ("synsets.txt", "classes.txt", "labels.txt")
_LISTED_IMAGE = re.compile(r"(?P<name>.+\.[A-Za-z]{3,4})[ \t]+(?P<label>[^\s,;]+)")

_Classes = dict[tuple[str, str | None], list[str]]
"""The classes of each image, by its name and its subset."""


class ClassEntry(NamedTuple):
    """What one row says that an image shows."""

    name: str
    classes: Sequence[str]
    subset: str | None = None


class _Columns(NamedTuple):
    """A table has one column of classes, or else one for each class, with 1 or 0."""

    file: int
    split: int | None
    label: int | None
    marks: dict[int, str]


def read_class_tables(delivery: Delivery) -> None:
    """A table beside boxes is rather a note on the images, unless Roboflow has written it."""
    has_objects = bool(delivery.annotations)
    tables: dict[Path, list[ClassEntry]] = {}
    for path in delivery.untouched(".csv", ".tsv"):
        is_a_template = "submission" in path.stem.casefold()  # Kaggle fills it with one class.
        is_wanted = path.stem == _ROBOFLOW_FILE or not (has_objects or is_a_template)
        if is_wanted and Table.find(first_lines(path), _is_header):
            with delivery.reading(path, "table of classes"):
                if entries := _read_table(delivery, path):
                    tables[path] = entries

    for path in [] if has_objects else delivery.untouched(".txt"):
        if _is_list(delivery, path):
            with delivery.reading(path, "list of classes"):
                tables[path] = _read_list(delivery, path)
    attach_classes(delivery, tables)


def _is_header(cells: list[str]) -> bool:
    return _columns(cells) is not None


def _columns(header: Sequence[str]) -> _Columns | None:
    """Other columns beside the class may be a box under names that we do not know."""
    names = {i: re.sub(r"[\W_]", "", cell.casefold()) for i, cell in enumerate(header) if cell}
    files = [index for index, name in names.items() if name and _FILE_COLUMN.fullmatch(name)]
    if not files:
        return None

    file = min(files, key=lambda index: names[index] == "id")
    split = next((index for index, name in names.items() if _SPLIT_COLUMN.fullmatch(name)), None)
    others = [index for index in names if index not in (file, split) and names[index] != "id"]
    labels = [index for index in others if _CLASS_COLUMN.fullmatch(names[index])]
    if labels:
        label = min(labels, key=lambda index: names[index].endswith("id"))
        return _Columns(file, split, label, {}) if labels == others else None
    marks = {index: header[index] for index in others}
    return _Columns(file, split, None, marks) if marks else None


def _read_table(delivery: Delivery, path: Path) -> list[ClassEntry]:
    table = Table.find(delivery.lines(path), _is_header)
    columns = table and _columns(table.first_row.cells)
    if not (table and columns):
        return []
    header = table.first_row.cells
    rows = [row for row in table.rows() if row.cells != header]
    padded = {row.line: [*row.cells, *[""] * len(header)] for row in rows}

    # Columns of notes may stand among those of classes.
    marks = {i: name for i, name in columns.marks.items() if _has_marks(padded.values(), i)}
    are_marks = len(marks) > 1 and len(columns.marks) - len(marks) <= _MOST_COLUMNS_OF_NOTES
    columns = columns._replace(marks=marks)
    labels = [] if columns.label is None else [cells[columns.label] for cells in padded.values()]
    if _are_bare_numbers(delivery, labels):
        return []

    has_images = any(delivery.candidates(cells[columns.file], path) for cells in padded.values())
    is_evident = has_images and (are_marks or columns.label is not None)
    if not (is_evident or path.stem == _ROBOFLOW_FILE):
        return []

    delivery.understood.add(path)
    entries = []
    problems = Problems(delivery, path)
    for line, cells in padded.items():
        with problems.reading(f"line {line}"):
            subset = None if columns.split is None else cells[columns.split]
            entries.append(ClassEntry(cells[columns.file], _classes_in(cells, columns), subset))
    return entries


def _has_marks(rows: Collection[Sequence[str]], column: int) -> bool:
    filled = [cells[column] for cells in rows if cells[column]]
    return 2 * sum(flag_in(cell) is not None for cell in filled) >= max(len(filled), 1)


def _are_bare_numbers(delivery: Delivery, labels: Sequence[str]) -> bool:
    """Whether the labels are numbers, where the images lie in folders whose names may say more."""
    if not all(label.isdecimal() for label in labels):
        return False
    folders = {image.parent for image in delivery.images}
    names = {telling(folder.parts)[-1:] for folder in folders}
    return 1 < len(names) <= len(set(labels))


def _classes_in(cells: Sequence[str], columns: _Columns) -> list[str]:
    if columns.label is not None:
        return [cells[columns.label]] if cells[columns.label] else []

    classes = []
    for index, name in columns.marks.items():
        is_marked = flag_in(cells[index] or "0")
        if is_marked is None:
            raise ValueError(f"{name} must be 1 or 0, not {cells[index]!r}")
        if is_marked and name.casefold() != _NO_CLASS:
            classes.append(name)
    return classes


def _is_list(delivery: Delivery, path: Path) -> bool:
    """Whether each line names an image and then a class. CamVid's name an image and its mask."""
    lines = [_LISTED_IMAGE.fullmatch(line) for line in first_lines(path)[:3]]
    if not lines or not all(line and _is_image(line["name"]) for line in lines):
        return False
    labels = [line["label"] for line in lines if line]
    if any("/" in label or "." in label for label in labels):
        return False
    if not all(label.isdecimal() for label in labels) or _name_list(delivery, path):
        return True

    # Numbers may be anything, such as counts, and say less than the names of folders.
    places = {telling(folder.parts) for folder in {image.parent for image in delivery.images}}
    is_of_labels = split_in_name(path) or "label" in path.stem.casefold()
    return bool(is_of_labels) and len(places) == 1


def _is_image(name: str) -> bool:
    return PurePath(name).suffix.lower() in IMAGE_SUFFIXES


def _name_list(delivery: Delivery, path: Path) -> Path | None:
    lists = (path.with_name(name) for name in _NAME_LISTS if name != path.name)
    return next((each for each in lists if each.is_file() and each in delivery.files), None)


def _read_list(delivery: Delivery, path: Path) -> list[ClassEntry]:
    delivery.understood.add(path)
    names = {}
    if listing := _name_list(delivery, path):
        delivery.understood.add(listing)
        names = {str(index): name for index, name in enumerate(delivery.lines(listing))}

    entries = []
    problems = Problems(delivery, path)
    for number, line in enumerate(delivery.lines(path), 1):
        listed = _LISTED_IMAGE.fullmatch(line.strip())
        if listed and (listed["label"] in names or not (names and listed["label"].isdecimal())):
            entries.append(
                ClassEntry(listed["name"], [names.get(listed["label"], listed["label"])])
            )
        elif line.strip():
            problems.report(f"line {number}: expected an image, and one of the listed classes")
    return entries


def attach_classes(delivery: Delivery, tables: Mapping[Path, Sequence[ClassEntry]]) -> None:
    """One class for each image is held as a folder's would be. All splits are held alike."""
    by_file = {path: _by_image(path, entries) for path, entries in tables.items()}
    lists = [names for classes in by_file.values() for names in classes.values()]
    has_several = any(len(names) > 1 for names in lists)
    is_multiple = has_several or delivery.is_labels_only or bool(delivery.annotations)

    for path, classes in by_file.items():
        if is_multiple and delivery.folder_classes:
            delivery.skip(path, "another file has given the images labels of another kind")
        else:
            _attach(delivery, path, classes, is_multiple)
    delivery.add_classes(sorted(set(delivery.folder_classes.values())))

    if used := sorted({name for names in lists for name in names}):
        count = counted(len(used), "class")
        delivery.notes.append(f"Read {count} of whole images: {some_of(used)}.")


def _by_image(path: Path, entries: Sequence[ClassEntry]) -> _Classes:
    classes: _Classes = defaultdict(list)
    for name, listed, subset in entries:
        known = classes[name, subset or split_in_name(path)]
        known += [each for each in map(class_name, listed) if each not in known]
    return classes


def _attach(delivery: Delivery, path: Path, classes: _Classes, is_multiple: bool) -> None:
    problems = Problems(delivery, path)
    for (name, subset), names in classes.items():
        images = delivery.candidates(name, path, subset)
        if len(images) != 1:
            problem = f"fits {len(images)} images equally" if images else "is not here"
            problems.report(f"it labels {name}, which {problem}")
            continue

        if split := split_named(subset or ""):
            delivery.state_split(images[0], split)
        if names and is_multiple:
            # It says nothing of objects, so the image is no background.
            delivery.attach(name, Annotation(path, [], classes=names), True, subset)
        elif names and delivery.folder_classes.setdefault(images[0], names[0]) != names[0]:
            problems.report(f"{name} already has another class from another file")
