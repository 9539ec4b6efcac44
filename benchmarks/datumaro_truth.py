"""Prints what Datumaro finds in its own test sets. `datumaro_sets` runs it in Datumaro's Python.

It imports nothing of ours. Standard input has the entries of datumaro_sets.yaml, by whole paths.
"""

import csv
import json
import logging
import sys
import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any


def truth_of(folder: Path, entry: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the subset and the labels of each image, by its path."""
    datumaro = import_module("datumaro")
    paths = {name: str(folder / path) for name, path in entry.get("paths", {}).items()}
    source = str(folder / entry.get("images", ""))
    dataset = datumaro.Dataset.import_from(
        source, entry["format"], **paths, **entry.get("options", {})
    )

    names = [label.name for label in dataset.categories().get(datumaro.AnnotationType.label, ())]
    if "class_names" in entry:  # Datumaro leaves Open Images' codes as they are.
        spellings = dict(csv.reader((folder / entry["class_names"]).read_text().splitlines()))
        names = [spellings.get(name, name) for name in names]

    images = {}
    for item in dataset:
        path = Path(getattr(item.media, "path", ""))
        if path.is_file():
            labels = _labels(item, names, entry)
            images[str(path.resolve())] = {"subset": item.subset, "labels": labels}
    return images


def _labels(
    item: Any, names: Sequence[str], entry: Mapping[str, Any]
) -> list[tuple[str, str | None, list[float]]]:
    """Returns each label's kind, its class, and its edges in shares of the image."""
    labels = []
    for annotation in item.annotations:
        # Datumaro keeps a track's shape after it has left, and Open Images' absent classes.
        if annotation.attributes.get("outside") or annotation.attributes.get("score") == 0:
            continue

        kind = annotation.type.name
        edges: list[float] = []
        if kind == "mask":
            edges = _mask_edges(annotation, item, entry.get("has_small_masks", False))
        elif hasattr(annotation, "get_bbox"):
            height, width = item.media.size
            left, top, across, down = map(float, annotation.get_bbox())
            if entry.get("has_centres"):
                left, top = left - across / 2, top - down / 2
            edges = [left / width, top / height, (left + across) / width, (top + down) / height]

        label_id = getattr(annotation, "label", None)
        if edges or kind != "mask":
            labels.append((kind, None if label_id is None else names[label_id], edges))
    return labels


def _mask_edges(mask: Any, item: Any, is_small: bool) -> list[float]:
    """FiftyOne holds only that part of a mask which is in its box. Some of these sets have more."""
    pixels = mask.image.copy()
    for other in (each for each in item.annotations if each.type.name == "bbox"):
        is_of_same_object = mask.group and (other.group, other.label) == (mask.group, mask.label)
        if is_of_same_object:
            left, top, right, bottom = (round(edge) for edge in other.points)
            pixels[:top] = pixels[bottom:] = pixels[:, :left] = pixels[:, right:] = 0

    rows, columns = pixels.nonzero()
    if not len(rows):
        return []
    height, width = item.media.size if is_small else pixels.shape
    right, bottom = columns.max() + 1, rows.max() + 1
    return [columns.min() / width, rows.min() / height, right / width, bottom / height]


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    entries = json.load(sys.stdin)
    json.dump({path: truth_of(Path(path), entry) for path, entry in entries.items()}, sys.stdout)
