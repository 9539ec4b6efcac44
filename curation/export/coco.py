"""COCO JSON: boxes, polygons, masks, keypoints and attributes, in one file for each split."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

import numpy as np
import shapely

from agenticvision.curation.export.attributes import CONFIDENCE, CROWD
from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, Keypoint, LabelledObject, PointSet
from agenticvision.curation.export.losses import ALL_ATTRIBUTES, Feature
from agenticvision.curation.export.spool import Spool
from agenticvision.curation.export.tally import Source
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.database import Document
from agenticvision.storage.shapes import Skeleton
from agenticvision.storage.targets import is_ignored_class
from agenticvision.vision.boxes import corners_of
from agenticvision.vision.masks import encode_runs

_DECIMALS = 3


class CocoWriter(Writer):
    """Writes `annotations/instances_<split>.json`, and `stuff_<split>.json` for semantic masks."""

    holds = (
        Feature.BOXES,
        Feature.OUTLINES,
        Feature.ROTATIONS,
        Feature.MASKS,
        Feature.KEYPOINTS,
        Feature.SEMANTIC_MASKS,
        *ALL_ATTRIBUTES,
    )

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._images: dict[str, Spool] = defaultdict(self._new_spool)
        self._annotations: dict[str, Spool] = defaultdict(self._new_spool)
        self._stuff: dict[str, Spool] = defaultdict(self._new_spool)
        self._stuff_ids: dict[str, int] = {}
        self._licence_ids: dict[str, int] = {}
        self._skeletons: dict[int, Skeleton] = {}
        self._has_segmentations = False

        # Ids start at 1, since pycocotools takes 0 for no match.
        self._image_ids = count(1)
        self._annotation_ids = count(1)

    def as_region(self, labelled: LabelledObject) -> LabelledObject | None:
        """`iscrowd` marks a region of one category, so a place with no class has no mark."""
        return None if is_ignored_class(labelled.label) else labelled

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        entry = self._image_entry(image)
        self._images[image.split].append(entry)
        if labels is None:
            return

        for labelled in labels.objects:
            category_id = self.classes[labelled.label]
            self._note_shapes(labelled, category_id)
            ids = self._ids(entry["id"], category_id)
            self._annotations[image.split].append(ids | _describe(labelled, image))

        for area in labels.semantic:
            category_id = self._stuff_ids.setdefault(area.label, len(self._stuff_ids) + 1)
            ids = self._ids(entry["id"], category_id)
            self._stuff[image.split].append(ids | _describe(area, image))

    def finish(self) -> None:
        folder = self.root / "annotations"
        folder.mkdir()

        licences = [{"id": number, "name": name} for name, number in self._licence_ids.items()]
        for split, images in self._images.items():
            lists: dict[str, Iterable[Document]] = {
                "licenses": licences,
                "categories": _categories(self.classes, self._skeletons),
                "images": images,
                "annotations": map(self._completed, self._annotations[split]),
            }
            _write_json(folder / f"instances_{split}.json", lists)

            if self._stuff_ids:
                lists["categories"] = [
                    category | {"isthing": 0} for category in _categories(self._stuff_ids, {})
                ]
                lists["annotations"] = self._stuff[split]
                _write_json(folder / f"stuff_{split}.json", lists)

    def _new_spool(self) -> Spool:
        return Spool(self.root, self.resources)

    def _ids(self, image_id: int, category_id: int) -> Document:
        return {"id": next(self._annotation_ids), "image_id": image_id, "category_id": category_id}

    def _image_entry(self, image: ExportedImage) -> Document:
        entry = {
            "id": next(self._image_ids),
            "file_name": image.path.name,
            "width": image.width,
            "height": image.height,
        }
        if licence := Source.of(image.sample).licence:
            entry["license"] = self._licence_ids.setdefault(licence, len(self._licence_ids) + 1)
        return entry

    def _note_shapes(self, labelled: LabelledObject, category_id: int) -> None:
        self._has_segmentations |= bool(labelled.mask or labelled.outlines)
        if labelled.mask and labelled.outlines:
            self.remarks.add("Wrote the mask, and not the outline, of {} with both.", "object")
        elif labelled.rotated_box:
            self.remarks.add("Wrote {} as an upright box with a polygon.", "rotated box")
        elif labelled.ellipse:
            self.remarks.add("Wrote {} as an upright box with a polygon.", "ellipse")

        if labelled.keypoints:
            skeleton = labelled.keypoints.named_skeleton
            known = self._skeletons.get(category_id)
            if known is None or len(skeleton.names) > len(known.names):
                self._skeletons[category_id] = skeleton

    def _completed(self, annotation: Document) -> Document:
        """pycocotools fails on an annotation that lacks a kind of shape which others have."""
        if self._has_segmentations and not annotation["segmentation"]:
            self.remarks.add("Gave {} without an outline its rectangle for one.", "box")
            corners = np.round(corners_of(annotation["bbox"]), _DECIMALS)
            annotation["segmentation"] = [corners.ravel().tolist()]
            annotation["isbbox"] = True  # COCO Annotator's mark for such a rectangle.

        if self._skeletons:
            skeleton = self._skeletons.get(annotation["category_id"], Skeleton(()))
            values = annotation.setdefault("keypoints", [])
            values += [0] * (len(Keypoint._fields) * len(skeleton.names) - len(values))
            annotation.setdefault("num_keypoints", 0)
        return annotation


def _categories(ids: Mapping[str, int], skeletons: Mapping[int, Skeleton]) -> list[Document]:
    categories = []
    for name, category_id in ids.items():
        category: Document = {"id": category_id, "name": name}
        if skeleton := skeletons.get(category_id):
            category["keypoints"] = skeleton.names
            category["skeleton"] = [[start + 1, end + 1] for start, end in skeleton.edges]
        categories.append(category)
    return categories


def _write_json(path: Path, lists: Mapping[str, Iterable[Document]]) -> None:
    with path.open("w") as file:
        file.write('{"info": {}')
        for key, entries in lists.items():
            file.write(f', "{key}": [')
            for number, entry in enumerate(entries):
                file.write(f"{', ' if number else ''}{json.dumps(entry)}")
            file.write("]")
        file.write("}")


def _describe(labelled: LabelledObject, image: ExportedImage) -> Document:
    annotation: Document = {
        "bbox": [round(value, _DECIMALS) for value in labelled.box],
        "iscrowd": int(labelled.attributes.is_crowd),
        **_describe_extent(labelled, image),
    }
    if labelled.keypoints:
        annotation |= _describe_keypoints(labelled.keypoints)
    if labelled.attributes.confidence is not None:
        annotation["score"] = labelled.attributes.confidence

    attributes = labelled.attributes.by_name(without=(CONFIDENCE, CROWD))
    if attributes:
        annotation["attributes"] = attributes
    return annotation


def _describe_extent(labelled: LabelledObject, image: ExportedImage) -> Document:
    if labelled.mask:
        runs = encode_runs(labelled.mask.in_image(*image.size))
        return {"area": int(labelled.mask.pixels.sum()), "segmentation": runs}

    _, _, width, height = labelled.box
    outlined_area = sum(shapely.Polygon(outline).area for outline in labelled.outlines)
    polygons = [np.round(outline, _DECIMALS).ravel().tolist() for outline in labelled.outlines]
    return {"area": round(outlined_area or width * height, _DECIMALS), "segmentation": polygons}


def _describe_keypoints(keypoints: PointSet) -> Document:
    values = [round(value, _DECIMALS) for point in keypoints.points for value in point]
    labelled_count = sum(bool(point.visibility) for point in keypoints.points)
    return {"keypoints": values, "num_keypoints": labelled_count}
