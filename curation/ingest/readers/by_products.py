"""Finds the pictures that tools leave beside a dataset: ultralytics' runs, LabelMe's exports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

BY_PRODUCT = "by-product"

_RUN_FOLDER = re.compile(
    r"(.*/)?runs/((detect|segment|pose|obb|classify)/[^/]+|(train|val|predict)(-\w+)?/exp\d*)(/.*)?"
)
_PLOT = re.compile(
    r"(train|val|test)_batch\d+_(labels|pred)\.jpg|train_batch\d+\.jpg|labels_correlogram\.jpg"
    r"|confusion_matrix(_normalized)?\.png|(Box|Mask|Pose)?(F1|P|R|PR)_curve\.png"
)
_PLAINLY_NAMED_PLOTS = ("results.png", "labels.jpg")
_LABELME_COPY = "img.png"
_LABELME_MASK = "label.png"
_LABELME_OVERLAY = "label_viz.png"


def find_by_products(by_folder: Mapping[Path, Sequence[Path]], root: Path) -> Iterator[Path]:
    """Yields the by-products among the images below `root`, which are given by their folder."""
    stems = {file.stem.replace(".", "_") for files in by_folder.values() for file in files}
    for folder, files in by_folder.items():
        names = {file.name for file in files}
        if _RUN_FOLDER.fullmatch(folder.relative_to(root).as_posix()):
            yield from files
        elif plots := [file for file in files if _PLOT.fullmatch(file.name)]:
            yield from plots
            yield from (folder / name for name in names.intersection(_PLAINLY_NAMED_PLOTS))
        elif names - {_LABELME_OVERLAY} == {_LABELME_COPY, _LABELME_MASK}:
            # Where the photo itself was not delivered, LabelMe's copy stands for it.
            has_photo = folder.name.removesuffix("_json").replace(".", "_") in stems
            yield from (file for file in files if has_photo or file.name != _LABELME_COPY)
