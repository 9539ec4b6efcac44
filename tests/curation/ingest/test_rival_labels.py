"""Predictions, old copies and by-products never pass for the ground truth."""

import pytest

from support.layouts import LINE, MASK, by_name, coco_of, labels_of, read, reasons_of, voc_of

NAMES = {"data.yaml": "names: [boat, buoy]"}
BUOY = LINE.replace("0", "1", 1)
TRUTH = coco_of({"a.jpg": "boat"})
OTHER = coco_of({"a.jpg": "buoy", "b.jpg": "buoy"})
POSES = OTHER | {"annotations": [each | {"keypoints": [2, 2, 2]} for each in OTHER["annotations"]]}
YOLO_TRUTH = NAMES | {"labels/a.txt": LINE}


def scored(content, score=0.3):
    return content | {"annotations": [each | {"score": score} for each in content["annotations"]]}


def yolo_in(folder, names="ab", line=BUOY):
    return {f"{folder}/{name}.txt": line for name in names}


RIVALS = {
    "predictions.json": ({"truth.json": TRUTH, "predictions.json": OTHER}, "truth.json"),
    "run7.json": ({"truth.json": TRUTH, "run7.json": scored(OTHER)}, "truth.json"),
    "pose_preds.json": ({"truth.json": TRUTH, "pose_preds.json": POSES}, "truth.json"),
    "backup/all.json": ({"all.json": TRUTH, "backup/all.json": OTHER}, "all.json"),
    "all - Copy (2).json": ({"all.json": TRUTH, "all - Copy (2).json": OTHER}, "all.json"),
    "model.json": (YOLO_TRUTH | {"model.json": scored(OTHER), "m2.json": scored(OTHER)}, "labels"),
    "runs/detect/val/labels": (YOLO_TRUTH | yolo_in("runs/detect/val/labels"), "labels"),
    "runs/detect/predict/labels": (
        YOLO_TRUTH | yolo_in("runs/detect/predict/labels", "b"),
        "labels",
    ),
    "labels_old": (YOLO_TRUTH | yolo_in("labels_old", "b"), "labels"),
    "labels_v2": (YOLO_TRUTH | yolo_in("labels_v2"), "labels"),
    "Annotations_bak": (
        {"xml/a.xml": voc_of("a.jpg", "boat"), "Annotations_bak/b.xml": voc_of("b.jpg", "buoy")},
        "xml",
    ),
}


@pytest.mark.parametrize("loser", RIVALS)
def test_lesser_labels_neither_replace_nor_fill_in(tmp_path, loser):
    files, winner = RIVALS[loser]
    delivery = read(tmp_path, "images/a.jpg images/b.jpg", files)
    assert labels_of(delivery) == {"images/a.jpg": "boat"}
    assert f"passed over for {winner}," in dict(delivery.skipped)[str(tmp_path / loser)]
    assert delivery.ignored() == []


@pytest.mark.parametrize(
    ("photos", "files"),
    [
        ("a.jpg b.jpg", {"predictions.json": scored(OTHER)}),
        ("a.jpg b.jpg", {"x.json": TRUTH, "reviewed.json": scored(coco_of({"b.jpg": "buoy"}))}),
        ("a.jpg b.jpg", {"x.json": TRUTH, "old_town.json": coco_of({"b.jpg": "buoy"})}),
        ("images/a.jpg images/runs/b.jpg", YOLO_TRUTH | yolo_in("labels/runs", "b")),
        ("images/a.jpg images/b.jpg", YOLO_TRUTH | yolo_in("more_labels", "b")),
    ],
)
def test_labels_with_no_better_rival_are_read(tmp_path, photos, files):
    delivery = read(tmp_path, photos, files)
    assert (len(labels_of(delivery)), reasons_of(delivery)) == (2, "")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"part.json": TRUTH, "whole.json": OTHER}, "labels from whole.json"),
        ({"whole.json": OTHER, "xml/a.xml": voc_of("a.jpg", "boat")}, "labels from whole.json"),
    ],
)
def test_the_report_names_both_of_two_equal_rivals(tmp_path, files, said):
    delivery = read(tmp_path, "a.jpg b.jpg", files)
    assert labels_of(delivery) == {"a.jpg": "buoy", "b.jpg": "buoy"}
    assert said in reasons_of(delivery)


@pytest.mark.parametrize("text", [LINE, ""])
def test_an_image_may_be_called_classes(tmp_path, text):
    files = YOLO_TRUTH | {"labels/classes.txt": text}
    delivery = read(tmp_path, "images/a.jpg images/classes.jpg", files)
    assert labels_of(delivery) == {"images/a.jpg": "boat", "images/classes.jpg": text and "boat"}


@pytest.mark.parametrize(
    ("photos", "others"),
    [
        ("a.jpg", "a_json/img.png a_json/label.png a_json/label_viz.png"),
        ("a_json/img.png", "a_json/label.png"),
        ("images/t.jpg", "runs/detect/predict/t.jpg runs/train/exp2/results.png"),
        ("images/results.png runs/train/cam1/1.jpg", "own/train_batch0.jpg own/results.png"),
    ],
)
def test_by_products_are_no_samples(tmp_path, photos, others):
    delivery = read(tmp_path, photos, dict.fromkeys(others.split(), MASK))
    assert set(by_name(delivery, delivery.side_files)) == set(others.split())
    assert len(delivery.images) == len(photos.split())
