"""YOLO text: a file for each image, with a line of relative coordinates for each object."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.yolo_legends import (
    Legend,
    Legends,
    is_class_list,
)
from agenticvision.curation.ingest.readers.formats.yolo_lines import (
    Habits,
    has_only_shares,
    looks_like_yolo,
    shape_on,
)
from agenticvision.curation.ingest.readers.formats.yolo_splits import read_stated_splits

_IMAGE_FOLDERS = ("images", "jpegimages")

_LabelFiles = dict[Path, list[str]]
"""Label files, each with the names of its images."""


def read_yolo(delivery: Delivery) -> None:
    legends = Legends(delivery)
    stated_legends = read_stated_splits(delivery, legends.described())
    only_legend = cache(legends.only_one)

    by_folder: dict[Path, _LabelFiles] = defaultdict(dict)
    for path, image_names in _label_files(delivery).items():
        by_folder[path.parent][path] = image_names

    without_names = []
    for folder, files in by_folder.items():
        legend = legends.nearest(folder)
        if not _holds_labels(delivery, folder, list(files), legend):
            continue
        if not legend.names:
            legend = _stated_legend(files, stated_legends) or only_legend()
        if _read_folder(delivery, files, legend) and not legend.names:
            without_names.append(folder)

    if without_names:
        reason = "no data.yaml or classes.txt names its classes, so they are numbers"
        delivery.skip(min(without_names), reason)


def _read_folder(delivery: Delivery, files: _LabelFiles, legend: Legend) -> bool:
    """Returns whether any line was read."""
    # YOLO has positions, and no ids. COCO's ids count from 1.
    names = {index + 1: name for index, name in legend.names.items() if name.strip()}
    delivery.add_numbered_classes(names)
    habits = Habits(partial(_readable_files, delivery, list(files)))
    parse = partial(shape_on, legend=legend, habits=habits)

    has_objects = False
    for path, image_names in files.items():
        lines = None
        with delivery.reading(path, "YOLO text"):
            lines = delivery.lines(path)

        for name in image_names:
            if lines is None:
                delivery.note_unread(name, path)
            elif image := delivery.attach_lines(path, lines, parse, name=name):
                has_objects |= any(map(str.strip, lines))
                note_source(delivery, legend, image)

    if has_objects and not legend.keypoint_shape and habits.has_guessed_poses:
        folder = delivery.shown(next(iter(files)).parent)
        delivery.notes.append(f"Read {folder} as poses, though no data.yaml states a kpt_shape.")
    return has_objects


def note_source(delivery: Delivery, legend: Legend, image: Path) -> None:
    if legend.licence:
        delivery.licences[image] = legend.licence
    if legend.origin:
        delivery.origins[image] = legend.origin


def _stated_legend(files: _LabelFiles, legends: Mapping[Path, Legend]) -> Legend | None:
    """Returns the legend that has these files' images in one of its splits, wherever it lies."""
    stated = (legends.get(Path(name)) for names in files.values() for name in names)
    return next((legend for legend in stated if legend and legend.names), None)


def _holds_labels(delivery: Delivery, folder: Path, paths: Sequence[Path], legend: Legend) -> bool:
    """Other text is also named after images: captions, transcripts, a camera's calibration."""
    if _is_among_labels(folder):
        return True

    is_label = looks_like_yolo if legend.names else has_only_shares
    is_empty = True
    for lines in _readable_files(delivery, paths):
        if any(map(is_label, lines)):
            return True
        is_empty &= not any(map(str.strip, lines))
        if any(line.split()[0] in legend.names.values() for line in lines if _has_five_words(line)):
            return True
    return is_empty and (bool(legend.names) or _is_beside_images(delivery, paths[0]))


def _has_five_words(line: str) -> bool:
    return len(line.split()) == 5 and looks_like_yolo(f"0 {line.split(maxsplit=1)[1]}")


def _is_beside_images(delivery: Delivery, path: Path) -> bool:
    namesakes = delivery.names.namesakes(path.name)
    return delivery.is_labels_only or any(image.parent == path.parent for image in namesakes)


def _readable_files(delivery: Delivery, paths: Sequence[Path]) -> Iterator[list[str]]:
    for path in paths:
        with suppress(ValueError, OSError):  # It is reported when its turn comes.
            yield delivery.lines(path)


def _label_files(delivery: Delivery) -> _LabelFiles:
    untouched = [path for path in delivery.untouched(".txt") if not is_class_list(delivery, path)]
    in_place = {} if delivery.is_labels_only else _found_by_place(delivery)
    file_of = {Path(name): path for path, names in in_place.items() for name in names}

    elsewhere: _LabelFiles = {}
    rival_folders: dict[Path, Path] = {}
    for path in untouched:
        if path in in_place:
            continue
        images = delivery.candidates(path.name, path)
        if images and images[0] in delivery.annotations:
            continue

        rival = next((file_of[image] for image in images if image in file_of), None)
        if rival is None and delivery.names.namesakes(path.name):
            elsewhere[path] = [path.name]
        elif not _has_lost_its_image(delivery, path):
            continue
        elif rival is None:
            delivery.skip(path, "there is no image for these labels")
        elif rival.parent == path.parent:
            delivery.skip(path, f"its image has another label file, {rival.name}")
        else:
            rival_folders[path.parent] = rival.parent

    # Another edition of the labels must not fill the gaps, which are images with no objects.
    for loser, winner in rival_folders.items():
        delivery.pass_over(loser, winner, "both label the same images, and YOLO looks there")
    delivery.understood.update(
        path for path in untouched if path.parent in rival_folders and path not in in_place
    )
    return in_place | {
        path: names for path, names in elsewhere.items() if path.parent not in rival_folders
    }


def _has_lost_its_image(delivery: Delivery, path: Path) -> bool:
    """Whether a text file that no image takes is a label file, and no README."""
    first_line = next(filter(str.strip, next(_readable_files(delivery, [path]), [])), "")
    if _is_among_labels(path.parent):
        return not first_line or looks_like_yolo(first_line)
    return has_only_shares(first_line)


def _is_among_labels(folder: Path) -> bool:
    return "labels" in (name.lower() for name in folder.parts[-2:])


def _found_by_place(delivery: Delivery) -> _LabelFiles:
    """Finds the files that lie where YOLO looks for an image's labels, also outside the source."""
    reported = delivery.reported()
    delivered = {os.path.splitext(path)[0]: path for path in delivery.with_suffix(".txt")}
    files = defaultdict(list)
    for image in delivery.images:
        if image in delivery.annotations:
            continue
        places = (delivered.get(stem) or Path(f"{stem}.txt") for stem in _label_stems(image))
        path = next(filter(delivery.may_read, places), None)
        if path and path not in delivery.understood and path not in reported:
            files[path].append(str(image))
    return files


def _label_stems(image: Path) -> list[str]:
    """Returns where the labels may be, without their suffix: under labels/, or beside the image."""
    stem = image.with_suffix("")
    parts = stem.parts
    for depth in reversed(range(len(parts) - 1)):
        if parts[depth].lower() in _IMAGE_FOLDERS:
            return [os.path.join(*parts[:depth], "labels", *parts[depth + 1 :]), str(stem)]
    return [str(stem)]
