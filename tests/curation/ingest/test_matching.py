"""Labels go to the image that they were drawn on, and never to its namesake."""

import pytest

from support.layouts import (
    LINE,
    by_name,
    coco_of,
    labels_of,
    read,
    reasons_of,
    table_of,
    voc_of,
)

NAMES = {"classes.txt": "boat\nbuoy"}
BUOY = LINE.replace("0", "1", 1)


def coco(file="a.json", **labels):
    return {file: coco_of({name: label for label, name in labels.items()})}


MISSING = {
    "both listed": ("cam2/1.jpg", coco(boat="cam1/1.jpg", buoy="cam2/1.jpg"), "cam2/1.jpg"),
    "listed alone": ("south/1.jpg", coco(boat="north/1.jpg"), None),
    "a folder further up": ("south/day/1.jpg", coco(boat="north/day/1.jpg"), None),
    "absolute": ("south/1.jpg", coco(boat="/d/north/1.jpg", buoy="/d/south/1.jpg"), "south/1.jpg"),
    "absolute and alone": ("cam2/1.jpg", coco(boat="D:\\cam1\\1.jpg"), None),
    "its folder is there": ("1.jpg north/2.jpg", coco(boat="north/1.jpg"), None),
    "flattened": ("images/1.jpg", coco(boat="north/1.jpg", buoy="south/1.jpg"), None),
    "no folder": ("sub/1.jpg", coco(boat="1.jpg", buoy="sub/1.jpg"), "sub/1.jpg"),
    "another suffix": ("1.png", coco(boat="1.jpg", buoy="1.png"), "1.png"),
    "another case": ("a.jpg", coco(boat="A.jpg", buoy="a.jpg"), "a.jpg"),
    "a name with dots": ("v1.jpg", coco(boat="v1.2"), None),
    "a split in the path": ("val/1.jpg", coco(boat="train/1.jpg"), None),
    "a split in the file's name": ("val/1.jpg", coco("train.json", boat="1.jpg"), None),
    "a file for each split": (
        "train/1.jpg",
        coco("a_val.json", boat="1.jpg") | coco("b_train.json", buoy="1.jpg"),
        "train/1.jpg",
    ),
    "a split in the file's folder": ("train/1.jpg", coco("valid/a.json", boat="1.jpg"), None),
    "a file for each camera": (
        "south/1.jpg",
        coco("north.json", boat="1.jpg") | coco("south.json", buoy="1.jpg"),
        "south/1.jpg",
    ),
    "a file for one camera": ("cam2/1.jpg", coco("cam1.json", boat="1.jpg"), None),
    "a split column": (
        "train/1.jpg",
        {"a.csv": table_of("1.jpg,val,boat", "1.jpg,train,buoy")},
        "train/1.jpg",
    ),
    "yolo splits": ("images/train/1.jpg", NAMES | {"labels/val/1.txt": LINE}, None),
    "yolo cameras": (
        "south/images/1.jpg south/images/2.jpg",
        NAMES | {"north/labels/1.txt": LINE, "south/labels/2.txt": BUOY},
        "south/images/2.jpg",
    ),
    "voc years": (
        "VOC2012/JPEGImages/1.jpg",
        {"VOC2007/Annotations/1.xml": voc_of("1.jpg", "boat")},
        None,
    ),
    "voc with a stale name": (
        "2.jpg",
        {"1.xml": voc_of("2.jpg", "boat"), "2.xml": voc_of("2.jpg", "buoy")},
        "2.jpg",
    ),
}


@pytest.mark.parametrize(("photos", "files", "with_buoy"), MISSING.values(), ids=MISSING)
def test_a_missing_image_is_reported_and_its_namesake_spared(tmp_path, photos, files, with_buoy):
    delivery = read(tmp_path, photos, files)
    assert labels_of(delivery) == ({with_buoy: "buoy"} if with_buoy else {})
    assert "which is not in the folder" in reasons_of(delivery)


