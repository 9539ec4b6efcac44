"""The runner's task that gives boxes their masks and outlines."""

from collections.abc import Collection, Sequence
from functools import cached_property

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.weights import identify
from agenticvision.engine.task import Item, Task
from agenticvision.storage.boxed_objects import BoxedObject, objects_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.labels import BOX_ID, MODEL_LABELLED, LabelFields, boxes_in, labels_in
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.schema import embedded
from agenticvision.storage.shapes import SEGMENTED
from agenticvision.storage.targets import has_size, is_region
from agenticvision.vision.boxes import clip
from agenticvision.vision.segmenter import Segmenter, load_segmenter
from agenticvision.vision.silhouettes import Silhouette

_TIGHTENED = "-tight"


class SegmentTask(Task):
    """Segments the boxes in `box_ids`, or all.

    Each box carries its own record, so a box that is added or moved costs no other its mask.
    """

    def __init__(
        self,
        field: str,
        role: Role | None,
        box_ids: Collection[ObjectId] | None,
        model: str,
        tighten: bool,
        overwrite: bool,
    ) -> None:
        self.names = LabelFields(field)
        self.role = role
        self.box_ids = box_ids
        self.model = model
        self.tighten = tighten
        self.overwrite = overwrite

        self.key = f"masks:{field}"
        self.recipe = {"model": identify(model), "tighten": tighten}
        self.fields = {
            field: embedded(fo.Detections, "Boxes, with their masks"),
            self.names.polygons: embedded(fo.Polylines, "The outlines of the boxes"),
        }

    def load(self) -> None:
        _ = self._segmenter

    def is_current(self, item: Item) -> bool:
        return not self._due_objects(item)

    def mark_done(self, item: Item) -> None:
        """The records on the boxes say so."""

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [self._segmented(item) for item in items]

    def chosen_objects(self, sample: Document) -> list[BoxedObject]:
        boxes = boxes_in(sample.get(self.names.boxes))
        if self.box_ids is not None:
            boxes = [box for box in boxes if box["_id"] in self.box_ids]
        return objects_of(boxes, labels_in(sample.get(self.names.polygons)))

    def _due_objects(self, item: Item) -> list[BoxedObject]:
        objects = self.chosen_objects(item.stored | item.results)
        return [boxed for boxed in objects if self._is_due(boxed, item)]

    def _is_due(self, boxed: BoxedObject, item: Item) -> bool:
        if is_region(boxed.box) or not has_size(boxed.box):
            return False
        if boxed.has_own_shape:
            return self.overwrite

        # A record that goes on to say that the box was tightened serves too.
        return not str(boxed.box.get(SEGMENTED)).startswith(self._record_of(boxed, item))

    def _record_of(self, boxed: BoxedObject, item: Item) -> str:
        """Returns a digest of the object's shapes, followed by one of all that they follow from."""
        inputs = fingerprint(item.file.hash, self.recipe["model"], boxed.box["bounding_box"])
        return f"{boxed.shape_digest}-{inputs}{_TIGHTENED if self.tighten else ''}"

    def _segmented(self, item: Item) -> Document:
        due = self._due_objects(item)
        prompts = [clip(tuple(boxed.box["bounding_box"])) for boxed in due]
        silhouettes = self._segmenter.silhouettes(item.pixels, prompts)

        done = {}
        for boxed, silhouette in zip(due, silhouettes, strict=True):
            if boxed.has_own_shape and not silhouette.mask.any():
                continue  # What somebody drew is not given up for nothing.
            result = self._with_shapes(boxed, silhouette)
            result.box[SEGMENTED] = self._record_of(result, item)
            done[str(boxed.box["_id"])] = result

        stored_boxes = item[self.names.boxes]
        boxes = [
            done[str(box["_id"])].box if str(box["_id"]) in done else box
            for box in labels_in(stored_boxes)
        ]

        stored_outlines = item[self.names.polygons] or {"_cls": "Polylines"}
        outlines = [each for each in labels_in(stored_outlines) if each.get(BOX_ID) not in done]
        outlines += [outline for result in done.values() for outline in result.outlines]
        return {
            self.names.boxes: stored_boxes | {"detections": boxes},
            self.names.polygons: stored_outlines | {"polylines": outlines},
        }

    def _with_shapes(self, boxed: BoxedObject, silhouette: Silhouette) -> BoxedObject:
        box = boxed.bare_box
        if not silhouette.mask.any():
            return BoxedObject(box, ())

        if self.tighten:
            silhouette = silhouette.tightened()

        # A mask is stretched over its box, so the box must not reach past the image.
        box["bounding_box"] = list(silhouette.box)
        box["mask"] = fo.Detection(mask=silhouette.mask).to_dict()["mask"]

        outline = fo.Polyline(
            label=box.get("label"),
            points=silhouette.outline(),
            closed=True,
            filled=True,
            tags=[MODEL_LABELLED],
            **{BOX_ID: str(box["_id"])},
        )
        return BoxedObject(box, [dict(outline.to_dict())])

    @cached_property
    def _segmenter(self) -> Segmenter:
        return load_segmenter(self.model)
