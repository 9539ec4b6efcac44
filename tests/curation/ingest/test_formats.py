"""What is particular to each annotation format."""

import fiftyone as fo
import numpy as np
import pytest

import agenticvision as agv
from support.deliveries import BLANK, RELATIVE, coco, cvat, labelme, only_box, write, yolo
from support.photos import save


@pytest.mark.parametrize(
    "text",
    [
        "May\n\nFile name;Class;X min;Y min;X max;Y max\na.jpg;boat;10,0;5,0;40,0;25,0\n;;;;;",
        "label\tbbox_x\tbbox_y\tbbox_width\tbbox_height\timage_name\nboat\t10\t5\t30\t20\ta.jpg",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\na,boat,0.1,0.4,0.1,0.5",
        "image, class, cx, cy, w, h\na.jpg, boat, 25, 15, 30, 20",
        "train/images/a.jpg,10,5,40,25,boat",
    ],
)
@pytest.mark.slow
def test_box_lists_as_people_write_them(name, root, text):
    write(root / "boxes.csv", text)
    report = agv.ingest(root, name)
    assert (only_box(report.dataset), report.skipped) == (("boat", RELATIVE), [])


def test_a_bad_row_costs_only_itself(name, root):
    write(root / "a.csv", "file,label,x1,y1,x2,y2\na.jpg,car,1,2,3,x\na.jpg,boat,10,5,40,25")
    report = agv.ingest(root, name)
    assert only_box(report.dataset) == ("boat", RELATIVE)
    assert "line 2: bottom must be a number" in report.skipped[0].reason


def test_cvat_shapes(name, root):
    more = (
        '<box label="turned" xtl="40" ytl="20" xbr="60" ybr="30" rotation="90"/>'
        '<polyline label="wake" points="0,0;50,25"/><tag label="dusk"/><cuboid label="crate"/>'
    )
    cvat(root, more=more)
    report = agv.ingest(root, name)
    sample = report.dataset.first()
    boat, turned = sample.ground_truth.detections
    assert (boat.given_id, turned.bounding_box) == (7, pytest.approx([0.45, 0.3, 0.1, 0.4]))
    assert [each.closed for each in sample.ground_truth_polygons.polylines] == [True, False]
    assert sample.ground_truth_classes.classifications[0].label == "dusk"
    assert "cuboid" in report.skipped[0].reason


def test_labelme_shapes(name, root):
    shapes = {
        "circle": [[50, 25], [50, 35]],
        "polygon": [[0, 0], [50, 0], [0, 25]],
        "point": [[1, 1]],
    }
    labelme(root, more=[{"label": k, "points": v, "shape_type": k} for k, v in shapes.items()])
    sample = agv.ingest(root, name).dataset.first()
    _, circle, polygon = sample.ground_truth.detections
    assert circle.bounding_box == pytest.approx([0.4, 0.3, 0.2, 0.4])
    outlines = sample.ground_truth_polygons.polylines
    assert [outline.box_id for outline in outlines] == [circle.id, polygon.id]
    assert len(sample.ground_truth_keypoints.keypoints) == 1


def test_yolo_poses_and_darknets_lists(name, tmp_path):
    save(tmp_path / "obj" / "a.png", BLANK)
    write(tmp_path / "obj" / "a.txt", "0 0.25 0.3 0.3 0.4 0.2 0.2 2 0 0 0")
    write(tmp_path / "pose.yaml", "names: {0: swimmer}\nkpt_shape: [2, 3]")
    write(tmp_path / "valid.txt", "data/obj/a.png\n")
    sample = agv.ingest(tmp_path, name).dataset.first()
    seen, hidden = sample.ground_truth_keypoints.keypoints[0].points
    assert (sample.tags, list(seen), np.isnan(hidden).all()) == (["val"], [0.2, 0.2], True)


def test_a_correction_takes_the_old_polygons_with_it(name, root):
    labels = yolo(root)
    labels.write_text("1 0.1 0.1 0.4 0.1 0.2 0.5")
    assert agv.ingest(root, name).dataset.count("ground_truth_polygons.polylines") == 1
    yolo(root)
    assert agv.ingest(root, name).dataset.count("ground_truth_polygons.polylines") == 0


@pytest.mark.parametrize(
    ("folders", "options", "labels"),
    [
        (["train/ferry", "val/tug"], {}, ["ferry", "tug"]),
        (["cam1", "cam2"], {}, None),
        (["2024-05-01", "2024-05-02"], {}, None),
        (["cam1", "cam2"], {"format": "class_folders"}, ["cam1", "cam2"]),
        (["ferry", "tug"], {"format": "unlabelled"}, None),
    ],
)
@pytest.mark.slow
def test_folders_are_classes_only_where_that_is_evident(name, tmp_path, folders, options, labels):
    for folder in folders:
        save(tmp_path / folder / "a.png", BLANK)
    dataset = agv.ingest(tmp_path, name, **options).dataset
    assert (
        dataset.values("ground_truth.label") if dataset.has_field("ground_truth") else None
    ) == labels


@pytest.mark.slow
def test_fiftyones_importers_are_there_by_name(name, root, tmp_path):
    yolo(root)
    source = agv.ingest(root, name).dataset
    source.export(str(tmp_path / "bdd" / "val"), fo.types.BDDDataset, label_field="ground_truth")
    source.delete()
    dataset = agv.ingest(tmp_path / "bdd", name, format="BDD").dataset
    assert (only_box(dataset), dataset.first().tags) == (("boat", RELATIVE), ["val"])
    assert agv.ingest(tmp_path / "bdd", name, format="bdd").processed == 0
    labels = tmp_path / "bdd" / "val" / "labels.json"
    labels.write_text(labels.read_text().replace("boat", "tug"))
    assert agv.ingest(tmp_path / "bdd", name, format="bdd").saved_version == 1
    assert only_box(dataset)[0] == "tug"
    with pytest.raises(agv.AgenticVisionError, match=r"as geojson|no geojson"):
        agv.ingest(root, name, format="geojson")


def test_coco_ids_that_pandas_made_floats(name, root):
    path = coco(root)
    path.write_text(
        path.read_text().replace('_id": 17', '_id": 17.0').replace('"id": 5', '"id": 5.0')
    )
    assert only_box(agv.ingest(root, name).dataset) == ("boat", RELATIVE)


@pytest.mark.parametrize(
    ("file", "text"), [("data.YAML", "names: [car, boat]"), ("Classes.TXT", "car\nboat")]
)
def test_yolo_class_lists_in_upper_case_and_among_litter(name, root, file, text):
    yolo(root)
    (root / "data.yaml").write_text("\0\5")
    (root / "data.yaml").rename(root / "._data.yaml")
    write(root / file, text)
    report = agv.ingest(root, name)
    assert (only_box(report.dataset), report.skipped) == (("boat", RELATIVE), [])


def test_labels_without_their_images_say_what_to_name(name, root):
    with pytest.raises(agv.AgenticVisionError, match="name the folder that holds both"):
        agv.ingest(coco(root), name)