FOUND = {
    "another machine": ("harbour/1.jpg", coco(boat="C:\\Users\\ann\\old\\1.jpg")),
    "an address": ("images/1.jpg", coco(boat="https://example.org/upload/1.jpg")),
    "a wrapping folder": ("cam1/1.jpg cam2/1.jpg", coco(boat="project/cam1/1.jpg")),
    "another container": ("images/1.jpg", coco(boat="JPEGImages/1.jpg")),
    "converted": ("1.png", coco(boat="1.jpg")),
    "up and down": ("b/1.jpg c/1.jpg", coco("a/a.json", boat="../b/1.jpg")),
    "valid for val": ("valid/1.jpg train/1.jpg", coco("instances_val.json", boat="1.jpg")),
    "a year's split": ("val2017/1.jpg train2017/1.jpg", coco("a/i_val2017.json", boat="1.jpg")),
    "moved with its image": ("val/1.jpg", coco("val/a.json", boat="/home/test/1.jpg")),
    "named after its camera": ("cam_1/1.jpg cam_2/1.jpg", coco("i_cam_1.json", boat="1.jpg")),
    "in a vendor's folder": ("harbour/1.jpg", {"from_acme/1.xml": voc_of("1.jpg", "boat")}),
    "renamed with its image": ("2.jpg 1.jpg", {"2.xml": voc_of("1.jpg", "boat")}),
    "copied with its image": ("b/1.jpg a/1.jpg", {"b/1.xml": voc_of("a/1.jpg", "boat")}),
    "loosely named splits": (
        "val_images/1.jpg train_images/1.jpg",
        NAMES | {"val_labels/1.txt": LINE},
    ),
    "kitti's two cameras": (
        "image_2/1.png image_3/1.png",
        {"label_2/1.txt": "boat 0 0 0 1 1 9 9 1 2 3 4 5 6 0"},
    ),
    "a folder for each camera's labels": (
        "images_north/1.jpg images_south/1.jpg",
        NAMES | {"labels_north/1.txt": LINE},
    ),
    "yolo in Annotations": ("Images/1.jpg", NAMES | {"Annotations/1.txt": LINE}),
}


@pytest.mark.parametrize(("photos", "files"), FOUND.values(), ids=FOUND)
def test_an_image_is_found_though_its_path_is_written_otherwise(tmp_path, photos, files):
    delivery = read(tmp_path, photos, files)
    assert (labels_of(delivery), reasons_of(delivery)) == ({photos.split()[0]: "boat"}, "")


def test_a_split_column_tells_namesakes_apart(tmp_path):
    table = table_of("1.jpg,Train,boat", "1.jpg,,tug", "1.jpg,Validation,buoy")
    delivery = read(tmp_path, "train/1.jpg val/1.jpg", {"a.csv": table})
    assert labels_of(delivery) == {"train/1.jpg": "boat tug", "val/1.jpg": "buoy"}


@pytest.mark.parametrize(
    "files",
    [
        coco("train.json", boat="1.jpg") | coco("val.json", buoy="2.jpg"),
        {"a.csv": table_of("1.jpg,train,boat", "2.jpg,val,buoy")},
    ],
)
def test_files_hold_images_out_of_the_training_folder(tmp_path, files):
    delivery = read(tmp_path, "train/1.jpg train/2.jpg", files)
    assert labels_of(delivery) == {"train/1.jpg": "boat", "train/2.jpg": "buoy"}
    assert by_name(delivery, delivery.splits) == {"train/1.jpg": "train", "train/2.jpg": "val"}


@pytest.mark.parametrize(
    ("stated", "held"),
    [
        ("cam1/0001.jpg", "/d/cam1/0001.jpg"),
        ("cam3/0001.jpg", None),
        ("cam2/0002.jpg", None),
        ("0001.jpg", None),
        ("job/images/val/20240501_120000.jpg", "/d/train/pier/20240501_120000.jpg"),
    ],
)
def test_labels_that_come_alone_find_the_datasets_images(tmp_path, stated, held):
    images = ["/d/cam1/0001.jpg", "/d/cam1/0002.jpg", "/d/cam2/0001.jpg"]
    images.append("/d/train/pier/20240501_120000.jpg")
    delivery = read(tmp_path, "", coco(boat=stated), held_images=lambda: images)
    assert list(map(str, delivery.annotations)) == ([held] if held else [])
