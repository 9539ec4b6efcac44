"""The formats whose images we prepare, each with its writer."""

import fiftyone as fo

from agenticvision.curation.export import fiftyone_exporters, voc, yolo
from agenticvision.curation.export.bdd import BddWriter
from agenticvision.curation.export.coco import CocoWriter
from agenticvision.curation.export.csv_boxes import TableWriter
from agenticvision.curation.export.cvat import CvatWriter
from agenticvision.curation.export.kitti import KittiWriter
from agenticvision.curation.export.losses import Feature
from agenticvision.curation.export.writer import Writer

WRITERS: dict[str, type[Writer]] = {
    "coco": CocoWriter,
    "yolo": yolo.YoloWriter,
    "yolo_segments": yolo.SegmentWriter,
    "yolo_obb": yolo.OrientedWriter,
    "yolo_pose": yolo.PoseWriter,
    "csv": TableWriter,
    "voc": voc.VocWriter,
    "voc_devkit": voc.DevkitWriter,
    "cvat": CvatWriter,
    "kitti": KittiWriter,
    "darknet": fiftyone_exporters.DarknetWriter,
    "class_folders": fiftyone_exporters.ClassFoldersWriter,
    "unlabelled": fiftyone_exporters.UnlabelledWriter,
    "bdd": BddWriter,
    "fiftyone_detection": fiftyone_exporters.DetectionWriter,
    "fiftyone_classification": fiftyone_exporters.ClassificationWriter,
    "tf_detection": fiftyone_exporters.TfDetectionWriter,
    "tf_classification": fiftyone_exporters.TfClassificationWriter,
}

RICH_FORMATS = {name: WRITERS[name].holds for name in ("coco", "cvat")}
"""What the formats hold that a report suggests in place of one that has lost something."""

BOX_FORMATS = [name for name, writer in WRITERS.items() if Feature.BOXES in writer.holds]
"""They take the frames of tracked videos too."""

CLASS_TYPES = (fo.Classification, fo.Classifications)


def writer_of(format: str, field_type: type | None) -> type[Writer]:
    """Returns the writer for a field of this type, such as `fo.Detections`."""
    writer = WRITERS[format]
    if writer is fiftyone_exporters.ClassificationWriter and field_type is fo.Classifications:
        return fiftyone_exporters.SeveralClassesWriter
    return writer


def field_types_of(format: str) -> tuple[type, ...]:
    """Returns the types of field that a format can be written from."""
    holds = WRITERS[format].holds
    boxes = (fo.Detections,) if Feature.BOXES in holds else ()
    return boxes + (CLASS_TYPES if Feature.IMAGE_CLASSES in holds else ())
