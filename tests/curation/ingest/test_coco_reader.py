"""COCO's shapes, odd records, files for other tasks, and large files."""

import json

import numpy as np
import pytest

from agenticvision.core.json_stream import NotStreamableError, stream_lists
from agenticvision.core.text import LimitError
from agenticvision.storage.shapes import ShapeKind, Skeleton
from agenticvision.vision.masks import decode_runs, encode_runs
from support.deliveries import BLANK, write
from support.photos import save
from support.shape_files import IMAGE, coco_file, detailed_coco, partly_read, read, shapes_in

BOX = {"bbox": [10, 5, 30, 20]}
PIXELS = np.zeros((50, 100), np.uint8)
PIXELS[5:25, 10:40] = 1
RUNS = encode_runs(PIXELS)
PADDING = " " * 17_000_000  # Makes a file one that is streamed.


@pytest.mark.parametrize(
    "record",
    [
        {"segmentation": RUNS},
        {"segmentation": [RUNS], "bbox": None},
        {"segmentation": RUNS, "bbox": [0, 0, 0, 0]},
        {"segmentation": [10, 5, 40, 5, 40, 25]},
        {"segmentation": [[10, 5], [40, 5], [40, 25]], "bbox": []},
        {"segmentation": [[[10, 5], [40, 5], [40, 25]]]},
        {"keypoints": [10, 5, 2, None, None, 0, 40, 25, 1]},
        {"bbox": ["10", "5.0", 30, 20], "category_id": "1", "image_id": 1.0},
        {"bbox": [10, 5, 40, 25], "bbox_mode": 0},
        BOX | dict.fromkeys(["segmentation", "keypoints", "iscrowd", "area", "attributes", "id"]),
        BOX | {"segmentation": [[]], "iscrowd": False, "score": None},
    ],
)
def test_each_way_of_writing_an_object_gives_its_box(root, record):
    coco_file(root, record)
    assert [(shape.label, shape.box) for shape in shapes_in(root)] == [("boat", (10, 5, 30, 20))]


@pytest.mark.parametrize(
    "record",
    [
        {"bbox": [30, 20, 40, 10], "segmentation": [], "attributes": {"rotation": 90}},
        {
            "bbox": [30, 20, 40, 10],
            "segmentation": [[30, 20, 70, 20, 70, 30, 30, 30]],
            "rotation": 90,
        },
        {"bbox": [50, 25, 40, 10, -90], "bbox_mode": 4},
        {"bbox": [30, 20, 40, 10, 1.57], "segmentation": [[55, 5, 55, 45, 45, 45, 45, 5]]},
    ],
)
def test_a_rotated_box_is_turned(root, record):
    coco_file(root, record)
    (shape,) = shapes_in(root)
    assert (shape.kind, shape.attributes) == (ShapeKind.ROTATED_BOX, {})
    assert shape.box == pytest.approx((45, 5, 10, 40))
    assert shape.outlines[0][0] == pytest.approx((55, 5))


def test_keypoints_and_attributes_are_kept(root):
    detailed_coco(root)
    (shape,) = shapes_in(root)
    assert (shape.points, shape.visibility) == ([(12, 8), (30, 10), None], [2, 1, 0])
    assert shape.skeleton == Skeleton(("left_hand", "right_hand", "head"), ((0, 2), (1, 2)))
    assert shape.attributes == {"iscrowd": 0, "occluded": False, "index": 4}


def test_a_boxs_own_rectangle_is_no_outline(root):
    coco_file(root, BOX | {"segmentation": [[40, 5, 40, 25, 10, 25, 10, 5]], "isbbox": True})
    assert shapes_in(root)[0].outlines == ()


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (BOX | {"category_id": None}, "no category_id"),
        (BOX | {"category_id": 9}, "unlisted category 9"),
        ({"bbox": [1, None, 3, 4]}, "bbox is not a list of numbers"),
        ({"bbox": [1, 2, float("nan"), 4]}, "bbox is not a list of numbers"),
        ({"bbox": [1, 2, 3, 4, 0.5]}, "a score or a rotation"),
        ({"segmentation": {"size": [50, 100], "counts": [1, 2]}}, "do not add up"),
        ({"segmentation": {"size": [10**6, 10**6], "counts": "0"}}, "pixels"),
        ({}, "no bbox"),
    ],
)
def test_an_unreadable_record_costs_only_itself(root, record, cause):
    coco_file(root, record, BOX)
    shapes, reasons = partly_read(root)
    assert [shape.box for shape in shapes] == [(10, 5, 30, 20)]
    assert reasons.startswith("annotation 1") and cause in reasons


def test_a_damaged_mask_leaves_its_box(root):
    coco_file(root, BOX | {"segmentation": {"size": [50, 100], "counts": [10, 10]}})
    (shape,), reasons = partly_read(root)
    assert (shape.box, shape.mask, "do not add up" in reasons) == ((10, 5, 30, 20), None, True)


def test_a_mask_that_reaches_past_its_box_is_counted(root):
    coco_file(root, BOX | {"segmentation": RUNS}, {"bbox": [10, 5, 20, 20], "segmentation": RUNS})
    assert read(root).notes == ["Cut 1 mask in instances.json to the stated bbox."]


