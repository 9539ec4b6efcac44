"""The masks that `segment` makes from COCO's boxes, against COCO's own; and loose boxes, tightened.

python -m benchmarks.segmentation DATA/labelled/coco_val2017
"""

import argparse
import random
from pathlib import Path
from typing import Any

import fiftyone as fo
import numpy as np
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

import agenticvision as agv
from agenticvision.vision.boxes import Box, clip, overlaps
from agenticvision.vision.masks import encode_runs, whole_mask
from benchmarks.common import scratch_dataset, seconds_for, show

ANNOTATIONS = "annotations/instances_val2017_native79.json"
MOST_SLACK = 0.15  # Each side of a loose box lies up to this share of its size too far out.
SMALL_AREA = 32 * 32  # COCO's limit for small objects.


def true_box(annotation: dict[str, Any], image: dict[str, Any]) -> Box:
    return tuple(np.divide(annotation["bbox"], [image["width"], image["height"]] * 2).tolist())


def loosened(box: Box, rng: random.Random) -> Box:
    left, top, width, height = box
    before, above, after, below = (rng.uniform(0, MOST_SLACK) for _ in range(4))
    corner = (left - before * width, top - above * height)
    return clip((*corner, width * (1 + before + after), height * (1 + above + below)))


def boxes_of(coco: COCO, image: dict[str, Any], rng: random.Random | None) -> fo.Detections:
    """Returns the image's boxes without their crowds: loose ones, if there is an `rng`."""
    detections = []
    for annotation in coco.imgToAnns[image["id"]]:
        box = true_box(annotation, image)
        if not annotation["iscrowd"]:
            drawn = loosened(box, rng) if rng else box
            detections.append(fo.Detection(bounding_box=list(drawn), coco_id=annotation["id"]))
    return fo.Detections(detections=detections)


def mask_overlaps(coco: COCO, box: fo.Detection, outline: fo.Polyline | None) -> list[float]:
    """Returns how well the mask, and the outline, agree with COCO's mask."""
    if outline is None:
        return [0, 0]

    annotation = coco.anns[box.coco_id]
    image = coco.imgs[annotation["image_id"]]
    width, height = image["width"], image["height"]
    mask = encode_runs(whole_mask(box.mask, box.bounding_box, width, height))
    rings = [np.multiply(ring, (width, height)).ravel().tolist() for ring in outline.points]
    filled = coco_masks.merge(coco_masks.frPyObjects(rings, height, width))
    return coco_masks.iou([mask, filled], [coco.annToRLE(annotation)], [False])[:, 0].tolist()


def box_overlaps(coco: COCO, samples: fo.DatasetView) -> list[float]:
    found = []
    for box in samples.values("loose.detections", unwind=True):
        annotation = coco.anns[box.coco_id]
        truth = true_box(annotation, coco.imgs[annotation["image_id"]])
        found.append(overlaps([box.bounding_box], [truth])[0, 0])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=40)
    parser.add_argument("--loose", type=int, default=15, help="on how many boxes are tightened")
    options = parser.parse_args()

    rng = random.Random(0)
    coco = COCO(options.folder / ANNOTATIONS)
    images = [coco.imgs[key] for key in rng.sample(sorted(coco.imgToAnns), options.images)]

    paths = [options.folder / "val2017" / image["file_name"] for image in images]
    with scratch_dataset(paths) as dataset:
        dataset.set_values("boxes", [boxes_of(coco, image, None) for image in images])
        dataset.set_values("loose", [boxes_of(coco, image, rng) for image in images])

        agv.segment(dataset.limit(1), "boxes")
        seconds = seconds_for(agv.segment, dataset, "boxes")
        boxes = dataset.values("boxes.detections", unwind=True)
        outlines = dataset.values("boxes_polygons.polylines", unwind=True)
        by_box = {outline.box_id: outline for outline in outlines}
        scores = np.array([mask_overlaps(coco, box, by_box.get(box.id)) for box in boxes])
        is_small = np.array([coco.anns[box.coco_id]["area"] < SMALL_AREA for box in boxes])

        loose = dataset.limit(options.loose)
        before = box_overlaps(coco, loose)
        agv.segment(loose, "loose", tighten=True)
        after = box_overlaps(coco, loose)

        show(
            {
                "objects": len(boxes),
                "masks": scores[:, 0].mean(),
                "outlines": scores[:, 1].mean(),
                "small": {"objects": int(is_small.sum()), "masks": scores[is_small, 0].mean()},
                "seconds_an_image": seconds / (len(images) - 1),
                "loose_boxes": {
                    "count": len(before),
                    "before": np.mean(before),
                    "after": np.mean(after),
                    "share_made_worse": np.mean(np.less(after, before)),
                },
            }
        )


if __name__ == "__main__":
    main()
