"""Splits, classes and side files, as a delivery's files and folders state them."""

import pytest

import agenticvision as agv
from support.layouts import (
    DEPTH,
    LINE,
    MASK,
    THUMBNAIL,
    by_name,
    labels_of,
    lay_out,
    read,
    reasons_of,
)


def splits_of(delivery):
    return [delivery.splits.get(image) for image in sorted(delivery.images, key=lambda p: p.name)]


@pytest.mark.parametrize(
    "files",
    [
        {"data.yaml": "train: images/x\nval: images/y\ntest: [images/z]"},
        {"data.yaml": "train: ../images/x\nvalidation: ./images/y/\ntest: images\\Z"},
        {"data.yaml": "path: images\ntrain: x\nval: y\ntest: z"},
        {"data.yaml": "path: ../datasets/port\ntrain: images/x\nval: images/y\ntest: images/z"},
        {"data.yaml": "path: D:\\port\\images\ntrain: x\nval: y\ntest: z"},
        {"data.yaml": "train: /content/p/images/x\nval: /content/p/images/y\ntest: p-3/images/z"},
        {"cfg/port.yml": "path: ..\ntrain: images/x\nval: images/y\ntest: images/z/c.jpg"},
        {
            "data.yaml": "train: [lists/1.txt]\nval: lists/2.txt\ntest: images/z",
            "lists/1.txt": "./../images/x/a.jpg\n",
            "lists/2.txt": "/other/machine/images/y/b.jpg\r\n",
        },
    ],
)
def test_data_yaml_states_the_splits(tmp_path, files):
    files = {name: text + "\nnames: [boat]" * (".y" in name) for name, text in files.items()}
    photos = "images/x/a.jpg images/y/b.jpg images/z/c.jpg"
    delivery = read(tmp_path, photos, files | {"labels/x/a.txt": LINE})
    assert splits_of(delivery) == ["train", "val", "test"]
    assert labels_of(delivery) == {"images/x/a.jpg": "boat"}
    assert (reasons_of(delivery), delivery.ignored()) == ("", [])


@pytest.mark.parametrize(
    ("stated", "splits"),
    [
        ("train: [train, val]\nval: test", ["train", "train", "val"]),
        ("train: train\nval: train\ntest:", ["train", "val", "test"]),
        ("train: train\nval: test\ntest: test", ["train", "val", "test"]),
        ("train: .\nval: val", ["train", "val", "train"]),
    ],
)
def test_data_yaml_overrules_the_names_of_folders(tmp_path, stated, splits):
    files = {"data.yaml": f"{stated}\nnc: 1"}
    assert splits_of(read(tmp_path, "train/a.jpg val/b.jpg test/c.jpg", files)) == splits


def test_what_data_yaml_states_in_vain_is_reported(tmp_path):
    files = {"data.yaml": "train: t.txt\nval: val/images\nnc: 1", "t.txt": "images/a.jpg\nb.jpg"}
    delivery = read(tmp_path, "images/a.jpg images/c.jpg", files)
    assert splits_of(delivery) == ["train", None]
    assert "1 image missing from the folder: b.jpg" in reasons_of(delivery)
    assert "val/images for val" in delivery.notes[0]


def test_darknets_data_file(tmp_path):
    files = {
        "cfg/obj.data": "classes = 1\ntrain = data/train.txt\nvalid = data/test.txt\nnames = x/n",
        "n": "boat",
        "train.txt": "data/obj/a.jpg",
        "test.txt": "data/obj/b.jpg",
        "obj/a.txt": LINE,
    }
    delivery = read(tmp_path, "obj/a.jpg obj/b.jpg", files)
    assert (splits_of(delivery), labels_of(delivery)) == (["train", "val"], {"obj/a.jpg": "boat"})


def test_vocs_main_lists_count_first(tmp_path):
    lists = {"Main/train": "a", "Main/val": "b", "Main/trainval": "a\nb\nc"}
    lists |= {"Segmentation/val": "a", "Main/boat_test": "a -1\nb 1"}
    files = {f"ImageSets/{name}.txt": text for name, text in lists.items()}
    delivery = read(tmp_path, "JPEGImages/a.jpg JPEGImages/b.jpg JPEGImages/c.jpg", files)
    assert splits_of(delivery) == ["train", "val", "train"]


def test_kittis_lists_do_not_reach_the_test_images_of_the_same_names(tmp_path):
    files = {"ImageSets/train.txt": "1", "ImageSets/val.txt": "2", "ImageSets/test.txt": "1\n2"}
    photos = "training/i/1.png training/i/2.png testing/i/1.png testing/i/2.png"
    delivery = read(tmp_path, photos, files)
    assert splits_of(delivery) == ["test", "train", "test", "val"]


