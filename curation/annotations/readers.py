"""The formats that are recognised without being named."""

from collections.abc import Callable
from functools import partial

from agenticvision.curation.annotations.coco import read_coco
from agenticvision.curation.annotations.createml import read_createml
from agenticvision.curation.annotations.cvat import read_cvat
from agenticvision.curation.annotations.delivery import Delivery
from agenticvision.curation.annotations.folders import read_class_folders, read_split_lists
from agenticvision.curation.annotations.kitti import read_kitti
from agenticvision.curation.annotations.labelme import read_labelme
from agenticvision.curation.annotations.tables import read_tables
from agenticvision.curation.annotations.voc import read_voc
from agenticvision.curation.annotations.yolo import read_yolo

# Where two label one image, the earlier wins.
READERS: dict[str, Callable[[Delivery], None]] = {
    "coco": read_coco,
    "voc": read_voc,
    "cvat": read_cvat,
    "labelme": read_labelme,
    "createml": read_createml,
    "csv": read_tables,
    "kitti": read_kitti,
    "yolo": read_yolo,
    "class_folders": read_class_folders,
    "unlabelled": lambda delivery: None,
}


def read_labels(delivery: Delivery, format: str | None = None) -> None:
    named = READERS | {"class_folders": partial(read_class_folders, asked_for=True)}
    for read in [named[format]] if format else READERS.values():
        read(delivery)
    read_split_lists(delivery)
