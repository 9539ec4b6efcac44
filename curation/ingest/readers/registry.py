"""The formats that are recognised without being named."""

from collections.abc import Callable

from agenticvision.curation.ingest.readers.coco import read_coco
from agenticvision.curation.ingest.readers.createml import read_createml
from agenticvision.curation.ingest.readers.csv_boxes import read_tables
from agenticvision.curation.ingest.readers.cvat import read_cvat
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.folders import read_class_folders
from agenticvision.curation.ingest.readers.kitti import read_kitti
from agenticvision.curation.ingest.readers.labelme import read_labelme
from agenticvision.curation.ingest.readers.split_lists import read_split_lists
from agenticvision.curation.ingest.readers.voc import read_voc
from agenticvision.curation.ingest.readers.yolo import read_yolo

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
    """Runs the reader of `format` on the delivery, or else every reader."""
    if format == "class_folders":
        read_class_folders(delivery, asked_for=True)
    elif format:
        READERS[format](delivery)
    else:
        for read in READERS.values():
            read(delivery)

    read_split_lists(delivery)
    delivery.finish_reading()
