"""Gives bare boxes the outlines of their objects, for the formats that hold nothing but shapes."""

from dataclasses import replace

import fiftyone as fo
import numpy as np

from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.writer import Writer
from agenticvision.curation.outlining import Outliner
from agenticvision.storage.boxed_objects import repeats_box
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.shapes import SHAPE, ShapeKind
from agenticvision.storage.views import has_samples
from agenticvision.vision.boxes import Box, clip
from agenticvision.vision.images import load_image


class OutlineSupplier:
    """Outlines with SAM the objects that have no shape. The dataset does not change."""

    def __init__(self, writer: Writer, dataset: fo.Dataset, field: str) -> None:
        self._writer = writer
        self._outliner = Outliner()

        # Where people have turned boxes, an upright one was meant to be upright.
        is_drawn_so = writer.holds_only_rectangles and _has_rotated_boxes(dataset, field)
        self._is_needed = writer.needs_shapes and not is_drawn_so

    def completed(self, labels: ImageLabels, image: ExportedImage) -> ImageLabels:
        if not self._is_needed:
            return labels

        objects = list(labels.objects)
        bare = [index for index, labelled in enumerate(objects) if _is_bare(labelled, image)]
        if not bare:
            return labels

        boxes = [_as_shares(objects[index].box, image) for index in bare]
        silhouettes = self._outliner.silhouettes(load_image(image.path), boxes)
        for index, silhouette in zip(bare, silhouettes, strict=True):
            if silhouette:
                rings = [np.multiply(ring, image.size).tolist() for ring in silhouette.outline()]
                objects[index] = self._writer.with_outline(objects[index], rings)
                self._writer.remarks.add("SAM outlined {} without a shape.", "box")
        return replace(labels, objects=objects)


def _is_bare(labelled: LabelledObject, image: ExportedImage) -> bool:
    if labelled.mask:
        return False
    points = [np.divide(point, image.size).tolist() for ring in labelled.outlines for point in ring]
    return not points or repeats_box(points, _as_shares(labelled.box, image))


def _as_shares(box: Box, image: ExportedImage) -> Box:
    return clip(tuple(np.divide(box, image.size * 2).tolist()))


def _has_rotated_boxes(dataset: fo.Dataset, field: str) -> bool:
    outlines = LabelFields(field).polygons
    query = {f"{outlines}.polylines.{SHAPE}": ShapeKind.ROTATED_BOX.value}
    return dataset.has_field(outlines) and has_samples(dataset.match(query))
