"""The formats that are recognised without being named."""

from collections.abc import Callable
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.bdd import read_bdd
from agenticvision.curation.ingest.readers.formats.class_masks import read_class_masks
from agenticvision.curation.ingest.readers.formats.class_tables import read_class_tables
from agenticvision.curation.ingest.readers.formats.coco import read_coco
from agenticvision.curation.ingest.readers.formats.corner_text import (
    read_keras_yolo,
    read_oid_toolkit,
)
from agenticvision.curation.ingest.readers.formats.createml import read_createml
from agenticvision.curation.ingest.readers.formats.csv_boxes import read_tables
from agenticvision.curation.ingest.readers.formats.cvat import read_cvat
from agenticvision.curation.ingest.readers.formats.cvat_tracks import read_cvat_tracks
from agenticvision.curation.ingest.readers.formats.datumaro_json import read_datumaro
from agenticvision.curation.ingest.readers.formats.dota import read_dota
from agenticvision.curation.ingest.readers.formats.fiftyone_labels import read_fiftyone_labels
from agenticvision.curation.ingest.readers.formats.folders import read_class_folders
from agenticvision.curation.ingest.readers.formats.instance_masks import read_cityscapes, read_mots
from agenticvision.curation.ingest.readers.formats.kitti import read_kitti
from agenticvision.curation.ingest.readers.formats.label_studio import read_label_studio
from agenticvision.curation.ingest.readers.formats.labelme import read_labelme
from agenticvision.curation.ingest.readers.formats.labelme_xml import read_labelme_xml
from agenticvision.curation.ingest.readers.formats.mot import read_mot
from agenticvision.curation.ingest.readers.formats.open_images import read_open_images
from agenticvision.curation.ingest.readers.formats.segment_anything import read_segment_anything
from agenticvision.curation.ingest.readers.formats.unread_formats import report_unread
from agenticvision.curation.ingest.readers.formats.visdrone import read_visdrone
from agenticvision.curation.ingest.readers.formats.voc import read_voc
from agenticvision.curation.ingest.readers.formats.vott import read_vott
from agenticvision.curation.ingest.readers.formats.wider_face import read_wider_face
from agenticvision.curation.ingest.readers.formats.yolo import read_yolo
from agenticvision.curation.ingest.readers.normalised_boxes import scale_normalised_boxes
from agenticvision.curation.ingest.readers.split_lists import read_split_lists

# Where two label one image, the earlier wins. COCO is first, since it streams large JSON files.
# A format comes before those that would take its files for their own. FiftyOne's importers have the
# names "bdd" and "cvat_video".
READERS: dict[str, Callable[[Delivery], None]] = {
    "coco": read_coco,
    "labelme_xml": read_labelme_xml,
    "voc": read_voc,
    "cvat_tracks": read_cvat_tracks,
    "cvat": read_cvat,
    "label_studio": read_label_studio,
    "scalabel": read_bdd,
    "datumaro": read_datumaro,
    "vott": read_vott,
    "segment_anything": read_segment_anything,
    "labelme": read_labelme,
    "createml": read_createml,
    "fiftyone_labels": read_fiftyone_labels,
    "open_images": read_open_images,
    "visdrone": read_visdrone,
    "mot": read_mot,
    "csv": read_tables,
    "dota": read_dota,
    "wider_face": read_wider_face,
    "keras_yolo": read_keras_yolo,
    "oid_toolkit": read_oid_toolkit,
    "kitti": read_kitti,
    "yolo": read_yolo,
    "cityscapes": read_cityscapes,
    "mots": read_mots,
    "class_masks": read_class_masks,
    "class_tables": read_class_tables,
    "class_folders": lambda delivery: read_class_folders(delivery, asked_for=True),
    "unlabelled": lambda delivery: None,
}


def read_labels(delivery: Delivery, format: str | None = None) -> None:
    """Runs the reader of `format` on the delivery, or else every reader."""
    if format:
        READERS[format](delivery)
    else:
        _recognise(delivery)
    scale_normalised_boxes(delivery)
    read_split_lists(delivery)
    delivery.finish_reading()


def _recognise(delivery: Delivery) -> None:
    """Folders are taken for classes only where no file labels the images in any way."""
    for name, read in READERS.items():
        if name != "class_folders":
            read(delivery)

    has_unread_labels = report_unread(delivery)
    if not (has_unread_labels or _has_labels(delivery)):
        read_class_folders(delivery)


def _has_labels(delivery: Delivery) -> bool:
    """Labels count too that a reader knew, but could give to no image."""
    has_unplaced_labels = any(Path(path) in delivery.understood for path, _ in delivery.skipped)
    return bool(delivery.folder_classes or delivery.frame_labels) or has_unplaced_labels