def test_odd_entries_in_the_other_lists_cost_only_themselves(root):
    images = [None, {"id": 7}, IMAGE | {"width": "", "height": None}]
    coco_file(root, None, BOX, images=images, categories=[{"id": 3}, {"id": 1, "name": "boat"}])
    delivery = read(root)
    (annotation,) = delivery.annotations.values()
    assert (len(annotation.shapes), annotation.drawn_size, len(delivery.skipped)) == (1, None, 4)


def test_images_that_share_an_id_get_none_of_its_labels(root):
    save(root / "b.jpg", BLANK)
    coco_file(root, BOX, images=[IMAGE, IMAGE | {"file_name": "b.jpg"}])
    delivery = read(root)
    assert (len(delivery.annotations), len(delivery.partly_read)) == (0, 2)


@pytest.mark.parametrize("names", [{}, {"file_name": "COCO_val2014_a.jpg"}])
def test_lvis_names_an_image_by_its_address(root, names):
    image = {"id": 1, "coco_url": "http://images.cocodataset.org/train2017/a.jpg", **names}
    coco_file(root, BOX, images=[image | {"not_exhaustive_category_ids": []}])
    assert len(shapes_in(root)) == 1

    coco_file(root, BOX, images=[image | {"not_exhaustive_category_ids": [1]}])
    assert "not_exhaustive" in partly_read(root)[1]


def panoptic(root):
    colours = np.zeros((50, 100, 3), np.uint8)
    colours[30:] = (9, 1, 0)
    colours[5:25, 10:40] = (4, 0, 0)
    save(root / "annotations" / "panoptic_train" / "a.png", colours)
    segments = [{"id": 4, "category_id": 1}, {"id": 265, "category_id": 8}]
    categories = [{"id": 1, "name": "boat", "isthing": 1}, {"id": 8, "name": "sea", "isthing": 0}]
    record = {"file_name": "a.png", "segments_info": segments}
    coco_file(root, record, name="panoptic_train.json", categories=categories)


def test_panoptic_things_are_objects_and_stuff_is_not(root):
    panoptic(root)
    found = [(shape.label, shape.box, shape.is_semantic) for shape in shapes_in(root)]
    assert found == [("boat", (10, 5, 30, 20), False), ("sea", (0, 30, 100, 20), True)]
    assert (len(read(root).images), list(read(root).classes)) == (1, ["boat"])


def test_files_for_other_tasks_add_to_the_boxes_and_displace_none(root):
    coco_file(root, BOX, {"category_id": 2, "bbox": [60, 5, 9, 9]}, name="instances_train.json")
    coco_file(root, *[{"caption": "a boat"}] * 5, name="captions_train.json", categories=[])
    coco_file(root, name="image_info_train.json")
    coco_file(root, {"category_id": 2}, name="labels_train.json")
    coco_file(root, BOX | {"keypoints": [12, 8, 1]}, name="person_keypoints_train.json")
    stuff = [{"id": 1, "name": "quay"}]
    coco_file(root, *[{"segmentation": RUNS}] * 3, name="stuff_train.json", categories=stuff)
    panoptic(root)

    boat, buoy, *areas, image_class = shapes_in(root)
    assert (boat.points, buoy.points, image_class.is_of_whole_image) == ([(12, 8)], (), True)
    assert all(area.is_semantic and (decode_runs(area.mask) == PIXELS).all() for area in areas)
    assert list(read(root).classes) == ["boat", "buoy"]
    assert read(root).notes == ["The captions in captions_train.json are not stored."]


def test_captions_and_lists_of_images_label_nothing(root):
    coco_file(root, {"caption": "a boat"}, name="captions_train.json", categories=[])
    write(
        root / "test-dev.json",
        json.dumps({"images": [IMAGE], "categories": [{"id": 1, "name": "a"}]}),
    )
    delivery = read(root)
    assert (len(delivery.annotations), delivery.skipped) == (0, [])


def test_a_file_that_only_lists_an_image_leaves_it_to_one_that_labels_it(root):
    save(root / "b.jpg", BLANK)
    images = [IMAGE, {"id": 2, "file_name": "b.jpg"}]
    coco_file(root, *[BOX | {"image_id": 2}] * 2, name="first.json", images=images)
    coco_file(root, BOX, name="second.json", images=images)
    counts = {image.name: len(found.shapes) for image, found in read(root).annotations.items()}
    assert counts == {"a.jpg": 1, "b.jpg": 2}


@pytest.mark.parametrize("odd_value", ["1", "NaN"])
def test_a_large_file_reads_as_a_small_one(root, odd_value):
    path = detailed_coco(root)
    small = shapes_in(root)
    path.write_text(
        f'{path.read_text()[:-1]}, "info": [{{"a": {odd_value}}}]{PADDING}}}', "utf-8-sig"
    )
    assert shapes_in(root) == small


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('{"a": [' + "[" * 100_000, LimitError),
        ('{"b": ' + "[" * 100_000, LimitError),
        ('{"a": [1, 2', ValueError),
        ('{"a": [NaN]}', NotStreamableError),
    ],
    ids=["deep", "deep and unwanted", "cut off", "NaN"],
)
def test_what_cannot_be_streamed_is_told_apart(tmp_path, text, error):
    with pytest.raises(error):
        stream_lists(write(tmp_path / "a.json", text), {"a": id})