@pytest.mark.parametrize(
    ("folders", "classes", "splits"),
    [
        ("train/n01440764 val/n02102040", "n01440764 n02102040", "train val"),
        ("train/bus train/train test/train", "bus train train", "train train test"),
        ("bus train", "bus train", "- -"),
        ("boat buoy test", "boat buoy test", "- - -"),
        ("boat camera", "boat camera", "- -"),
        ("day night", "day night", "- -"),
        ("boat buoy 2024-05-01", "boat buoy 2024-05-01", "- - -"),
        ("boat buoy .", "boat buoy -", "- - -"),
        ("set/boat set/buoy", "boat buoy", "- -"),
        ("boat/train boat/val tug/train", "boat boat tug", "train val train"),
        ("train/train/cat train/train/dog test/test", "cat dog -", "train train test"),
        ("boat buoy boat/more", "boat buoy boat", "- - -"),
        ("train/n01/images train/n02/images", "n01 n02", "train train"),
        ("pier/images quay/images", "- -", "- -"),
        ("train val", "- -", "train val"),
        ("train extra", "- -", "train -"),
        ("images/train images/val", "- -", "train val"),
        ("cam1 cam2 misc", "- - -", "- - -"),
        ("pier/day1 pier/day2 quay/day1", "- - -", "- - -"),
        ("100CANON 101CANON", "- -", "- -"),
    ],
)
def test_class_folders(tmp_path, folders, classes, splits):
    photos = [f"{folder}/{number}.jpg" for number, folder in enumerate(folders.split())]
    delivery = read(tmp_path, " ".join(photos))
    for found, expected in ((delivery.folder_classes, classes), (delivery.splits, splits)):
        assert [found.get(tmp_path / photo, "-") for photo in photos] == expected.split()


def test_folders_that_may_be_classes_are_pointed_out(tmp_path):
    assert "format='class_folders'" in reasons_of(read(tmp_path, "boat/a.jpg cam1/b.jpg"))


@pytest.mark.parametrize(
    ("side_file", "content", "kind"),
    [
        ("SegmentationClass/a.png", MASK, "mask"),
        ("annotations/panoptic_val2017/a.png", MASK, "mask"),
        ("masks/a.png", MASK, "mask"),
        ("masks/a_m0_01234567.png", MASK, "mask"),
        ("images/a/instance_001.png", MASK, "mask"),
        ("labels/gt_a.png", MASK, "mask"),
        ("images/a_mask.png", MASK, "mask"),
        ("images/a.png", MASK, "mask"),
        ("output/a.png", MASK, "mask"),
        ("depth/a.png", DEPTH, "depth map"),
        ("images/a_depth.png", DEPTH, "depth map"),
        ("thumbnails/a.jpg", THUMBNAIL, "thumbnail"),
        ("images/a-20x10.jpg", THUMBNAIL, "thumbnail"),
        ("images/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg", THUMBNAIL, "thumbnail"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_side_files_are_no_photos(tmp_path, side_file, content, kind):
    delivery = read(tmp_path, "semantic_set/images/a.jpg", {f"semantic_set/{side_file}": content})
    assert by_name(delivery, delivery.side_files) == {f"semantic_set/{side_file}": kind}
    assert (len(delivery.images), delivery.folder_classes) == (1, {})


@pytest.mark.parametrize(
    "photos",
    [
        "mask/1.jpg no_mask/1.jpg",
        "mask/1.png helmet/1.png",
        "train/mask/1.jpg train/helmet/1.jpg test/1.jpg",
        "thumbs/1.jpg fist/1.jpg",
        "face.jpg face_mask.jpg",
        "images/1.jpg thermal/1.png",
        "depth/1.png depth/2.png",
        "ship_small.jpg boat.jpg",
    ],
)
def test_photos_that_are_named_like_side_files_stay(tmp_path, photos):
    assert read(tmp_path, photos).side_files == {}


def test_captions_beside_photos_are_no_labels(tmp_path):
    delivery = read(tmp_path, "a.jpg", {"a.txt": "2 boats at a pier at dusk"})
    assert (labels_of(delivery), delivery.partly_read) == ({}, set())
    assert "line 1" not in reasons_of(delivery)


def test_the_report_counts_side_files(name, tmp_path):
    report = agv.ingest(lay_out(tmp_path, "images/a.jpg", {"masks/a.png": MASK}), name)
    assert (len(report.dataset), report.side_files) == (1, {str(tmp_path / "masks/a.png"): "mask"})
    assert "1 mask" in str(report)
